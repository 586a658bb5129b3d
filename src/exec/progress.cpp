#include "exec/progress.h"

#include <algorithm>

namespace trawl {
namespace {

double rows_of(const TableSource& table) {
  return std::max(table.estimated_rows().value_or(1), 1.0);
}

double scanned_rows(const Plan& plan) {
  const auto* scan = plan.as<plan::Scan>();
  double rows = scan != nullptr ? rows_of(*scan->source) : 0;
  for (const Plan& input : plan.inputs()) {
    rows += scanned_rows(input);
  }
  return rows;
}

}  // namespace

Progress::Progress(const Plan& plan) : total_rows_(scanned_rows(plan)) {}

void Progress::track(const TableSource& table, const std::shared_ptr<BatchSource>& scan) {
  scans_.push_back({scan, rows_of(table)});
}

std::optional<double> Progress::fraction() const {
  if (total_rows_ == 0) {
    return std::nullopt;
  }
  double done = 0;
  for (const Scan& scan : scans_) {
    const std::shared_ptr<BatchSource> source = scan.source.lock();
    const std::optional<double> share = source ? source->progress() : 1.0;
    if (!share) {
      return std::nullopt;
    }
    done += *share * scan.rows;
  }
  return std::min(done / total_rows_, 1.0);
}

}  // namespace trawl
