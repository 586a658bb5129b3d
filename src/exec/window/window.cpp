#include "exec/window/window.h"

#include <algorithm>

#include "exec/collect.h"
#include "exec/filter.h"
#include "exec/morsel_source.h"
#include "exec/spill/in_turn.h"
#include "exec/spill/spilled_rows.h"
#include "exec/window/frame_aggregate.h"
#include "exec/window/ranking.h"
#include "exec/window/row_pick.h"

namespace trawl {
namespace {

// Those that drop whole partitions.
std::vector<ColumnFilter> partition_filters(const plan::Window& window, const Demand& demand) {
  std::vector<ColumnFilter> filters = demand.filters;
  std::erase_if(filters, [&](const ColumnFilter& filter) {
    return std::ranges::none_of(window.partition, [&](const Expr& key) {
      const auto* reference = key.as<expr::ColumnRef>();
      return reference != nullptr && reference->id == filter.column;
    });
  });
  return filters;
}

std::vector<size_t> add_all(std::span<const Expr> expressions, ExprList& values) {
  std::vector<size_t> columns;
  for (const Expr& expression : expressions) {
    columns.push_back(values.add(expression));
  }
  return columns;
}

// The demanded functions of a node, before there are rows to make them for.
class FunctionList {
 public:
  using Maker = std::function<std::unique_ptr<WindowFunction>(const Partitions&)>;

  // Adds the functions' inputs to `values`, and their columns to `layout`.
  FunctionList(const plan::Window& window, const Demand& demand, ExprList& values,
               std::vector<ColumnId>& layout, const QueryContext& context) {
    const auto is_demanded = [&](const Column& column) {
      if (demand.columns.contains(column.id)) {
        layout.push_back(column.id);
      }
      return demand.columns.contains(column.id);
    };
    for (const plan::WindowCall& call : window.calls) {
      if (is_demanded(call.column)) {
        add_ranking(call, values);
      }
    }
    for (const plan::WindowAggregate& aggregate : window.aggregates) {
      if (is_demanded(aggregate.call.column)) {
        add_aggregate(aggregate.call, add_frame(aggregate.frame, window, values), values, context);
      }
    }
    for (const plan::WindowPick& pick : window.picks) {
      if (is_demanded(pick.column)) {
        makers.emplace_back([&pick, &context, frame = add_frame(pick.frame, window, values),
                             arguments = add_all(pick.arguments, values)](const Partitions& rows) {
          return make_row_pick(pick, arguments, Frames(frame, rows), context);
        });
      }
    }
  }

  std::vector<Maker> makers;
  Peers peers = Peers::Ignored;

 private:
  void add_ranking(const plan::WindowCall& call, ExprList& values) {
    if (call.function != plan::Ranking::RowNumber && call.function != plan::Ranking::Ntile) {
      peers = Peers::Needed;
    }
    makers.emplace_back(
        [&call, argument = call.arguments.empty() ? 0 : values.add(call.arguments[0])](
            const Partitions& rows) { return make_ranking(call.function, argument, rows); });
  }

  void add_aggregate(const plan::AggregateCall& call, const FrameColumns& frame, ExprList& values,
                     const QueryContext& context) {
    AggregateColumns columns;
    for (const Expr& argument : call.arguments) {
      const Expr null = make_literal(Value::null(argument.type()));
      columns.arguments.push_back(values.add(call.filter && argument.can_fail()
                                                 ? make_case({*call.filter, argument, null})
                                                 : argument));
    }
    if (call.filter) {
      columns.filter = values.add(*call.filter);
    }
    makers.emplace_back([&call, &context, frame, columns](const Partitions& rows) {
      return make_frame_aggregate(call, columns, Frames(frame, rows), context);
    });
  }

  FrameColumns add_frame(const plan::Frame& frame, const plan::Window& window, ExprList& values) {
    if (frame.unit != plan::FrameUnit::Rows || frame.exclusion != plan::FrameExclusion::None) {
      peers = Peers::Needed;
    }
    return {frame, window.order.empty() ? SortKey() : window.order[0],
            add_all(frame.start.arguments, values), add_all(frame.end.arguments, values)};
  }
};

struct WindowedRows {
  Partitions partitions;
  std::vector<std::unique_ptr<WindowFunction>> functions;
  Batch passed;

  Batch read(size_t first, size_t count) const {
    const Array<Standing> standings = partitions.standings(static_cast<Row>(first), count);
    Batch batch = passed.take(partitions.sorted().range(first, count));
    for (const auto& function : functions) {
      batch.columns.push_back(function->compute(standings));
    }
    return batch;
  }
};

// All at once if the rows fit, and else some whole partitions at a time.
Stream compute_by_partition(Stream input, std::span<const SortColumn> keys, size_t column_count,
                            std::vector<ColumnId> layout,
                            const std::function<Stream(std::vector<Batch>)>& compute,
                            Lowering& lowering) {
  std::vector<size_t> positions;
  std::ranges::transform(keys, std::back_inserter(positions), &SortColumn::position);
  const SpillSpace& space = *lowering.spill_space();
  Partitioner partitioner(std::move(positions), column_count, Partitioner::Nulls::Hashed, 0,
                          Partitioner::most_buckets, space);
  if (auto batches = collect_or_overflow(std::move(input), lowering, partitioner.overflow())) {
    return compute(std::move(*batches));
  }
  lowering.note("spilled bytes", std::to_string(partitioner.spilled_bytes()));
  auto next_part = [buckets = partitioner.buckets(), weight = space.part_weight(),
                    compute](Lowering& own) mutable -> std::optional<Stream> {
    SpilledRows part;
    for (; !buckets.empty() && (part.empty() || part.weight() + buckets.back().weight() <= weight);
         buckets.pop_back()) {
      part.add(buckets.back());
    }
    if (part.empty()) {
      return std::nullopt;
    }
    return compute(collect(Stream::from(part.read(own.context()), {}), own));
  };
  return run_in_turn(std::move(next_part), std::move(layout), lowering.context());
}

}  // namespace

Stream lower_window(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const plan::Window& window = *plan.as<plan::Window>();
  const std::vector<Column> passed = demanded_columns(plan.input(), demand);
  std::vector<ColumnId> layout = ids_of(passed);
  ExprList values(references_to(passed));

  std::vector<SortKey> order;
  for (const Expr& key : window.partition) {
    order.push_back({key});
  }
  order.insert(order.end(), window.order.begin(), window.order.end());
  const std::vector<SortColumn> keys = add_sort_keys(order, values);
  const QueryContext& context = lowering.context();
  const FunctionList functions(window, demand, values, layout, context);

  const std::vector<ColumnFilter> filters = partition_filters(window, demand);
  const auto compute = [functions, keys, layout, partition_keys = window.partition.size(),
                        passed_count = passed.size(), &context](std::vector<Batch> batches) {
    if (batches.empty()) {
      return Stream{layout};
    }
    const auto rows = std::make_shared<WindowedRows>(
        Partitions(std::move(batches), keys, partition_keys, functions.peers, context));
    rows->passed = rows->partitions.sorted().rows;
    rows->passed.columns.resize(passed_count);
    for (const FunctionList::Maker& make : functions.makers) {
      rows->functions.push_back(make(rows->partitions));
    }
    const auto read = [rows](size_t first, size_t count) { return rows->read(first, count); };
    return Stream::from(make_range_source(rows->partitions.size(), context, read), layout);
  };
  Stream input = lowering.lower_values(plan.input(), values.values(), filters);
  Stream stream =
      window.partition.empty()
          ? compute(collect(std::move(input), lowering))
          : compute_by_partition(std::move(input), std::span(keys).first(window.partition.size()),
                                 values.values().size(), layout, compute, lowering);
  enforce_filters(stream, filters);
  return stream;
}

}  // namespace trawl
