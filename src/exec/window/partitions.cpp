#include "exec/window/partitions.h"

#include <algorithm>

#include "column/compare.h"
#include "column/selection.h"
#include "exec/blocks.h"
#include "function/scalar/list_rows.h"

namespace trawl {
namespace {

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

}  // namespace

Partitions::Partitions(std::vector<Batch> batches, std::span<const SortColumn> keys,
                       size_t partition_keys, Peers peers, const QueryContext& context)
    : sorted_(std::move(batches), keys, context),
      partition_starts_(find_starts(sorted_, keys.first(partition_keys), context)) {
  if (peers == Peers::Needed && keys.size() > partition_keys) {
    peer_starts_ = find_starts(sorted_, keys, context);
  }
}

Array<Standing> Partitions::standings(Row first, size_t count) const {
  const auto set_of = [](Rows starts, Row place) {
    return static_cast<Row>(std::ranges::upper_bound(starts, place) - starts.begin() - 1);
  };
  const Rows peers = peer_starts();
  const Row* partition = &partition_starts_[set_of(partition_starts_, first)];
  Row peer_set = set_of(peers, first);
  Row first_peer_set = set_of(peers, *partition);

  Array<Standing> standings(count);
  for (Row i = 0; i < count; ++i) {
    const Row place = first + i;
    peer_set += place == peers[peer_set + 1] ? 1 : 0;
    if (place == partition[1]) {
      ++partition;
      first_peer_set = peer_set;
    }
    standings[i] = {place, partition[0], partition[1], peer_set, first_peer_set};
  }
  return standings;
}

Vector Partitions::values_at(size_t column, Rows places) const {
  Array<Row> rows(places.size());
  std::ranges::transform(places, rows.begin(), [&](Row place) {
    return place == nowhere ? no_row : sorted_.order[place];
  });
  return take_or_null(sorted_.rows.columns[column], rows);
}

}  // namespace trawl
