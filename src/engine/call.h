// One call of the API that takes SQL: its statements, parsed, and its parameters. Immutable.

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/lazy_query.h"
#include "engine/statement_cache.h"
#include "sql/statement.h"

namespace trawl {

// Errors leave as trawl::Error, and quote the SQL.
class Call final : public LazyQuery {
 public:
  Call(std::shared_ptr<Session> session, std::string_view sql, const Parameters& parameters);

  size_t statement_count() const { return statements_.size(); }
  bool ends_with_query() const;

  // Runs all statements but the last, to their ends.
  void run_leading(Watch& watch) const;

  // These two are of the last statement. A query can be run any number of times.
  Result run_last(std::unique_ptr<Watch> watch, ResultFormat format) const;
  void bind(Watch& watch, const Use& use) const override;
  Plan bind_within(frame::Binding& binding) const override;

 private:
  using Located = std::shared_ptr<const ParsedStatement>;

  void parse();
  template <class Action>
  auto in_context(const Located& statement, Watch& watch, const Action& action) const;
  // The exception that is being handled, placed in the SQL.
  Error locate_error(size_t statement_offset) const;

  std::shared_ptr<Session> session_;
  std::string sql_;
  std::vector<Located> statements_;
  std::vector<Value> parameters_;
  // Null unless it is one query with parameters.
  std::shared_ptr<CachedQuery> cached_;
};

}  // namespace trawl
