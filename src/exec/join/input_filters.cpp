#include "exec/join/input_filters.h"

#include <algorithm>

#include "exec/join/key_filter.h"
#include "plan/join_kind.h"

namespace trawl::join {
namespace {

// The table column that `column` is a copy of, if there is one. Nothing is expected of any other.
std::optional<FilterTarget> find_target(const Plan& plan, ColumnId column) {
  if (const auto* scan = plan.as<plan::Scan>()) {
    const auto found = std::ranges::find(
        scan->columns, column, [](const plan::ScanColumn& scanned) { return scanned.column.id; });
    return FilterTarget{scan->source->estimated_rows(), scan->source->statistics(found->field)};
  }
  const auto* project = plan.as<plan::Project>();
  const auto* aggregate = plan.as<plan::Aggregate>();
  if (project != nullptr || aggregate != nullptr) {
    for (const Assignment& assignment : project != nullptr ? project->columns : aggregate->groups) {
      const auto* source = assignment.value.as<expr::ColumnRef>();
      if (assignment.column.id == column && source != nullptr) {
        return find_target(plan.input(), source->id);
      }
    }
    return std::nullopt;
  }
  for (const Plan& input : plan.inputs()) {
    if (input.column_set().contains(column)) {
      return find_target(input, column);
    }
  }
  return FilterTarget{plan.estimated_rows()};
}

}  // namespace

std::vector<ColumnFilter> inherited_filters(const JoinLayout& layout, const SideLayout& side,
                                            std::span<const ColumnFilter> demanded) {
  // A row dropped from a padded side would leave its partner to come out with NULLs instead.
  if (pads_side(layout.kind, side.side)) {
    return {};
  }
  std::vector<ColumnFilter> filters;
  std::ranges::copy_if(demanded, std::back_inserter(filters), [&](const ColumnFilter& filter) {
    return std::ranges::any_of(
        side.outputs, [&](size_t position) { return side.ids[position] == filter.column; });
  });
  if (preserves_unmatched(layout.kind, JoinSide::Left) ||
      preserves_unmatched(layout.kind, JoinSide::Right)) {
    return filters;
  }
  // Where every output row is a match, what holds for one side's key holds for the other's.
  const bool is_build = side.side == layout.build.side;
  for (const Comparison& key : layout.comparisons) {
    const ColumnId own = is_build ? key.build : key.probe;
    if (!key.is_equality() || !side.is_input_column(own)) {
      continue;
    }
    for (const ColumnFilter& filter : demanded) {
      if (filter.column == (is_build ? key.probe : key.build)) {
        filters.push_back({own, filter.filter});
      }
    }
  }
  return filters;
}

std::vector<ColumnFilter> filters_from_keys(const JoinLayout& layout, const BuildRows& build,
                                            const Plan& probe, const QueryContext& context) {
  std::vector<ColumnFilter> filters;
  if (preserves_unmatched(layout.kind, layout.probe.side)) {
    return filters;
  }
  const auto keys_of = [&](const Comparison& comparison) -> const Vector& {
    return build.column(layout.build.position_of(comparison.build));
  };
  const auto add = [&](const Comparison& key, NullKeys nulls) {
    if (!key.is_equality() || !layout.probe.is_input_column(key.probe)) {
      return;
    }
    if (const std::optional<FilterTarget> target = find_target(probe, key.probe)) {
      if (auto filter = make_key_filter(keys_of(key), nulls, *target, context)) {
        filters.push_back({key.probe, std::move(filter)});
      }
    }
  };
  for (const Comparison& key : layout.comparisons) {
    const bool matches_null = key.op == CompareOp::NotDistinct && keys_of(key).may_have_nulls();
    add(key, matches_null ? NullKeys::Pass : NullKeys::Fail);
  }
  // A NULL on either side makes a member unknown, which counts. Only false may be dropped.
  for (const Comparison& member : layout.members) {
    if (!keys_of(member).may_have_nulls()) {
      add(member, NullKeys::Pass);
    }
  }
  return filters;
}

}  // namespace trawl::join
