#include "bind/with_clause.h"

#include <algorithm>

#include "base/names.h"
#include "bind/query.h"
#include "bind/recursive_query.h"

namespace trawl::binding {
namespace {

constexpr SqlState invalid_recursion{"42P19"};

Plan bind_definition(StatementState& state, const syntax::CommonTable& table, bool is_recursive,
                     const Scope* outer) {
  try {
    const auto recursion = is_recursive ? bind_recursive_query(state, table, outer) : std::nullopt;
    return recursion ? *recursion : bind_query(state, *table.query, outer).plan;
  } catch (const Error& failure) {
    const bool names_itself =
        failure.sqlstate() == sqlstate::undefined_table.code &&
        fold_name(failure.message()).find('"' + fold_name(table.name.text) + '"') !=
            std::string::npos;
    if (is_recursive && names_itself) {
      throw error(invalid_recursion,
                  "the recursive query \"{}\" can name itself only after its last UNION",
                  table.name.text)
          .at(failure.position().value_or(table.name.offset));
    }
    throw;
  }
}

}  // namespace

WithClause::WithClause(StatementState& state, const syntax::Query& query, const Scope* outer)
    : innermost_(outer), is_recursive_(query.recursive) {
  for (const syntax::CommonTable& table : query.with) {
    add(state, table);
  }
}

WithClause::WithClause(StatementState& state, std::span<const syntax::CommonTable> tables) {
  for (const syntax::CommonTable& table : tables) {
    add(state, table);
  }
}

void WithClause::add(StatementState& state, const syntax::CommonTable& written) {
  const syntax::Name& name = written.name;
  const auto is_namesake = [&](const CommonTable& t) { return same_name(t.name, name.text); };
  if (std::ranges::any_of(tables_, is_namesake)) {
    throw error(sqlstate::duplicate_alias, "WITH query name \"{}\" specified more than once",
                name.text)
        .at(name.offset);
  }
  const Plan plan = bind_definition(state, written, is_recursive_, innermost_);
  // Copies of a volatile query would give its readers different rows.
  const bool shared = (written.materialized || is_volatile(plan)) && free_columns(plan).empty() &&
                      !reads_outer_rounds(plan);
  tables_.push_back(
      {name.text, shared ? state.share(plan) : plan, column_names(plan, written.column_aliases)});
  innermost_ = &scopes_.emplace_back(Scope{.parent = innermost_, .common_table = &tables_.back()});
}

}  // namespace trawl::binding
