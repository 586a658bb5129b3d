// From a column as a file stores it to a field of the table: by field id at every depth, with
// promoted types, and with a value for each field that the file lacks.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/query_context.h"
#include "column/vector.h"
#include "storage/iceberg/manifest.h"

namespace trawl::iceberg {

// What a projection may know of the file besides its columns.
struct FileFacts {
  const TableMetadata& metadata;
  const DataFile& file;
};

std::optional<FieldId> field_id_of(const Field& stored);

// Whether a file's column, or a field within one, holds the table's field.
bool holds_field(const Field& stored, FieldId field, const TableMetadata& metadata);

// The value in all the file's rows, if it is partitioned by the field itself.
std::optional<Value> identity_partition(const FileFacts& facts, FieldId field, const Type& type);

class Projection {
 public:
  // `stored` is null if the file lacks the field, and `type` is the field's SQL type. Throws if the
  // stored type is not one that the field can have had.
  Projection(const Field* stored, const SchemaField& field, Type type, const FileFacts& facts);

  // Set if nothing needs to be read.
  const std::optional<Value>& constant() const { return constant_; }
  // Whether the stored values need at most a cast that keeps their order.
  bool is_plain() const { return is_plain_; }

  // `stored` has any encoding. A constant takes only its size.
  Vector apply(const Vector& stored, const QueryContext& context) const;

 private:
  void project_struct(const Type& stored, const FieldType& type, const FileFacts& facts);
  void project_variant(const Type& stored, const FileFacts& facts);
  void project_list(const Type& stored, const FieldType& type, const FileFacts& facts);
  Vector convert_nested(const Vector& flat, const QueryContext& context) const;

  Type type_;
  std::optional<Value> constant_;
  bool is_plain_ = false;
  // Among the stored fields of its parent.
  size_t position_ = 0;
  std::vector<Projection> children_;
};

}  // namespace trawl::iceberg
