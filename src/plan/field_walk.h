// Finds the values of one type anywhere in a node, however deep in its structs and lists.

#pragma once

#include <optional>
#include <type_traits>
#include <variant>
#include <vector>

#include "base/reflect.h"

namespace trawl {

template <class T, template <class...> class Template>
inline constexpr bool is_instance_of = false;

template <template <class...> class Template, class... Parameters>
inline constexpr bool is_instance_of<Template<Parameters...>, Template> = true;

// Calls `visit` with each Wanted within `value`, in the order of the fields. It may change them
// unless `value` is const.
template <class Wanted, class T, class Visitor>
void for_each_within(T& value, const Visitor& visit) {
  using Plain = std::remove_const_t<T>;
  const auto descend = [&](auto& part) { for_each_within<Wanted>(part, visit); };
  if constexpr (std::is_same_v<Plain, Wanted>) {
    visit(value);
  } else if constexpr (is_instance_of<Plain, std::vector>) {
    for (auto& element : value) {
      descend(element);
    }
  } else if constexpr (is_instance_of<Plain, std::optional>) {
    if (value) {
      descend(*value);
    }
  } else if constexpr (is_instance_of<Plain, std::variant>) {
    std::visit(descend, value);
  } else if constexpr (std::is_aggregate_v<Plain>) {
    for_each_field(value, descend);
  }
}

}  // namespace trawl
