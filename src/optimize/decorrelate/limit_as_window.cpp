#include "optimize/decorrelate/limit_as_window.h"

#include <algorithm>
#include <limits>

namespace trawl {
namespace {

// Rows in any order, and the keys that give the order that they should have.
struct KeyedRows {
  Plan plan;
  std::vector<SortKey> order;
};

KeyedRows expose_order(const Plan& plan, IdAllocator& ids);

Expr row_count(UInt128 rows) {
  constexpr UInt128 most = std::numeric_limits<int64_t>::max();
  return make_literal(Value::bigint(static_cast<int64_t>(std::min(rows, most))));
}

KeyedRows keep_range(KeyedRows rows, const plan::Limit& limit, IdAllocator& ids) {
  const Column number = ids.make_column(TypeId::Int64, "row_number");
  std::vector<Expr> bounds;
  if (limit.offset > 0) {
    bounds.push_back(make_compare(CompareOp::Greater, number.reference(), row_count(limit.offset)));
  }
  if (limit.count) {
    bounds.push_back(make_compare(CompareOp::LessEqual, number.reference(),
                                  row_count(UInt128{limit.offset} + *limit.count)));
  }
  Plan numbered(plan::Window{.order = std::move(rows.order), .calls = {{number}}}, {rows.plan});
  return {make_filter(std::move(numbered), std::move(bounds)), {{number.reference()}}};
}

KeyedRows sort_by(std::vector<SortKey> keys, const Plan& input, IdAllocator& ids) {
  // Sorts are stable, so the input's order breaks ties.
  KeyedRows rows = expose_order(input, ids);
  rows.order.insert(rows.order.begin(), keys.begin(), keys.end());
  return rows;
}

KeyedRows expose_order(const Plan& plan, IdAllocator& ids) {
  if (const auto* sort = plan.as<plan::Sort>()) {
    return sort_by(sort->keys, plan.input(), ids);
  }
  if (const auto* top = plan.as<plan::TopK>()) {
    return keep_range(sort_by(top->keys, plan.input(), ids), {top->count, top->offset}, ids);
  }
  if (const auto* limit = plan.as<plan::Limit>()) {
    return keep_range(expose_order(plan.input(), ids), *limit, ids);
  }
  if (const auto* project = plan.as<plan::Project>()) {
    KeyedRows rows = expose_order(plan.input(), ids);
    plan::Project widened = *project;
    for (SortKey& key : rows.order) {
      const Column column = ids.make_column(key.value.type(), "sort_key");
      widened.columns.push_back({column, std::exchange(key.value, column.reference())});
    }
    return {Plan(std::move(widened), {rows.plan}), std::move(rows.order)};
  }
  if (const auto* unnest = plan.as<plan::Unnest>()) {
    KeyedRows rows = expose_order(plan.input(), ids);
    if (rows.order.empty() && !plan.input().inputs().empty()) {
      return {plan, {}};
    }
    plan::Unnest numbered = *unnest;
    if (!numbered.ordinality) {
      numbered.ordinality = ids.make_column(TypeId::Int64, "ordinality");
    }
    rows.order.push_back({numbered.ordinality->reference()});
    return {Plan(std::move(numbered), {rows.plan}), std::move(rows.order)};
  }
  if (plan.is<plan::Filter>() || plan.is<plan::With>()) {
    std::vector<Plan> inputs = plan.inputs();
    KeyedRows rows = expose_order(inputs.back(), ids);
    inputs.back() = rows.plan;
    return {plan.with_inputs(std::move(inputs)), std::move(rows.order)};
  }
  return {plan, {}};
}

}  // namespace

Plan limit_as_window(const Plan& plan, IdAllocator& ids) {
  return expose_order(plan, ids).plan;
}

}  // namespace trawl
