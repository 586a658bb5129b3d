// PostgreSQL's functions for taking JSON apart. JSON is held as TEXT.

#include <charconv>

#include "function/json_text.h"
#include "function/library.h"

namespace trawl {
namespace {

using Found = std::optional<JsonText>;

// Whether a string keeps its quotes.
enum class Form : uint8_t { Json, Text };

template <Form form>
std::optional<std::string> in_form(const Found& found) {
  if (!found) {
    return std::nullopt;
  }
  return form == Form::Text ? found->unquoted() : std::string(found->text());
}

template <Form form>
std::optional<std::string> member(std::string_view json, std::string_view key) {
  return in_form<form>(JsonText::parse(json).member(key));
}

template <Form form>
std::optional<std::string> element(std::string_view json, int64_t index) {
  return in_form<form>(JsonText::parse(json).element(index));
}

// In an array, a step of a path is a number.
Found follow(const Found& from, const Vector& steps, size_t row) {
  if (!from || steps.is_null(row)) {
    return std::nullopt;
  }
  const auto step = value_at<std::string_view>(steps, row);
  if (from->kind() != "array") {
    return from->member(step);
  }
  int64_t index = 0;
  const auto [end, failure] = std::from_chars(step.data(), step.data() + step.size(), index);
  return failure == std::errc() && end == step.data() + step.size() ? from->element(index)
                                                                    : std::nullopt;
}

// The steps are the further arguments, or the elements of a list.
template <Form form>
void extract_path(Vectors arguments, size_t row, VectorBuilder& result) {
  Found found = JsonText::parse(value_at<std::string_view>(arguments[0], row));
  for (const Vector& steps : arguments.subspan(1)) {
    if (!steps.type().is_list()) {
      found = follow(found, steps, row);
      continue;
    }
    const auto entry = value_at<ListEntry>(steps, row);
    for (Row i = 0; i < entry.length; ++i) {
      found = follow(found, steps.child(), entry.offset + i);
    }
  }
  if (const std::optional<std::string> text = in_form<form>(found)) {
    result.append_string(*text);
  } else {
    result.append_nulls();
  }
}

std::optional<Signature> resolve_steps(Arguments arguments) {
  const std::vector<Type> texts(std::max<size_t>(arguments.size(), 2), TypeId::Text);
  return fixed_signature(texts, TypeId::Text)(arguments);
}

std::vector<JsonText> parts_of(std::string_view json, std::string_view kind) {
  const JsonText value = JsonText::parse(json);
  if (value.kind() != kind) {
    throw error(sqlstate::invalid_parameter_value,
                "a JSON {} is needed, and this is of the type {}", kind, value.kind());
  }
  return value.parts();
}

void list_keys(Vectors arguments, size_t row, VectorBuilder& result) {
  const std::vector<JsonText> parts =
      parts_of(value_at<std::string_view>(arguments[0], row), "object");
  for (size_t i = 0; i < parts.size(); i += 2) {
    result.child().append_string(parts[i].unquoted().value_or(""));
  }
  result.close_row();
}

void list_elements(Vectors arguments, size_t row, VectorBuilder& result) {
  for (const JsonText& part : parts_of(value_at<std::string_view>(arguments[0], row), "array")) {
    result.child().append_string(part.text());
  }
  result.close_row();
}

int64_t array_length(std::string_view json) {
  return std::ssize(parts_of(json, "array"));
}

std::string type_of(std::string_view json) {
  return std::string(JsonText::parse(json).kind());
}

bool is_valid(std::string_view text) {
  return JsonText::try_parse(text).has_value();
}

}  // namespace

void add_json_functions(Library& library) {
  using enum TypeId;
  const Resolver path = fixed_signature({Text, Type::list(Text)}, Text);
  const Resolver to_list = fixed_signature({Text}, Type::list(Text));
  library.add(
      {"->", "json -> key; json -> index",
       "A member, or an element counted from 0 or, if negative, from the end. NULL if there "
       "is none. Text that is not JSON is an error."},
      {{{Text, Text}, Text, per_row(member<Form::Json>), may_fail},
       {{Text, Int64}, Text, per_row(element<Form::Json>), may_fail}});
  library.add({"->>", "json ->> key; json ->> index",
               "The same as text: a string loses its quotes, and null is NULL."},
              {{{Text, Text}, Text, per_row(member<Form::Text>), may_fail},
               {{Text, Int64}, Text, per_row(element<Form::Text>), may_fail}});
  library.add({"#>", "json #> path", "What a list of keys and indexes leads to."},
              Definition{path, built_by_row(extract_path<Form::Json>), may_fail});
  library.add({"#>>", "json #>> path", "The same as text."},
              Definition{path, built_by_row(extract_path<Form::Text>), may_fail});
  library.add({"json_extract_path jsonb_extract_path", "json_extract_path(json, step, ..)",
               "What the keys and indexes lead to."},
              Definition{resolve_steps, built_by_row(extract_path<Form::Json>), may_fail});
  library.add({"json_extract_path_text jsonb_extract_path_text",
               "json_extract_path_text(json, step, ..)", "The same as text."},
              Definition{resolve_steps, built_by_row(extract_path<Form::Text>), may_fail});
  library.add({"json_keys", "json_keys(json)", "A list of an object's keys."},
              Definition{to_list, built_by_row(list_keys), may_fail});
  library.add({"json_elements", "json_elements(json)", "A list of an array's elements, to unnest."},
              Definition{to_list, built_by_row(list_elements), may_fail});
  library.add({"json_array_length jsonb_array_length", "json_array_length(json)",
               "The number of an array's elements."},
              {{{Text}, Int64, per_row(array_length), may_fail}});
  library.add({"json_typeof jsonb_typeof", "json_typeof(json)",
               "object, array, string, number, boolean or null."},
              {{{Text}, Text, per_row(type_of), may_fail}});
  library.add({"json_valid", "json_valid(text)", "Whether it is JSON, nested at most 1,000 deep."},
              {{{Text}, Boolean, per_row(is_valid)}});
}

}  // namespace trawl
