// The parts of plan.h that deal with which ids a plan defines and uses.

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "plan/field_walk.h"
#include "plan/plan.h"

namespace trawl {
namespace {

void for_each_node(const Plan& plan, const std::function<void(const Plan&)>& visit) {
  for (const Plan& input : plan.inputs()) {
    for_each_node(input, visit);
  }
  visit(plan);
}

// The columns that the root node brings into being, as opposed to passing on.
void for_each_defined_column(const Plan& plan, const std::function<void(const Column&)>& visit) {
  ColumnSet passed_on;
  for_each_within<Assignment>(plan.node(), [&](const Assignment& assignment) {
    const auto* source = assignment.value.as<expr::ColumnRef>();
    if (source != nullptr && source->id == assignment.column.id) {
      passed_on.insert(source->id);
    }
  });
  for_each_within<Column>(plan.node(), [&](const Column& column) {
    if (!passed_on.contains(column.id)) {
      visit(column);
    }
  });
}

}  // namespace

IdAllocator::IdAllocator(const Plan& plan) {
  const auto reserve = [&](auto id) { next_ = std::max(next_, static_cast<uint32_t>(id) + 1); };
  for_each_node(plan, [&](const Plan& node) {
    for_each_within<ColumnId>(node.node(), reserve);
    for_each_within<SharedId>(node.node(), reserve);
  });
}

Plan copy_with_new_ids(const Plan& plan, IdAllocator& ids) {
  Substitution new_columns;
  std::unordered_map<SharedId, SharedId> new_shared;
  for_each_node(plan, [&](const Plan& node) {
    for_each_defined_column(node, [&](const Column& column) {
      new_columns.emplace(column.id, ids.make_column(column.type, {}).reference());
    });
    if (const auto* with = node.as<plan::With>()) {
      new_shared.emplace(with->id, ids.make_shared_id());
    } else if (const auto* recursion = node.as<plan::Recursion>()) {
      new_shared.emplace(recursion->id, ids.make_shared_id());
    }
  });

  return rewrite_bottom_up(plan, [&](const Plan& original) {
    plan::Node node = original.node();
    for_each_within<Expr>(node, [&](Expr& value) { value = substitute(value, new_columns); });
    for_each_within<ColumnId>(node, [&](ColumnId& id) {
      if (const auto found = new_columns.find(id); found != new_columns.end()) {
        id = found->second.as<expr::ColumnRef>()->id;
      }
    });
    for_each_within<SharedId>(node, [&](SharedId& id) {
      if (const auto found = new_shared.find(id); found != new_shared.end()) {
        id = found->second;
      }
    });
    return original.with_node(std::move(node));
  });
}

bool reads_outer_rounds(const Plan& plan) {
  std::vector<SharedId> open;
  for_each_node(plan, [&](const Plan& node) {
    if (const auto* rows = node.as<plan::WorkingRows>()) {
      open.push_back(rows->id);
    } else if (const auto* recursion = node.as<plan::Recursion>()) {
      std::erase(open, recursion->id);
    }
  });
  return !open.empty();
}

ColumnSet free_columns(const Plan& plan) {
  std::vector<Expr> expressions;
  std::vector<ColumnId> defined;
  for_each_node(plan, [&](const Plan& node) {
    for_each_defined_column(node, [&](const Column& column) { defined.push_back(column.id); });
    // A SharedScan names columns of its definition, which is no correlation.
    if (!node.is<plan::SharedScan>()) {
      for_each_expression(node, [&](const Expr& value) { expressions.push_back(value); });
    }
  });
  ColumnSet used = referenced_columns(expressions);
  used.erase(ColumnSet(std::move(defined)));
  return used;
}

}  // namespace trawl
