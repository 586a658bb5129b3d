// Writes plain structs, types and values by reflection. write_plan.cpp states the format.

#pragma once

#include "base/reflect_names.h"
#include "plan/field_walk.h"
#include "plan/serialize/stored_forms.h"
#include "plan/serialize/wire.h"

namespace trawl::serial {

void write_untyped_value(const Value& value, WireWriter& wire);

// `Self` derives from it, and may add overloads of write().
template <class Self>
class StructWriter {
 public:
  template <class T>
  void write(const T& value) {
    if constexpr (std::is_unsigned_v<T>) {
      wire_.put_unsigned(value);
    } else if constexpr (std::is_integral_v<T>) {
      wire_.put_signed(value);
    } else if constexpr (std::is_enum_v<T>) {
      write_enum(value);
    } else if constexpr (is_instance_of<T, std::optional>) {
      self().write(value.has_value());
      if (value) {
        self().write(*value);
      }
    } else if constexpr (is_instance_of<T, std::vector>) {
      self().write(value.size());
      for (const auto& element : value) {
        self().write(element);
      }
    } else if constexpr (is_instance_of<T, std::pair>) {
      self().write(value.first);
      self().write(value.second);
    } else if constexpr (is_instance_of<T, std::variant>) {
      wire_.put_symbol(alternative_names<T>[value.index()]);
      std::visit([&](const auto& alternative) { self().write(alternative); }, value);
    } else {
      static_assert(std::is_aggregate_v<T>, "the format has no form for this type");
      self().write(std::tuple_size_v<decltype(fields_of(value))>);
      for_each_field(value, [&](const auto& field) { self().write(field); });
    }
  }

  template <class Enum>
  void write_enum(Enum value) {
    const auto number = static_cast<size_t>(value);
    if constexpr (enumerator_names<Enum>.empty()) {
      self().write(number);
    } else {
      check(number < enumerator_names<Enum>.size(), "stored enumerators count from 0");
      wire_.put_symbol(enumerator_names<Enum>[number]);
    }
  }

  void write(double number) { wire_.put_double(number); }
  void write(const std::string& bytes) { wire_.put_string(bytes); }

  void write(const Type& type) {
    const Nesting nesting(depth_);
    write(StoredType{type.id(), static_cast<uint8_t>(type.precision()),
                     static_cast<uint8_t>(type.scale()), type.unit(), type.width(),
                     std::vector(type.fields().begin(), type.fields().end())});
  }

  void write(const Value& value) {
    write(value.type());
    write_untyped_value(value, wire_);
  }

  std::string finish() && { return std::move(wire_).finish(); }

 protected:
  WireWriter wire_;
  size_t depth_ = 0;

 private:
  Self& self() { return static_cast<Self&>(*this); }
};

}  // namespace trawl::serial
