#include "bind/lineage.h"

#include <algorithm>
#include <utility>

#include "plan/join_kind.h"

namespace trawl::binding {
namespace {

const plan::Join* as_any_join(const Plan& plan) {
  const auto* dependent = plan.as<plan::DependentJoin>();
  return dependent != nullptr ? &dependent->join : plan.as<plan::Join>();
}

std::optional<size_t> input_with(const Plan& plan, const ColumnSet& columns) {
  for (size_t i = 0; i < plan.inputs().size(); ++i) {
    if (plan.input(i).column_set().contains_all(columns)) {
      return i;
    }
  }
  return std::nullopt;
}

std::span<const Assignment> assignments_of(const Plan& plan) {
  if (const auto* project = plan.as<plan::Project>()) {
    return project->columns;
  }
  if (const auto* shared = plan.as<plan::SharedScan>()) {
    return shared->columns;
  }
  const auto* aggregate = plan.as<plan::Aggregate>();
  return aggregate != nullptr ? aggregate->groups : std::span<const Assignment>();
}

// `plan` over new inputs, passing on the columns that they gained.
ExtendedPlan pass_up(const Plan& plan, std::vector<Plan> inputs, std::vector<Column> added) {
  plan::Node node = plan.node();
  if (auto* project = std::get_if<plan::Project>(&node)) {
    for (const Column& column : added) {
      if (!plan.column_set().contains(column.id)) {
        project->columns.push_back(pass_on(column));
      }
    }
  }
  Plan result(std::move(node), std::move(inputs));
  std::erase_if(added,
                [&](const Column& column) { return !result.column_set().contains(column.id); });
  return {std::move(result), std::move(added)};
}

enum class Padded : uint8_t { No, Perhaps };

ExtendedPlan mark_rows(const Plan& plan, const ColumnSet& column, Padded padded, IdAllocator& ids) {
  const std::optional<size_t> index = input_with(plan, column);
  if (!index) {
    if (padded == Padded::No) {
      return {plan};
    }
    const Column marker = ids.make_column(TypeId::Boolean, "present");
    return {make_extension(plan, {{marker, make_boolean(true)}}), {marker}};
  }
  const plan::Join* join = as_any_join(plan);
  if (join != nullptr && pads_side(join->kind, *index == 0 ? JoinSide::Left : JoinSide::Right)) {
    padded = Padded::Perhaps;
  }
  ExtendedPlan below = mark_rows(plan.input(*index), column, padded, ids);
  std::vector<Plan> inputs = plan.inputs();
  inputs[*index] = std::move(below.plan);
  return pass_up(plan, std::move(inputs), std::move(below.added));
}

std::vector<Column> address_of(const plan::Scan& scan) {
  const std::vector<Field>& fields = scan.source->schema().fields;
  const size_t first_hidden = fields.size() - scan.source->hidden_field_count();
  for (const plan::ScanColumn& column : scan.columns) {
    if (column.field >= first_hidden && fields[column.field].name == "_row_offset") {
      return {column.column};
    }
  }
  return {};
}

}  // namespace

std::optional<BaseColumn> find_base_column(const StatementState& state, const Plan& plan,
                                           const Expr& value) {
  if (!value.is<expr::ColumnRef>()) {
    return std::nullopt;
  }
  const ColumnId id = value.as<expr::ColumnRef>()->id;
  const Plan provider = find_provider(plan, referenced_columns(value));
  if (provider.is<plan::Scan>() && provider.column_set().contains(id)) {
    return BaseColumn{provider, *std::ranges::find(provider.columns(), id, &Column::id)};
  }
  for (const Assignment& assignment : assignments_of(provider)) {
    if (assignment.column.id == id) {
      const auto* shared = provider.as<plan::SharedScan>();
      const Plan& below =
          shared != nullptr ? state.shared_definition(shared->id) : provider.input();
      return find_base_column(state, below, assignment.value);
    }
  }
  return std::nullopt;
}

bool has_join(const Plan& plan) {
  return as_any_join(plan) != nullptr || std::ranges::any_of(plan.inputs(), has_join);
}

Plan find_provider(const Plan& plan, const ColumnSet& columns) {
  const std::optional<size_t> index = input_with(plan, columns);
  return index ? find_provider(plan.input(*index), columns) : plan;
}

ExtendedPlan expose_padding(const Plan& plan, ColumnId column, IdAllocator& ids) {
  return mark_rows(plan, ColumnSet({column}), Padded::No, ids);
}

ExtendedPlan expose_row_addresses(const Plan& plan) {
  if (const auto* scan = plan.as<plan::Scan>()) {
    return {plan, address_of(*scan)};
  }
  if (plan.is<plan::Aggregate>() || plan.is<plan::UnionAll>()) {
    return {plan};
  }
  std::vector<Plan> inputs = plan.inputs();
  std::vector<Column> added;
  // A scalar subquery adds no rows, so its table's addresses would order nothing.
  const plan::Join* join = as_any_join(plan);
  const size_t count = join != nullptr && join->kind == JoinKind::Single ? 1 : inputs.size();
  for (Plan& input : std::span(inputs).first(count)) {
    if (input.column_set().intersects(plan.column_set()) || plan.is<plan::Project>()) {
      ExtendedPlan below = expose_row_addresses(input);
      input = std::move(below.plan);
      added.insert(added.end(), below.added.begin(), below.added.end());
    }
  }
  return pass_up(plan, std::move(inputs), std::move(added));
}

bool has_row_keys(const Plan& plan) {
  if (const auto* scan = plan.as<plan::Scan>()) {
    return !address_of(*scan).empty();
  }
  if (plan.is<plan::Filter>() || plan.is<plan::Project>() || plan.is<plan::Sort>()) {
    return has_row_keys(plan.input());
  }
  const plan::Join* join = as_any_join(plan);
  if (join == nullptr) {
    return false;
  }
  const bool has_right =
      outputs_side(join->kind, JoinSide::Right) && join->kind != JoinKind::Single;
  return (!outputs_side(join->kind, JoinSide::Left) || has_row_keys(plan.input(0))) &&
         (!has_right || has_row_keys(plan.input(1)));
}

}  // namespace trawl::binding
