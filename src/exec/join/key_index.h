// From a key code to the build rows that have it.
//
// An index arranges the rows so that those with one code, a group, are adjacent. A lookup thus
// costs the same however many duplicates there are, and gives a range of positions.

#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "base/buffer.h"
#include "exec/join/partitioned_codes.h"

namespace trawl::join {

// For i below `count`, probe row probe[i] may match the positions from begin[i] to end[i], which
// are at least one. Probe rows never descend.
struct Candidates {
  Array<Row> probe;
  Array<Row> begin;
  Array<Row> end;
  size_t count = 0;

  // Keeps the contents.
  void make_room(size_t size) {
    probe.resize(size);
    begin.resize(size);
    end.resize(size);
  }

  template <class Test>
  void keep_if(const Test& passes) {
    size_t kept = 0;
    for (size_t i = 0; i < count; ++i) {
      const bool keep = passes(i);
      probe[kept] = probe[i];
      begin[kept] = begin[i];
      end[kept] = end[i];
      kept += keep ? 1 : 0;
    }
    count = kept;
  }
};

enum class IndexDetail : uint8_t {
  // Only Candidates::probe will be read.
  Presence,
  Rows,
};

class KeyIndex {
 public:
  virtual ~KeyIndex() = default;

  // The probe rows are indexes into `codes`. Thread-safe.
  virtual void find(std::span<const uint64_t> codes, Candidates& found) const = 0;

  // The first position of each group, ascending, then the number of positions. Only for an index
  // with duplicates.
  virtual Array<Row> group_starts(const QueryContext& context) const = 0;

  size_t longest_group() const { return longest_group_; }
  // The build row at each position; empty if positions are rows. A group's rows may be permuted.
  std::span<Row> rows() { return {rows_.data(), rows_.size()}; }
  Rows rows() const { return {rows_.data(), rows_.size()}; }

 protected:
  Array<Row> rows_;
  size_t longest_group_ = 1;
};

// A bitmap over the coder's domain, in which a set bit's rank is its group.
std::unique_ptr<KeyIndex> make_dense_index(const KeySource& source, IndexDetail detail,
                                           const QueryContext& context);

// An unchained hash table.
std::unique_ptr<KeyIndex> make_hash_index(const KeySource& source, const QueryContext& context);

}  // namespace trawl::join
