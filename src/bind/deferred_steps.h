// The parts of a block's expressions that need a plan node: subqueries, window calls, UNNEST, and
// values that must be computed only once.
//
// An expression holds just a reference to the step's column. The step joins the plan where that
// column is first needed, so the same subquery lands below the aggregation if it is a group key and
// above it if it is not.

#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "plan/plan.h"

namespace trawl::binding {

class DeferredSteps {
 public:
  enum class Kind : uint8_t { Value, Subquery, Window, Unnest };

  // These return a reference to the new column.
  Expr add_value(Assignment value);
  // `result` is the join's mark, or a column of `subquery`.
  Expr add_subquery(plan::Join join, Plan subquery, const Column& result);
  // Calls over one window share a node.
  Expr add_window_call(const plan::Window& window_of_one_call);
  // All lists of a block advance together.
  Expr add_unnest(Assignment list);

  size_t size() const { return steps_.size(); }
  // If the last step equals one of the first `count` but for its ids, drops it and returns that
  // one's column.
  std::optional<Expr> reuse_equal_step(size_t count, const IdAllocator& ids);

  // The columns of `expressions`, those that their steps need, and so on.
  ColumnSet dependencies(std::span<const Expr> expressions) const;
  bool needs_any(const Expr& expression) const;
  bool needs(const Expr& expression, Kind kind) const;
  bool has(Kind kind) const;
  bool defines(ColumnId column) const { return step_of_.contains(column); }

  // Adds the steps that `expressions` need and `input` lacks.
  Plan attach(Plan input, std::span<const Expr> expressions);
  // Adds the steps of a kind that are not in the plan yet.
  Plan attach_all(Plan input, Kind kind);
  // Rewrites the expressions of each step that is attached from now on.
  void rewrite_remaining(ExprRewriter rewrite) { rewrite_ = std::move(rewrite); }

 private:
  struct Step {
    Kind kind;
    Plan node;  // its first input is a stand-in
    Column result;
    bool attached = false;
  };

  Expr add(Kind kind, Plan node, const Column& result);
  Plan attach_columns(Plan input, const ColumnSet& columns);
  Plan attach_step(Plan input, Step& step);

  std::vector<Step> steps_;
  std::unordered_map<ColumnId, size_t> step_of_;
  ExprRewriter rewrite_;
};

}  // namespace trawl::binding
