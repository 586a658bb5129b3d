// Computes constants, and puts expressions in the forms that scans, joins and the other rules
// recognize: a bare column on the left of a comparison, and conjuncts apart.
//
//   Filter NOT (1 + 2 >= CAST(x AS BIGINT)) AND true        =>        Filter x > 3
//
// Leaves `1 / 0` alone, so that it raises only if a row reaches it, and keeps a cast that changes
// the comparison, as in `CAST(x AS DECIMAL(5,1)) = 3.0` where x has two decimals.

#include <algorithm>

#include "base/error.h"
#include "expr/evaluator.h"
#include "expr/placeholder.h"
#include "optimize/patterns.h"
#include "optimize/rules.h"
#include "optimize/simplify_logic.h"

namespace trawl {
namespace {

bool is_literal(const Expr& expression) {
  return expression.literal() != nullptr;
}

bool is_null_literal(const Expr& expression) {
  return is_literal(expression) && expression.literal()->is_null();
}

Expr null_like(const Expr& expression) {
  return make_literal(Value::null(expression.type()));
}

// Whether comparing the cast's results is the same as comparing its inputs.
bool is_order_preserving_cast(const Expr& expression) {
  if (!expression.is<expr::Cast>()) {
    return false;
  }
  const Type& from = expression.argument(0).type();
  const Type& to = expression.type();
  return !from.is_nested() && from.id() != TypeId::Null && cast_is_lossless(from, to) &&
         can_cast(to, from, CastContext::Explicit);
}

Expr simplify_case(const Expr& choice) {
  const std::vector<Expr>& arguments = choice.arguments();
  std::vector<Expr> kept;
  size_t test = 0;
  for (; test + 1 < arguments.size() && !is_true(arguments[test]); test += 2) {
    if (!is_never_true(arguments[test])) {
      kept.push_back(arguments[test]);
      kept.push_back(arguments[test + 1]);
    }
  }
  kept.push_back(arguments[std::min(test + 1, arguments.size() - 1)]);
  if (kept.size() == arguments.size()) {
    return choice;
  }
  return kept.size() == 1 ? kept[0] : choice.with_arguments(std::move(kept));
}

Expr simplify_coalesce(const Expr& coalesce) {
  std::vector<Expr> kept;
  for (const Expr& argument : coalesce.arguments()) {
    if (!is_null_literal(argument) && (kept.empty() || !is_literal(kept.back()))) {
      kept.push_back(argument);
    }
  }
  if (kept.size() < 2) {
    return kept.empty() ? null_like(coalesce) : kept[0];
  }
  return kept.size() == coalesce.arguments().size() ? coalesce
                                                    : coalesce.with_arguments(std::move(kept));
}

// pgvector's spellings of the two similarities, as the functions that indexes know.
std::optional<Expr> as_similarity(const Expr& value) {
  const auto is_call = [](const Expr& part, std::string_view name) {
    return part.is<expr::Call>() && part.as<expr::Call>()->function->name == name;
  };
  const auto is_number = [](const Expr& part, double number) {
    return part.literal() != nullptr && *part.literal() == Value::floating(TypeId::Float64, number);
  };
  const std::vector<Expr>& parts = value.arguments();
  if (is_call(value, "-") && parts.size() == 2 && is_call(parts[1], "<=>") &&
      is_number(parts[0], 1)) {
    return make_call("cosine_similarity", parts[1].arguments());
  }
  const bool negates = (is_call(value, "-") && parts.size() == 1) ||
                       (is_call(value, "*") && is_number(parts[1], -1));
  return negates && is_call(parts[0], "<#>")
             ? std::optional(make_call("inner_product", parts[0].arguments()))
             : std::nullopt;
}

class Simplifier {
 public:
  explicit Simplifier(const QueryContext& query) : query_(query) {}

  Expr simplify(const Expr& original) const {
    if ((original.arguments().empty() && !original.is<expr::Call>()) ||
        placeholder_number(original)) {
      return original;
    }
    const Expr expression =
        map_arguments(original, [&](const Expr& argument) { return simplify(argument); });
    const Expr result = simplify_root(expression);
    return result == expression ? expression : result;
  }

 private:
  Expr simplify_root(const Expr& expression) const {
    const std::vector<Expr>& arguments = expression.arguments();
    if (expression.is<expr::And>()) {
      return simplify_and(arguments);
    }
    if (expression.is<expr::Or>()) {
      return simplify_or(arguments);
    }
    if (expression.is<expr::Not>()) {
      return simplify_not(arguments[0]);
    }
    if (expression.is<expr::Case>()) {
      return simplify_case(expression);
    }
    if (expression.is<expr::Coalesce>()) {
      return simplify_coalesce(expression);
    }
    if (!expression.is_volatile() && std::ranges::all_of(arguments, is_literal)) {
      return fold(expression);
    }
    if (const auto* compare = expression.as<expr::Compare>()) {
      return is_literal(arguments[0])
                 ? compare_with_constant(mirror(compare->op), arguments[1], arguments[0])
             : is_literal(arguments[1])
                 ? compare_with_constant(compare->op, arguments[0], arguments[1])
                 : expression;
    }
    if (const auto* list = expression.as<expr::InList>()) {
      return simplify_in_list(expression, list->values);
    }
    if (std::optional<Expr> similarity = as_similarity(expression)) {
      return *similarity;
    }
    const auto* call = expression.as<expr::Call>();
    const bool gives_null = call != nullptr && call->function->nulls == NullHandling::Strict &&
                            std::ranges::any_of(arguments, is_null_literal);
    return gives_null ? null_like(expression) : expression;
  }

  Expr fold(const Expr& constant) const {
    try {
      return make_literal(evaluate_constant(constant, query_));
    } catch (const Error&) {
      query_.cancellation->check();
      return constant;
    }
  }

  // The value of type `to` that casts to exactly `value`, if there is one.
  std::optional<Value> narrow(const Value& value, const Type& to) const {
    Value narrowed = cast_value(value, to, query_, CastFailure::GiveNull);
    const Value widened = cast_value(narrowed, value.type(), query_, CastFailure::GiveNull);
    return widened == value ? std::optional(std::move(narrowed)) : std::nullopt;
  }

  Expr compare_with_constant(CompareOp op, const Expr& subject, const Expr& constant) const {
    const Value& value = *constant.literal();
    if (value.is_null()) {
      return op == CompareOp::NotDistinct ? make_is_null(subject)
             : op == CompareOp::Distinct  ? make_is_not_null(subject)
                                          : make_literal(Value::null(TypeId::Boolean));
    }
    if (value.type().id() == TypeId::Boolean &&
        (op == CompareOp::Equal || op == CompareOp::NotEqual)) {
      return value.as_bool() == (op == CompareOp::Equal) ? subject : simplify_not(subject);
    }
    if (is_order_preserving_cast(subject)) {
      if (const std::optional<Value> narrowed = narrow(value, subject.argument(0).type())) {
        return compare_with_constant(op, subject.argument(0), make_literal(*narrowed));
      }
    }
    return make_compare(op, subject, constant);
  }

  Expr simplify_in_list(const Expr& in_list, const std::vector<Value>& values) const {
    const Expr& subject = in_list.argument(0);
    if (values.size() == 1) {
      return compare_with_constant(CompareOp::Equal, subject, make_literal(values[0]));
    }
    if (!is_order_preserving_cast(subject)) {
      return in_list;
    }
    std::vector<Value> narrowed_values;
    for (const Value& value : values) {
      std::optional<Value> narrowed = narrow(value, subject.argument(0).type());
      if (!narrowed) {
        return in_list;
      }
      narrowed_values.push_back(std::move(*narrowed));
    }
    return make_in_list(subject.argument(0), std::move(narrowed_values));
  }

  const QueryContext& query_;
};

std::vector<Expr> simplify_conjuncts(std::span<const Expr> conjuncts) {
  std::vector<Expr> tests = flatten_conjuncts(conjuncts);
  std::ranges::transform(tests, tests.begin(), simplify_test);
  return split_conjuncts(simplify_and(tests));
}

Plan simplify_predicates(const Plan& plan) {
  if (const auto* filter = plan.as<plan::Filter>()) {
    std::vector<Expr> conjuncts = simplify_conjuncts(filter->conjuncts);
    return conjuncts == filter->conjuncts ? plan : make_filter(plan.input(), std::move(conjuncts));
  }
  if (const auto* scan = plan.as<plan::Scan>(); scan != nullptr && !scan->filters.empty()) {
    std::vector<Expr> filters = simplify_conjuncts(scan->filters);
    if (filters == scan->filters) {
      return plan;
    }
    plan::Scan simplified = *scan;
    simplified.filters = std::move(filters);
    return Plan(std::move(simplified));
  }
  if (const plan::Join* join = join_of(plan)) {
    plan::Join simplified = *join;
    simplified.conditions = simplify_conjuncts(join->conditions);
    simplified.membership = flatten_conjuncts(join->membership);
    return with_join(plan, std::move(simplified), plan.inputs());
  }
  return plan;
}

}  // namespace

Plan simplify_expressions(const Plan& plan, RuleContext& context) {
  const Simplifier simplifier(context.query);
  const ExprRewriter simplify = [&](const Expr& expression) {
    return simplifier.simplify(expression);
  };
  return rewrite_bottom_up(
      plan, [&](const Plan& node) { return simplify_predicates(map_expressions(node, simplify)); });
}

}  // namespace trawl
