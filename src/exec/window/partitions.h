// A window's input in its order, and where each row stands in it.
//
// It is in memory or on disk, and the functions do not care which: they ask for many places at a
// time, and keep whatever they derive from all rows where the rows are.

#pragma once

#include <span>
#include <vector>

#include "exec/sort/external_sort.h"
#include "exec/window/place_list.h"

namespace trawl {

// A *place* is a position in the sorted order.
struct Standing {
  Row place;
  Row partition_first;
  Row partition_end;
  Row peers_first;
  Row peers_end;
  // The numbers of its set of peers, and of the first such set in its partition.
  Row peer_set;
  Row first_peer_set;

  int64_t partition_rows() const { return partition_end - partition_first; }
};

enum class Peers : uint8_t {
  Ignored,  // each partition counts as one set
  Needed,
};

struct WindowOrder {
  // The first `partition_keys` of them make the partitions.
  std::vector<SortColumn> keys;
  size_t partition_keys;
  Peers peers;
};

class Partitions {
 public:
  // In memory.
  Partitions(std::vector<Batch> batches, const WindowOrder& order, const QueryContext& context);
  // In `file`, with the first `column_count` columns of the sort's rows.
  Partitions(ExternalSort& sort, size_t column_count, const WindowOrder& order,
             std::shared_ptr<SpillFile> file, const QueryContext& context);

  size_t size() const { return size_; }
  // Null if it is in memory.
  const std::shared_ptr<SpillFile>& file() const { return file_; }
  // The places of each partition's first row, and then size().
  const PlaceList& partition_starts() const { return partition_starts_; }
  // The same for the sets of peers.
  const PlaceList& peer_starts() const {
    return peer_starts_.size() == 0 ? partition_starts_ : peer_starts_;
  }

  Array<Standing> standings(Row first, size_t count) const;

  // These give an input column's values at one or more places.
  Vector slice(size_t column, size_t first, size_t count) const;
  Vector take(size_t column, Rows places) const;
  // NULL for `nowhere`.
  Vector take_or_null(size_t column, Rows places) const;
  bool may_have_nulls(size_t column) const;

  static constexpr Row nowhere = UINT32_MAX;

 private:
  // Adds to the lists of starts, for rows that follow those so far.
  void add_starts(const SortedRows& sorted, const WindowOrder& order, const Batch& previous,
                  const QueryContext& context);
  void end_starts();

  size_t size_ = 0;
  std::shared_ptr<SpillFile> file_;
  // In memory the rows stay as they came. On disk each column is in order.
  std::optional<SortedRows> held_;
  std::vector<StoredRows> stored_;
  PlaceList partition_starts_;
  PlaceList peer_starts_;
};

// A window function over all partitions. Any number of threads may use it.
class WindowFunction {
 public:
  virtual ~WindowFunction() = default;
  // For consecutive places.
  virtual Vector compute(std::span<const Standing> standings) const = 0;
};

}  // namespace trawl
