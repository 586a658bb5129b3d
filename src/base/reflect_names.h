// The names of types and enumerators as the source spells them. GCC and Clang put a template's
// argument in the name of the function.

#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <utility>
#include <variant>

namespace trawl {
namespace reflection {

// From "f() [with T = a::B]", "B". Empty for "f() [with V = (a::B)7]", which is no enumerator.
constexpr std::string_view last_name(std::string_view signature) {
  signature.remove_suffix(1);
  const std::string_view name = signature.substr(signature.find_last_of(": )") + 1);
  return name.front() >= '0' && name.front() <= '9' ? std::string_view() : name;
}

template <class T>
constexpr auto name_of_type() {
  return last_name(__PRETTY_FUNCTION__);
}

template <auto Value>
constexpr auto name_of_enumerator() {
  return last_name(__PRETTY_FUNCTION__);
}

template <class Enum, size_t... Values>
constexpr auto list_enumerators(std::index_sequence<Values...> /*values*/) {
  constexpr size_t next = sizeof...(Values);
  if constexpr (name_of_enumerator<static_cast<Enum>(next)>().empty()) {
    return std::array<std::string_view, next>{name_of_enumerator<static_cast<Enum>(Values)>()...};
  } else {
    return list_enumerators<Enum>(std::make_index_sequence<next + 1>());
  }
}

template <class... Alternatives>
constexpr auto list_alternatives(const std::variant<Alternatives...>* /*variant*/) {
  return std::array{name_of_type<Alternatives>()...};
}

}  // namespace reflection

// By value, for an `enum class` that counts from 0. An id type has none.
template <class Enum>
inline constexpr auto enumerator_names =
    reflection::list_enumerators<Enum>(std::index_sequence<>());

// By index, without their namespaces.
template <class Variant>
inline constexpr auto alternative_names =
    reflection::list_alternatives(static_cast<const Variant*>(nullptr));

}  // namespace trawl
