// All that decides what the names of a warehouse's tables and views mean to a statement. Two
// statements with one outlook read the same versions of them, and find the same indexes.

#pragma once

#include <cstdint>
#include <memory>

#include "bind/schema_name.h"

namespace trawl {

struct Outlook {
  uint64_t warehouse_version = 0;
  SchemaName schema;
  // What could hide a name. Null where there is nothing.
  std::weak_ptr<const void> temporary_tables;
  std::weak_ptr<const void> attached_catalogs;

  bool operator==(const Outlook& other) const {
    const auto is_same = [](const auto& left, const auto& right) {
      return !left.owner_before(right) && !right.owner_before(left);
    };
    return warehouse_version == other.warehouse_version && schema == other.schema &&
           is_same(temporary_tables, other.temporary_tables) &&
           is_same(attached_catalogs, other.attached_catalogs);
  }
};

}  // namespace trawl
