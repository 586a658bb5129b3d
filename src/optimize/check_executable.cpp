// The last pass: catches a faulty rule here, where the message can say what is wrong, and not in
// the executor.

#include <algorithm>
#include <map>

#include "base/error.h"
#include "optimize/patterns.h"
#include "optimize/rules.h"
#include "plan/join_kind.h"

namespace trawl {
namespace {

class Checker {
 public:
  void check_tree(const Plan& plan) {
    if (const auto* with = plan.as<plan::With>()) {
      check_tree(plan.input(0));
      check(definitions_.emplace(with->id, &plan.input(0)).second, "a With has an id of its own");
      check_tree(plan.input(1));
      definitions_.erase(with->id);
      return;
    }
    for (const Plan& input : plan.inputs()) {
      check_tree(input);
    }
    check(!plan.is<plan::DependentJoin>(), "every subquery is decorrelated");
    if (const auto* join = plan.as<plan::Join>()) {
      check(join->mark.has_value() == has_mark(join->kind),
            "mark joins, and no others, have marks");
      check(join->membership.empty() || is_null_aware(join->kind),
            "only null-aware joins test membership");
      check(!plan.input(0).column_set().intersects(plan.input(1).column_set()),
            "the inputs of a join share no column");
    }
    const ColumnSet visible = visible_columns(plan);
    for_each_expression(plan, [&](const Expr& expression) {
      check(uses_only(expression, visible), "a node uses only the columns of its inputs");
    });
  }

 private:
  ColumnSet visible_columns(const Plan& plan) const {
    if (const auto* scan = plan.as<plan::SharedScan>()) {
      check(definitions_.contains(scan->id), "a SharedScan is in the body of its With");
      return definitions_.at(scan->id)->column_set();
    }
    ColumnSet visible;
    if (const auto* scan = plan.as<plan::Scan>()) {
      visible = plan.column_set();
      for (const plan::ScanColumn& column : scan->filter_columns) {
        visible.insert(column.column.id);
      }
    }
    for (const Plan& input : plan.inputs()) {
      visible.insert(input.column_set());
    }
    return visible;
  }

  std::map<SharedId, const Plan*> definitions_;
};

}  // namespace

void check_executable(const Plan& plan) {
  Checker().check_tree(plan);
}

}  // namespace trawl
