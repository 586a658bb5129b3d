#include "bind/query.h"

#include <algorithm>
#include <deque>

#include "base/names.h"
#include "base/overloaded.h"

namespace trawl::binding {
namespace {

bool is_volatile(const Plan& plan) {
  bool found = false;
  for_each_expression(plan, [&](const Expr& expression) { found |= expression.is_volatile(); });
  return found || std::ranges::any_of(plan.inputs(), is_volatile);
}

Plan bind_definition(StatementState& state, const syntax::Query& query,
                     const syntax::CommonTable& table, const Scope* outer) {
  try {
    return bind_query(state, *table.query, outer).plan;
  } catch (const Error& failure) {
    const bool names_itself =
        failure.sqlstate() == sqlstate::undefined_table.code &&
        fold_name(failure.message()).find('"' + fold_name(table.name.text) + '"') !=
            std::string::npos;
    if (query.recursive && names_itself) {
      throw error(sqlstate::feature_not_supported, "recursive queries are not supported")
          .at(failure.position().value_or(table.name.offset));
    }
    throw;
  }
}

// A scope for each query of a WITH clause, which sees those before it.
class WithClause {
 public:
  WithClause(StatementState& state, const syntax::Query& query, const Scope* outer)
      : innermost_(outer) {
    for (const syntax::CommonTable& written : query.with) {
      const syntax::Name& name = written.name;
      const auto is_namesake = [&](const CommonTable& t) { return same_name(t.name, name.text); };
      if (std::ranges::any_of(tables_, is_namesake)) {
        throw error(sqlstate::duplicate_alias, "WITH query name \"{}\" specified more than once",
                    name.text)
            .at(name.offset);
      }
      const Plan plan = bind_definition(state, query, written, innermost_);
      // Copies of a volatile query would give its readers different rows.
      const bool shared = is_volatile(plan) && free_columns(plan).empty();
      tables_.push_back({name.text, shared ? state.share(plan) : plan,
                         column_names(plan, written.column_aliases)});
      innermost_ =
          &scopes_.emplace_back(Scope{.parent = innermost_, .common_table = &tables_.back()});
    }
  }

  const Scope* scope() const { return innermost_; }

 private:
  std::deque<CommonTable> tables_;
  std::deque<Scope> scopes_;
  const Scope* innermost_;
};

BoundQuery bind_body(StatementState& state, const syntax::Query& query, const Scope* outer) {
  const auto with_clauses = [&](const Plan& rows) {
    return bind_clauses_over(state, query, rows, outer);
  };
  return std::visit(
      Overloaded{
          [&](const syntax::Select& select) { return bind_select(state, query, select, outer); },
          [&](const syntax::Values& values) {
            return with_clauses(bind_values(state, values, outer));
          },
          [&](const syntax::SetOperation& operation) {
            return with_clauses(bind_set_operation(state, operation, outer));
          },
          [&](const syntax::QueryPtr& inner) {
            return with_clauses(bind_query(state, *inner, outer).plan);
          },
      },
      query.body);
}

}  // namespace

BoundQuery bind_query(StatementState& state, const syntax::Query& query, const Scope* outer) {
  return at_offset(query.offset, [&] {
    const StatementState::Recursion recursion(state);
    state.spend(1);
    BoundQuery bound = query.with.empty()
                           ? bind_body(state, query, outer)
                           : bind_body(state, query, WithClause(state, query, outer).scope());
    StatementState::measure(bound.plan);
    return bound;
  });
}

std::vector<std::string> column_names(const Plan& plan, std::span<const syntax::Name> aliases) {
  const std::vector<Column>& columns = plan.columns();
  if (aliases.size() > columns.size()) {
    throw error(sqlstate::invalid_column_reference, "{} names were given for {} columns",
                aliases.size(), columns.size())
        .at(aliases[columns.size()].offset);
  }
  std::vector<std::string> names;
  for (size_t i = 0; i < columns.size(); ++i) {
    names.push_back(i < aliases.size() ? aliases[i].text : columns[i].name);
  }
  return names;
}

}  // namespace trawl::binding
