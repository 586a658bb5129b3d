#include "storage/scan/range_filter.h"

#include <algorithm>
#include <utility>

#include "function/cast.h"

namespace trawl {
namespace {

// The values that a condition may take on some row. Too many is safe; too few is not.
struct Outcomes {
  bool may_be_true = true;
  bool may_be_false = true;
  bool may_be_null = true;

  Outcomes negated() const { return {may_be_false, may_be_true, may_be_null}; }
};

Outcomes both(Outcomes a, Outcomes b) {
  return {a.may_be_true && b.may_be_true, a.may_be_false || b.may_be_false,
          (a.may_be_null && (b.may_be_null || b.may_be_true)) || (b.may_be_null && a.may_be_true)};
}

Outcomes either(Outcomes a, Outcomes b) {
  return both(a.negated(), b.negated()).negated();
}

bool may_be_less(const ValueRange& a, const ValueRange& b) {
  return a.min.is_null() || b.max.is_null() || compare_values(a.min, b.max) < 0;
}

bool may_be_at_most(const ValueRange& a, const ValueRange& b) {
  return a.min.is_null() || b.max.is_null() || compare_values(a.min, b.max) <= 0;
}

// For values that are not NULL.
bool may_hold(CompareOp op, const ValueRange& a, const ValueRange& b) {
  switch (op) {
    case CompareOp::Equal:
    case CompareOp::NotDistinct:
      return may_be_at_most(a, b) && may_be_at_most(b, a);
    case CompareOp::NotEqual:
    case CompareOp::Distinct:
      return may_be_less(a, b) || may_be_less(b, a);
    case CompareOp::Less:
      return may_be_less(a, b);
    case CompareOp::LessEqual:
      return may_be_at_most(a, b);
    case CompareOp::Greater:
      return may_be_less(b, a);
    case CompareOp::GreaterEqual:
      return may_be_at_most(b, a);
  }
  unreachable();
}

Outcomes compare_ranges(CompareOp op, const ValueRange& a, const ValueRange& b) {
  const bool has_values = a.may_have_values && b.may_have_values;
  const bool has_nulls = a.may_have_nulls || b.may_have_nulls;
  if (has_nulls && (op == CompareOp::Distinct || op == CompareOp::NotDistinct)) {
    return {true, true, false};
  }
  return {has_values && may_hold(op, a, b), has_values && may_hold(negate(op), a, b), has_nulls};
}

Outcomes find_in_list(const ValueRange& tested, std::span<const Value> list) {
  const bool has_null = std::ranges::any_of(list, &Value::is_null);
  const bool may_match =
      tested.may_have_values && std::ranges::any_of(list, [&](const Value& value) {
        return !value.is_null() &&
               (tested.min.is_null() || compare_values(tested.min, value) <= 0) &&
               (tested.max.is_null() || compare_values(value, tested.max) <= 0);
      });
  const bool may_miss = tested.may_have_values && (!may_match || may_be_less(tested, tested));
  return {may_match, list.empty() || (may_miss && !has_null),
          tested.may_have_nulls || (may_miss && has_null)};
}

// The text that every match of a LIKE or starts_with call starts with.
std::string required_prefix(const Expr& call) {
  const std::string_view name = call.as<expr::Call>()->function->name;
  const Value* pattern = call.arguments().size() == 2 ? call.argument(1).literal() : nullptr;
  if (pattern == nullptr || pattern->is_null() || (name != "like" && name != "starts_with")) {
    return {};
  }
  const std::string& text = pattern->as_string();
  return name == "like" ? text.substr(0, text.find_first_of("%_\\")) : text;
}

class RangeJudge {
 public:
  RangeJudge(const RangeOfColumn& range_of, const QueryContext& context)
      : range_of_(range_of), context_(context) {}

  Outcomes outcomes(const Expr& condition) const {
    if (const auto* compare = condition.as<expr::Compare>()) {
      return compare_ranges(compare->op, range(condition.argument(0)),
                            range(condition.argument(1)));
    }
    if (condition.is<expr::And>() || condition.is<expr::Or>()) {
      const auto combine = condition.is<expr::And>() ? both : either;
      Outcomes result = outcomes(condition.argument(0));
      for (const Expr& argument : std::span(condition.arguments()).subspan(1)) {
        result = combine(result, outcomes(argument));
      }
      return result;
    }
    if (condition.is<expr::Not>()) {
      return outcomes(condition.argument(0)).negated();
    }
    if (condition.is<expr::IsNull>()) {
      const ValueRange tested = range(condition.argument(0));
      return {tested.may_have_nulls, tested.may_have_values, false};
    }
    if (const auto* list = condition.as<expr::InList>()) {
      return find_in_list(range(condition.argument(0)), list->values);
    }
    if (condition.is<expr::Call>()) {
      return {.may_be_true = may_match_prefix(condition)};
    }
    return compare_ranges(CompareOp::Equal, range(condition),
                          range_of_constant(Value::boolean(true)));
  }

 private:
  ValueRange range(const Expr& operand) const {
    if (const auto* column = operand.as<expr::ColumnRef>()) {
      return range_of_(column->id);
    }
    if (const Value* literal = operand.literal()) {
      return range_of_constant(*literal);
    }
    if (operand.is<expr::Cast>() && cast_is_lossless(operand.argument(0).type(), operand.type())) {
      return cast_range(range(operand.argument(0)), operand.type(), context_);
    }
    return {};
  }

  bool may_match_prefix(const Expr& call) const {
    const std::string prefix = required_prefix(call);
    if (prefix.empty()) {
      return true;
    }
    const ValueRange text = range(call.argument(0));
    return text.may_have_values &&
           (text.min.is_null() || text.min.as_string().compare(0, prefix.size(), prefix) <= 0) &&
           (text.max.is_null() || text.max.as_string() >= prefix);
  }

  const RangeOfColumn& range_of_;
  const QueryContext& context_;
};

}  // namespace

RangeVerdict judge_by_ranges(const Expr& filter, const RangeOfColumn& range_of,
                             const QueryContext& context) {
  const Outcomes outcomes = RangeJudge(range_of, context).outcomes(filter);
  if (!outcomes.may_be_true) {
    return RangeVerdict::NonePass;
  }
  return outcomes.may_be_false || outcomes.may_be_null ? RangeVerdict::SomeMayPass
                                                       : RangeVerdict::AllPass;
}

bool may_pass_filters(const ScanRequest& request, const RangeOfColumn& range_of,
                      const QueryContext& context) {
  const auto may_hold = [&](const Expr& filter) {
    return judge_by_ranges(filter, range_of, context) != RangeVerdict::NonePass;
  };
  const auto may_keep = [&](const ScanRequest::ColumnFilter& test) {
    return test.filter->may_pass(range_of(test.column));
  };
  return std::ranges::all_of(request.filters, may_hold) &&
         std::ranges::all_of(request.runtime_filters, may_keep);
}

ValueRange range_of_constant(const Value& value) {
  return {value, value, value.is_null(), !value.is_null()};
}

ValueRange cast_range(ValueRange range, const Type& type, const QueryContext& context) {
  for (Value* bound : {&range.min, &range.max}) {
    if (!bound->is_null()) {
      *bound = cast_value(*bound, type, context, CastFailure::GiveNull);
    }
  }
  return range;
}

}  // namespace trawl
