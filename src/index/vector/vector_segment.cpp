#include "index/vector/vector_segment.h"

#include <algorithm>

#include "index/sections.h"

namespace trawl::indexing {
namespace {

void require_below(std::span<const uint32_t> numbers, uint32_t end) {
  require_sound(std::ranges::all_of(numbers, [&](uint32_t number) { return number < end; }));
}

void require_starts(std::span<const uint32_t> starts, uint32_t end) {
  require_sound(std::ranges::is_sorted(starts) && starts.back() == end);
}

}  // namespace

std::optional<VectorShape> VectorShape::of(const Type& column) {
  const bool is_multivector = column.is_list() && column.element().is_list();
  const Type& vector = is_multivector ? column.element() : column;
  if (!vector.is_list() || !vector.element().is_float()) {
    return std::nullopt;
  }
  return VectorShape{is_multivector, vector.element().physical() == PhysicalType::Double};
}

VectorSegment::VectorSegment(std::span<const std::byte> bytes, VectorShape shape)
    : head_(take_section<VectorSegmentHead>(bytes, 1)[0]),
      has_doubles_(shape.has_doubles),
      vector_size_(dimensions() * (has_doubles_ ? sizeof(double) : sizeof(float))) {
  require_sound(head_.metric < stored_metrics.size() && dimensions() <= bytes.size() &&
                (head_.slots == 0) == (head_.lists == 0));
  const size_t block_size = block_bytes(rotated_dimensions(dimensions()));
  codes_ = take_section<std::byte>(bytes, blocks_for(head_.slots) * block_size);
  centroid_codes_ = take_section<std::byte>(bytes, blocks_for(head_.lists) * block_size);
  vectors_ = take_section<std::byte>(bytes, head_.slots * vector_size_);
  centroids_ = take_section<float>(bytes, head_.lists * dimensions());
  space_ = {stored_metrics[head_.metric], take_section<double>(bytes, dimensions()), head_.scale};
  rotation_ = {take_section<uint32_t>(bytes, Rotation::step_count(dimensions())), dimensions()};
  list_starts_ = take_section<Slot>(bytes, uint64_t{head_.lists} + 1);
  entries_ = take_section<Entry>(bytes, head_.slots);
  entry_starts_ = take_section<uint32_t>(bytes, uint64_t{head_.entries} + 1);
  slots_ = take_section<Slot>(bytes, head_.slots);
  unranked_ = take_section<Entry>(bytes, head_.unranked);
  irregular_ = take_section<Entry>(bytes, head_.irregular);
  require_starts(list_starts_, head_.slots);
  require_starts(entry_starts_, head_.slots);
  require_below(entries_, head_.entries);
  require_below(slots_, head_.slots);
  for (Entry entry = 0; entry < head_.entries; ++entry) {
    require_sound(
        std::ranges::all_of(slots_of(entry), [&](Slot slot) { return entry_of(slot) == entry; }));
  }
}

double VectorSegment::distance_to(Slot slot, const VectorView& query) const {
  const std::byte* stored = vector_bytes(slot).data();
  const auto* floats = reinterpret_cast<const float*>(stored);
  if (const auto* narrow = std::get_if<std::span<const float>>(&query)) {
    return distance(space_.metric, floats, narrow->data(), dimensions());
  }
  const double* wide = std::get<std::span<const double>>(query).data();
  if (has_doubles_) {
    return distance(space_.metric, reinterpret_cast<const double*>(stored), wide, dimensions());
  }
  const std::vector<double> widened(floats, floats + dimensions());
  return distance(space_.metric, widened.data(), wide, dimensions());
}

}  // namespace trawl::indexing
