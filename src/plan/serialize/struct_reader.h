// Reads what a StructWriter writes.

#pragma once

#include <algorithm>
#include <limits>

#include "base/reflect_names.h"
#include "plan/field_walk.h"
#include "plan/serialize/read_values.h"

namespace trawl::serial {

// `Self` derives from it, and may add overloads of read().
template <class Self>
class StructReader {
 public:
  // `bytes` outlive it.
  explicit StructReader(std::string_view bytes) : wire_(bytes) {}

  template <class T>
  T read() {
    T value{};
    self().read(value);
    return value;
  }

  template <class T>
  void read(T& value) {
    if constexpr (std::is_unsigned_v<T>) {
      value = static_cast<T>(wire_.get_unsigned(std::numeric_limits<T>::max()));
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(
          wire_.get_signed(std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(read_enum<T>());
    } else if constexpr (is_instance_of<T, std::optional>) {
      value.reset();
      if (read<bool>()) {
        self().read(value.emplace());
      }
    } else if constexpr (is_instance_of<T, std::vector>) {
      value.clear();
      for (size_t count = wire_.get_count(); count > 0; --count) {
        self().read(value.emplace_back());
      }
    } else if constexpr (is_instance_of<T, std::pair>) {
      self().read(value.first);
      self().read(value.second);
    } else if constexpr (is_instance_of<T, std::variant>) {
      const size_t index = read_name(alternative_names<T>, "kind of node");
      read_alternative(value, index, std::make_index_sequence<std::variant_size_v<T>>());
    } else {
      read_struct(value);
    }
  }

  void read(double& number) { number = wire_.get_double(); }
  void read(std::string& bytes) { bytes = wire_.get_string(); }

  void read(Type& type) {
    const Nesting nesting(depth_);
    type = restore_type(read<StoredType>());
  }

  void read(Value& value) { value = read_untyped_value(wire_, read<Type>()); }

 protected:
  Self& self() { return static_cast<Self&>(*this); }

  template <class Enum>
  size_t read_enum() {
    if constexpr (enumerator_names<Enum>.empty()) {
      // The upper half is left to the ids that the optimizer hands out.
      constexpr auto most = std::numeric_limits<std::underlying_type_t<Enum>>::max() / 2;
      return static_cast<size_t>(wire_.get_unsigned(most));
    } else {
      return read_name(enumerator_names<Enum>, reflection::name_of_type<Enum>());
    }
  }

  size_t read_name(std::span<const std::string_view> names, std::string_view what) {
    const std::string_view name = wire_.get_symbol();
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      fail_unknown(fmt::format("{}, \"{}\"", what, name));
    }
    return found - names.begin();
  }

  template <class Variant, size_t... Indexes>
  void read_alternative(Variant& value, size_t index, std::index_sequence<Indexes...> /*all*/) {
    ((index == Indexes ? self().read(value.template emplace<Indexes>()) : void()), ...);
  }

  template <class Struct>
  void read_struct(Struct& value) {
    size_t left = read_field_count(std::tuple_size_v<decltype(fields_of(value))>,
                                   reflection::name_of_type<Struct>());
    for_each_field(value, [&](auto& field) {
      if (left > 0) {
        --left;
        self().read(field);
      }
    });
  }

  size_t read_field_count(size_t known, std::string_view name) {
    const size_t count = wire_.get_count();
    if (count > known) {
      fail_unknown(fmt::format("field: its {} has {} fields, not {}", name, count, known));
    }
    return count;
  }

  WireReader wire_;
  size_t depth_ = 0;
};

}  // namespace trawl::serial
