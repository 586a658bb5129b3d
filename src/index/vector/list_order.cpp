#include "index/vector/list_order.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/vectorize.h"

namespace trawl::indexing {
namespace {

// In standard deviations. A list that comes a little late costs little.
constexpr float confidence = 1.0F;
constexpr size_t sample_spacing = 8;
constexpr uint32_t most_counted = 256;

// The keys are distinct, and are padded with the least number to a multiple of 8.
TRAWL_VECTORIZED void place_by_rank(const int32_t* keys, std::span<const CostedList> lists,
                                    CostedList* sorted) {
  const size_t padded = (lists.size() + 7) / 8 * 8;
  for (size_t i = 0; i < lists.size(); ++i) {
    uint32_t greater = 0;
    for (size_t other = 0; other < padded; ++other) {
      greater += keys[other] > keys[i] ? 1 : 0;
    }
    sorted[greater] = lists[i];
  }
}

// The least last, but for the costs' last bits. A sort of a few mostly waits for branches that it
// mispredicts, so each is compared with all the others instead.
void sort_falling(std::span<CostedList> lists) {
  if (lists.size() > most_counted) {
    std::ranges::sort(lists, std::greater(), &CostedList::cost);
    return;
  }
  std::array<int32_t, most_counted> keys{};
  keys.fill(INT32_MIN);
  for (uint32_t i = 0; i < lists.size(); ++i) {
    const auto bits = std::bit_cast<uint32_t>(lists[i].cost);
    const uint32_t ordered = std::signbit(lists[i].cost) ? bits ^ uint32_t{INT32_MAX} : bits;
    keys[i] = std::bit_cast<int32_t>(ordered - (ordered % most_counted) + i);
  }
  Array<CostedList> sorted(lists.size());
  place_by_rank(keys.data(), lists, sorted.data());
  std::ranges::copy(sorted, lists.begin());
}

}  // namespace

ListOrder::ListOrder(const SegmentRows& rows, const WorkingQuery& query, const CodeScanner& scanner,
                     size_t expected)
    : rows_(rows),
      segment_(rows.segment()),
      query_(query),
      margin_(confidence * scanner.deviation(query.squared_length())),
      bounds_(blocks_for(segment_.list_count()) * block_codes),
      wanted_((2 * expected) + 24) {
  const std::byte* block = segment_.centroid_codes();
  for (size_t first = 0; first < bounds_.size(); first += block_codes) {
    const std::byte* next = block + block_bytes(segment_.rotation().size());
    scanner.estimate(std::exchange(block, next), margin_, 0, &bounds_[first], next);
  }
  bounds_.resize(segment_.list_count());
  const float base = segment_.space().cost() == CodedCost::NegativeDot ? 0 : query.squared_length();
  for (float& bound : bounds_) {
    bound += base;
  }
  sample_.reserve((bounds_.size() / sample_spacing) + 1);
  for (uint32_t list = 0; list < bounds_.size(); list += sample_spacing) {
    sample_.push_back({bounds_[list], list});
  }
  measured_.reserve(wanted_);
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
    const auto chosen = sample_.end() - static_cast<ptrdiff_t>(rank) - 1;
    if (sample_.size() > most_counted) {
      std::ranges::nth_element(sample_, chosen, std::greater(), &CostedList::cost);
    } else {
      sort_falling(sample_);
    }
    cutoff_ = std::max(above, chosen->cost);
  }
  wanted_ *= 2;
  Array<uint32_t> lists(bounds_.size());
  lists.resize(select_between(bounds_, above, cutoff_, lists.data()));
  waiting_.resize(lists.size());
  std::ranges::transform(lists, waiting_.begin(),
                         [&](uint32_t list) { return CostedList{bounds_[list], list}; });
  sort_falling(waiting_);
}

void ListOrder::measure_next() {
  const auto [bound, list] = waiting_.back();
  waiting_.pop_back();
  if (!waiting_.empty() && !rows_.is_sparse(waiting_.back().list)) {
    prefetch(std::as_bytes(segment_.centroid(waiting_.back().list)));
  }
  if (rows_.is_sparse(list)) {
    const size_t size = segment_.rotation().size();
    const std::byte* block = segment_.centroid_codes() + (list / block_codes * block_bytes(size));
    measured_.push_back({bound + (2 * margin_ * weight_of(block, size, list % block_codes)), list});
    if (rows_.masked_count(list) > 0) {
      met_.push_back(list);
    }
  } else {
    measured_.push_back({query_.cost_of(segment_.centroid(list).data()), list});
  }
  std::ranges::push_heap(measured_, std::greater(), &CostedList::cost);
}

}  // namespace trawl::indexing
