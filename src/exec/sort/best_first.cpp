#include "exec/sort/best_first.h"

#include <algorithm>
#include <numeric>

#include "plan/ordering_filter.h"

namespace trawl {
namespace {

class BestFirstFilter final : public OrderingFilter {
 public:
  BestFirstFilter(std::vector<std::shared_ptr<Threshold>> thresholds, Drops drops)
      : thresholds_(std::move(thresholds)), drops_(drops) {}

  size_t select(const Vector& values, Row* selected) const override {
    if (drops_ == Drops::Rows) {
      return thresholds_.front()->select(values, selected);
    }
    std::iota(selected, selected + values.size(), 0);
    return values.size();
  }

  bool may_pass(const ValueRange& range) const override {
    return std::ranges::any_of(thresholds_,
                               [&](const auto& threshold) { return threshold->may_pass(range); });
  }

  std::string describe() const override { return thresholds_.front()->describe(); }

  // Each range takes the best place that any threshold gives it.
  std::vector<size_t> best_first(std::span<const ValueRange> ranges) const override {
    std::vector<size_t> order(ranges.size());
    std::vector<size_t> places(ranges.size(), SIZE_MAX);
    for (const std::shared_ptr<Threshold>& threshold : thresholds_) {
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, [&](size_t a, size_t b) {
        return threshold->promises_more(ranges[a], ranges[b]);
      });
      for (size_t place = 0; place < order.size(); ++place) {
        places[order[place]] = std::min(places[order[place]], place);
      }
    }
    std::ranges::stable_sort(order, {}, [&](size_t range) { return places[range]; });
    return order;
  }

 private:
  std::vector<std::shared_ptr<Threshold>> thresholds_;
  Drops drops_;
};

}  // namespace

std::shared_ptr<const RuntimeFilter> make_best_first_filter(
    std::vector<std::shared_ptr<Threshold>> thresholds, Drops drops) {
  check(thresholds.size() == 1 || drops == Drops::OnlyRanges, "one threshold drops rows");
  return std::make_shared<BestFirstFilter>(std::move(thresholds), drops);
}

}  // namespace trawl
