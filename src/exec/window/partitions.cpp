#include "exec/window/partitions.h"

#include <algorithm>
#include <array>

#include "column/compare.h"
#include "column/selection.h"
#include "exec/blocks.h"
#include "function/scalar/list_rows.h"

namespace trawl {
namespace {

// Leaves room for arithmetic on places.
constexpr size_t most_rows = 4'000'000'000;

// Adds the places where one of `keys` differs from the row before. The rows start at place
// `offset`, and `previous` is the row before them, or empty.
void find_starts(const SortedRows& sorted, std::span<const SortColumn> keys, size_t offset,
                 const Batch& previous, PlaceList& list, const QueryContext& context) {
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
                           [&](Row row) { return static_cast<Row>(offset + first + row + 1); });
    found[block] = std::move(starts);
  });

  // With the first row, and the end.
  size_t count = 2;
  for (const Array<Row>& starts : found) {
    count += starts.size();
  }
  list.reserve(count);
  if (previous.size == 0 || std::ranges::any_of(keys, [&](const SortColumn& key) {
        return compare_rows(previous.columns[key.position], 0, sorted.rows.columns[key.position],
                            sorted.order[0]) != 0;
      })) {
    list.append(std::array{static_cast<Row>(offset)});
  }
  for (const Array<Row>& starts : found) {
    context.cancellation->check();
    list.append(starts);
  }
}

// The starts of the sets that hold `count` places from that in set `first_set`, and their end.
Array<Row> starts_from(const PlaceList& starts, size_t first_set, size_t count) {
  return starts.slice(first_set, std::min(count + 1, starts.size() - first_set));
}

}  // namespace

Partitions::Partitions(std::vector<Batch> batches, const WindowOrder& order,
                       const QueryContext& context)
    : held_(std::in_place, std::move(batches), order.keys, context),
      partition_starts_(nullptr, context.memory),
      peer_starts_(nullptr, context.memory) {
  add_starts(*held_, order, {}, context);
  end_starts();
}

Partitions::Partitions(ExternalSort& sort, size_t column_count, const WindowOrder& order,
                       std::shared_ptr<SpillFile> file, const QueryContext& context)
    : file_(std::move(file)),
      stored_(column_count, StoredRows(file_)),
      partition_starts_(file_, context.memory),
      peer_starts_(file_, context.memory) {
  Batch previous;
  while (const std::optional<SortedRows> sorted = sort.next(context)) {
    add_starts(*sorted, order, previous, context);
    parallel_for(context, column_count, [&](size_t column) {
      constexpr size_t step = size_t{1} << 14U;
      for (size_t first = 0; first < sorted->size(); first += step) {
        context.cancellation->check();
        const Rows rows = sorted->range(first, std::min(step, sorted->size() - first));
        stored_[column].append({{sorted->rows.columns[column].take(rows)}, rows.size()});
      }
    });
    BatchBuilder last(context.memory);
    last.append(sorted->rows, sorted->range(sorted->size() - 1, 1));
    previous = last.finish();
  }
  end_starts();
}

void Partitions::add_starts(const SortedRows& sorted, const WindowOrder& order,
                            const Batch& previous, const QueryContext& context) {
  if (size_ + sorted.size() > most_rows) {
    throw error(sqlstate::limit_exceeded, "a window's partition is too large: the most is {} rows",
                most_rows);
  }
  const std::span keys(order.keys);
  find_starts(sorted, keys.first(order.partition_keys), size_, previous, partition_starts_,
              context);
  if (order.peers == Peers::Needed && keys.size() > order.partition_keys) {
    find_starts(sorted, keys, size_, previous, peer_starts_, context);
  }
  size_ += sorted.size();
}

void Partitions::end_starts() {
  const std::array end{static_cast<Row>(size_)};
  partition_starts_.append(end);
  if (peer_starts_.size() > 0) {
    peer_starts_.append(end);
  }
}

Array<Standing> Partitions::standings(Row first, size_t count) const {
  const auto set_of = [](const PlaceList& starts, size_t place) {
    return static_cast<Row>(starts.count_before(place + 1) - 1);
  };
  const Array<Row> partitions =
      starts_from(partition_starts_, set_of(partition_starts_, first), count);
  Row peer_set = set_of(peer_starts(), first);
  Row first_peer_set = set_of(peer_starts(), partitions[0]);
  const Array<Row> peer_sets = starts_from(peer_starts(), peer_set, count);

  const Row* partition = partitions.data();
  const Row* peers = peer_sets.data();
  Array<Standing> standings(count);
  for (Row i = 0; i < count; ++i) {
    const Row place = first + i;
    const Row step = place == peers[1] ? 1 : 0;
    peers += step;
    peer_set += step;
    if (place == partition[1]) {
      ++partition;
      first_peer_set = peer_set;
    }
    standings[i] = {place,    partition[0], partition[1],  peers[0],
                    peers[1], peer_set,     first_peer_set};
  }
  return standings;
}

Vector Partitions::slice(size_t column, size_t first, size_t count) const {
  return held_ ? held_->rows.columns[column].take(held_->range(first, count))
               : stored_[column].slice(first, count).columns[0];
}

Vector Partitions::take(size_t column, Rows places) const {
  if (!held_) {
    return stored_[column].take(places).columns[0];
  }
  Array<Row> rows(places.size());
  std::ranges::transform(places, rows.begin(), [&](Row place) { return held_->order[place]; });
  return held_->rows.columns[column].take(rows);
}

Vector Partitions::take_or_null(size_t column, Rows places) const {
  Array<Row> rows(places.size());
  if (held_) {
    std::ranges::transform(places, rows.begin(), [&](Row place) {
      return place == nowhere ? no_row : held_->order[place];
    });
    return trawl::take_or_null(held_->rows.columns[column], rows);
  }
  Array<Row> found;
  for (size_t i = 0; i < places.size(); ++i) {
    rows[i] = places[i] == nowhere ? no_row : static_cast<Row>(found.size());
    if (places[i] != nowhere) {
      found.push_back(places[i]);
    }
  }
  return trawl::take_or_null(found.empty() ? slice(column, 0, 1) : take(column, found), rows);
}

bool Partitions::may_have_nulls(size_t column) const {
  return !held_ || held_->rows.columns[column].may_have_nulls();
}

}  // namespace trawl
