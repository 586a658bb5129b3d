// One SELECT. Its plan, from the top, with each part only where needed:
//
//   Project      the outputs alone
//   Limit
//   Sort
//   Aggregate    DISTINCT; or a window and a filter, for DISTINCT ON
//   Project      the outputs, and the keys of ORDER BY and DISTINCT ON
//   Unnest
//   Filter       QUALIFY
//   Window
//   Filter       HAVING
//   Aggregate
//   Filter       WHERE
//   FROM

#include <algorithm>

#include "bind/coercion.h"
#include "bind/expr_binder.h"
#include "bind/from.h"
#include "bind/grouping.h"
#include "bind/hints.h"
#include "bind/query.h"
#include "bind/rank_fusion.h"
#include "bind/row_limit.h"
#include "bind/select_list.h"
#include "bind/text_search.h"

namespace trawl::binding {
namespace {

// A key of ORDER BY or DISTINCT ON: an output, or else an expression.
struct Key {
  const Output* output = nullptr;
  Expr value;
  size_t offset = 0;

  const Expr& expression() const { return output != nullptr ? output->value : value; }
};

// The clauses after WHERE, bound over the block's input.
struct Clauses {
  bool grouped = false;
  bool distinct = false;
  GroupKeys group_keys;
  std::vector<Expr> having;
  std::vector<Expr> qualify;
  std::vector<Key> distinct_on;
  std::vector<Key> order;
};

Key bind_key(ExprBinder& binder, const syntax::Expr& key) {
  binder.block().clause = Clause::OrderBy;
  const Output* output = find_output_key(binder, key);
  return {output, output != nullptr ? Expr() : binder.bind_value(key), key.offset};
}

std::vector<Key> bind_order(ExprBinder& binder, const syntax::Query& query) {
  std::vector<Key> keys;
  for (const syntax::OrderKey& key : query.order_by) {
    keys.push_back(bind_key(binder, *key.expr));
  }
  return keys;
}

std::vector<Expr> bind_filter(ExprBinder& binder, const syntax::ExprPtr& condition, Clause clause) {
  binder.block().clause = clause;
  return condition ? binder.bind_conjuncts(*condition, to_string(clause)) : std::vector<Expr>();
}

// The columns of the lower Project: the outputs first.
class Projection {
 public:
  Projection(StatementState& state, const Block& block, const GroupKeys& group_keys)
      : state_(state), block_(block), copies_(group_keys.first_copies) {
    for (const Output& output : block.outputs) {
      add(settle(output.value), output.name);
    }
  }

  size_t index_of(const Key& key) {
    if (key.output != nullptr) {
      return key.output - block_.outputs.data();
    }
    const auto copy = std::ranges::find(copies_, key.value, &Assignment::value);
    const Expr value = copy != copies_.end() ? copy->column.reference() : key.value;
    const size_t index = std::ranges::find(columns, value, &Assignment::value) - columns.begin();
    if (index == columns.size()) {
      add(value, "key");
    }
    return index;
  }

  std::vector<Assignment> columns;

 private:
  void add(Expr value, const std::string& name) {
    Column column = state_.make_column(value.type(), name);
    columns.push_back({std::move(column), std::move(value)});
  }

  StatementState& state_;
  const Block& block_;
  std::span<const Assignment> copies_;
};

// Everything up to the lower Project.
Plan compute(StatementState& state, Block& block, Clauses& clauses,
             std::vector<Assignment> columns) {
  Plan plan = block.input;
  if (clauses.grouped || !block.aggregates.empty() || !block.groupings.empty()) {
    Grouping grouping = group(state, block, clauses.group_keys);
    plan = std::move(grouping.plan);
    for (Assignment& column : columns) {
      column.value = grouping.rewrite(column.value);
    }
    clauses.having = split_conjuncts(grouping.rewrite(make_and(clauses.having)));
    clauses.qualify = split_conjuncts(grouping.rewrite(make_and(clauses.qualify)));
    block.steps.rewrite_remaining(std::move(grouping.rewrite));
  }
  plan = block.filter(std::move(plan), std::move(clauses.having));
  plan = block.steps.attach_all(std::move(plan), DeferredSteps::Kind::Window);
  plan = block.filter(std::move(plan), std::move(clauses.qualify));
  plan = block.steps.attach_all(std::move(plan), DeferredSteps::Kind::Unnest);
  for (const Assignment& column : columns) {
    plan = block.steps.attach(std::move(plan), {&column.value, 1});
  }
  return Plan(plan::Project{std::move(columns)}, {std::move(plan)});
}

Plan keep_first_of_each(StatementState& state, Plan rows, std::vector<Expr> keys,
                        std::vector<SortKey> order) {
  const auto is_key = [&](const SortKey& key) {
    return std::ranges::find(keys, key.value) != keys.end();
  };
  const auto rest = std::ranges::find_if_not(order, is_key);
  const auto leads = [&](const Expr& key) {
    return std::ranges::find(order.begin(), rest, key, &SortKey::value) != rest;
  };
  if (rest != order.end() && !std::ranges::all_of(keys, leads)) {
    throw error(sqlstate::invalid_column_reference,
                "SELECT DISTINCT ON expressions must match initial ORDER BY expressions");
  }
  order.erase(order.begin(), rest);
  const Column number = state.make_column(TypeId::Int64, "row_number");
  rows = Plan(plan::Window{std::move(keys), std::move(order), {{number}}}, {std::move(rows)});
  return make_filter(std::move(rows), {make_compare(CompareOp::Equal, number.reference(),
                                                    make_literal(Value::bigint(1)))});
}

// Further keys for the ORDER BY of a search, as columns of `projection`.
std::vector<SortKey> order_search_ties(const StatementState& state, Block& block,
                                       const Clauses& clauses, Projection& projection) {
  if (clauses.grouped || clauses.distinct || !block.aggregates.empty()) {
    return {};
  }
  std::vector<Expr> keys;
  for (const Key& key : clauses.order) {
    keys.push_back(key.expression());
  }
  std::vector<SortKey> ties;
  for (const Expr& address : search_tie_breakers(state, block, keys)) {
    const size_t index = projection.index_of({.value = address});
    ties.push_back({projection.columns[index].column.reference()});
  }
  return ties;
}

// Empty unless each row of the block's input gives one row of the sort, whatever the others are.
std::optional<NeededRows> needed_rows(ExprBinder& binder, const syntax::Query& query,
                                      const Clauses& clauses) {
  const Block& block = binder.block();
  if (clauses.order.empty() || clauses.grouped || clauses.distinct || !clauses.qualify.empty() ||
      !clauses.distinct_on.empty() || !block.aggregates.empty() ||
      block.steps.has(DeferredSteps::Kind::Window) ||
      block.steps.has(DeferredSteps::Kind::Unnest)) {
    return std::nullopt;
  }
  const std::optional<uint64_t> count =
      rows_up_to_limit(binder.state(), query, binder.scope().parent);
  if (!count) {
    return std::nullopt;
  }
  NeededRows needed{.count = *count};
  for (const Key& key : clauses.order) {
    needed.order.push_back(make_sort_key(key.expression(), query.order_by[needed.order.size()]));
  }
  return needed;
}

BoundQuery finish(ExprBinder& binder, const syntax::Query& query, Clauses clauses) {
  StatementState& state = binder.state();
  Block& block = binder.block();
  if (!block.fusions.empty()) {
    define_fusions(state, block, needed_rows(binder, query, clauses));
  }
  Projection projection(state, block, clauses.group_keys);
  std::vector<size_t> order_columns;
  for (const Key& key : clauses.order) {
    order_columns.push_back(projection.index_of(key));
    if (clauses.distinct && order_columns.back() >= block.outputs.size()) {
      throw error(sqlstate::invalid_column_reference,
                  "for SELECT DISTINCT, ORDER BY expressions must appear in select list")
          .at(key.offset);
    }
  }
  std::vector<Expr> distinct_on;
  for (const Key& key : clauses.distinct_on) {
    const size_t index = projection.index_of(key);
    distinct_on.push_back(projection.columns[index].column.reference());
  }
  // WITH TIES asks which rows tie on the written keys.
  const std::vector<SortKey> ties = query.with_ties
                                        ? std::vector<SortKey>()
                                        : order_search_ties(state, block, clauses, projection);

  Plan plan = compute(state, block, clauses, std::move(projection.columns));
  if (clauses.distinct) {
    plan = remove_duplicates(state, std::move(plan));
  }
  std::vector<Column> columns = plan.columns();
  std::vector<SortKey> order;
  for (const size_t index : order_columns) {
    order.push_back(make_sort_key(columns[index].reference(), query.order_by[order.size()]));
  }
  order.insert(order.end(), ties.begin(), ties.end());
  if (!distinct_on.empty()) {
    plan = at_offset(clauses.distinct_on[0].offset, [&] {
      return keep_first_of_each(state, std::move(plan), std::move(distinct_on), order);
    });
  }
  plan = sort_and_limit(state, query, std::move(plan), order, binder.scope().parent);

  columns.resize(block.outputs.size());
  const bool exact = plan.columns().size() == columns.size();
  BoundQuery bound{exact ? std::move(plan) : make_selection(std::move(plan), columns)};
  for (size_t i = 0; i < columns.size(); ++i) {
    const Expr& value = block.outputs[i].value;
    bound.values.push_back(value.type().id() == TypeId::Unknown ? value : columns[i].reference());
  }
  return bound;
}

}  // namespace

BoundQuery bind_select(StatementState& state, const syntax::Query& query,
                       const syntax::Select& select, const Scope* outer) {
  Block block{.windows = select.windows};
  BoundFrom from = bind_from(state, block, select.from, outer);
  block.input = std::move(from.plan);
  apply_hints(select.hints, block, state.hints());
  const Scope scope{outer, &block, std::move(from.names)};
  ExprBinder binder(state, scope);

  apply_where(binder, bind_filter(binder, select.where, Clause::Where));
  bind_select_list(binder, select.items);
  Clauses clauses{.distinct = select.distinct, .group_keys = bind_group_keys(binder, select)};
  clauses.grouped = !select.group_by.empty() || !clauses.group_keys.keys.empty() || select.having;
  clauses.having = bind_filter(binder, select.having, Clause::Having);
  clauses.qualify = bind_filter(binder, select.qualify, Clause::Qualify);
  clauses.order = bind_order(binder, query);
  for (const syntax::ExprPtr& key : select.distinct_on) {
    clauses.distinct_on.push_back(bind_key(binder, *key));
  }
  return finish(binder, query, std::move(clauses));
}

BoundQuery bind_clauses_over(StatementState& state, const syntax::Query& query, const Plan& rows,
                             const Scope* outer) {
  Block block{.input = rows};
  Scope scope{outer, &block};
  BoundQuery unchanged{rows};
  for (const Column& column : rows.columns()) {
    unchanged.values.push_back(column.reference());
    scope.names.columns.push_back({column.name, column.reference()});
    block.outputs.push_back({column.name, column.reference(), query.offset});
  }
  if (query.order_by.empty() && !query.limit && !query.skip) {
    return unchanged;
  }
  ExprBinder binder(state, scope);
  return finish(binder, query, {.order = bind_order(binder, query)});
}

}  // namespace trawl::binding
