#include "engine/statement_cache.h"

#include "engine/name_resolver.h"
#include "engine/plan_template.h"

namespace trawl {
namespace {

constexpr size_t most_queries = 128;
constexpr size_t longest_sql = 16'384;
// A query that misses this often in a row gets a new template only once in as many executions.
constexpr uint64_t patience = 8;

}  // namespace

std::optional<Outcome> CachedQuery::plan(StatementContext& context) {
  // Placeholders cannot be serialized.
  if (context.settings().verify_plans || !context.database().cache_is_enabled()) {
    return std::nullopt;
  }
  std::unique_lock lock(mutex_);
  std::shared_ptr<const PlanTemplate> known = template_;
  lock.unlock();
  try {
    const std::optional<Outlook> outlook = context.names().outlook();
    if (std::optional<Outcome> outcome = known ? known->fill(outlook, context) : std::nullopt) {
      misses_in_a_row_ = 0;
      ++context.database().statements().hits();
      return outcome;
    }
    if (const uint64_t misses = misses_in_a_row_++; misses > patience && misses % patience != 0) {
      return std::nullopt;
    }
    known =
        PlanTemplate::make(*std::get<syntax::QueryPtr>(statement_->tree.node), outlook, context);
    lock.lock();
    template_ = known;
    lock.unlock();
    return known ? known->fill_first(context) : std::nullopt;
  } catch (const Error&) {
    context.read_within(nullptr);
    context.query().cancellation->check();
    return std::nullopt;
  }
}

std::shared_ptr<CachedQuery> StatementCache::find(std::string_view sql) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_sql_.find(sql);
  if (found == by_sql_.end()) {
    return nullptr;
  }
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->second;
}

std::shared_ptr<CachedQuery> StatementCache::add(std::string_view sql,
                                                 std::shared_ptr<const ParsedStatement> query) {
  const std::scoped_lock lock(mutex_);
  if (sql.size() > longest_sql || by_sql_.contains(sql)) {
    return nullptr;
  }
  if (entries_.size() == most_queries) {
    by_sql_.erase(entries_.back().first);
    entries_.pop_back();
  }
  entries_.emplace_front(sql, std::make_shared<CachedQuery>(std::move(query)));
  by_sql_.emplace(entries_.front().first, entries_.begin());
  return entries_.front().second;
}

}  // namespace trawl
