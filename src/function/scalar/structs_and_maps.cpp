// Making structs and maps, and reading their parts.

#include <array>

#include "base/names.h"
#include "column/selection.h"
#include "function/cast.h"
#include "function/scalar/list_rows.h"

namespace trawl {
namespace {

Type settled(const Type& type) {
  return type.id() == TypeId::Unknown ? TypeId::Text : type;
}

const std::string* literal_name(const Argument& argument) {
  const bool is_name = argument.constant != nullptr && !argument.constant->is_null() &&
                       settled(argument.type) == TypeId::Text;
  return is_name ? &argument.constant->as_string() : nullptr;
}

std::optional<size_t> find_field(std::span<const Field> fields, std::string_view name) {
  const auto found = std::ranges::find_if(
      fields, [name](const Field& field) { return same_name(field.name, name); });
  return found == fields.end() ? std::nullopt : std::optional<size_t>(found - fields.begin());
}

std::optional<Signature> resolve_named_fields(Arguments arguments) {
  if (arguments.empty() || arguments.size() % 2 != 0) {
    return std::nullopt;
  }
  Signature signature;
  std::vector<Field> fields;
  for (size_t i = 0; i < arguments.size(); i += 2) {
    const std::string* name = literal_name(arguments[i]);
    if (name == nullptr) {
      return std::nullopt;
    }
    if (find_field(fields, *name)) {
      throw error(sqlstate::duplicate_column, "field \"{}\" is given more than once", *name);
    }
    fields.push_back({*name, settled(arguments[i + 1].type)});
    signature.arguments.insert(signature.arguments.end(), {TypeId::Text, fields.back().type});
  }
  return with_result(signature, Type::structure(std::move(fields)));
}

std::optional<Signature> resolve_row(Arguments arguments) {
  Signature signature;
  std::vector<Field> fields;
  for (const Argument& argument : arguments) {
    fields.push_back({"f" + std::to_string(fields.size() + 1), settled(argument.type)});
    signature.arguments.push_back(fields.back().type);
  }
  return fields.empty() ? std::nullopt : with_result(signature, Type::structure(std::move(fields)));
}

// Each field is the last of its share of the arguments.
Kernel make_struct(const ResolvedCall& call, const QueryContext& /*context*/) {
  return [type = call.result](Vectors arguments, size_t size) {
    const size_t share = arguments.size() / type.fields().size();
    std::vector<Vector> fields;
    for (size_t i = share - 1; i < arguments.size(); i += share) {
      fields.push_back(arguments[i].flatten());
    }
    Vector result = Vector::allocate(type, size);
    result.set_children(std::move(fields));
    return result;
  };
}

size_t field_index(const Type& type, std::string_view name) {
  if (const std::optional<size_t> index = find_field(type.fields(), name)) {
    return *index;
  }
  std::vector<std::string> names;
  for (const Field& field : type.fields()) {
    names.push_back(field.name);
  }
  throw error(sqlstate::undefined_column, "{} has no field \"{}\"", type.to_string(), name)
      .with_hint(suggest_name(name, names));
}

std::optional<Signature> resolve_field(Arguments arguments) {
  const std::string* name = arguments.size() == 2 ? literal_name(arguments[1]) : nullptr;
  if (name == nullptr || arguments[0].type.id() != TypeId::Struct) {
    return std::nullopt;
  }
  const Type& type = arguments[0].type;
  return Signature{{type, TypeId::Text}, type.fields()[field_index(type, *name)].type};
}

Vector take_field(Vectors arguments, size_t size) {
  const Vector structs = arguments[0].flatten();
  const auto name = value_at<std::string_view>(arguments[1], 0);
  Vector field = structs.child(field_index(structs.type(), name)).slice(0, size);
  propagate_nulls({&structs, 1}, field);
  return field;
}

std::optional<Signature> resolve_map(Arguments arguments) {
  if (arguments.size() != 2 || !arguments[0].type.is_list() || !arguments[1].type.is_list()) {
    return std::nullopt;
  }
  return Signature{{arguments[0].type, arguments[1].type},
                   Type::map(arguments[0].type.element(), arguments[1].type.element())};
}

void build_map(Vectors arguments, size_t row, VectorBuilder& result) {
  const auto keys = value_at<ListEntry>(arguments[0], row);
  const auto values = value_at<ListEntry>(arguments[1], row);
  if (keys.length != values.length) {
    throw error(sqlstate::invalid_parameter_value, "a map was given {} keys and {} values",
                keys.length, values.length);
  }
  const Vector& all_keys = arguments[0].child();
  const ElementFinder find = element_finder(all_keys.type());
  for (Row i = 0; i < keys.length; ++i) {
    if (all_keys.is_null(keys.offset + i)) {
      throw error(sqlstate::null_not_allowed, "the key of a map cannot be NULL");
    }
    if (find(all_keys, {keys.offset, i}, all_keys, keys.offset + i) != no_row) {
      throw error(sqlstate::invalid_parameter_value, "the key {} is given more than once",
                  to_string(all_keys.value(keys.offset + i)));
    }
    result.child().child(0).append(all_keys, keys.offset + i, 1);
    result.child().child(1).append(arguments[1].child(), values.offset + i, 1);
    result.child().close_row();
  }
  result.close_row();
}

std::optional<Signature> resolve_lookup(Arguments arguments) {
  if (arguments.size() != 2 || arguments[0].type.id() != TypeId::Map) {
    return std::nullopt;
  }
  const std::span<const Field> entry = arguments[0].type.element().fields();
  const std::optional<Type> key =
      common_argument_type(std::array{Argument{entry[0].type}, arguments[1]});
  if (!key) {
    return std::nullopt;
  }
  return Signature{{Type::map(*key, entry[1].type), *key}, entry[1].type};
}

Vector look_up(Vectors arguments, size_t size) {
  const Vector& keys = arguments[0].child().child(0);
  const ElementFinder find = element_finder(keys.type());
  Array<Row> rows(size);
  for (size_t row = 0; row < size; ++row) {
    rows[row] = arguments[0].is_null(row) || arguments[1].is_null(row)
                    ? no_row
                    : find(keys, value_at<ListEntry>(arguments[0], row), arguments[1], row);
  }
  return take_or_null(arguments[0].child().child(1), rows);
}

// A list of one field of a map's entries, or of the entries themselves.
Definition map_as_list(std::optional<size_t> field) {
  const auto resolve = [field](Arguments arguments) -> std::optional<Signature> {
    if (arguments.size() != 1 || arguments[0].type.id() != TypeId::Map) {
      return std::nullopt;
    }
    const Type& entry = arguments[0].type.element();
    return Signature{{arguments[0].type}, Type::list(field ? entry.fields()[*field].type : entry)};
  };
  return {resolve, stateless([field](Vectors arguments, size_t size) {
            const Vector& elements =
                field ? arguments[0].child().child(*field) : arguments[0].child();
            Output output(Type::list(elements.type()), arguments, size);
            output.for_each_row(
                [&](size_t row) { output.set(row, value_at<ListEntry>(arguments[0], row)); });
            Vector result = output.finish();
            result.set_children({elements});
            return result;
          })};
}

}  // namespace

void add_structs_and_maps(Library& library) {
  library.add(
      {"struct_pack named_struct", "{name: x, ..}; named_struct('name', x, ..)", "A struct."},
      Definition{resolve_named_fields, make_struct, never_fails, NullHandling::Custom});
  library.add({"row", "row(x, ..)", "A struct with fields named f1, f2 and so on."},
              Definition{resolve_row, make_struct, never_fails, NullHandling::Custom});
  const Definition field{resolve_field, stateless(take_field)};
  library.add({"struct_extract", "struct.name; struct_extract(struct, 'name')", "A field."}, field);
  library.add({"list_extract", "struct['name']", ""}, field);
  library.add({"list_extract", "map[key]", "Also a struct's field, or a map's value for a key."},
              Definition{resolve_lookup, stateless(look_up)});
  library.add({"map map_from_arrays", "map(keys, values)", "A map, from two lists of one length."},
              Definition{resolve_map, built_by_row(build_map), may_fail});
  library.add({"map_keys", "map_keys(map)", "A list of the keys."}, map_as_list(0));
  library.add({"map_values", "map_values(map)", "A list of the values."}, map_as_list(1));
  library.add({"map_entries", "map_entries(map)", "A list of structs of a key and a value."},
              map_as_list(std::nullopt));
}

}  // namespace trawl
