// The immutable logical plan that every front end makes and every rule rewrites.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "expr/column_set.h"
#include "expr/rewrite.h"
#include "plan/nodes.h"

namespace trawl {

// A handle that is cheap to copy. A query's result is its root's columns(), in order, so rules
// keep those; below the root, only the set of columns matters.
class Plan {
 public:
  // One row with no columns.
  Plan();
  explicit Plan(plan::Node node, std::vector<Plan> inputs = {},
                std::optional<double> estimated_rows = {});
  Plan(const Plan& other);
  Plan(Plan&& other) noexcept;
  Plan& operator=(const Plan& other);
  Plan& operator=(Plan&& other) noexcept;
  ~Plan();

  const plan::Node& node() const;
  const std::vector<Plan>& inputs() const;
  const Plan& input(size_t index = 0) const { return inputs()[index]; }

  // Null unless the node is of this kind.
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&node());
  }
  template <class Kind>
  bool is() const {
    return as<Kind>() != nullptr;
  }

  const std::vector<Column>& columns() const;
  const ColumnSet& column_set() const;

  // Set by the optimizer's last pass, for EXPLAIN and for sizing tables. Equality ignores it.
  std::optional<double> estimated_rows() const;
  Plan with_estimate(double rows) const;

  Plan with_inputs(std::vector<Plan> inputs) const;
  Plan with_node(plan::Node node) const;

  bool operator==(const Plan& other) const;
  // Equal for handles to one object, while it lives: a key for facts about a node.
  const void* identity() const { return data_.get(); }

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

using PlanRewriter = std::function<Plan(const Plan&)>;

// These return `plan` itself where nothing changed.
Plan map_inputs(const Plan& plan, const PlanRewriter& rewrite);
Plan rewrite_bottom_up(const Plan& plan, const PlanRewriter& rewrite);
// Over the root node's own expressions, in the order of its fields.
Plan map_expressions(const Plan& plan, const ExprRewriter& rewrite);
void for_each_expression(const Plan& plan, const std::function<void(const Expr&)>& visit);

// Whether one of its expressions, in any node, is.
bool is_volatile(const Plan& plan);

// Returns `input` if there are no conjuncts.
Plan make_filter(Plan input, std::vector<Expr> conjuncts);
// Passes on `columns` and drops the others.
Plan make_selection(Plan input, std::span<const Column> columns);
// Passes on all columns and adds these.
Plan make_extension(Plan input, std::vector<Assignment> added);
Assignment pass_on(const Column& column);

// Hands out the ids of one statement.
class IdAllocator {
 public:
  IdAllocator() = default;
  // Continues after the ids that `plan` uses.
  explicit IdAllocator(const Plan& plan);

  Column make_column(Type type, std::string name) {
    return {ColumnId{next_++}, std::move(type), std::move(name)};
  }
  SharedId make_shared_id() { return SharedId{next_++}; }

 private:
  uint32_t next_ = 0;
};

// A copy in which each column and With that `plan` defines has a new id. Its columns() correspond
// to the original's by position.
Plan copy_with_new_ids(const Plan& plan, IdAllocator& ids);

// Whether it reads the working rows of a Recursion above it, and so must be computed in each round.
bool reads_outer_rounds(const Plan& plan);

// The columns that `plan` refers to and does not define: its correlation with an outer query.
ColumnSet free_columns(const Plan& plan);

}  // namespace trawl
