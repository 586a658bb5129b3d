#include "bind/comparison.h"

#include <algorithm>

#include "base/error.h"
#include "bind/coercion.h"
#include "function/decimal.h"

namespace trawl::binding {
namespace {

// Ordering nests a level for each field.
constexpr size_t max_ordered_fields = 100;

// `constant` as a value of `narrow`, if comparing in that type is the same as in its own.
std::optional<Value> narrow_exactly(const Value& constant, const Type& narrow,
                                    const QueryContext& context) {
  const Type& wide = constant.type();
  if (constant.is_null()) {
    return Value::null(narrow);
  }
  const bool is_timestamp = wide.id() == TypeId::Timestamp || wide.id() == TypeId::TimestampTz;
  const bool keeps_order = cast_is_lossless(narrow, wide) ||
                           (is_exact_numeric(narrow) && is_exact_numeric(wide)) ||
                           (is_timestamp && narrow.id() == wide.id()) ||
                           (narrow.id() == TypeId::Date && wide.id() == TypeId::Timestamp);
  if (!keeps_order || narrow.is_nested() || !can_cast(wide, narrow, CastContext::Explicit)) {
    return std::nullopt;
  }
  Value narrowed = cast_value(constant, narrow, context, CastFailure::GiveNull);
  if (cast_value(narrowed, wide, context, CastFailure::GiveNull) != constant) {
    return std::nullopt;
  }
  return narrowed;
}

// No DECIMAL holds both `whole` and `fine`, which has the greater scale. Where `whole` overflows at
// that scale it is beyond every `fine`, so its sign decides.
Expr compare_beyond_precision(CompareOp op, const Expr& whole, const Expr& fine,
                              const QueryContext& context) {
  const Type common = Type::decimal(Type::max_precision, fine.type().scale());
  const Expr scaled = make_cast(whole, common, CastFailure::GiveNull);
  const Expr compared = make_compare(op, scaled, convert(fine, common, context));
  std::vector<Expr> tests = {make_is_null(scaled), make_is_not_null(whole)};
  if (op != CompareOp::Distinct && op != CompareOp::NotDistinct) {
    tests.push_back(make_is_not_null(fine));
  }
  const Expr overflows = make_and(std::move(tests));
  if (op == CompareOp::Equal || op == CompareOp::NotDistinct) {
    return make_and({compared, make_not(overflows)});  // a join can still hash this
  }
  const Expr zero = make_literal(Value::integer(whole.type(), 0));
  return make_case({overflows, make_compare(op, whole, zero), compared});
}

bool holds_exactly(const Type& common, const Type& part) {
  return !is_exact_numeric(common) || !is_exact_numeric(part) || cast_is_lossless(part, common);
}

Type comparison_type(CompareOp op, const Type& left, const Type& right) {
  const std::optional<Type> common = common_type(left, right);
  if (!common) {
    throw error(sqlstate::undefined_function, "operator does not exist: {} {} {}", left.to_string(),
                to_string(op), right.to_string())
        .with_hint("Cast one side to the type of the other.");
  }
  return *common;
}

// Gives `constant` the type of `other`, if it is one and that changes no answer.
bool give_way(Expr& constant, const Expr& other, const Type& common, const QueryContext& context) {
  if (constant.has_columns() || is_untyped(other.type()) || other.type() == common) {
    return false;
  }
  constant = fold(std::move(constant), context);
  const bool exact = is_exact_numeric(constant.type()) && is_exact_numeric(other.type());
  const Expr wide = exact ? constant : convert(constant, common, context);
  if (wide.literal() == nullptr) {
    return false;
  }
  std::optional<Value> narrowed = narrow_exactly(*wide.literal(), other.type(), context);
  if (narrowed) {
    constant = make_literal(std::move(*narrowed));
  }
  return narrowed.has_value();
}

}  // namespace

Expr compare_any_types(CompareOp op, Expr left, Expr right, const QueryContext& context) {
  left = read_beside(std::move(left), right.type(), context);
  right = read_beside(std::move(right), left.type(), context);
  const Type common = comparison_type(op, left.type(), right.type());
  if (give_way(right, left, common, context) || give_way(left, right, common, context)) {
    return make_compare(op, std::move(left), std::move(right));
  }
  if (!holds_exactly(common, left.type()) || !holds_exactly(common, right.type())) {
    return left.type().scale() < right.type().scale()
               ? compare_beyond_precision(op, left, right, context)
               : compare_beyond_precision(mirror(op), right, left, context);
  }
  return make_compare(op, convert(std::move(left), common, context),
                      convert(std::move(right), common, context));
}

Expr compare_row_values(CompareOp op, std::span<const Expr> left, std::span<const Expr> right,
                        const QueryContext& context) {
  if (left.size() != right.size() || left.empty()) {
    throw error(sqlstate::syntax_error, "cannot compare a row of {} values with one of {}",
                left.size(), right.size());
  }
  const auto pair = [&](CompareOp pair_op, size_t i) {
    return compare_any_types(pair_op, left[i], right[i], context);
  };
  const bool all = op == CompareOp::Equal || op == CompareOp::NotDistinct;
  if (all || op == CompareOp::NotEqual || op == CompareOp::Distinct) {
    std::vector<Expr> pairs;
    for (size_t i = 0; i < left.size(); ++i) {
      pairs.push_back(pair(op, i));
    }
    return all ? make_and(std::move(pairs)) : make_or(std::move(pairs));
  }
  if (left.size() > max_ordered_fields) {
    throw error(sqlstate::limit_exceeded, "rows of more than {} values cannot be ordered",
                max_ordered_fields);
  }
  const CompareOp strict =
      op == CompareOp::Less || op == CompareOp::LessEqual ? CompareOp::Less : CompareOp::Greater;
  Expr rest = pair(op, left.size() - 1);
  for (size_t i = left.size() - 1; i-- > 0;) {
    rest = make_or({pair(strict, i), make_and({pair(CompareOp::Equal, i), std::move(rest)})});
  }
  return rest;
}

Expr is_among(const Expr& value, std::span<const Expr> items, const QueryContext& context) {
  // Constants are gathered by the type in which they meet `value`.
  std::vector<std::pair<Expr, std::vector<Value>>> lists;
  std::vector<Expr> others;
  for (const Expr& item : items) {
    Expr test = compare_any_types(CompareOp::Equal, value, fold(item, context), context);
    if (!test.is<expr::Compare>() || test.argument(1).literal() == nullptr) {
      others.push_back(std::move(test));
      continue;
    }
    auto list = std::ranges::find_if(
        lists, [&](const auto& known) { return known.first == test.argument(0); });
    if (list == lists.end()) {
      list = lists.insert(list, {test.argument(0), {}});
    }
    list->second.push_back(*test.argument(1).literal());
  }
  std::vector<Expr> tests;
  for (auto& [operand, constants] : lists) {
    tests.push_back(constants.size() == 1
                        ? make_compare(CompareOp::Equal, operand, make_literal(constants[0]))
                        : make_in_list(operand, std::move(constants)));
  }
  tests.insert(tests.end(), others.begin(), others.end());
  return make_or(std::move(tests));
}

}  // namespace trawl::binding
