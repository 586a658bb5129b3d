// A call of an aggregate belongs to the nearest block whose columns it names, which may be an outer
// one: in `SELECT (SELECT max(t.a) FROM u) FROM t` it is t that is aggregated.

#include <algorithm>
#include <utility>

#include "bind/expr_binder.h"

namespace trawl::binding {
namespace {

std::vector<Expr> expressions_of(const plan::AggregateCall& call) {
  std::vector<Expr> expressions = call.arguments;
  if (call.filter) {
    expressions.push_back(*call.filter);
  }
  for (const SortKey& key : call.order) {
    expressions.push_back(key.value);
  }
  return expressions;
}

// A CASE around the call does not guard its arguments, so they get a binder of their own.
plan::AggregateCall bind_in_scope(StatementState& state, const Scope& scope,
                                  const AggregateFunction& function, const syntax::Call& call) {
  const bool was_inside = std::exchange(scope.block->inside_aggregate, true);
  ExprBinder binder(state, scope);
  ExprBinder::Guard guard(binder);
  std::optional<Expr> filter;
  if (call.filter) {
    filter = binder.bind_condition(*call.filter, "FILTER");
    guard.require_true(*filter);
  }
  const std::vector<Expr> arguments = bind_arguments(binder, call);
  plan::AggregateCall bound = make_aggregate_call(state, function, arguments);
  bound.duplicates = call.distinct ? plan::Duplicates::Remove : plan::Duplicates::Keep;
  bound.filter = std::move(filter);
  for (const syntax::OrderKey& key : call.order_by) {
    Expr value = binder.bind(*key.expr);
    if (call.distinct) {
      const auto argument = std::ranges::find(arguments, value);
      if (argument == arguments.end()) {
        throw error(sqlstate::invalid_column_reference,
                    "in an aggregate with DISTINCT, ORDER BY expressions must appear in the "
                    "argument list")
            .at(key.expr->offset);
      }
    }
    bound.order.push_back(make_sort_key(std::move(value), key));
  }
  scope.block->inside_aggregate = was_inside;
  return bound;
}

Expr add_to_block(Block& block, plan::AggregateCall call) {
  if (!follows_grouping(block.clause)) {
    throw error(sqlstate::grouping_error, "aggregate functions are not allowed in {}",
                to_string(block.clause))
        .with_hint(block.clause == Clause::Where ? "To filter groups, use HAVING." : "");
  }
  bool is_volatile = false;
  for (const Expr& expression : expressions_of(call)) {
    if (block.needs_aggregate(expression)) {
      throw error(sqlstate::grouping_error, "aggregate function calls cannot be nested");
    }
    is_volatile |= expression.is_volatile();
  }
  const Column column = call.column;
  for (const plan::AggregateCall& known : block.aggregates) {
    call.column = known.column;
    if (!is_volatile && call == known) {
      return known.column.reference();
    }
  }
  call.column = column;
  block.aggregates.push_back(std::move(call));
  return column.reference();
}

}  // namespace

Expr bind_aggregate_call(ExprBinder& binder, const AggregateFunction& function,
                         const syntax::Call& call) {
  if (call.arguments.empty() && !call.star && function.name == "count") {
    throw error(sqlstate::wrong_object_type, "count needs an argument")
        .with_hint("To count rows, write count(*).");
  }
  StatementState& state = binder.state();
  const size_t steps_before = binder.block().steps.size();
  plan::AggregateCall bound = bind_in_scope(state, binder.scope(), function, call);
  const Scope* owner = nullptr;
  if (binder.scope().parent != nullptr) {
    owner = find_defining_scope(binder.scope(),
                                binder.block().steps.dependencies(expressions_of(bound)));
  }
  if (owner == nullptr || owner->block == &binder.block()) {
    return add_to_block(binder.block(), std::move(bound));
  }
  if (binder.block().steps.size() > steps_before) {  // its subqueries are the owner's to run
    state.spend(1);
    bound = bind_in_scope(state, *owner, function, call);
  }
  return add_to_block(*owner->block, std::move(bound));
}

}  // namespace trawl::binding
