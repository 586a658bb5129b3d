// What the binder knows of a table that a statement writes to.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/table_source.h"

namespace trawl {

struct ColumnRules {
  // The n of VARCHAR(n) or CHAR(n).
  std::optional<size_t> max_length;
  // The type that the column was declared with, where it is stored as a wider one. Values are cast
  // to this first.
  std::optional<Type> declared_type;
  // SQL with no columns in it, for a row that gives no value. Empty for NULL.
  std::string default_sql;
  // The numbers of the unique keys that the column is part of.
  std::vector<size_t> keys;
};

struct TableColumns {
  std::string table;
  Schema schema;
  // One for each field.
  std::vector<ColumnRules> rules;
};

// The rows that UPDATE, DELETE and MERGE read. The source's first fields are the table's columns.
struct ChangeTarget {
  TableSourcePtr source;
  // The hidden BIGINT field by which a row is removed.
  size_t address_field = 0;
  // Hidden fields that an updated row takes over from the old one. NULL in an inserted row.
  std::vector<size_t> carried_fields;
};

}  // namespace trawl
