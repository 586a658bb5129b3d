// Scalar functions and operators. An operator is a function named by its symbol ("+", "||").
// Comparisons, logic, CASE, COALESCE and IN are no functions: see expr/expr.h.

#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/query_context.h"
#include "column/value.h"
#include "column/vector.h"

namespace trawl {

// What is known of an argument before any row is.
struct Argument {
  Type type;
  // Set for a literal. It lives only as long as the call that it is passed to.
  const Value* constant = nullptr;
};

struct Signature {
  // The binder casts each argument to these.
  std::vector<Type> arguments;
  Type result;
};

// Computes `size` rows. Each argument is flat or constant. A kernel belongs to one thread, so it
// may keep state such as a compiled pattern. It never raises for a row whose result is NULL
// because an argument is.
using Kernel = std::function<Vector(std::span<const Vector> arguments, size_t size)>;

// A call whose arguments already have the types of the signature.
struct ResolvedCall {
  std::span<const Argument> arguments;
  const Type& result;
};

enum class NullHandling : uint8_t {
  Strict,  // a NULL argument gives NULL
  Custom,
};

enum class Volatility : uint8_t {
  Stable,    // the same result for the same arguments, within a statement
  Volatile,  // random(): never folded, shared, duplicated or computed once per dictionary
};

struct ScalarFunction {
  std::string name;
  // For the reference and for errors: "substring(text, start [, count])", and what it returns.
  std::string usage;
  std::string description;

  // Empty if the function takes no such arguments. Unknown and Null arguments get a type here.
  std::function<std::optional<Signature>(std::span<const Argument>)> resolve;
  std::function<Kernel(const ResolvedCall&, const QueryContext&)> make_kernel;
  // Whether some row can raise an error. Only calls that cannot are moved ahead of their guards.
  std::function<bool(const ResolvedCall&)> can_fail;

  NullHandling nulls = NullHandling::Strict;
  Volatility volatility = Volatility::Stable;

  std::vector<std::string> aliases;
  // The heading that the reference lists it under.
  std::string topic;
};

// By name or alias, in any letter case; null if there is none. Functions live for ever.
const ScalarFunction* find_scalar_function(std::string_view name);
std::span<const ScalarFunction> scalar_functions();

// Throws undefined_function, naming the argument types and the usage.
Signature resolve_call(const ScalarFunction& function, std::span<const Argument> arguments);

}  // namespace trawl
