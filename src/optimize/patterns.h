// Recognizing the shapes of expressions and plans that several rules look for.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "plan/plan.h"

namespace trawl {

std::optional<ColumnId> as_column(const Expr& expression);

bool uses_only(const Expr& expression, const ColumnSet& columns);
bool uses_any(const Expr& expression, const ColumnSet& columns);

// Whether it may be evaluated anywhere and any number of times: it neither fails nor is volatile.
bool is_harmless(const Expr& expression);

// Whether it has few enough nodes to be copied into another. Rules that substitute ask first, or
// stacked projections would double an expression at each level.
bool is_small(const Expr& expression);

bool is_true(const Expr& expression);
// The literal FALSE or NULL.
bool is_never_true(const Expr& expression);
bool is_comparison(const Expr& expression, CompareOp op);
// = or IS NOT DISTINCT FROM.
bool is_equality(const Expr& expression);
// An equality of two bare columns.
std::optional<std::pair<ColumnId, ColumnId>> as_column_equality(const Expr& expression);

// Splits the ANDs among `conjuncts`, and drops TRUE.
std::vector<Expr> flatten_conjuncts(std::span<const Expr> conjuncts);
// Appends `conjunct` unless it, or its mirror image, is there already.
void add_conjunct(std::vector<Expr>& conjuncts, const Expr& conjunct);
bool contains_conjunct(std::span<const Expr> conjuncts, const Expr& conjunct);

bool is_passed_on(const Assignment& assignment);
// Maps each column that is not merely passed on to its value.
Substitution definitions_of(std::span<const Assignment> assignments);
// Null unless one of the assignments defines `column`.
const Expr* find_definition(std::span<const Assignment> assignments, ColumnId column);

// The fields of a Join or of a DependentJoin; else null.
const plan::Join* join_of(const Plan& plan);
// A node of the same sort as `plan`, which is a Join or a DependentJoin.
Plan with_join(const Plan& plan, plan::Join join, std::vector<Plan> inputs);
const Plan& input_on(const Plan& join, JoinSide side);
bool contains_join(const Plan& plan);

bool is_empty_relation(const Plan& plan);
// One row with no columns.
bool is_unit_relation(const Plan& plan);

}  // namespace trawl
