// How a join finds its matches: its conditions, sorted by what an index can do with them. The
// executor follows this, so EXPLAIN and the cost model that ask here describe what will run.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "expr/column_set.h"
#include "plan/nodes.h"

namespace trawl {

// `left op right`, where each operand can be computed from its own input alone.
struct JoinComparison {
  Expr left;
  CompareOp op = CompareOp::Equal;
  Expr right;

  // An equality, null-safe or not, can be hashed. The others can be searched in sorted rows.
  bool is_equality() const { return op == CompareOp::Equal || op == CompareOp::NotDistinct; }
  const Expr& operand(JoinSide side) const { return side == JoinSide::Left ? left : right; }
  Expr expression() const { return make_compare(op, left, right); }
};

// Empty unless `condition` compares a value of one input with a value of the other, in a way that
// hashing or sorting can serve.
std::optional<JoinComparison> as_join_comparison(const Expr& condition, const ColumnSet& left,
                                                 const ColumnSet& right);

enum class JoinAlgorithm : uint8_t { Hash, Range, NestedLoop };

// "Hash", "Range" or "NestedLoop".
std::string_view to_string(JoinAlgorithm algorithm);

// Two rows match if each passes its side's filters, and the keys, the inequalities, one of the
// alternatives (if there are any) and the residual all hold.
struct JoinStrategy {
  static constexpr size_t max_members = 64;

  JoinAlgorithm algorithm = JoinAlgorithm::NestedLoop;

  // Conditions on one input. They guard that input's operands below.
  std::vector<Expr> left_filters;
  std::vector<Expr> right_filters;

  // = and IS NOT DISTINCT FROM.
  std::vector<JoinComparison> keys;
  // <, <=, >, >= and <>.
  std::vector<JoinComparison> inequalities;
  // Each is a conjunction. Its operands come from under an OR or a CASE, so they must not raise.
  std::vector<std::vector<JoinComparison>> alternatives;
  // Tested on each candidate pair, in this order.
  std::vector<Expr> residual;

  // Join::membership: the comparisons that are unknown exactly if an operand is NULL, and the rest.
  std::vector<JoinComparison> members;
  std::vector<Expr> residual_members;

  const std::vector<Expr>& filters(JoinSide side) const {
    return side == JoinSide::Left ? left_filters : right_filters;
  }
};

// `left` and `right` are the inputs' columns. The build side makes no difference.
JoinStrategy choose_join_strategy(const plan::Join& join, const ColumnSet& left,
                                  const ColumnSet& right);

}  // namespace trawl
