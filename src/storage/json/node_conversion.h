// From parsed JSON to vectors, a column at a time.

#pragma once

#include <span>

#include "storage/json/tape.h"
#include "storage/text/conversion.h"

namespace trawl::json {

// A value within a record. A member that is missing has no node.
struct Item {
  bool is_null() const { return node == nullptr || node->kind == Kind::Null; }

  const Node* node;
  Row record;
};

// Gives a flat vector. TEXT takes any value: a string as its content, and the others as JSON.
Vector convert_items(std::span<const Item> items, const text::Reading& reading,
                     const text::Conversion& conversion);

// The index of the field with this key, or else the number of fields.
inline size_t find_key(std::span<const text::Reading> fields, std::string_view key, size_t likely) {
  if (likely < fields.size() && fields[likely].key == key) {
    return likely;
  }
  return std::ranges::find(fields, key, &text::Reading::key) - fields.begin();
}

text::Misfit unknown_key(std::string_view key, Row record);

}  // namespace trawl::json
