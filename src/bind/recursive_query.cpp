#include "bind/recursive_query.h"

#include "bind/coercion.h"
#include "bind/query.h"
#include "bind/with_clause.h"

namespace trawl::binding {
namespace {

constexpr int most_widenings = 4;

// The type for a column of `type` to which a round adds `added`. A decimal that grows would do so
// in every round.
Type widened(const Type& type, const Expr& added, const QueryContext& context) {
  const Type both = unified_type(std::vector{make_column({}, type), added}, "UNION", context);
  return both.id() == TypeId::Decimal && both != type
             ? Type::decimal(Type::max_precision, both.scale())
             : both;
}

std::vector<Expr> converted(std::vector<Expr> values, std::span<const Column> columns,
                            const QueryContext& context) {
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = convert(std::move(values[i]), columns[i].type, context);
  }
  return values;
}

}  // namespace

std::optional<Plan> bind_recursive_query(StatementState& state, const syntax::CommonTable& table,
                                         const Scope* outer) {
  const syntax::Query& query = *table.query;
  const auto* operation = std::get_if<syntax::SetOperation>(&query.body);
  if (operation == nullptr || operation->kind != syntax::SetOperation::Kind::Union) {
    return std::nullopt;
  }
  const WithClause with(state, query, outer);
  const std::span<const syntax::QueryPtr> inputs = operation->inputs;
  const BoundQuery first = bind_union_all(state, inputs.first(inputs.size() - 1), with.scope());
  const std::vector<std::string> names = column_names(first.plan, table.column_aliases);
  plan::Recursion node{
      .id = state.ids().make_shared_id(),
      .duplicates = operation->all ? plan::Duplicates::Keep : plan::Duplicates::Remove};
  for (size_t i = 0; i < names.size(); ++i) {
    node.columns.push_back(state.make_column(first.plan.columns()[i].type, names[i]));
  }
  for (int round = 0; round <= most_widenings; ++round) {
    CommonTable working{table.name.text, state.copy(Plan(plan::WorkingRows{node.id, node.columns})),
                        names};
    const Scope scope{.parent = with.scope(), .common_table = &working};
    const BoundQuery step = bind_query(state, *inputs.back(), &scope);
    if (!working.taken) {
      return std::nullopt;
    }
    if (step.values.size() != names.size()) {
      throw error(sqlstate::syntax_error, "each UNION query must have the same number of columns")
          .at(inputs.back()->offset);
    }
    if (!query.order_by.empty() || query.limit || query.skip) {
      throw error(sqlstate::feature_not_supported, "a recursive query takes no ORDER BY or LIMIT")
          .with_hint("Put them in the query that reads it.")
          .at(table.name.offset);
    }
    bool is_stable = true;
    for (size_t i = 0; i < names.size(); ++i) {
      const Type type = widened(node.columns[i].type, step.values[i], state.query());
      is_stable &= std::exchange(node.columns[i].type, type) == type;
    }
    if (is_stable) {
      node.sources = {converted(first.values, node.columns, state.query()),
                      converted(step.values, node.columns, state.query())};
      return Plan(std::move(node), {first.plan, step.plan});
    }
  }
  throw error(sqlstate::datatype_mismatch,
              "a column of the recursive query \"{}\" needs a wider type in every round",
              table.name.text)
      .with_hint("Cast it in the part after UNION.")
      .at(table.name.offset);
}

}  // namespace trawl::binding
