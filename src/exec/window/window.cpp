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

// What a node computes, for rows that come as one or as several sets of whole partitions.
struct Computation {
  FunctionList functions;
  WindowOrder order;
  std::vector<ColumnId> layout;
  // The input's columns are those that are passed on, the other ones that functions read, and the
  // other keys. These are where each kind ends.
  size_t passed_end;
  size_t read_end;
  size_t column_count;
  SpillSpacePtr space;
  const QueryContext& context;

  Stream in_memory(std::vector<Batch> batches) const {
    return batches.empty() ? Stream{layout} : over(Partitions(std::move(batches), order, context));
  }

  // On disk, unless the rows fit and `when` allows.
  Stream sorting(Stream input, Overflowing when, Lowering& lowering) const {
    ExternalSort sort(order.keys, column_count, *space);
    if (auto batches = collect_or_overflow(std::move(input), lowering, sort.overflow(), when)) {
      return in_memory(std::move(*batches));
    }
    lowering.note("spilled bytes", std::to_string(sort.spilled_bytes()));
    return over(Partitions(sort, read_end, order, std::make_shared<SpillFile>(space->directory()),
                           context));
  }

  Stream over(Partitions partitions) const {
    struct Prepared {
      Partitions partitions;
      std::vector<std::unique_ptr<WindowFunction>> functions;
    };
    const auto all = std::make_shared<Prepared>(std::move(partitions));
    for (const FunctionList::Maker& make : functions.makers) {
      all->functions.push_back(make(all->partitions));
    }
    const auto read = [all, passed = passed_end](size_t first, size_t count) {
      const Array<Standing> standings = all->partitions.standings(static_cast<Row>(first), count);
      Batch batch{.size = count};
      for (size_t column = 0; column < passed; ++column) {
        batch.columns.push_back(all->partitions.slice(column, first, count));
      }
      for (const auto& function : all->functions) {
        batch.columns.push_back(function->compute(standings));
      }
      return batch;
    };
    return Stream::from(make_range_source(all->partitions.size(), context, read), layout);
  }
};

// All at once if the rows fit, and else some whole partitions at a time.
Stream compute_by_partition(Stream input, const Computation& computation, Lowering& lowering) {
  std::vector<size_t> positions;
  std::ranges::transform(std::span(computation.order.keys).first(computation.order.partition_keys),
                         std::back_inserter(positions), &SortColumn::position);
  Partitioner partitioner(std::move(positions), computation.column_count,
                          Partitioner::Nulls::Hashed, 0, Partitioner::most_buckets,
                          *computation.space);
  if (auto batches = collect_or_overflow(std::move(input), lowering, partitioner.overflow())) {
    return computation.in_memory(std::move(*batches));
  }
  lowering.note("spilled bytes", std::to_string(partitioner.spilled_bytes()));
  auto next_part = [buckets = partitioner.buckets(),
                    computation](Lowering& own) mutable -> std::optional<Stream> {
    const size_t weight = computation.space->part_weight();
    SpilledRows part;
    for (; !buckets.empty() && (part.empty() || part.weight() + buckets.back().weight() <= weight);
         buckets.pop_back()) {
      part.add(buckets.back());
    }
    if (part.empty()) {
      return std::nullopt;
    }
    Stream rows = Stream::from(part.read(own.context()), {});
    return part.weight() > 2 * weight
               ? computation.sorting(std::move(rows), Overflowing::Always, own)
               : computation.in_memory(collect(std::move(rows), own));
  };
  return run_in_turn(std::move(next_part), computation.layout, lowering.context());
}

}  // namespace

Stream lower_window(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const plan::Window& window = *plan.as<plan::Window>();
  const std::vector<Column> passed = demanded_columns(plan.input(), demand);
  std::vector<ColumnId> layout = ids_of(passed);
  ExprList values(references_to(passed));

  const QueryContext& context = lowering.context();
  FunctionList functions(window, demand, values, layout, context);
  const size_t read_end = values.values().size();

  std::vector<SortKey> keys;
  for (const Expr& key : window.partition) {
    keys.push_back({key});
  }
  keys.insert(keys.end(), window.order.begin(), window.order.end());
  WindowOrder order{add_sort_keys(keys, values), window.partition.size(), functions.peers};
  const Computation computation{std::move(functions),   std::move(order), std::move(layout),
                                passed.size(),          read_end,         values.values().size(),
                                lowering.spill_space(), context};

  const std::vector<ColumnFilter> filters = partition_filters(window, demand);
  Stream input = lowering.lower_values(plan.input(), values.values(), filters);
  Stream stream = window.partition.empty()
                      ? computation.sorting(std::move(input), Overflowing::IfShort, lowering)
                      : compute_by_partition(std::move(input), computation, lowering);
  enforce_filters(stream, filters);
  return stream;
}

}  // namespace trawl
