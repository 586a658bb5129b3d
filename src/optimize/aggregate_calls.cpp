#include "optimize/aggregate_calls.h"

#include <algorithm>

#include "optimize/patterns.h"

namespace trawl {

Expr or_empty_result(const plan::AggregateCall& call, const Column& padded) {
  const std::vector<Argument> arguments = describe_arguments(call.arguments);
  Value empty = empty_result(*call.function, {arguments, call.column.type});
  if (empty.is_null()) {
    return padded.reference();
  }
  return make_coalesce({padded.reference(), make_literal(std::move(empty))});
}

bool never_raises(const plan::AggregateCall& call) {
  if (!std::ranges::all_of(call.arguments, is_harmless) ||
      !std::ranges::all_of(call.order, is_harmless, &SortKey::value) ||
      (call.filter && !is_harmless(*call.filter))) {
    return false;
  }
  const std::string& name = call.function->name;
  if (name == "sum" || name == "avg") {
    // These are summed in 38 digits or in a double, which takes 10^18 rows to overflow.
    const Type& type = call.arguments[0].type();
    return type.is_integer() || type.id() == TypeId::Float16 || type.id() == TypeId::Float32 ||
           (type.id() == TypeId::Decimal && type.precision() <= 20);
  }
  return name == "count" || name == "min" || name == "max" || name == "bool_and" ||
         name == "bool_or" || name == "any_value" || name == "array_agg" || name == "string_agg" ||
         name == "arg_min" || name == "arg_max";
}

}  // namespace trawl
