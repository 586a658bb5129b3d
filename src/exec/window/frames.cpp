#include "exec/window/frames.h"

#include <algorithm>

namespace trawl {

using plan::FrameEdge;

bool Frames::are_partitions() const {
  const plan::Frame& frame = columns_.frame;
  const bool are_all_peers =
      frame.unit != plan::FrameUnit::Rows &&
      partitions_.peer_starts().size() == partitions_.partition_starts().size();
  const auto reaches = [&](const plan::FrameBound& bound, FrameEdge unbounded) {
    return bound.edge == unbounded || (are_all_peers && bound.edge == FrameEdge::CurrentRow);
  };
  return frame.exclusion == plan::FrameExclusion::None &&
         reaches(frame.start, FrameEdge::UnboundedPreceding) &&
         reaches(frame.end, FrameEdge::UnboundedFollowing);
}

std::vector<FrameParts> Frames::find(std::span<const Standing> standings) const {
  const Array<Row> starts = find_bounds(Side::Start, standings);
  const Array<Row> ends = find_bounds(Side::End, standings);
  const plan::FrameExclusion exclusion = columns_.frame.exclusion;
  const Rows peers = partitions_.peer_starts();
  std::vector<FrameParts> frames(standings.size());
  for (size_t i = 0; i < standings.size(); ++i) {
    const Standing& at = standings[i];
    const auto within = [&](Row first, Row end) {
      return PlaceRange{std::max(first, starts[i]), std::min(end, ends[i])};
    };
    if (exclusion == plan::FrameExclusion::None) {
      frames[i][0] = {starts[i], ends[i]};
    } else if (exclusion == plan::FrameExclusion::CurrentRow) {
      frames[i] = {within(0, at.place), PlaceRange(), within(at.place + 1, at.partition_end)};
    } else {
      frames[i] = {
          within(0, peers[at.peer_set]),
          exclusion == plan::FrameExclusion::Ties ? within(at.place, at.place + 1) : PlaceRange(),
          within(peers[at.peer_set + 1], at.partition_end)};
    }
  }
  return frames;
}

Array<Row> Frames::find_bounds(Side side, std::span<const Standing> standings) const {
  const plan::FrameBound& bound = side == Side::Start ? columns_.frame.start : columns_.frame.end;
  if (columns_.frame.unit == plan::FrameUnit::Range && !bound.arguments.empty()) {
    return search_range(side, standings);
  }
  // Farther than any partition is long.
  constexpr int64_t unbounded = int64_t{1} << 40U;
  int64_t distance = bound.edge == FrameEdge::CurrentRow ? 0 : unbounded;
  if (!bound.arguments.empty()) {
    const size_t column = (side == Side::Start ? columns_.start : columns_.end)[0];
    distance = std::clamp<int64_t>(partitions_.sorted().rows.columns[column].values<int64_t>()[0],
                                   0, unbounded);
  }
  Array<Row> bounds(standings.size());
  std::ranges::transform(standings, bounds.begin(), [&](const Standing& at) {
    return step(at, side, bound.edge < FrameEdge::CurrentRow ? -distance : distance);
  });
  return bounds;
}

// The distance is in rows, or else in sets of peers.
Row Frames::step(const Standing& at, Side side, int64_t distance) const {
  distance += side == Side::End ? 1 : 0;
  int64_t place = at.place + distance;
  if (columns_.frame.unit != plan::FrameUnit::Rows) {
    const Rows peers = partitions_.peer_starts();
    place = peers[std::clamp<int64_t>(at.peer_set + distance, 0, std::ssize(peers) - 1)];
  }
  return static_cast<Row>(std::clamp<int64_t>(place, at.partition_first, at.partition_end));
}

// A binary search for each row, all in step, so that each round is one comparison of vectors.
Array<Row> Frames::search_range(Side side, std::span<const Standing> standings) const {
  const std::vector<size_t>& columns = side == Side::Start ? columns_.start : columns_.end;
  const size_t count = standings.size();
  const Vector boundaries = partitions_.sorted().rows.columns[columns[1]].take(
      partitions_.sorted().range(standings[0].place, count));
  const CompareOp ascending = side == Side::Start ? CompareOp::Less : CompareOp::LessEqual;
  const CompareOp comes_before =
      columns_.order.direction == SortDirection::Ascending ? ascending : mirror(ascending);
  Array<Row> low(count);
  Array<Row> high(count);
  for (size_t i = 0; i < count; ++i) {
    // The range of a NULL holds its peers.
    const Standing& at = standings[i];
    low[i] = boundaries.is_null(i) ? step(at, side, 0) : at.partition_first;
    high[i] = boundaries.is_null(i) ? low[i] : at.partition_end;
  }
  Array<Row> middle(count);
  while (!std::ranges::equal(low, high)) {
    for (size_t i = 0; i < count; ++i) {
      middle[i] = low[i] < high[i] ? low[i] + ((high[i] - low[i]) / 2) : standings[i].place;
    }
    const Vector before =
        compare(comes_before, partitions_.values_at(columns[0], middle), boundaries);
    for (size_t i = 0; i < count; ++i) {
      if (low[i] == high[i]) {
        continue;
      }
      if (before.is_null(i) ? columns_.order.nulls == NullOrder::First
                            : before.values<uint8_t>()[i] != 0) {
        low[i] = middle[i] + 1;
      } else {
        high[i] = middle[i];
      }
    }
  }
  return low;
}

}  // namespace trawl
