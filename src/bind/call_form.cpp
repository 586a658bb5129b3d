#include "bind/call_form.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/names.h"

namespace trawl::binding {

bool is_plain_call(const syntax::Call& call) {
  return !call.star && !call.distinct && call.order_by.empty() && !call.filter &&
         !call.ignores_nulls && !call.over;
}

void require_plain_call(const syntax::Call& call) {
  if (!is_plain_call(call)) {
    throw error(sqlstate::wrong_object_type,
                "{} is not an aggregate or window function, so it takes no *, DISTINCT, ORDER BY, "
                "FILTER, IGNORE NULLS or OVER",
                call.name);
  }
}

void reject_named_arguments(const syntax::Call& call) {
  for (const syntax::Argument& argument : call.arguments) {
    if (!argument.name.empty()) {
      throw error(sqlstate::undefined_function, "function {} has no argument named \"{}\"",
                  call.name, argument.name)
          .at(argument.value->offset);
    }
  }
}

std::vector<const syntax::Expr*> place_arguments(const syntax::Call& call,
                                                 std::span<const NamedParameter> parameters) {
  std::string names;
  for (const NamedParameter& parameter : parameters) {
    names += fmt::format("{}{}", names.empty() ? "" : ", ", parameter.name);
  }
  const auto mismatch = [&](const std::string& what) {
    return error(sqlstate::undefined_function, "function {} {}", call.name, what)
        .with_hint(fmt::format("Its arguments are {}.", names));
  };
  std::vector<const syntax::Expr*> placed(parameters.size());
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const auto& [name, value] = call.arguments[i];
    const auto is_meant = [&name = name](const NamedParameter& parameter) {
      return same_name(parameter.name, name);
    };
    const size_t place =
        name.empty() ? i : std::ranges::find_if(parameters, is_meant) - parameters.begin();
    if (place >= parameters.size()) {
      throw mismatch(name.empty() ? "got too many arguments"
                                  : fmt::format("has no argument named \"{}\"", name))
          .at(value->offset);
    }
    if (std::exchange(placed[place], value.get()) != nullptr) {
      throw mismatch(fmt::format("got {} twice", parameters[place].name)).at(value->offset);
    }
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (placed[i] == nullptr && !parameters[i].fallback) {
      throw mismatch(fmt::format("needs {}", parameters[i].name));
    }
  }
  return placed;
}

}  // namespace trawl::binding
