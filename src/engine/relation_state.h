// What a Relation is: a lazy query of one connection, and its columns as they were when it was
// made.

#pragma once

#include <memory>
#include <vector>

#include "engine/lazy_query.h"
#include "engine/result_state.h"

namespace trawl {

namespace frame {
struct Frame;
}

class [[gnu::visibility("hidden")]] Relation::Impl {
 public:
  // Checks a query from SQL or from a stored plan.
  Impl(std::shared_ptr<Session> owner, std::shared_ptr<const LazyQuery> lazy, Watch& watch);
  // For steps that have been checked.
  Impl(std::shared_ptr<Session> owner, std::shared_ptr<const frame::Frame> steps);

  // Binds the query for one call that leaves no result behind.
  void bind(const ExecuteOptions& options, const LazyQuery::Use& use) const;
  std::unique_ptr<ResultState> start(const ExecuteOptions& options) const;

  std::shared_ptr<Session> session;
  std::shared_ptr<const LazyQuery> query;
  // Null unless it was made by steps.
  std::shared_ptr<const frame::Frame> frame;
  Schema schema;
  std::vector<ResultColumn> columns;
};

}  // namespace trawl
