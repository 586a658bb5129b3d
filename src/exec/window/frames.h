// The rows in each row's frame.

#pragma once

#include <array>
#include <vector>

#include "exec/window/partitions.h"
#include "plan/nodes.h"

namespace trawl {

struct PlaceRange {
  Row first = 0;
  Row end = 0;

  bool empty() const { return first >= end; }
};

// In order: what lies before the excluded rows, the current row among them, and what lies after.
using FrameParts = std::array<PlaceRange, 3>;

// A frame, with the input columns that hold its bounds' arguments.
struct FrameColumns {
  plan::Frame frame;
  // The window's first, for RANGE.
  SortKey order;
  std::vector<size_t> start;
  std::vector<size_t> end;
};

class Frames {
 public:
  // `partitions` outlives it.
  Frames(FrameColumns columns, const Partitions& partitions)
      : columns_(std::move(columns)), partitions_(partitions) {}

  const Partitions& partitions() const { return partitions_; }
  // Whether every row's frame is its partition.
  bool are_partitions() const;

  std::vector<FrameParts> find(std::span<const Standing> standings) const;

 private:
  enum class Side : uint8_t { Start, End };

  // For each row, its frame's first place or the one after its last.
  Array<Row> find_bounds(Side side, std::span<const Standing> standings) const;
  Array<Row> step(std::span<const Standing> standings, Side side, int64_t distance) const;
  Array<Row> search_range(Side side, std::span<const Standing> standings) const;

  FrameColumns columns_;
  const Partitions& partitions_;
};

}  // namespace trawl
