#include "exec/window/frames.h"

#include <algorithm>
#include <cstdlib>

namespace trawl {

using plan::FrameEdge;

namespace {

// Farther than any partition is long.
constexpr int64_t unbounded = int64_t{1} << 40U;

}  // namespace

bool Frames::are_partitions() const {
  const plan::Frame& frame = columns_.frame;
  const bool are_all_peers =
      frame.unit != plan::FrameUnit::Rows &&
      partitions_.peer_starts().size() == partitions_.partition_starts().size();
  const auto reaches = [&](const plan::FrameBound& bound, FrameEdge edge) {
    return bound.edge == edge || (are_all_peers && bound.edge == FrameEdge::CurrentRow);
  };
  return frame.exclusion == plan::FrameExclusion::None &&
         reaches(frame.start, FrameEdge::UnboundedPreceding) &&
         reaches(frame.end, FrameEdge::UnboundedFollowing);
}

std::vector<FrameParts> Frames::find(std::span<const Standing> standings) const {
  const Array<Row> starts = find_bounds(Side::Start, standings);
  const Array<Row> ends = find_bounds(Side::End, standings);
  const plan::FrameExclusion exclusion = columns_.frame.exclusion;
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
          within(0, at.peers_first),
          exclusion == plan::FrameExclusion::Ties ? within(at.place, at.place + 1) : PlaceRange(),
          within(at.peers_end, at.partition_end)};
    }
  }
  return frames;
}

Array<Row> Frames::find_bounds(Side side, std::span<const Standing> standings) const {
  const plan::FrameBound& bound = side == Side::Start ? columns_.frame.start : columns_.frame.end;
  if (columns_.frame.unit == plan::FrameUnit::Range && !bound.arguments.empty()) {
    return search_range(side, standings);
  }
  int64_t distance = bound.edge == FrameEdge::CurrentRow ? 0 : unbounded;
  if (!bound.arguments.empty()) {
    const size_t column = (side == Side::Start ? columns_.start : columns_.end)[0];
    const Vector literal = partitions_.slice(column, standings[0].place, 1);
    distance = std::clamp<int64_t>(literal.values<int64_t>()[0], 0, unbounded);
  }
  return step(standings, side, bound.edge < FrameEdge::CurrentRow ? -distance : distance);
}

// The distance is in rows, or else in sets of peers.
Array<Row> Frames::step(std::span<const Standing> standings, Side side, int64_t distance) const {
  Array<Row> bounds(standings.size());
  const auto set_all = [&](const auto& bound_of) {
    for (size_t i = 0; i < standings.size(); ++i) {
      const Standing& at = standings[i];
      bounds[i] = static_cast<Row>(
          std::clamp<int64_t>(bound_of(at, i), at.partition_first, at.partition_end));
    }
  };
  const int64_t ahead = distance + (side == Side::End ? 1 : 0);
  if (columns_.frame.unit == plan::FrameUnit::Rows || std::abs(distance) == unbounded) {
    set_all([&](const Standing& at, size_t) { return at.place + ahead; });
  } else if (distance == 0) {
    set_all([&](const Standing& at, size_t) { return ahead == 0 ? at.peers_first : at.peers_end; });
  } else {
    const PlaceList& peers = partitions_.peer_starts();
    const auto last = static_cast<int64_t>(peers.size() - 1);
    std::ranges::transform(standings, bounds.begin(), [&](const Standing& at) {
      return static_cast<Row>(std::clamp<int64_t>(at.peer_set + ahead, 0, last));
    });
    const Array<Row> places = peers.take(bounds);
    set_all([&](const Standing&, size_t i) { return places[i]; });
  }
  return bounds;
}

// A binary search for each row, all in step, so that each round is one comparison of vectors.
Array<Row> Frames::search_range(Side side, std::span<const Standing> standings) const {
  const std::vector<size_t>& columns = side == Side::Start ? columns_.start : columns_.end;
  const size_t count = standings.size();
  const Vector boundaries = partitions_.slice(columns[1], standings[0].place, count);
  const CompareOp ascending = side == Side::Start ? CompareOp::Less : CompareOp::LessEqual;
  const CompareOp comes_before =
      columns_.order.direction == SortDirection::Ascending ? ascending : mirror(ascending);
  Array<Row> low(count);
  Array<Row> high(count);
  for (size_t i = 0; i < count; ++i) {
    // The range of a NULL holds its peers.
    const Standing& at = standings[i];
    const Row peers_edge = side == Side::Start ? at.peers_first : at.peers_end;
    low[i] = boundaries.is_null(i) ? peers_edge : at.partition_first;
    high[i] = boundaries.is_null(i) ? low[i] : at.partition_end;
  }
  Array<Row> middle(count);
  while (!std::ranges::equal(low, high)) {
    for (size_t i = 0; i < count; ++i) {
      middle[i] = low[i] < high[i] ? low[i] + ((high[i] - low[i]) / 2) : standings[i].place;
    }
    const Vector before = compare(comes_before, partitions_.take(columns[0], middle), boundaries);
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
