#include "bind/deferred_steps.h"

#include <algorithm>

#include "bind/statement_state.h"
#include "plan/field_walk.h"

namespace trawl::binding {
namespace {

// Allocators that start alike give equal plans equal ids.
Plan renumber(const Plan& plan, IdAllocator ids) {
  return copy_with_new_ids(plan, ids);
}

// Adds a call to `known`, or sets `equal` to the column of one that differs in nothing else.
template <class Call>
void merge_calls(const std::vector<Call>& added, std::vector<Call>& known,
                 std::optional<Column>& equal) {
  for (const Call& call : added) {
    for (const Call& other : known) {
      Call renamed = call;
      Column column;
      for_each_within<Column>(other, [&](const Column& own) { column = own; });
      for_each_within<Column>(renamed, [&](Column& own) { own = column; });
      if (renamed == other) {
        equal = column;
        return;
      }
    }
    known.push_back(call);
  }
}

}  // namespace

Expr DeferredSteps::add(Kind kind, Plan node, const Column& result) {
  if (steps_.size() >= StatementState::max_plan_depth) {
    fail_too_complex();
  }
  step_of_[result.id] = steps_.size();
  steps_.push_back({kind, std::move(node), result});
  return result.reference();
}

Expr DeferredSteps::add_value(Assignment value) {
  const Column result = value.column;
  return add(Kind::Value, Plan(plan::Project{{std::move(value)}}, {Plan()}), result);
}

Expr DeferredSteps::add_subquery(plan::Join join, Plan subquery, const Column& result) {
  return add(Kind::Subquery,
             Plan(plan::DependentJoin{std::move(join)}, {Plan(), std::move(subquery)}), result);
}

Expr DeferredSteps::add_window_call(const plan::Window& window_of_one_call) {
  const Plan added(window_of_one_call, {Plan()});
  const Column column = added.columns()[0];
  const ColumnSet needed = free_columns(added);
  for (size_t i = 0; i < steps_.size(); ++i) {
    const auto* known = steps_[i].node.as<plan::Window>();
    if (known == nullptr || known->partition != window_of_one_call.partition ||
        known->order != window_of_one_call.order ||
        needed.intersects(steps_[i].node.column_set())) {
      continue;
    }
    plan::Window merged = *known;
    std::optional<Column> equal;
    merge_calls(window_of_one_call.calls, merged.calls, equal);
    merge_calls(window_of_one_call.aggregates, merged.aggregates, equal);
    merge_calls(window_of_one_call.picks, merged.picks, equal);
    steps_[i].node = steps_[i].node.with_node(std::move(merged));
    step_of_[equal.value_or(column).id] = i;
    return equal.value_or(column).reference();
  }
  return add(Kind::Window, added, column);
}

Expr DeferredSteps::add_unnest(Assignment list) {
  const Column result = list.column;
  const auto step = std::ranges::find(steps_, Kind::Unnest, &Step::kind);
  if (step == steps_.end()) {
    return add(Kind::Unnest, Plan(plan::Unnest{{std::move(list)}}, {Plan()}), result);
  }
  plan::Unnest merged = *step->node.as<plan::Unnest>();
  for (const Assignment& other : merged.lists) {
    if (other.value == list.value && !list.value.is_volatile()) {
      return other.column.reference();
    }
  }
  merged.lists.push_back(std::move(list));
  step->node = step->node.with_node(std::move(merged));
  step_of_[result.id] = step - steps_.begin();
  return result.reference();
}

std::optional<Expr> DeferredSteps::reuse_equal_step(size_t count, const IdAllocator& ids) {
  const Step& last = steps_.back();
  for (const Step& step : std::span(steps_).first(count)) {
    if (step.kind == last.kind && !step.attached && step.result.type == last.result.type &&
        renumber(step.node, ids) == renumber(last.node, ids)) {
      step_of_.erase(last.result.id);
      steps_.pop_back();
      return step.result.reference();
    }
  }
  return std::nullopt;
}

ColumnSet DeferredSteps::dependencies(std::span<const Expr> expressions) const {
  ColumnSet found = referenced_columns(expressions);
  std::vector<ColumnId> pending(found.begin(), found.end());
  while (!pending.empty()) {
    const auto step = step_of_.find(pending.back());
    pending.pop_back();
    if (step == step_of_.end()) {
      continue;
    }
    for (const ColumnId column : free_columns(steps_[step->second].node)) {
      if (!found.contains(column)) {
        found.insert(column);
        pending.push_back(column);
      }
    }
  }
  return found;
}

bool DeferredSteps::needs_any(const Expr& expression) const {
  return !steps_.empty() && std::ranges::any_of(referenced_columns(expression),
                                                [&](ColumnId column) { return defines(column); });
}

bool DeferredSteps::needs(const Expr& expression, Kind kind) const {
  return !steps_.empty() && std::ranges::any_of(dependencies({&expression, 1}), [&](ColumnId id) {
    return defines(id) && steps_[step_of_.at(id)].kind == kind;
  });
}

bool DeferredSteps::has(Kind kind) const {
  return std::ranges::count(steps_, kind, &Step::kind) > 0;
}

Plan DeferredSteps::attach(Plan input, std::span<const Expr> expressions) {
  return steps_.empty() ? input : attach_columns(std::move(input), referenced_columns(expressions));
}

Plan DeferredSteps::attach_all(Plan input, Kind kind) {
  for (Step& step : steps_) {
    if (step.kind == kind && !step.attached) {
      input = attach_step(std::move(input), step);
    }
  }
  return input;
}

Plan DeferredSteps::attach_columns(Plan input, const ColumnSet& columns) {
  for (const ColumnId column : columns) {
    if (defines(column) && !input.column_set().contains(column)) {
      input = attach_step(std::move(input), steps_[step_of_.at(column)]);
    }
  }
  return input;
}

Plan DeferredSteps::attach_step(Plan input, Step& step) {
  step.attached = true;
  Plan node = step.node;
  if (rewrite_) {
    node =
        rewrite_bottom_up(node, [&](const Plan& part) { return map_expressions(part, rewrite_); });
  }
  input = attach_columns(std::move(input), free_columns(node));
  if (step.kind == Kind::Value) {
    return make_extension(std::move(input), node.as<plan::Project>()->columns);
  }
  std::vector<Plan> inputs = node.inputs();
  inputs[0] = std::move(input);
  return node.with_inputs(std::move(inputs));
}

}  // namespace trawl::binding
