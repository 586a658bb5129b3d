#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "plan/plan.h"

namespace trawl {

// How far a query has come, as the share of its tables' rows that scans have read. It belongs to
// the thread that drives the query.
class Progress {
 public:
  explicit Progress(const Plan& plan);

  // A scan counts as done once it is destroyed.
  void track(const TableSource& table, const std::shared_ptr<BatchSource>& scan);

  std::optional<double> fraction() const;

 private:
  struct Scan {
    std::weak_ptr<BatchSource> source;
    double rows;
  };

  double total_rows_;
  std::vector<Scan> scans_;
};

}  // namespace trawl
