// Arrow resolves the schema's structure, with the legacy spellings of lists and maps and whatever
// an embedded Arrow schema adds. A leaf's format follows from its Parquet annotation.

#include "storage/parquet/file_schema.h"

#include <arrow/c/bridge.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

#include "column/arrow_handle.h"
#include "column/arrow_schema.h"
#include "storage/arrow_bridge.h"

namespace trawl::pq {
namespace {

using parquet::arrow::SchemaField;

std::pair<StoredType, size_t> stored_type_of(const parquet::ColumnDescriptor& column) {
  switch (column.physical_type()) {
    case parquet::Type::BOOLEAN:
      return {StoredType::Boolean, 1};
    case parquet::Type::INT32:
      return {StoredType::Int32, 4};
    case parquet::Type::INT64:
      return {StoredType::Int64, 8};
    case parquet::Type::INT96:
      return {StoredType::Int96, 12};
    case parquet::Type::FLOAT:
      return {StoredType::Float, 4};
    case parquet::Type::DOUBLE:
      return {StoredType::Double, 8};
    case parquet::Type::BYTE_ARRAY:
      return {StoredType::Bytes, sizeof(StringView)};
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      expect(column.type_length() > 0, "a column's values have no length");
      return {StoredType::FixedBytes, column.type_length()};
    case parquet::Type::UNDEFINED:
      break;
  }
  damaged("a column has an unknown physical type");
}

// Arrow reads these three as plain bytes.
Type refine_type(const parquet::LogicalType& logical, const Type& type) {
  if (logical.is_interval()) {
    return TypeId::Interval;
  }
  if (logical.is_UUID()) {
    return TypeId::Uuid;
  }
  return logical.is_enum() ? TypeId::Text : type;
}

std::optional<Conversion> time_conversion(const parquet::LogicalType& logical, const Type& type) {
  using Unit = parquet::LogicalType::TimeUnit;
  Unit::unit unit = Unit::UNKNOWN;
  if (logical.is_time()) {
    unit = static_cast<const parquet::TimeLogicalType&>(logical).time_unit();
  } else if (logical.is_timestamp()) {
    unit = static_cast<const parquet::TimestampLogicalType&>(logical).time_unit();
  }
  if (unit == Unit::UNKNOWN || (unit == Unit::NANOS) != (type.unit() == TimeUnit::Nanosecond)) {
    return std::nullopt;
  }
  return unit == Unit::MILLIS ? Conversion::Milliseconds : Conversion::None;
}

// Empty for a pair that only Arrow knows how to convert, such as a duration kept in an INT64.
std::optional<Conversion> find_conversion(const LeafFormat& format,
                                          const parquet::LogicalType& logical) {
  const auto from = [&](StoredType stored, Conversion conversion = Conversion::None) {
    return format.stored == stored ? std::optional(conversion) : std::nullopt;
  };
  const auto from_fixed = [&](size_t size, Conversion conversion) {
    return format.stored_size == size ? from(StoredType::FixedBytes, conversion) : std::nullopt;
  };
  const bool is_bytes =
      format.stored == StoredType::Bytes || format.stored == StoredType::FixedBytes;
  switch (format.type.id()) {
    case TypeId::Boolean:
      return from(StoredType::Boolean);
    case TypeId::Int8:
    case TypeId::Int16:
    case TypeId::UInt8:
    case TypeId::UInt16:
      return from(StoredType::Int32, Conversion::SmallInteger);
    case TypeId::Int32:
    case TypeId::Date:
      return from(StoredType::Int32);
    case TypeId::Int64:
      return from(StoredType::Int64);
    case TypeId::UInt32:
      return from(StoredType::Int32, Conversion::Unsigned32);
    case TypeId::UInt64:
      return from(StoredType::Int64, Conversion::Unsigned64);
    case TypeId::Float16:
      return from_fixed(2, Conversion::Half);
    case TypeId::Float32:
      return from(StoredType::Float);
    case TypeId::Float64:
      return from(StoredType::Double);
    case TypeId::Decimal:
      if (is_bytes || format.type.physical() != PhysicalType::Int64) {
        return is_bytes ? std::optional(Conversion::BigEndian) : std::nullopt;
      }
      return format.stored == StoredType::Int32 ? Conversion::Signed32 : from(StoredType::Int64);
    case TypeId::Text:
      return from(StoredType::Bytes);
    case TypeId::Binary:
      return format.stored == StoredType::FixedBytes ? Conversion::FixedString
                                                     : from(StoredType::Bytes);
    case TypeId::Uuid:
      return from_fixed(16, Conversion::Uuid);
    case TypeId::Interval:
      return from_fixed(12, Conversion::Interval);
    case TypeId::Time:
    case TypeId::Timestamp:
    case TypeId::TimestampTz:
      return format.stored == StoredType::Int96 ? Conversion::JulianTime
                                                : time_conversion(logical, format.type);
    case TypeId::Null:
    case TypeId::Unknown:
    case TypeId::List:
    case TypeId::FixedList:
    case TypeId::Struct:
    case TypeId::Map:
      break;
  }
  return std::nullopt;
}

// `type` is what Arrow would make of the leaf.
std::optional<Leaf> describe_leaf(const parquet::SchemaDescriptor& schema, int index,
                                  const Type& type) {
  const parquet::ColumnDescriptor& column = *schema.Column(index);
  const auto [stored, stored_size] = stored_type_of(column);
  LeafFormat format{stored, stored_size, {}, refine_type(*column.logical_type(), type)};
  const auto conversion = find_conversion(format, *column.logical_type());
  if (!conversion) {
    return std::nullopt;
  }
  format.conversion = *conversion;
  const MaxLevels levels{static_cast<uint32_t>(column.max_definition_level()),
                         static_cast<uint32_t>(column.max_repetition_level())};
  return Leaf{index, format, levels, column.schema_node()->is_optional()};
}

void collect_leaves(const SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) {
    leaves.push_back(field.column_index);
  }
  for (const SchemaField& child : field.children) {
    collect_leaves(child, leaves);
  }
}

FileColumn describe_column(const parquet::SchemaDescriptor& schema, const SchemaField& source) {
  FileColumn column;
  collect_leaves(source, column.leaves);
  ArrowHandle<ArrowSchema> exported;
  try {
    throw_if_failed(arrow::ExportField(*source.field, exported.get()),
                    sqlstate::feature_not_supported);
    column.field = import_layout(*exported).field;
  } catch (const Error& refusal) {
    column.field = {source.field->name(), TypeId::Binary};
    column.why_unreadable = refusal.message();
    return column;
  }
  column.field.nullable = source.field->nullable();
  if (column.leaves.size() != 1) {
    return column;
  }

  Type& type = column.field.type;
  const int index = column.leaves.front();
  const int repetition = schema.Column(index)->max_repetition_level();
  if (source.is_leaf() && repetition == 0) {
    column.leaf = describe_leaf(schema, index, type);
    type = column.leaf ? column.leaf->format.type : type;
    column.field.nullable = schema.Column(index)->max_definition_level() > 0;
  } else if (type.is_list() && repetition == 1) {
    column.leaf = describe_leaf(schema, index, type.element());
    if (column.leaf && column.leaf->format.type != type.element()) {
      const Type& element = column.leaf->format.type;
      type =
          type.id() == TypeId::List ? Type::list(element) : Type::fixed_list(element, type.width());
    }
  }
  return column;
}

bool is_written_by_spark(const parquet::FileMetaData& file) {
  const auto& metadata = file.key_value_metadata();
  return metadata && metadata->Contains("org.apache.spark.sql.parquet.row.metadata");
}

}  // namespace

parquet::ArrowReaderProperties arrow_reader_properties(TimeUnit int96_unit) {
  parquet::ArrowReaderProperties properties(/*use_threads=*/false);
  properties.set_pre_buffer(false);
  properties.set_arrow_extensions_enabled(true);
  properties.set_coerce_int96_timestamp_unit(
      int96_unit == TimeUnit::Microsecond ? arrow::TimeUnit::MICRO : arrow::TimeUnit::NANO);
  return properties;
}

FileSchema read_file_schema(const parquet::FileMetaData& file, std::optional<TimeUnit> int96_unit) {
  FileSchema schema;
  schema.int96_unit =
      int96_unit.value_or(is_written_by_spark(file) ? TimeUnit::Microsecond : TimeUnit::Nanosecond);
  parquet::arrow::SchemaManifest manifest;
  throw_if_failed(
      parquet::arrow::SchemaManifest::Make(file.schema(), file.key_value_metadata(),
                                           arrow_reader_properties(schema.int96_unit), &manifest),
      sqlstate::data_corrupted);
  for (const SchemaField& field : manifest.schema_fields) {
    schema.columns.push_back(describe_column(*file.schema(), field));
  }
  const auto& metadata =
      manifest.origin_schema ? manifest.origin_schema->metadata() : manifest.schema_metadata;
  for (int64_t i = 0; metadata && i < metadata->size(); ++i) {
    schema.metadata.emplace_back(metadata->key(i), metadata->value(i));
  }
  return schema;
}

}  // namespace trawl::pq
