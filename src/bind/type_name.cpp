// Types by name.

#include <algorithm>
#include <limits>

#include "base/names.h"
#include "bind/binder.h"
#include "bind/statement_state.h"

namespace trawl {
namespace {

constexpr int default_decimal_scale = 10;
constexpr int64_t float32_bits = 24;
constexpr int64_t float64_bits = 53;

constexpr std::pair<std::string_view, TypeId> spellings[] = {
    {"boolean", TypeId::Boolean},
    {"bool", TypeId::Boolean},
    {"tinyint", TypeId::Int8},
    {"int1", TypeId::Int8},
    {"smallint", TypeId::Int16},
    {"int2", TypeId::Int16},
    {"integer", TypeId::Int32},
    {"int", TypeId::Int32},
    {"int4", TypeId::Int32},
    {"bigint", TypeId::Int64},
    {"int8", TypeId::Int64},
    {"utinyint", TypeId::UInt8},
    {"usmallint", TypeId::UInt16},
    {"uinteger", TypeId::UInt32},
    {"uint", TypeId::UInt32},
    {"ubigint", TypeId::UInt64},
    {"float16", TypeId::Float16},
    {"float2", TypeId::Float16},
    {"half", TypeId::Float16},
    {"real", TypeId::Float32},
    {"float4", TypeId::Float32},
    {"double", TypeId::Float64},
    {"float", TypeId::Float64},
    {"float8", TypeId::Float64},
    {"decimal", TypeId::Decimal},
    {"numeric", TypeId::Decimal},
    {"dec", TypeId::Decimal},
    {"text", TypeId::Text},
    {"varchar", TypeId::Text},
    {"char", TypeId::Text},
    {"character", TypeId::Text},
    {"bpchar", TypeId::Text},
    {"string", TypeId::Text},
    {"json", TypeId::Text},
    {"jsonb", TypeId::Text},
    {"bytea", TypeId::Binary},
    {"blob", TypeId::Binary},
    {"binary", TypeId::Binary},
    {"varbinary", TypeId::Binary},
    {"uuid", TypeId::Uuid},
    {"date", TypeId::Date},
    {"time", TypeId::Time},
    {"time_ns", TypeId::Time},
    {"timestamp", TypeId::Timestamp},
    {"datetime", TypeId::Timestamp},
    {"timestamp_ns", TypeId::Timestamp},
    {"timestamptz", TypeId::TimestampTz},
    {"timestamptz_ns", TypeId::TimestampTz},
    {"interval", TypeId::Interval},
};

TypeId find_type(const std::string& name) {
  std::vector<std::string> candidates;
  for (const auto& [spelling, id] : spellings) {
    if (spelling == name) {
      return id;
    }
  }
  for (const auto& [spelling, id] : spellings) {
    candidates.emplace_back(spelling);
  }
  throw error(sqlstate::undefined_object, "type \"{}\" does not exist", name)
      .with_hint(suggest_name(name, candidates));
}

int modifier(const syntax::TypeName& name, size_t index, int64_t least, int64_t most) {
  const int64_t value = name.modifiers[index];
  if (value < least || value > most) {
    throw error(sqlstate::invalid_parameter_value,
                "{} is out of range for type {}: it must be between {} and {}", value, name.name,
                least, most);
  }
  return static_cast<int>(value);
}

Type bind_decimal(const syntax::TypeName& name) {
  if (name.modifiers.empty()) {
    return Type::decimal(Type::max_precision, default_decimal_scale);
  }
  const int precision = modifier(name, 0, 1, Type::max_precision);
  return Type::decimal(precision, name.modifiers.size() > 1 ? modifier(name, 1, 0, precision) : 0);
}

Type bind_simple(const syntax::TypeName& name) {
  const TypeId id = find_type(name.name);
  const size_t modifiers = name.modifiers.size();
  if (id == TypeId::Decimal && modifiers <= 2) {
    return bind_decimal(name);
  }
  if (id >= TypeId::Time && id <= TypeId::TimestampTz && modifiers <= 1) {
    const bool fine = name.name.ends_with("_ns") || (modifiers == 1 && modifier(name, 0, 0, 9) > 6);
    return Type::temporal(id, fine ? TimeUnit::Nanosecond : TimeUnit::Microsecond);
  }
  if (name.name == "float" && modifiers == 1) {
    return modifier(name, 0, 1, float64_bits) <= float32_bits ? TypeId::Float32 : TypeId::Float64;
  }
  if (id == TypeId::Text && modifiers == 1) {
    modifier(name, 0, 1, std::numeric_limits<int32_t>::max());
  } else if (modifiers > 0) {
    throw error(sqlstate::syntax_error, "too many modifiers for type {}", name.name);
  }
  return id;
}

Type bind_struct(const syntax::TypeName& name) {
  std::vector<Field> fields;
  for (size_t i = 0; i < name.children.size(); ++i) {
    const std::string& field_name = name.field_names[i];
    if (std::ranges::any_of(fields,
                            [&](const Field& f) { return same_name(f.name, field_name); })) {
      throw error(sqlstate::duplicate_column, "field \"{}\" specified more than once", field_name);
    }
    fields.push_back({field_name, bind_type(name.children[i])});
  }
  return Type::structure(std::move(fields));
}

}  // namespace

Type bind_type(const syntax::TypeName& name) {
  return binding::at_offset(name.offset, [&]() -> Type {
    constexpr int64_t max_width = int64_t{1} << 20U;  // in Arrow, even a NULL takes this room
    if (name.name == "vector" && name.modifiers.size() <= 1) {  // pgvector's spelling
      return name.modifiers.empty()
                 ? Type::list(TypeId::Float32)
                 : Type::fixed_list(TypeId::Float32, modifier(name, 0, 1, max_width));
    }
    if (name.children.empty()) {
      return bind_simple(name);
    }
    if (name.name == "struct") {
      return bind_struct(name);
    }
    Type first = bind_type(name.children[0]);
    if (name.name == "map") {
      return Type::map(std::move(first), bind_type(name.children[1]));
    }
    return name.name == "list"
               ? Type::list(std::move(first))
               : Type::fixed_list(std::move(first), modifier(name, 0, 1, max_width));
  });
}

}  // namespace trawl
