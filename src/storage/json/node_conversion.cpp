#include "storage/json/node_conversion.h"

#include <unordered_map>

#include "function/text_scanner.h"

namespace trawl::json {
namespace {

using text::Cell;
using text::Conversion;
using text::Reading;

Cell cell_of(std::string_view text, Row record) {
  return {text.data(), static_cast<uint32_t>(text.size()), record};
}

void report_misfit(const Item& item, const Reading& reading, const Conversion& conversion) {
  conversion.on_misfit(text::Misfit::of(cell_of(item.node->text, item.record), reading));
}

// Whether the item is a container of the kind. Any other value but NULL is a misfit.
bool expect(Kind kind, const Item& item, const Reading& reading, const Conversion& conversion) {
  if (!item.is_null() && item.node->kind != kind) {
    report_misfit(item, reading, conversion);
  }
  return !item.is_null() && item.node->kind == kind;
}

// Whether it is a string that would have made its column TEXT, had the sample held it. Its content
// alone might well be read as a number, or as NULL.
bool is_stray_string(const Node& node, const Reading& reading) {
  if (node.kind != Kind::String || reading.is_declared || reading.type.id() == TypeId::Text) {
    return false;
  }
  return reading.type.is_numeric() || reading.type.id() == TypeId::Boolean ||
         trim_spaces(node.text).empty();
}

Vector convert_scalars(std::span<const Item> items, const Reading& reading,
                       const Conversion& conversion) {
  Array<Cell> cells(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    const Item& item = items[i];
    const bool is_stray = !item.is_null() && is_stray_string(*item.node, reading);
    if (is_stray) {
      report_misfit(item, reading, conversion);
    }
    cells[i] =
        cell_of(item.is_null() || is_stray ? std::string_view() : item.node->text, item.record);
  }
  return convert_cells(cells, reading, conversion);
}

Vector convert_structs(std::span<const Item> items, const Reading& reading,
                       const Conversion& conversion) {
  const std::span<const Reading> fields = reading.children;
  Array<uint8_t> validity(items.size());
  Array<Item> members(fields.size() * items.size(), conversion.context.memory);
  std::ranges::fill(members, Item{});
  for (size_t row = 0; row < items.size(); ++row) {
    const auto& [object, record] = items[row];
    validity[row] = expect(Kind::Object, items[row], reading, conversion) ? 1 : 0;
    if (validity[row] == 0) {
      continue;
    }
    size_t field = SIZE_MAX;
    for (const Node* member = object->begin(); member != object->end(); member = member->end()) {
      field = find_key(fields, member->key, field + 1);
      if (field < fields.size()) {
        members[(field * items.size()) + row] = {member, record};
      } else if (!reading.is_declared) {
        conversion.on_misfit(unknown_key(reading.name + "." + std::string(member->key), record));
      }
    }
  }
  std::vector<Vector> children;
  for (size_t field = 0; field < fields.size(); ++field) {
    children.push_back(convert_items({members.data() + (field * items.size()), items.size()},
                                     fields[field], conversion));
  }
  Vector result = Vector::allocate(reading.type, items.size());
  result.set_children(std::move(children));
  result.set_validity(std::move(validity));
  return result;
}

Vector make_entries(const Type& map, std::span<const Item> members, Vector values,
                    const Conversion& conversion) {
  Array<Cell> keys(members.size());
  std::ranges::transform(members, keys.begin(),
                         [](const Item& item) { return cell_of(item.node->key, item.record); });
  const Reading key{.name = "key", .type = map.element().fields()[0].type, .is_declared = true};
  Vector entries = Vector::allocate(map.element(), members.size());
  entries.set_children({convert_cells(keys, key, conversion), std::move(values)});
  return entries;
}

// Of a repeated key, the last value counts.
void append_children(const Node& parent, Row record, Array<Item>& children) {
  std::unordered_map<std::string_view, size_t> places;
  for (const Node* child = parent.begin(); child != parent.end(); child = child->end()) {
    if (parent.kind == Kind::Object) {
      if (const auto [place, is_new] = places.try_emplace(child->key, children.size()); !is_new) {
        children[place->second].node = child;
        continue;
      }
    }
    children.push_back({child, record});
  }
}

// Lists and maps.
Vector convert_sequences(std::span<const Item> items, const Reading& reading,
                         const Conversion& conversion) {
  const Type& type = reading.type;
  const Kind kind = type.is_list() ? Kind::List : Kind::Object;
  Vector result = Vector::allocate(type, items.size());
  Array<uint8_t> validity(items.size());
  Array<Item> elements(conversion.context.memory);
  for (size_t row = 0; row < items.size(); ++row) {
    const auto& [node, record] = items[row];
    const size_t first = elements.size();
    bool is_valid = expect(kind, items[row], reading, conversion);
    if (is_valid) {
      append_children(*node, record, elements);
    }
    if (is_valid && type.id() == TypeId::FixedList && elements.size() - first != type.width()) {
      report_misfit(items[row], reading, conversion);
      elements.resize(first);
      is_valid = false;
    }
    validity[row] = is_valid ? 1 : 0;
    result.mutable_values<ListEntry>()[row] = {static_cast<uint32_t>(first),
                                               static_cast<uint32_t>(elements.size() - first)};
  }
  Vector values = convert_items(elements, reading.children[0], conversion);
  result.set_children({type.is_list()
                           ? std::move(values)
                           : make_entries(type, elements, std::move(values), conversion)});
  result.set_validity(std::move(validity));
  return result;
}

}  // namespace

Vector convert_items(std::span<const Item> items, const Reading& reading,
                     const Conversion& conversion) {
  if (!reading.type.is_nested()) {
    return convert_scalars(items, reading, conversion);
  }
  return reading.type.id() == TypeId::Struct ? convert_structs(items, reading, conversion)
                                             : convert_sequences(items, reading, conversion);
}

text::Misfit unknown_key(std::string_view key, Row record) {
  return {record, fmt::format("the key {} is new", text::quote_value(key)),
          "The keys were detected from the lines before. Set sample_size => 'all' to detect them "
          "from all, or list those you need in the option columns."};
}

}  // namespace trawl::json
