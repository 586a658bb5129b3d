// Finding the built-in functions by name, and resolving calls to them.

#include <unordered_map>

#include "base/names.h"
#include "function/aggregate/aggregate_library.h"
#include "function/library.h"
#include "function/scalar/vector_arguments.h"
#include "function/search/text_search.h"

namespace trawl {
namespace {

constexpr std::string_view vector_topic = "Vector distances";

template <class Function>
class Registry {
 public:
  explicit Registry(std::vector<Function> functions) : functions_(std::move(functions)) {
    for (const Function& function : functions_) {
      index(function.name, function);
      for (const std::string& alias : function.aliases) {
        index(alias, function);
      }
    }
  }

  std::span<const Function> all() const { return functions_; }

  const Function* find(std::string_view name) const {
    const auto found = by_name_.find(fold_name(name));
    return found == by_name_.end() ? nullptr : found->second;
  }

 private:
  void index(std::string_view name, const Function& function) {
    check(by_name_.emplace(name, &function).second, "a name belongs to one function");
  }

  std::vector<Function> functions_;
  std::unordered_map<std::string_view, const Function*> by_name_;
};

std::vector<ScalarFunction> make_scalar_functions() {
  Library library;
  library.start_topic("Arithmetic");
  add_arithmetic(library);
  add_temporal_arithmetic(library);
  add_bit_operators(library);
  library.start_topic("Mathematics");
  add_rounding(library);
  add_mathematics(library);
  library.start_topic("Text and bytes");
  add_text_parts(library);
  add_text_building(library);
  add_encodings(library);
  library.start_topic("Pattern matching");
  add_like(library);
  add_regular_expressions(library);
  library.start_topic("Dates and times");
  add_time_fields(library);
  add_time_bucket(library);
  add_time_construction(library);
  add_time_formats(library);
  library.start_topic("Lists");
  add_list_building(library);
  add_list_search(library);
  add_series(library);
  library.start_topic("Structs and maps");
  add_structs_and_maps(library);
  library.start_topic("JSON");
  add_json_functions(library);
  library.start_topic("Text search");
  add_text_search(library);
  library.start_topic(vector_topic);
  add_vector_distances(library);
  add_max_similarity(library);
  library.start_topic("General");
  add_general_functions(library);
  return std::move(library).finish();
}

std::vector<AggregateFunction> make_aggregate_functions() {
  AggregateLibrary library;
  add_count(library);
  add_sums(library);
  add_folds(library);
  add_statistics(library);
  add_collections(library);
  add_ordered_sets(library);
  add_distinct_estimates(library);
  add_text_statistics(library);
  return std::move(library).finish();
}

// The registries are never destroyed, so that a thread may outlive main().
const Registry<ScalarFunction>& scalar_registry() {
  static const auto& registry = *new Registry(make_scalar_functions());
  return registry;
}

const Registry<AggregateFunction>& aggregate_registry() {
  static const auto& registry = *new Registry(make_aggregate_functions());
  return registry;
}

Error no_such_call(std::string_view name, Arguments arguments) {
  std::vector<std::string> types;
  for (const Argument& argument : arguments) {
    types.push_back(argument.type.to_string());
  }
  const bool is_operator = name.front() < 'a' || name.front() > 'z';
  if (is_operator && (types.size() == 1 || types.size() == 2)) {
    return error(sqlstate::undefined_function, "operator does not exist: {}{} {}",
                 types.size() == 2 ? types.front() + " " : "", name, types.back());
  }
  std::string list;
  for (const std::string& type : types) {
    list.append(list.empty() ? "" : ", ").append(type);
  }
  return error(sqlstate::undefined_function, "function {}({}) does not exist", name, list);
}

std::string hint_for(const AggregateFunction& function, Arguments /*arguments*/) {
  return "Usage: " + function.usage;
}

std::string hint_for(const ScalarFunction& function, Arguments arguments) {
  const bool takes_vectors = function.topic == vector_topic && function.name != "maxsim";
  const std::string hint = takes_vectors ? hint_for_vectors(arguments) : "";
  return hint.empty() ? "Usage: " + function.usage : hint;
}

template <class Function>
Signature resolve_or_throw(const Function& function, Arguments arguments) {
  std::optional<Signature> signature = function.resolve(arguments);
  if (!signature) {
    throw no_such_call(function.name, arguments).with_hint(hint_for(function, arguments));
  }
  return std::move(*signature);
}

}  // namespace

const ScalarFunction* find_scalar_function(std::string_view name) {
  return scalar_registry().find(name);
}

std::span<const ScalarFunction> scalar_functions() {
  return scalar_registry().all();
}

const AggregateFunction* find_aggregate_function(std::string_view name) {
  return aggregate_registry().find(name);
}

std::span<const AggregateFunction> aggregate_functions() {
  return aggregate_registry().all();
}

Signature resolve_call(const ScalarFunction& function, Arguments arguments) {
  return resolve_or_throw(function, arguments);
}

Signature resolve_call(const AggregateFunction& function, Arguments arguments) {
  return resolve_or_throw(function, arguments);
}

Value empty_result(const AggregateFunction& function, const ResolvedCall& call) {
  const QueryContext context;
  const std::unique_ptr<Accumulator> accumulator = function.make_accumulator(call, context);
  accumulator->resize(1);
  return accumulator->results(0, 1).value(0);
}

}  // namespace trawl
