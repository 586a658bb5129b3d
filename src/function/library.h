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

// For a kernel that needs to know nothing of the call.
KernelFactory stateless(Kernel kernel);

// See builder_kernel().
KernelFactory built_by_row(RowBuilder build, NullHandling nulls = NullHandling::Strict);

// Takes arguments that are implicitly cast to these types. The last `optional` may be left out.
Resolver fixed_signature(std::vector<Type> parameters, const Type& result, size_t optional = 0);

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
void add_rounding(Library& library);
void add_mathematics(Library& library);
void add_text_parts(Library& library);
void add_text_building(Library& library);
void add_encodings(Library& library);
void add_like(Library& library);
void add_regular_expressions(Library& library);
void add_time_fields(Library& library);
void add_time_bucket(Library& library);
void add_time_construction(Library& library);
void add_time_formats(Library& library);
void add_list_building(Library& library);
void add_list_search(Library& library);
void add_series(Library& library);
void add_structs_and_maps(Library& library);
void add_vector_distances(Library& library);
void add_max_similarity(Library& library);
void add_json_functions(Library& library);
void add_general_functions(Library& library);

}  // namespace trawl
