// Expressions that evaluate an operand only for some rows: AND, OR, CASE, COALESCE and their kin.

#include "bind/coercion.h"
#include "bind/comparison.h"
#include "bind/expr_binder.h"

namespace trawl::binding {
namespace {

// `results` ends with that of ELSE.
Expr make_choice(ExprBinder& binder, std::vector<Expr> tests, std::vector<Expr> results,
                 std::string_view use) {
  unify(results, use, binder.query());
  std::vector<Expr> arguments;
  for (size_t i = 0; i < tests.size(); ++i) {
    arguments.push_back(std::move(tests[i]));
    arguments.push_back(std::move(results[i]));
  }
  arguments.push_back(std::move(results.back()));
  return make_case(std::move(arguments));
}

// Leaves `untaken` guarding the rows that go on to the next branch.
Expr bind_branch(ExprBinder& binder, Expr& test, const syntax::Expr& result,
                 ExprBinder::Guard& untaken) {
  Expr value;
  {
    ExprBinder::Guard taken(binder);
    taken.require_true(test);
    value = binder.bind(result);
  }
  untaken.require_untaken(test);
  return value;
}

Expr bind_if(ExprBinder& binder, const syntax::Call& call) {
  ExprBinder::Guard untaken(binder);
  Expr test = binder.bind_condition(*call.arguments[0].value, "IF");
  Expr then = bind_branch(binder, test, *call.arguments[1].value, untaken);
  return make_choice(binder, {test}, {std::move(then), binder.bind(*call.arguments[2].value)},
                     "IF");
}

Expr bind_coalesce(ExprBinder& binder, const syntax::Call& call) {
  ExprBinder::Guard guard(binder);
  std::vector<Expr> values;
  for (const syntax::Argument& argument : call.arguments) {
    if (!values.empty()) {
      guard.require_null(values.back());
    }
    values.push_back(binder.bind(*argument.value));
  }
  unify(values, "COALESCE", binder.query());
  return values.size() == 1 ? values[0] : make_coalesce(std::move(values));
}

Expr bind_nullif(ExprBinder& binder, const syntax::Call& call) {
  Expr value = binder.share(binder.bind(*call.arguments[0].value));
  const Expr other = binder.bind(*call.arguments[1].value);
  const Expr equal = compare_any_types(CompareOp::Equal, value, other, binder.query());
  if (is_untyped(value.type())) {
    value =
        convert(value, unified_type({{value, other}}, "NULLIF", binder.query()), binder.query());
  }
  return make_case({equal, make_literal(Value::null(value.type())), value});
}

}  // namespace

Expr bind_logical(ExprBinder& binder, const syntax::Logical& logical) {
  const bool is_and = logical.kind == syntax::Logical::Kind::And;
  ExprBinder::Guard undecided(binder);
  std::vector<Expr> operands;
  for (const syntax::ExprPtr& operand : logical.operands) {
    if (!operands.empty() && is_and) {
      undecided.require_not_false(operands.back());
    } else if (!operands.empty()) {
      undecided.require_not_true(operands.back());
    }
    operands.push_back(binder.bind_condition(*operand, is_and ? "AND" : "OR"));
  }
  return is_and ? make_and(std::move(operands)) : make_or(std::move(operands));
}

Expr bind_case(ExprBinder& binder, const syntax::Case& choice) {
  const Expr operand = choice.operand ? binder.share(binder.bind_value(*choice.operand)) : Expr();
  const auto bind_test = [&](const syntax::Expr& when) {
    return choice.operand
               ? compare_any_types(CompareOp::Equal, operand, binder.bind(when), binder.query())
               : binder.bind_condition(when, "CASE/WHEN");
  };
  ExprBinder::Guard untaken(binder);
  std::vector<Expr> tests;
  std::vector<Expr> results;
  for (const syntax::Case::Branch& branch : choice.branches) {
    tests.push_back(at_offset(branch.when->offset, [&] { return bind_test(*branch.when); }));
    results.push_back(bind_branch(binder, tests.back(), *branch.then, untaken));
  }
  results.push_back(choice.otherwise ? binder.bind(*choice.otherwise) : Expr());
  return make_choice(binder, std::move(tests), std::move(results), "CASE");
}

std::optional<Expr> bind_conditional_call(ExprBinder& binder, const syntax::Call& call) {
  const auto require = [&](bool holds, std::string_view usage) {
    if (!holds) {
      throw error(sqlstate::undefined_function, "wrong number of arguments for {}", call.name)
          .with_hint("It is called as " + call.name + std::string(usage) + ".");
    }
  };
  const size_t count = call.arguments.size();
  if (call.name == "coalesce" || call.name == "ifnull" || call.name == "nvl") {
    require(count > 0, "(value, ..)");
    return bind_coalesce(binder, call);
  }
  if (call.name == "nullif") {
    require(count == 2, "(value, other)");
    return bind_nullif(binder, call);
  }
  if (call.name == "if") {
    require(count == 3, "(condition, then, else)");
    return bind_if(binder, call);
  }
  return std::nullopt;
}

}  // namespace trawl::binding
