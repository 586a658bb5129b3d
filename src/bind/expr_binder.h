// Binds the expressions of one clause. The `bind_*` functions below hold the larger cases.

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "bind/scope.h"
#include "bind/statement_state.h"

namespace trawl::binding {

class ExprBinder {
 public:
  // `scope` has a block.
  ExprBinder(StatementState& state, const Scope& scope) : state_(state), scope_(scope) {}

  StatementState& state() const { return state_; }
  const QueryContext& query() const { return state_.query(); }
  const Scope& scope() const { return scope_; }
  Block& block() const { return *scope_.block; }

  // A quoted literal keeps the type Unknown.
  Expr bind(const syntax::Expr& expression);
  std::vector<Expr> bind_all(std::span<const syntax::ExprPtr> expressions);
  // A quoted literal is TEXT.
  Expr bind_value(const syntax::Expr& expression);
  Expr bind_condition(const syntax::Expr& expression, std::string_view use);
  // For Block::filter, which lets each conjunct guard the subqueries of those after it.
  std::vector<Expr> bind_conjuncts(const syntax::Expr& expression, std::string_view use);
  // The fields of `(a, b)`, or else the one value.
  std::vector<Expr> bind_row(const syntax::Expr& expression);

  // A call of a scalar function, by its name or symbol.
  Expr call(std::string_view function, std::vector<Expr> arguments) const;
  Expr field_of(Expr structure, const std::string& name) const;
  Expr make_list(std::vector<Expr> elements) const;
  Expr make_struct(std::span<const std::string> names, std::vector<Expr> values) const;

  // `value` in a form that may be used more than once.
  Expr share(Expr value);
  // For a step that was just added: the column of an equal step of the select list, where SQL
  // takes the two as one, or else `column`.
  Expr reuse_step(Expr column);

  // Subqueries are evaluated before the expression that holds them, so they must be told which
  // rows will reach them. Within its life, only rows for which its tests hold do.
  class Guard {
   public:
    explicit Guard(ExprBinder& binder) : binder_(binder), outside_(binder.guards_.size()) {}
    ~Guard() { binder_.guards_.resize(outside_); }
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;

    // A volatile `test` is replaced by a form that may be used more than once.
    void require_true(Expr& test);
    void require_not_true(Expr& test);
    // As require_not_true, for the test of a CASE branch.
    void require_untaken(Expr& test);
    void require_not_false(Expr& test);
    void require_null(Expr& value);

   private:
    ExprBinder& binder_;
    size_t outside_;
  };

  // True for the rows that reach the expression being bound, else false. Empty if all do.
  std::optional<Expr> guard() const;
  // `value` for those rows, and NULL for the others.
  Expr guarded(Expr value) const;
  // Whether the guard is that of a CASE or a COALESCE, and not of AND and OR alone.
  bool is_in_branch() const;

 private:
  struct Requirement {
    enum class Kind : uint8_t { True, Untaken, NotTrue, NotFalse, Null };
    Kind kind;
    Expr value;
  };
  void require(Requirement::Kind kind, Expr& value);

  StatementState& state_;
  const Scope& scope_;
  std::vector<Requirement> guards_;
};

// operand.cpp
Expr bind_literal(ExprBinder& binder, const syntax::Literal& literal);
Expr bind_parameter(ExprBinder& binder, const syntax::Parameter& parameter);
Expr bind_column(ExprBinder& binder, const syntax::ColumnName& name, size_t offset);
Expr bind_cast(ExprBinder& binder, const syntax::Cast& cast);
Expr bind_struct(ExprBinder& binder, const syntax::StructLiteral& literal);
Expr bind_row_as_struct(ExprBinder& binder, const syntax::Row& row);
Expr bind_subscript(ExprBinder& binder, const syntax::Subscript& subscript);
Expr bind_slice(ExprBinder& binder, const syntax::Slice& slice);

// predicate.cpp
CompareOp to_compare_op(syntax::Comparator comparator);
Expr bind_comparison(ExprBinder& binder, const syntax::Comparison& comparison);
Expr bind_is_test(ExprBinder& binder, const syntax::IsTest& test);
Expr bind_between(ExprBinder& binder, const syntax::Between& between);
Expr bind_in_list(ExprBinder& binder, const syntax::InList& list);

// conditional.cpp
Expr bind_logical(ExprBinder& binder, const syntax::Logical& logical);
Expr bind_case(ExprBinder& binder, const syntax::Case& choice);
// COALESCE, NULLIF and their kin. Empty for any other function.
std::optional<Expr> bind_conditional_call(ExprBinder& binder, const syntax::Call& call);

// call.cpp
Expr bind_operator(ExprBinder& binder, const syntax::Operator& operation);
Expr apply_operator(ExprBinder& binder, std::string_view symbol, std::vector<Expr> operands);
Expr bind_call(ExprBinder& binder, const syntax::Call& call, size_t offset);
std::vector<Expr> bind_arguments(ExprBinder& binder, const syntax::Call& call);
plan::AggregateCall make_aggregate_call(StatementState& state, const AggregateFunction& function,
                                        std::vector<Expr> arguments);
// A column for the elements of `list`.
Assignment make_unnested(StatementState& state, Expr list, std::string name);

// aggregate_call.cpp
Expr bind_aggregate_call(ExprBinder& binder, const AggregateFunction& function,
                         const syntax::Call& call);

// window_call.cpp
bool is_window_function(std::string_view name);
Expr bind_window_call(ExprBinder& binder, const syntax::Call& call);

// subquery.cpp
Expr bind_subquery(ExprBinder& binder, const syntax::Subquery& subquery);
// The columns of a subquery that gives at most one row.
std::vector<Expr> bind_row_subquery(ExprBinder& binder, const syntax::Query& query);
Expr bind_quantified(ExprBinder& binder, const syntax::Quantified& quantified);

SortKey make_sort_key(Expr value, const syntax::OrderKey& key);

}  // namespace trawl::binding
