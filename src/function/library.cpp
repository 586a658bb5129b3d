#include "function/library.h"

#include <algorithm>
#include <memory>

#include "function/cast.h"
#include "function/number_text.h"

namespace trawl {
namespace {

bool has_unit(TypeId id) {
  return id == TypeId::Time || id == TypeId::Timestamp || id == TypeId::TimestampTz;
}

std::optional<int> cast_cost(const Type& from, TypeId to) {
  if (from.id() == to) {
    return 0;
  }
  if (is_untyped(from)) {
    return to == TypeId::Text ? 0 : 1;
  }
  if (can_cast(from, to, CastContext::Implicit)) {
    return 2;
  }
  // Counts and positions are BIGINT, and may come from an unsigned column or from extract().
  const bool is_whole = from.is_integer() || (from.id() == TypeId::Decimal && from.scale() == 0);
  return is_whole && Type(to).is_integer() ? std::optional(3) : std::nullopt;
}

const Overload* choose(const std::vector<Overload>& overloads, Arguments arguments) {
  const Overload* best = nullptr;
  int best_cost = 0;
  for (const Overload& overload : overloads) {
    bool fits = overload.arguments.size() == arguments.size();
    int total = 0;
    for (size_t i = 0; fits && i < arguments.size(); ++i) {
      const std::optional<int> cost = cast_cost(arguments[i].type, overload.arguments[i]);
      fits = cost.has_value();
      total += cost.value_or(0);
    }
    if (fits && (best == nullptr || total < best_cost)) {
      best = &overload;
      best_cost = total;
    }
  }
  return best;
}

Signature signature_of(const Overload& overload, Arguments arguments) {
  TimeUnit unit = TimeUnit::Microsecond;
  for (const Argument& argument : arguments) {
    unit = std::max(unit, argument.type.unit());
  }
  const auto complete = [unit](TypeId id) { return has_unit(id) ? Type::temporal(id, unit) : id; };
  Signature signature{.result = complete(overload.result)};
  for (const TypeId id : overload.arguments) {
    signature.arguments.push_back(complete(id));
  }
  return signature;
}

void add_meaning(ScalarFunction& function, Definition later) {
  check(function.nulls == later.nulls, "the meanings of a name treat NULL alike");
  const auto both = std::make_shared<std::pair<Definition, Definition>>(
      Definition{function.resolve, function.make_kernel, function.can_fail}, std::move(later));
  const auto meaning = [both](Arguments arguments) -> const Definition& {
    return both->first.resolve(arguments) ? both->first : both->second;
  };
  function.resolve = [meaning](Arguments arguments) {
    return meaning(arguments).resolve(arguments);
  };
  function.make_kernel = [meaning](const ResolvedCall& call, const QueryContext& context) {
    return meaning(call.arguments).make_kernel(call, context);
  };
  function.can_fail = [meaning](const ResolvedCall& call) {
    return meaning(call.arguments).can_fail(call);
  };
}

}  // namespace

bool never_fails(const ResolvedCall& /*call*/) {
  return false;
}

bool may_fail(const ResolvedCall& /*call*/) {
  return true;
}

Overload::Overload(std::initializer_list<TypeId> arguments, TypeId result,
                   KernelFactory make_kernel, FailureTest can_fail)
    : arguments(arguments),
      result(result),
      make_kernel(std::move(make_kernel)),
      can_fail(can_fail) {}
Overload::Overload(const Overload& other) = default;
Overload::~Overload() = default;

Definition overloaded(std::initializer_list<Overload> overloads) {
  const auto all = std::make_shared<const std::vector<Overload>>(overloads);
  const auto resolve = [all](Arguments arguments) -> std::optional<Signature> {
    const Overload* chosen = choose(*all, arguments);
    return chosen == nullptr ? std::nullopt : std::optional(signature_of(*chosen, arguments));
  };
  const auto make_kernel = [all](const ResolvedCall& call, const QueryContext& context) {
    return choose(*all, call.arguments)->make_kernel(call, context);
  };
  const auto can_fail = [all](const ResolvedCall& call) {
    return choose(*all, call.arguments)->can_fail(call);
  };
  return {resolve, make_kernel, can_fail};
}

KernelFactory stateless(Kernel kernel) {
  return [kernel = std::move(kernel)](const ResolvedCall&, const QueryContext&) { return kernel; };
}

KernelFactory built_by_row(RowBuilder build, NullHandling nulls) {
  return [build = std::move(build), nulls](const ResolvedCall& call, const QueryContext&) {
    return builder_kernel(call.result, nulls, build);
  };
}

Resolver fixed_signature(std::vector<Type> parameters, const Type& result, size_t optional) {
  return [=, parameters = std::move(parameters)](Arguments arguments) -> std::optional<Signature> {
    if (arguments.size() > parameters.size() || arguments.size() + optional < parameters.size()) {
      return std::nullopt;
    }
    Signature signature{.result = result};
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (!cast_cost(arguments[i].type, parameters[i].id())) {
        return std::nullopt;
      }
      signature.arguments.push_back(parameters[i]);
    }
    return signature;
  };
}

void Library::add(const Manual& manual, Definition definition) {
  std::vector<std::string> aliases = split_names(manual.names);
  const std::string name = aliases.front();
  aliases.erase(aliases.begin());
  const auto existing = std::ranges::find(functions_, name, &ScalarFunction::name);
  if (existing != functions_.end()) {
    existing->usage.append("; ").append(manual.usage);
    existing->description.append(manual.description.empty() ? "" : " ").append(manual.description);
    existing->aliases.insert(existing->aliases.end(), aliases.begin(), aliases.end());
    add_meaning(*existing, std::move(definition));
    return;
  }
  functions_.push_back({.name = name,
                        .usage = std::string(manual.usage),
                        .description = std::string(manual.description),
                        .resolve = std::move(definition.resolve),
                        .make_kernel = std::move(definition.make_kernel),
                        .can_fail = std::move(definition.can_fail),
                        .nulls = definition.nulls,
                        .volatility = definition.volatility,
                        .aliases = std::move(aliases),
                        .topic = std::string(topic_)});
}

void Library::add(const Manual& manual, std::initializer_list<Overload> overloads) {
  add(manual, overloaded(overloads));
}

std::vector<std::string> split_names(std::string_view names) {
  std::vector<std::string> result;
  for (size_t start = 0; start < names.size(); start += result.back().size() + 1) {
    result.emplace_back(names.substr(start, names.find(' ', start) - start));
  }
  return result;
}

bool is_untyped(const Type& type) {
  return type.id() == TypeId::Null || type.id() == TypeId::Unknown;
}

std::optional<Type> common_argument_type(Arguments arguments) {
  std::optional<Type> common = Type();
  for (const Argument& argument : arguments) {
    if (common && argument.type.id() != TypeId::Unknown) {
      common = common_type(*common, argument.type);
    }
  }
  for (const Argument& argument : arguments) {
    if (!common || argument.type.id() != TypeId::Unknown) {
      continue;
    }
    if (common->id() == TypeId::Null) {
      common = TypeId::Text;
    } else if (common->id() == TypeId::Decimal && argument.constant != nullptr &&
               !argument.constant->is_null()) {
      common = common_type(*common, decimal_type_of(argument.constant->as_string()));
    }
  }
  return common;
}

}  // namespace trawl
