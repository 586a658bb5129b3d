// What a Relation holds: a query that is bound anew for each use, from SQL, from a stored plan or
// from steps.

#pragma once

#include <functional>
#include <memory>
#include <string>

#include "engine/statement_context.h"

namespace trawl {

namespace frame {
class Binding;
}

class LazyQuery {
 public:
  using Use = std::function<void(const Plan& bound, StatementContext& context)>;

  virtual ~LazyQuery() = default;

  // Starts a statement and binds the query in it. Errors leave as trawl::Error.
  virtual void bind(Watch& watch, const Use& use) const = 0;
  // Binds it as the input of further steps.
  virtual Plan bind_within(frame::Binding& binding) const = 0;
};

// `bytes` are checked when the query is bound.
std::unique_ptr<LazyQuery> make_stored_query(std::shared_ptr<Session> session, std::string bytes);

}  // namespace trawl
