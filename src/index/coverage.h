// The one rule for every kind of index: which rows of a snapshot do its segments answer for?
//
// A segment answers for a file of the snapshot if it lists a file with the same identity. Its
// entries for other files are never looked at, and deleted rows are masked by whoever reads it.

#pragma once

#include <span>
#include <vector>

#include "index/row_bitmap.h"
#include "index/segment.h"
#include "storage/file_backed.h"

namespace trawl::indexing {

// Consecutive rows of the snapshot that are consecutive entries of a segment.
struct Part {
  SegmentPtr segment;
  Entry first_entry = 0;
  RowRange rows;

  Entry end_entry() const { return first_entry + static_cast<Entry>(rows.count); }
  int64_t row_of(Entry entry) const { return rows.first + (int64_t{entry} - first_entry); }
};

// Rows of one file that no segment has.
struct Gap {
  FileRange range;
  RowRange rows;
};

// Each list ascends, and each row of the snapshot is in exactly one part or gap.
struct Coverage {
  std::vector<Part> parts;
  std::vector<Gap> gaps;
  // With the deleted ones.
  int64_t covered_rows = 0;
  int64_t uncovered_rows = 0;

  // 1 for an empty table.
  double share() const;
};

// Of the rows `within` a range. Where segments overlap, the earlier one answers.
Coverage cover(std::span<const SourceFile> files, std::span<const SegmentPtr> segments,
               RowRange within = {0, INT64_MAX});

}  // namespace trawl::indexing
