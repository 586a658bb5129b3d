#include "index/vector/list_order.h"

#include <algorithm>

namespace trawl::indexing {
namespace {

// In standard deviations. A list that comes a little late costs little.
constexpr float confidence = 1.0F;
constexpr size_t sample_spacing = 8;

}  // namespace

ListOrder::ListOrder(const VectorSegment& segment, const WorkingQuery& query,
                     const CodeScanner& scanner, size_t expected)
    : segment_(segment),
      query_(query),
      bounds_(blocks_for(segment.list_count()) * block_codes),
      wanted_((2 * expected) + 24) {
  const float spread = query.squared_length();
  const float margin = confidence * scanner.deviation(spread);
  const std::byte* block = segment.centroid_codes();
  for (size_t first = 0; first < bounds_.size(); first += block_codes) {
    const std::byte* next = block + block_bytes(segment.rotation().size());
    scanner.estimate(std::exchange(block, next), margin, 0, &bounds_[first], next);
  }
  bounds_.resize(segment.list_count());
  const float base = segment.space().cost() == CodedCost::NegativeDot ? 0 : spread;
  for (float& bound : bounds_) {
    bound += base;
  }
  sample_.reserve((bounds_.size() / sample_spacing) + 1);
  for (size_t list = 0; list < bounds_.size(); list += sample_spacing) {
    sample_.push_back(bounds_[list]);
  }
}

std::optional<CostedList> ListOrder::next() {
  while (true) {
    const float nearest = measured_.empty() ? INFINITY : measured_.front().cost;
    if (waiting_.empty() && cutoff_ < nearest) {
      admit_more();
    } else if (!waiting_.empty() && waiting_.back().cost < nearest) {
      measure_next();
    } else if (measured_.empty()) {
      return std::nullopt;
    } else {
      std::ranges::pop_heap(measured_, std::greater(), &CostedList::cost);
      const CostedList first = measured_.back();
      measured_.pop_back();
      return first;
    }
  }
}

void ListOrder::admit_more() {
  const float above = std::exchange(cutoff_, INFINITY);
  if (const size_t rank = wanted_ / sample_spacing; rank < sample_.size()) {
    std::ranges::nth_element(sample_, sample_.begin() + static_cast<ptrdiff_t>(rank));
    cutoff_ = sample_[rank];
  }
  wanted_ *= 2;
  Array<uint32_t> lists(bounds_.size());
  for (const uint32_t list : lists.first(select_between(bounds_, above, cutoff_, lists.data()))) {
    waiting_.push_back({bounds_[list], list});
  }
  std::ranges::sort(waiting_, std::greater(), &CostedList::cost);
}

void ListOrder::measure_next() {
  const uint32_t list = waiting_.back().list;
  waiting_.pop_back();
  if (!waiting_.empty()) {
    prefetch(std::as_bytes(segment_.centroid(waiting_.back().list)));
  }
  measured_.push_back({query_.cost_of(segment_.centroid(list).data()), list});
  std::ranges::push_heap(measured_, std::greater(), &CostedList::cost);
}

}  // namespace trawl::indexing
