#include "index/vector/nearest_hits.h"

#include <algorithm>

namespace trawl::indexing {
namespace {

constexpr auto ranks_before = [](const NearHit& a, const NearHit& b) {
  return a.cost != b.cost ? a.cost < b.cost : a.row < b.row;
};

}  // namespace

NearestHits::NearestHits(const NearestGoal& goal, ValueBounds bounds)
    : measure_(goal.measure),
      count_(goal.count),
      ties_(goal.ties),
      bounds_(bounds),
      floor_(std::min(measure_.value_at(bounds.least), measure_.value_at(bounds.most))),
      ceiling_(std::max(measure_.value_at(bounds.least), measure_.value_at(bounds.most))) {
  heap_.reserve(std::min<size_t>(count_, 1024));
}

bool NearestHits::offer(const NearHit& hit) {
  if (const double value = measure_.value_at(hit.cost);
      !(value >= bounds_.least && value <= bounds_.most)) {
    return false;
  }
  if (!is_full()) {
    heap_.push_back(hit);
    std::ranges::push_heap(heap_, ranks_before);
    return true;
  }
  const double limit = heap_.front().cost;
  NearHit left_out = hit;
  if (ranks_before(hit, heap_.front())) {
    std::ranges::pop_heap(heap_, ranks_before);
    std::swap(heap_.back(), left_out);
    std::ranges::push_heap(heap_, ranks_before);
  }
  if (heap_.front().cost < limit) {
    tied_.clear();
  }
  if (ties_ == TiedRows::KeepAll && left_out.cost == heap_.front().cost) {
    tied_.push_back(left_out);
  }
  return hit.cost < limit;
}

std::vector<NearHit> NearestHits::finish() && {
  heap_.insert(heap_.end(), tied_.begin(), tied_.end());
  std::ranges::sort(heap_, ranks_before);
  return std::move(heap_);
}

}  // namespace trawl::indexing
