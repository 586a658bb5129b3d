// Access to the fields of a plain struct, so that a field is declared once and no generic walk
// over the struct (rewriting, serialization) can miss it.

#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

namespace trawl {
namespace reflection {

struct AnyField {
  template <class T>
  operator T() const;  // NOLINT(google-explicit-constructor)
};

template <class Struct, class... Fields>
consteval size_t count_fields() {
  if constexpr (requires { Struct{Fields{}..., AnyField{}}; }) {
    return count_fields<Struct, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

}  // namespace reflection

// A tuple of references to the fields, in order. A wrong count does not compile.
template <class Struct>
auto fields_of(Struct& object) {
  constexpr size_t count = reflection::count_fields<std::remove_const_t<Struct>>();
  if constexpr (count == 0) {
    static_assert(std::is_empty_v<Struct>);
    return std::tie();
  } else if constexpr (count == 1) {
    auto& [a] = object;
    return std::tie(a);
  } else if constexpr (count == 2) {
    auto& [a, b] = object;
    return std::tie(a, b);
  } else if constexpr (count == 3) {
    auto& [a, b, c] = object;
    return std::tie(a, b, c);
  } else if constexpr (count == 4) {
    auto& [a, b, c, d] = object;
    return std::tie(a, b, c, d);
  } else if constexpr (count == 5) {
    auto& [a, b, c, d, e] = object;
    return std::tie(a, b, c, d, e);
  } else if constexpr (count == 6) {
    auto& [a, b, c, d, e, f] = object;
    return std::tie(a, b, c, d, e, f);
  } else if constexpr (count == 7) {
    auto& [a, b, c, d, e, f, g] = object;
    return std::tie(a, b, c, d, e, f, g);
  } else {
    auto& [a, b, c, d, e, f, g, h] = object;
    return std::tie(a, b, c, d, e, f, g, h);
  }
}

template <class Struct, class Visitor>
void for_each_field(Struct& object, const Visitor& visit) {
  std::apply([&](auto&... field) { (visit(field), ...); }, fields_of(object));
}

}  // namespace trawl
