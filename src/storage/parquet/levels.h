// A page's definition and repetition levels, decoded into the forms that selective reads need.

#pragma once

#include <bit>
#include <cstdint>

#include "base/buffer.h"
#include "storage/parquet/page_reader.h"
#include "storage/scan/row_set.h"

namespace trawl::pq {

// The format allows for no more.
using Level = uint16_t;

// The levels of the slots that some rows take in one leaf.
struct SlotLevels {
  explicit SlotLevels(const AccountPtr& account) : repetition(account), definition(account) {}

  // Empty for a leaf that lies below no list.
  Array<Level> repetition;
  Array<Level> definition;
};

// A page has a level for each slot, and a value only for the slots at the greatest level.
class DefinitionLevels {
 public:
  explicit DefinitionLevels(const AccountPtr& account)
      : levels_(account), present_(account), word_ranks_(account) {}

  void decode(const EncodedLevels& encoded, uint32_t max_level, uint32_t count);

  bool all_have_values() const { return present_.empty(); }
  void append_to(Array<Level>& out, const RowSet& slots) const;

  // The rest is for a page where not all have values.
  uint32_t level(size_t slot) const {
    return levels_.empty() ? (present_[slot / 64] >> (slot % 64)) & 1U : levels_[slot];
  }
  // The number of values before a slot, or before the page's end.
  Row rank(size_t slot) const {
    const uint64_t lower_bits = (uint64_t{1} << (slot % 64)) - 1;
    return word_ranks_[slot / 64] + std::popcount(present_[slot / 64] & lower_bits);
  }
  // Writes a byte of validity for each slot, and returns the positions of the values among them.
  // Those may lie in `scratch`.
  RowSet find_values(const RowSet& slots, uint8_t* validity, Array<Row>& scratch) const;

 private:
  uint32_t max_level_ = 0;
  // Empty where the greatest level is 1, since the bits then tell all.
  Array<uint32_t> levels_;
  // A bit for each slot that has a value, and the rank of each word's first slot.
  Array<uint64_t> present_;
  Array<Row> word_ranks_;
};

class RepetitionLevels {
 public:
  explicit RepetitionLevels(const AccountPtr& account) : levels_(account), starts_(account) {}

  // `max_level` is at least 1.
  void decode(const EncodedLevels& encoded, uint32_t max_level, uint32_t count);

  // The slots that start a row, and then the page's end.
  Rows row_starts() const { return starts_.first(starts_.size()); }
  void append_to(Array<Level>& out, Row begin, Row end) const;

 private:
  // Empty where the greatest level is 1, since the starts then tell all.
  Array<uint32_t> levels_;
  Array<Row> starts_;
};

}  // namespace trawl::pq
