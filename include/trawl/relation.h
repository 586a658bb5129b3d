// A query that has been checked but not run.

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "trawl/arrow_abi.h"
#include "trawl/export.h"
#include "trawl/result.h"

namespace trawl {

enum class ExplainMode {
  Plan,
  Analyze,  // runs the query, and adds rows and time per operator
};

// Immutable, cheap to copy and safe to share between threads. Each execution reads the tables as
// they are then, under the current settings of the connection that made the relation.
class TRAWL_API Relation {
 public:
  class Impl;
  explicit Relation(std::shared_ptr<const Impl> impl);

  const std::vector<ResultColumn>& columns() const;
  // As Result::export_schema() under ResultFormat::Typed.
  void export_schema(ArrowSchema* out) const;

  Result execute(const ExecuteOptions& options = {}) const;
  std::string explain(ExplainMode mode = ExplainMode::Plan,
                      const ExecuteOptions& options = {}) const;

  // The query's plan as bytes, for Connection::deserialize() in any process. They hold its
  // parameters and say how to find its tables, but hold none of their rows.
  std::string serialize() const;

 private:
  std::shared_ptr<const Impl> impl_;
};

}  // namespace trawl
