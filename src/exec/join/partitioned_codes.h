// The build rows' key codes, split so that each partition's share of an index is built by one
// thread, in its cache, with no locks or atomics.
//
// Each chunk of rows is partitioned within itself, so the input is read once. A partition is then
// one run in each chunk.

#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "base/hash.h"
#include "exec/join/key_coder.h"
#include "exec/join/row_set.h"

namespace trawl::join {

// What an index is built from.
struct KeySource {
  const KeyCoder& coder;
  std::span<const Vector> keys;
  RowSet rows;
};

// The top `bits` of a number of `width` bits, which is the code or its hash.
struct Partitioning {
  enum class By : uint8_t { Code, Hash };

  // At most 2^`max_bits` partitions, of about a chunk's rows each.
  Partitioning(By by, unsigned width, unsigned max_bits, size_t rows);

  size_t count() const { return size_t{1} << bits; }

  By by;
  unsigned width;
  unsigned bits;
};

class PartitionedCodes {
 public:
  // Leaves out the rows whose code is absent.
  PartitionedCodes(const KeySource& source, Partitioning partitioning, const QueryContext& context);

  size_t size() const { return rows_before_.back(); }
  // The number of rows in all earlier partitions.
  Row rows_before(size_t partition) const { return rows_before_[partition]; }

  // Calls `visit(code, row)` for the partition's rows, ascending.
  template <class Visitor>
  void for_each(size_t partition, const Visitor& visit) const {
    for (size_t chunk = 0; chunk < chunk_count_; ++chunk) {
      const Row* run = &run_starts_[(chunk * (partition_count_ + 1)) + partition];
      const Entry* end = entries_.data() + run[1];
      // Runs are too short for the processor to prefetch, and the next is about a chunk further on.
      const size_t ahead = chunk + 1 < chunk_count_ ? run[partition_count_ + 1] - run[0] : 0;
      for (const Entry* entry = entries_.data() + run[0]; entry != end; ++entry) {
        __builtin_prefetch(entry + ahead);
        visit(uint64_t{entry->code}, Row{entry->row});
      }
    }
  }

 private:
  struct [[gnu::packed]] Entry {
    uint64_t code;
    Row row;
  };

  template <class PartitionOf>
  void add_chunk(const KeySource& source, size_t first, size_t count, PartitionOf partition_of);

  size_t chunk_count_;
  size_t partition_count_;
  Array<Entry> entries_;
  // For each chunk, where each partition's run starts, and where the last one ends.
  Array<Row> run_starts_;
  std::vector<Row> rows_before_;
};

}  // namespace trawl::join
