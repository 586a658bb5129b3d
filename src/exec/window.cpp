#include "exec/window.h"

#include <algorithm>

#include "column/selection.h"
#include "exec/blocks.h"
#include "exec/collect.h"
#include "exec/filter.h"
#include "exec/morsel_source.h"
#include "exec/sort/sorted_rows.h"

namespace trawl {
namespace {

constexpr SqlState invalid_ntile_argument{"22014"};

struct Call {
  plan::Ranking function;
  // The position of ntile's argument.
  size_t argument = 0;
};

// Where a row stands, as places in the sorted order.
struct Standing {
  Row row;
  Row partition_first;
  Row partition_end;
  Row peers_first;
  Row peers_end;
  // The sets of peers before it in the partition.
  Row earlier_peer_sets;

  int64_t partition_rows() const { return partition_end - partition_first; }
};

// The places where one of `keys` differs from the row before, with 0 first and the size last.
Array<Row> find_starts(const SortedRows& sorted, std::span<const SortColumn> keys,
                       const QueryContext& context) {
  const Blocks blocks(sorted.size() - 1, context);
  std::vector<Array<Row>> found(blocks.count());
  blocks.for_each([&](size_t block, size_t first, size_t end) {
    const size_t count = end - first;
    Array<uint8_t> differs;
    differs.assign(count, 0);
    for (const SortColumn& key : keys) {
      const Vector values = sorted.rows.columns[key.position].take(sorted.range(first, count + 1));
      const Vector distinct =
          compare(CompareOp::Distinct, values.slice(0, count), values.slice(1, count));
      std::transform(differs.begin(), differs.end(), distinct.values<uint8_t>(), differs.begin(),
                     std::bit_or<>());
    }
    Array<Row> starts(count_set(differs.data(), count), context.memory);
    Array<Row> selected(count);
    select_set(differs.data(), count, selected.data());
    std::ranges::transform(selected.first(starts.size()), starts.begin(),
                           [&](Row row) { return static_cast<Row>(first + row + 1); });
    found[block] = std::move(starts);
  });

  std::vector<size_t> offsets = {1};
  for (const Array<Row>& starts : found) {
    offsets.push_back(offsets.back() + starts.size());
  }
  Array<Row> starts(offsets.back() + 1, context.memory);
  starts[0] = 0;
  starts[offsets.back()] = static_cast<Row>(sorted.size());
  blocks.for_each([&](size_t block, size_t, size_t) {
    std::ranges::copy(found[block], &starts[offsets[block]]);
  });
  return starts;
}

// The first buckets get one row more than the others.
int64_t bucket_of(int64_t index, int64_t rows, int64_t buckets) {
  const int64_t small = rows / buckets;
  const int64_t large_buckets = rows % buckets;
  const int64_t in_large = large_buckets * (small + 1);
  return 1 +
         (index < in_large ? index / (small + 1) : large_buckets + ((index - in_large) / small));
}

template <class Compute>
Vector for_each_standing(std::span<const Standing> standings, const Compute& compute) {
  using T = decltype(compute(standings.front()));
  Vector result =
      Vector::allocate(std::is_integral_v<T> ? TypeId::Int64 : TypeId::Float64, standings.size());
  std::ranges::transform(standings, result.mutable_values<T>(), compute);
  return result;
}

class RankedRows {
 public:
  // The first `partition_keys` of `keys` make the partitions.
  RankedRows(std::vector<Batch> batches, std::span<const SortColumn> keys, size_t partition_keys,
             size_t output_columns, std::vector<Call> calls, const QueryContext& context)
      : sorted_(std::move(batches), keys, context),
        partition_starts_(find_starts(sorted_, keys.first(partition_keys), context)),
        output_(sorted_.rows),
        calls_(std::move(calls)) {
    output_.columns.resize(output_columns);
    const bool needs_peers = std::ranges::any_of(calls_, [](const Call& call) {
      return call.function != plan::Ranking::RowNumber && call.function != plan::Ranking::Ntile;
    });
    if (needs_peers) {
      peer_starts_ = find_starts(sorted_, keys, context);
    }
  }

  size_t size() const { return sorted_.size(); }

  Batch read(size_t first, size_t count) const {
    const Array<Standing> standings = find_standings(static_cast<Row>(first), count);
    Batch batch = output_.take(sorted_.range(first, count));
    for (const Call& call : calls_) {
      batch.columns.push_back(compute(call, standings));
    }
    return batch;
  }

 private:
  Array<Standing> find_standings(Row first, size_t count) const {
    const auto start_of = [](const Array<Row>& starts, Row row) {
      return std::upper_bound(starts.begin(), starts.end(), row) - 1;
    };
    const Array<Row>& peer_starts = peer_starts_.empty() ? partition_starts_ : peer_starts_;
    const Row* partition = start_of(partition_starts_, first);
    const Row* peers = start_of(peer_starts, first);
    const Row* first_peers = start_of(peer_starts, *partition);

    Array<Standing> standings(count);
    for (Row i = 0; i < count; ++i) {
      const Row row = first + i;
      peers += row == peers[1] ? 1 : 0;
      if (row == partition[1]) {
        ++partition;
        first_peers = peers;
      }
      standings[i] = {row,      partition[0], partition[1],
                      peers[0], peers[1],     static_cast<Row>(peers - first_peers)};
    }
    return standings;
  }

  Vector compute(const Call& call, std::span<const Standing> standings) const {
    switch (call.function) {
      case plan::Ranking::RowNumber:
        return for_each_standing(
            standings, [](const Standing& at) { return int64_t{at.row - at.partition_first} + 1; });
      case plan::Ranking::Rank:
        return for_each_standing(standings, [](const Standing& at) {
          return int64_t{at.peers_first - at.partition_first} + 1;
        });
      case plan::Ranking::DenseRank:
        return for_each_standing(
            standings, [](const Standing& at) { return int64_t{at.earlier_peer_sets} + 1; });
      case plan::Ranking::PercentRank:
        return for_each_standing(standings, [](const Standing& at) {
          return static_cast<double>(at.peers_first - at.partition_first) /
                 static_cast<double>(std::max<int64_t>(at.partition_rows() - 1, 1));
        });
      case plan::Ranking::CumeDist:
        return for_each_standing(standings, [](const Standing& at) {
          return static_cast<double>(at.peers_end - at.partition_first) /
                 static_cast<double>(at.partition_rows());
        });
      case plan::Ranking::Ntile:
        return compute_ntile(sorted_.rows.columns[call.argument], standings);
    }
    unreachable();
  }

  // The argument is that of the partition's first row.
  Vector compute_ntile(const Vector& arguments, std::span<const Standing> standings) const {
    Vector result = Vector::allocate(TypeId::Int64, standings.size());
    uint8_t* validity = arguments.may_have_nulls() ? result.mutable_validity() : nullptr;
    for (size_t i = 0; i < standings.size(); ++i) {
      const Standing& at = standings[i];
      const Row source = sorted_.order[at.partition_first];
      int64_t buckets = arguments.values<int64_t>()[source];
      if (validity != nullptr && arguments.is_null(source)) {
        validity[i] = 0;
        buckets = 1;
      } else if (buckets <= 0) {
        throw error(invalid_ntile_argument, "argument of ntile must be greater than zero, not {}",
                    buckets);
      }
      result.mutable_values<int64_t>()[i] =
          bucket_of(at.row - at.partition_first, at.partition_rows(), buckets);
    }
    return result;
  }

  SortedRows sorted_;
  Array<Row> partition_starts_;
  // Empty unless a call needs it.
  Array<Row> peer_starts_;
  Batch output_;
  std::vector<Call> calls_;
};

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
  std::vector<Call> calls;
  for (const plan::WindowCall& call : window.calls) {
    if (demand.columns.contains(call.column.id)) {
      calls.push_back({call.function, call.arguments.empty() ? 0 : values.add(call.arguments[0])});
      layout.push_back(call.column.id);
    }
  }

  const std::vector<ColumnFilter> filters = partition_filters(window, demand);
  std::vector<Batch> batches =
      collect(lowering.lower_values(plan.input(), values.values(), filters), lowering);
  if (batches.empty()) {
    return {std::move(layout)};
  }
  const QueryContext& context = lowering.context();
  const auto ranked = std::make_shared<const RankedRows>(
      std::move(batches), keys, window.partition.size(), passed.size(), std::move(calls), context);
  auto source = make_range_source(ranked->size(), context, [ranked](size_t first, size_t count) {
    return ranked->read(first, count);
  });
  Stream stream = Stream::from(std::move(source), std::move(layout));
  enforce_filters(stream, filters);
  return stream;
}

}  // namespace trawl
