#include "exec/profile.h"

#include <iterator>

namespace trawl {

void NodeProfile::add_details(Details details) {
  const std::lock_guard lock(mutex_);
  details_.insert(details_.end(), std::make_move_iterator(details.begin()),
                  std::make_move_iterator(details.end()));
}

Details NodeProfile::report() const {
  Details report = {{"rows", std::to_string(rows_)},
                    {"time", fmt::format("{:.2f} ms", static_cast<double>(nanoseconds_) / 1e6)}};
  const std::lock_guard lock(mutex_);
  report.insert(report.end(), details_.begin(), details_.end());
  return report;
}

Details Profile::report(const Plan& node) const {
  const auto found = nodes_.find(node.identity());
  return found != nodes_.end() ? found->second.report() : Details{{"rows", "not needed"}};
}

}  // namespace trawl
