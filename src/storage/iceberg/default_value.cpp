// Single values as JSON: numbers and booleans as such, byte strings in hexadecimal, and the other
// primitives as text. A struct is an object by field id, and a map an object of "keys" and
// "values".

#include "function/binary_text.h"
#include "function/cast.h"
#include "storage/iceberg/single_value.h"
#include "storage/json_object.h"

namespace trawl::iceberg {
namespace {

void require_form(bool holds) {
  if (!holds) {
    throw error(sqlstate::bad_file_format, "it is not of the column's type");
  }
}

Value read_value(const Json& json, const FieldType& type, const Type& sql);

Value read_default(const SchemaField& field, const Type& sql) {
  const std::string& text = field.initial_default;
  return text.empty() ? Value::null(sql) : read_value(parse_json(text), field.type, sql);
}

Value read_struct(const Json& json, const FieldType& type, const Type& sql) {
  require_form(json.is_object());
  std::vector<Value> values;
  for (size_t i = 0; i < type.fields.size(); ++i) {
    const SchemaField& field = type.fields[i];
    const Type& field_type = sql.fields()[i].type;
    const auto member = json.find(std::to_string(field.id));
    values.push_back(member == json.end() ? read_default(field, field_type)
                                          : read_value(*member, field.type, field_type));
  }
  return Value::nested(sql, std::move(values));
}

Value read_list(const Json& json, const FieldType& type, const Type& sql) {
  require_form(json.is_array() && (sql.id() == TypeId::List || json.size() == sql.width()));
  std::vector<Value> elements;
  for (const Json& element : json) {
    elements.push_back(read_value(element, type.fields[0].type, sql.element()));
  }
  return Value::nested(sql, std::move(elements));
}

Value read_map(const Json& json, const FieldType& type, const Type& sql) {
  JsonObject object(json, "a map");
  const Json::array_t keys = object.array("keys");
  const Json::array_t values = object.array("values");
  require_form(keys.size() == values.size());
  const std::span<const Field> parts = sql.element().fields();
  std::vector<Value> entries;
  for (size_t i = 0; i < keys.size(); ++i) {
    require_form(!keys[i].is_null());
    entries.push_back(
        Value::nested(sql.element(), {read_value(keys[i], type.fields[0].type, parts[0].type),
                                      read_value(values[i], type.fields[1].type, parts[1].type)}));
  }
  return Value::nested(sql, std::move(entries));
}

Value read_value(const Json& json, const FieldType& type, const Type& sql) {
  if (json.is_null()) {
    return Value::null(sql);
  }
  if (type.kind == TypeKind::Struct) {
    return read_struct(json, type, sql);
  }
  if (type.is_nested()) {
    return (type.kind == TypeKind::List ? read_list : read_map)(json, type, sql);
  }
  require_form(json.is_primitive() && !sql.is_nested() && sql.id() != TypeId::Null);
  const std::string text = json.is_string() ? json.get<std::string>() : json.dump();
  if (sql.id() == TypeId::Binary) {
    const Converted<std::string> bytes = parse_hex(text);
    require_form(!bytes.fault);
    return Value::string(sql, bytes.value);
  }
  return cast_value(Value::text(text), sql, QueryContext());
}

}  // namespace

Value initial_default(const SchemaField& field, const Type& type) {
  try {
    return read_default(field, type);
  } catch (const Error& cause) {
    throw error(sqlstate::bad_file_format, "the default of column \"{}\" is not valid: {}",
                field.name, cause.message());
  }
}

}  // namespace trawl::iceberg
