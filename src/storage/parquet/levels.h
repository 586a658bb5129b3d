// A page's definition and repetition levels, decoded into the forms that selective reads need.

#pragma once

#include <cstdint>

#include "base/buffer.h"
#include "storage/parquet/page_reader.h"

namespace trawl::pq {

// A page has a level for each slot, and a value only for the slots at the greatest level.
class DefinitionLevels {
 public:
  explicit DefinitionLevels(const AccountPtr& account) : levels_(account), ranks_(account) {}

  void decode(const EncodedLevels& encoded, uint32_t max_level, uint32_t count);

  bool all_have_values() const { return ranks_.empty(); }
  // These two are for a page where not all do. The rank of a slot, or of the page's end, is the
  // number of values before it.
  uint32_t level(size_t slot) const { return levels_[slot]; }
  const Row* ranks() const { return ranks_.data(); }

 private:
  Array<uint32_t> levels_;
  Array<Row> ranks_;
};

// For a column with one level of repetition: the slots that start a row, and then `count`.
void find_row_starts(const EncodedLevels& encoded, uint32_t count, Array<Row>& starts);

}  // namespace trawl::pq
