#include "bind/row_limit.h"

#include "bind/coercion.h"
#include "bind/expr_binder.h"
#include "expr/evaluator.h"

namespace trawl::binding {
namespace {

// A bound with columns is tested against each row, so as a subquery it is computed only once.
Expr compute_once(ExprBinder& binder, const Expr& bound) {
  DeferredSteps& steps = binder.block().steps;
  if (!bound.is_volatile() && !steps.needs(bound, DeferredSteps::Kind::Value)) {
    return bound;
  }
  const Column column = binder.state().make_column(bound.type(), "bound");
  const Plan row(plan::Project{{{column, bound}}}, {steps.attach(Plan(), {&bound, 1})});
  return steps.add_subquery({.kind = JoinKind::Single}, row, column);
}

// A BIGINT, which is NULL for no bound.
Expr bind_bound(ExprBinder& binder, const syntax::ExprPtr& written, std::string_view clause,
                SqlState if_negative) {
  if (!written) {
    return make_literal(Value::null(TypeId::Int64));
  }
  return at_offset(written->offset, [&] {
    Expr bound = require_type(binder.bind(*written), TypeId::Int64, clause, binder.query());
    if (bound.has_columns()) {
      // The cast raises if it is negative.
      return make_cast(compute_once(binder, bound), TypeId::UInt64);
    }
    Value value = bound.literal() ? *bound.literal() : evaluate_constant(bound, binder.query());
    if (!value.is_null() && value.as_integer() < 0) {
      throw error(if_negative, "{} must not be negative", clause);
    }
    return make_literal(std::move(value));
  });
}

std::optional<uint64_t> constant_of(const Expr& bound) {
  const Value& value = *bound.literal();
  return value.is_null() ? std::nullopt : std::optional(value.as<uint64_t>());
}

Plan sort(Plan rows, const std::vector<SortKey>& order) {
  return order.empty() ? rows : Plan(plan::Sort{order}, {std::move(rows)});
}

// For WITH TIES, and for bounds that are known only when the query runs.
Plan filter_by_rank(ExprBinder& binder, Plan rows, const std::vector<SortKey>& order,
                    const Expr& count, const Expr& offset, plan::Ranking last) {
  const Column number = binder.state().make_column(TypeId::Int64, "row_number");
  const Column rank = binder.state().make_column(TypeId::Int64, "rank");
  rows = Plan(plan::Window{.order = order, .calls = {{number}, {rank, last}}}, {std::move(rows)});
  const QueryContext& context = binder.query();
  const Expr skipped =
      make_coalesce({convert(offset, TypeId::Int64, context), make_literal(Value::bigint(0))});
  const Expr taken = convert(count, TypeId::Int64, context);
  const Expr place = binder.call("-", {rank.reference(), skipped});
  const Expr within = make_compare(CompareOp::LessEqual, place, taken);
  const Expr any = make_compare(CompareOp::Distinct, taken, make_literal(Value::bigint(0)));
  return binder.block().filter(std::move(rows),
                               {make_compare(CompareOp::Greater, number.reference(), skipped), any,
                                make_or({make_is_null(taken), within})});
}

}  // namespace

Plan sort_and_limit(StatementState& state, const syntax::Query& query, Plan rows,
                    const std::vector<SortKey>& order, const Scope* outer) {
  if (!query.limit && !query.skip) {
    return sort(std::move(rows), order);
  }
  Block block{.clause = Clause::Limit};
  const Scope scope{outer, &block};
  ExprBinder binder(state, scope);
  const Expr count = bind_bound(binder, query.limit, "LIMIT", sqlstate::invalid_limit);
  const Expr offset = bind_bound(binder, query.skip, "OFFSET", sqlstate::invalid_offset);
  if (query.with_ties || count.has_columns() || offset.has_columns()) {
    const plan::Ranking last = query.with_ties ? plan::Ranking::Rank : plan::Ranking::RowNumber;
    return sort(filter_by_rank(binder, std::move(rows), order, count, offset, last), order);
  }
  return Plan(plan::Limit{constant_of(count), constant_of(offset).value_or(0)},
              {sort(std::move(rows), order)});
}

std::optional<uint64_t> rows_up_to_limit(StatementState& state, const syntax::Query& query,
                                         const Scope* outer) {
  const Plan limited = sort_and_limit(state, query, Plan(), {}, outer);
  const auto* limit = limited.as<plan::Limit>();
  return limit != nullptr && limit->count ? std::optional(*limit->count + limit->offset)
                                          : std::nullopt;
}

}  // namespace trawl::binding
