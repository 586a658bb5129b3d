// The columns of a snapshot as a query sees them: the table's own, and then the hidden ones.

#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <variant>

#include "column/type.h"
#include "storage/iceberg/schema.h"

namespace trawl::iceberg {

enum class MetadataColumn : uint8_t {
  Deleted,
  File,
  Position,
  RowOffset,
  RowId,
  LastUpdatedSequenceNumber,
  CreatedSequenceNumber,
};

struct SourceColumn {
  Field field;
  std::variant<const SchemaField*, MetadataColumn> origin;

  // Null for a hidden one.
  const SchemaField* table_field() const {
    const auto* found = std::get_if<const SchemaField*>(&origin);
    return found != nullptr ? *found : nullptr;
  }
  bool is(MetadataColumn column) const { return origin == decltype(origin)(column); }
};

inline bool has_column(std::span<const SourceColumn> columns, MetadataColumn wanted) {
  return std::ranges::any_of(columns,
                             [&](const SourceColumn& column) { return column.is(wanted); });
}

}  // namespace trawl::iceberg
