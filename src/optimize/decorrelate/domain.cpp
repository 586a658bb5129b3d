#include "optimize/decorrelate/domain.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "optimize/aggregate_calls.h"
#include "optimize/decorrelate/correlation.h"
#include "optimize/decorrelate/limit_as_window.h"
#include "optimize/patterns.h"
#include "plan/join_kind.h"

namespace trawl {
namespace {

// A part of the subquery, evaluated for the whole domain.
struct PerDomain {
  Plan plan;
  // The columns of `plan` that stand for the outer ones.
  std::vector<Column> domain;
};

void equate(std::span<const Column> left, std::span<const Column> right,
            std::vector<Expr>& conditions) {
  std::vector<Expr> equalities;
  for (size_t i = 0; i < left.size(); ++i) {
    equalities.push_back(
        make_compare(CompareOp::NotDistinct, left[i].reference(), right[i].reference()));
  }
  conditions.insert(conditions.begin(), equalities.begin(), equalities.end());
}

// Whether values that compare equal can differ, like 0.0 and -0.0, or a day and 24 hours.
bool has_equal_variants(const Type& type) {
  if (type.is_nested()) {
    return std::ranges::any_of(type.fields(), has_equal_variants, &Field::type);
  }
  return type.is_float() || type.id() == TypeId::Interval;
}

// Further columns for the domain, which keep such values apart.
std::vector<Assignment> variants_of(const Plan& left, const ColumnSet& outer, IdAllocator& ids) {
  std::vector<Assignment> variants;
  for (const Column& column : left.columns()) {
    if (!outer.contains(column.id) || !has_equal_variants(column.type)) {
      continue;
    }
    Expr text = make_cast(column.reference(), TypeId::Text);
    if (column.type.is_float()) {
      const Expr zero = make_literal(Value::floating(column.type, 0));
      text = make_case({make_compare(CompareOp::Equal, column.reference(), zero), text,
                        make_literal(Value::null(TypeId::Text))});
    }
    variants.push_back({ids.make_column(TypeId::Text, "variant"), text});
  }
  return variants;
}

class DomainPusher {
 public:
  // `domain` outputs values of `outer_columns`, in that order, which differ in the first
  // `key_count`.
  DomainPusher(Plan domain, std::vector<Column> outer_columns, size_t key_count,
               const ColumnSet& outer, IdAllocator& ids)
      : domain_(std::move(domain)),
        outer_columns_(std::move(outer_columns)),
        key_count_(key_count),
        outer_(outer),
        ids_(ids) {}

  PerDomain push(const Plan& plan) {
    if (!depends_on_domain(plan)) {
      PerDomain domain = new_domain();
      if (!is_unit_relation(plan)) {
        domain.plan = Plan(plan::Join{}, {plan, domain.plan});
      }
      return domain;
    }
    return std::visit([&](const auto& node) { return through(plan, node); }, plan.node());
  }

 private:
  bool depends_on_domain(const Plan& plan) const {
    if (const auto* scan = plan.as<plan::SharedScan>()) {
      return shared_domains_.contains(scan->id);
    }
    if (const auto* rows = plan.as<plan::WorkingRows>()) {
      return shared_domains_.contains(rows->id);
    }
    return node_is_correlated(plan, outer_) ||
           std::ranges::any_of(plan.inputs(),
                               [&](const Plan& input) { return depends_on_domain(input); });
  }

  std::span<const Column> keys_of(std::span<const Column> domain) const {
    return domain.first(key_count_);
  }

  PerDomain new_domain() {
    const Plan copy = copy_with_new_ids(domain_, ids_);
    return {copy, copy.columns()};
  }

  std::vector<Column> new_domain_columns() {
    std::vector<Column> columns;
    for (const Column& column : outer_columns_) {
      columns.push_back(ids_.make_column(column.type, column.name));
    }
    return columns;
  }

  ExprRewriter binder(std::span<const Column> domain) const {
    Substitution substitution;
    for (size_t i = 0; i < domain.size(); ++i) {
      substitution.emplace(outer_columns_[i].id, domain[i].reference());
    }
    return [substitution](const Expr& expression) { return substitute(expression, substitution); };
  }

  // The node over `inputs`, with the domain in the place of the outer columns.
  Plan bind(plan::Node node, std::vector<Plan> inputs, std::span<const Column> domain) const {
    return map_expressions(Plan(std::move(node), std::move(inputs)), binder(domain));
  }

  PerDomain bind_over(plan::Node node, PerDomain input) const {
    return {bind(std::move(node), {input.plan}, input.domain), input.domain};
  }

  static PerDomain through(const Plan& /*plan*/, const plan::Scan& /*scan*/) {
    internal_error("a scan's filter is correlated");
  }

  static PerDomain through(const Plan& /*plan*/, const plan::DependentJoin& /*join*/) {
    internal_error("subqueries are decorrelated from the inside out");
  }

  static PerDomain through(const Plan& /*plan*/, const plan::Take& /*take*/) {
    internal_error("takes are planned after decorrelation");
  }

  static PerDomain through(const Plan& /*plan*/, const plan::IndexSearch& /*search*/) {
    internal_error("searches are planned after decorrelation");
  }

  static PerDomain through(const Plan& /*plan*/, const plan::Hints& /*hints*/) {
    internal_error("hints are listed inside a subquery");
  }

  PerDomain through(const Plan& /*plan*/, const plan::Values& values) {
    const std::vector<Plan> units(values.rows.size());
    return through(Plan(plan::UnionAll{values.columns, values.rows}, units),
                   plan::UnionAll{values.columns, values.rows});
  }

  PerDomain through(const Plan& plan, const plan::Filter& filter) {
    return bind_over(plan::Filter{tie_to_guards(filter.conjuncts, outer_)}, push(plan.input()));
  }

  PerDomain through(const Plan& plan, plan::Project project) {
    PerDomain input = push(plan.input());
    for (const Column& column : input.domain) {
      project.columns.push_back(pass_on(column));
    }
    return bind_over(std::move(project), std::move(input));
  }

  PerDomain through(const Plan& plan, plan::Window window) {
    PerDomain input = push(plan.input());
    for (const Column& column : keys_of(input.domain)) {
      window.partition.push_back(column.reference());
    }
    return bind_over(std::move(window), std::move(input));
  }

  PerDomain through(const Plan& plan, const plan::Unnest& unnest) {
    return bind_over(unnest, push(plan.input()));
  }

  PerDomain through(const Plan& plan, const plan::Sort& /*sort*/) { return push(plan.input()); }

  PerDomain through(const Plan& plan, const plan::Limit& /*limit*/) {
    return push(limit_as_window(plan, ids_));
  }

  PerDomain through(const Plan& plan, const plan::TopK& /*top*/) {
    return push(limit_as_window(plan, ids_));
  }

  PerDomain through(const Plan& plan, plan::Aggregate aggregate) {
    const PerDomain input = push(plan.input());
    const bool is_scalar = aggregate.groups.empty();
    const std::vector<Column> keys = new_domain_columns();
    for (size_t i = 0; i < keys.size(); ++i) {
      aggregate.groups.push_back({keys[i], input.domain[i].reference()});
    }
    if (!is_scalar) {
      return {bind(std::move(aggregate), {input.plan}, input.domain), keys};
    }
    // Each value of the domain gets a row, whether or not it has a group.
    std::vector<Assignment> results;
    for (plan::AggregateCall& call : aggregate.calls) {
      const Column result = call.column;
      call.column = ids_.make_column(result.type, result.name);
      results.push_back({result, or_empty_result(call, call.column)});
    }
    PerDomain all = new_domain();
    plan::Join join{.kind = JoinKind::Left};
    equate(keys_of(all.domain), keys, join.conditions);
    const Plan groups = bind(std::move(aggregate), {input.plan}, input.domain);
    all.plan = make_extension(Plan(std::move(join), {all.plan, groups}), std::move(results));
    return all;
  }

  PerDomain through(const Plan& plan, plan::Join join) {
    // A side needs the domain if it is correlated, or if its rows can be output on their own.
    const auto needs_domain = [&](JoinSide side) {
      return preserves_unmatched(join.kind, side) || !outputs_side(join.kind, opposite(side)) ||
             depends_on_domain(input_on(plan, side));
    };
    const bool in_right = needs_domain(JoinSide::Right);
    const bool in_left = needs_domain(JoinSide::Left) || !in_right;
    const PerDomain left = in_left ? push(plan.input(0)) : PerDomain{plan.input(0)};
    const PerDomain right = in_right ? push(plan.input(1)) : PerDomain{plan.input(1)};
    join.conditions = tie_to_guards(join.conditions, outer_);
    if (in_left && in_right) {
      equate(keys_of(left.domain), right.domain, join.conditions);
    }
    const JoinKind kind = join.kind;
    const bool from_left =
        in_left && outputs_side(kind, JoinSide::Left) && !pads_side(kind, JoinSide::Left);
    const std::vector<Column>& domain = from_left ? left.domain : right.domain;
    const Plan joined = bind(std::move(join), {left.plan, right.plan}, domain);
    if (kind != JoinKind::Full) {
      return {joined, domain};
    }
    const std::vector<Column> merged = new_domain_columns();
    std::vector<Assignment> either;
    for (size_t i = 0; i < merged.size(); ++i) {
      either.push_back(
          {merged[i], make_coalesce({left.domain[i].reference(), right.domain[i].reference()})});
    }
    return {make_extension(joined, std::move(either)), merged};
  }

  PerDomain through(const Plan& plan, plan::NearestJoin join) {
    const PerDomain queries = push(plan.input(0));
    PerDomain candidates{plan.input(1)};
    if (depends_on_domain(candidates.plan)) {
      candidates = push(plan.input(1));
      equate(keys_of(queries.domain), candidates.domain, join.conditions);
    }
    return {bind(std::move(join), {queries.plan, candidates.plan}, queries.domain), queries.domain};
  }

  PerDomain through(const Plan& plan, const plan::UnionAll& union_all) {
    return through_union(plan, union_all);
  }

  PerDomain through(const Plan& plan, const plan::Recursion& recursion) {
    shared_domains_[recursion.id] = {};
    return through_union(plan, recursion);
  }

  PerDomain through(const Plan& /*plan*/, plan::WorkingRows rows) {
    const std::vector<Column> domain = new_domain_columns();
    rows.columns.insert(rows.columns.end(), domain.begin(), domain.end());
    return {Plan(std::move(rows)), domain};
  }

  template <class Union>
  PerDomain through_union(const Plan& plan, Union union_all) {
    std::vector<Plan> inputs;
    for (size_t i = 0; i < plan.inputs().size(); ++i) {
      const PerDomain input = push(plan.input(i));
      std::vector<Expr>& sources = union_all.sources[i];
      std::ranges::transform(sources, sources.begin(), binder(input.domain));
      for (const Column& column : input.domain) {
        sources.push_back(column.reference());
      }
      inputs.push_back(input.plan);
    }
    const std::vector<Column> domain = new_domain_columns();
    union_all.columns.insert(union_all.columns.end(), domain.begin(), domain.end());
    return {Plan(std::move(union_all), std::move(inputs)), domain};
  }

  PerDomain through(const Plan& plan, const plan::With& with) {
    PerDomain definition{plan.input(0)};
    if (depends_on_domain(definition.plan)) {
      definition = push(plan.input(0));
      shared_domains_[with.id] = definition.domain;
    }
    const PerDomain body = push(plan.input(1));
    return {Plan(with, {definition.plan, body.plan}), body.domain};
  }

  PerDomain through(const Plan& /*plan*/, plan::SharedScan scan) {
    const std::vector<Column> domain = new_domain_columns();
    for (size_t i = 0; i < domain.size(); ++i) {
      scan.columns.push_back({domain[i], shared_domains_.at(scan.id)[i].reference()});
    }
    return {Plan(std::move(scan)), domain};
  }

  Plan domain_;
  std::vector<Column> outer_columns_;
  size_t key_count_;
  const ColumnSet& outer_;
  IdAllocator& ids_;
  // The domain columns that were added to correlated definitions. Correlated recursions have none.
  std::map<SharedId, std::vector<Column>> shared_domains_;
};

bool has_nearest_join(const Plan& plan, const ColumnSet& outer) {
  return (plan.is<plan::NearestJoin>() && is_correlated(plan, outer)) ||
         std::ranges::any_of(plan.inputs(),
                             [&](const Plan& input) { return has_nearest_join(input, outer); });
}

enum class DomainKey : uint8_t {
  AllColumns,
  FirstColumn,  // of `left`, which numbers its rows
};

Plan join_on_domain(plan::Join join, const Plan& left, const Plan& right, const ColumnSet& outer,
                    DomainKey key, IdAllocator& ids) {
  const SharedId id = ids.make_shared_id();
  const Plan definition = copy_with_new_ids(left, ids);
  plan::SharedScan scan{id};
  std::vector<Column> outer_columns;
  plan::Aggregate distinct;
  for (size_t i = 0; i < left.columns().size(); ++i) {
    const Column& column = left.columns()[i];
    scan.columns.push_back({column, definition.columns()[i].reference()});
    if (outer.contains(column.id)) {
      outer_columns.push_back(column);
      distinct.groups.push_back({ids.make_column(column.type, column.name), column.reference()});
    }
  }
  const Plan outer_rows(std::move(scan));

  // The subquery does not run for a row that fails the leading conditions on the outer row alone.
  std::vector<Expr> guards;
  for (const Expr& condition : join.conditions) {
    if (condition.is_volatile() || !uses_only(condition, left.column_set())) {
      break;
    }
    guards.push_back(condition);
  }
  const bool is_numbered = key == DomainKey::FirstColumn;
  const size_t key_count = is_numbered ? 1 : outer_columns.size();
  Plan domain(is_numbered ? plan::Node(plan::Project{distinct.groups}) : plan::Node(distinct),
              {make_filter(outer_rows, std::move(guards))});

  const PerDomain subquery =
      DomainPusher(std::move(domain), outer_columns, key_count, outer, ids).push(right);
  equate(std::span(outer_columns).first(key_count), subquery.domain, join.conditions);
  return Plan(plan::With{id}, {definition, Plan(std::move(join), {outer_rows, subquery.plan})});
}

}  // namespace

Plan join_through_domain(plan::Join join, const Plan& left, const Plan& right,
                         const ColumnSet& outer, IdAllocator& ids) {
  ColumnSet domain = outer;
  if (has_nearest_join(right, outer)) {
    const Column number = ids.make_column(TypeId::Int64, "query");
    std::vector<Column> columns = left.columns();
    columns.insert(columns.begin(), number);
    domain.insert(number.id);
    const Plan numbered = make_selection(Plan(plan::Window{.calls = {{number}}}, {left}), columns);
    return join_on_domain(std::move(join), numbered, right, domain, DomainKey::FirstColumn, ids);
  }
  const std::vector<Assignment> variants = variants_of(left, outer, ids);
  for (const Assignment& variant : variants) {
    domain.insert(variant.column.id);
  }
  const Plan extended = variants.empty() ? left : make_extension(left, variants);
  return join_on_domain(std::move(join), extended, right, domain, DomainKey::AllColumns, ids);
}

}  // namespace trawl
