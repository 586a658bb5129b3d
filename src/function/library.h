// Where the built-in scalar functions are declared. Each file under scalar/ adds one subject.

#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "function/kernel.h"

namespace trawl {

using Arguments = std::span<const Argument>;
using Resolver = std::function<std::optional<Signature>(Arguments)>;
using KernelFactory = std::function<Kernel(const ResolvedCall&, const QueryContext&)>;
using FailureTest = bool (*)(const ResolvedCall&);

bool never_fails(const ResolvedCall& call);
bool may_fail(const ResolvedCall& call);

// What the reference says of a function.
struct Manual {
  // The name and then its aliases, separated by spaces.
  std::string_view names;
  std::string_view usage;
  std::string_view description;
};

// A signature of fixed types. Its times and timestamps take the finest unit among the arguments.
struct Overload {
  Overload(std::initializer_list<TypeId> arguments, TypeId result, KernelFactory make_kernel,
           FailureTest can_fail = never_fails);
  Overload(const Overload& other);
  Overload& operator=(const Overload& other) = delete;
  ~Overload();

  std::vector<TypeId> arguments;
  TypeId result;
  KernelFactory make_kernel;
  FailureTest can_fail;
};

// A function whose types follow from those of its arguments.
struct Definition {
  Resolver resolve;
  KernelFactory make_kernel;
  std::function<bool(const ResolvedCall&)> can_fail = never_fails;
  NullHandling nulls = NullHandling::Strict;
  Volatility volatility = Volatility::Stable;
};

// Picks the overload that needs the slightest implicit casts, and the first among equals.
Definition overloaded(std::initializer_list<Overload> overloads);

// See row_kernel().
template <class Result, class... Parameters>
KernelFactory per_row(Result (*function)(Parameters...)) {
  return [function](const ResolvedCall& call, const QueryContext&) {
    return row_kernel(call.result, function);
  };
}

class Library {
 public:
  // The heading for the functions added from now on.
  void start_topic(std::string_view topic) { topic_ = topic; }

  // Adding to a name again gives it a further meaning, for arguments that the earlier ones refuse.
  void add(const Manual& manual, Definition definition);
  void add(const Manual& manual, std::initializer_list<Overload> overloads);

  std::vector<ScalarFunction> finish() && { return std::move(functions_); }

 private:
  std::string_view topic_;
  std::vector<ScalarFunction> functions_;
};

// The name first.
std::vector<std::string> split_names(std::string_view names);

// A bare NULL or a quoted literal, which takes its type from its use.
bool is_untyped(const Type& type);

// The type that all the arguments can be cast to. Quoted literals alone are text.
std::optional<Type> common_argument_type(Arguments arguments);

void add_arithmetic(Library& library);
void add_bit_operators(Library& library);
void add_temporal_arithmetic(Library& library);

}  // namespace trawl
