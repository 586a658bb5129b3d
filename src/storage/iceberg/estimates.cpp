#include "storage/iceberg/estimates.h"

#include <algorithm>
#include <set>

#include "storage/file_system.h"
#include "storage/iceberg/open_files.h"
#include "storage/iceberg/pruning.h"
#include "storage/iceberg/single_value.h"

namespace trawl::iceberg {
namespace {

constexpr size_t most_inspected_files = 1024;

void widen(Value& bound, const Value& value, int direction) {
  if (!value.is_null() && (bound.is_null() || compare_values(value, bound) * direction > 0)) {
    bound = value;
  }
}

// The number of values between the bounds, for a type whose values can be counted.
std::optional<double> span_of(const ColumnStatistics& column) {
  if (column.min.is_null() || column.max.is_null() || column.min.type().is_float() ||
      column.min.type().physical() == PhysicalType::String) {
    return std::nullopt;
  }
  const UInt128 span = static_cast<UInt128>(column.max.as_integer()) - column.min.as_integer();
  return static_cast<double>(span) + 1;
}

// On disk, over all its leaves.
double stored_bytes(const DataFile& file, const SchemaField& field) {
  const ColumnMetrics* metrics = file.metrics_of(field.id);
  double bytes = metrics != nullptr ? static_cast<double>(metrics->size.value_or(0)) : 0;
  for (const SchemaField& child : field.type.fields) {
    bytes += stored_bytes(file, child);
  }
  return std::max(bytes, 0.0);
}

}  // namespace

Estimates::Estimates(const SnapshotFiles& snapshot, std::span<const SourceColumn> columns,
                     const QueryContext& context)
    : snapshot_(snapshot), columns_(columns) {
  const std::span<const LiveFile> files = snapshot.sample();
  if (files.empty()) {
    return;
  }
  const auto largest = std::ranges::max_element(
      files, {}, [](const LiveFile& file) { return file.entry->file.record_count; });
  const auto own = columns.first(std::ranges::count_if(columns, &SourceColumn::table_field));
  sample_ = empty_file_set(snapshot, own);
  try {
    for (const LiveFile* file : std::set{&files.front(), &*largest, &files.back()}) {
      if (!is_remote(snapshot.table().resolve(file->entry->file.path))) {
        sample_.files.push_back(open_one_file(snapshot.table(), *file, own, context));
      }
    }
    dictionaries_ = pq::sample_dictionaries(sample_, context);
  } catch (const Error&) {
    context.cancellation->check();
    sample_.files.clear();
  }
}

ColumnStatistics Estimates::from_manifests(const SchemaField& field, const Type& type) const {
  const std::span<const LiveFile> files = snapshot_.sample();
  ColumnStatistics result;
  std::set<std::string> constants;
  bool is_always_constant = true;
  double rows = 0;
  double bytes = 0;
  double counted_rows = 0;
  double nulls = 0;
  for (size_t i = 0; i < files.size(); i += ceil_divide(files.size(), most_inspected_files)) {
    const DataFile& file = files[i].entry->file;
    const auto count = static_cast<double>(file.record_count);
    const ValueRange range = range_in_file(file, field, type, *snapshot_.table().metadata);
    widen(result.min, range.min, -1);
    widen(result.max, range.max, 1);
    if (!range.min.is_null() && range.min == range.max) {
      constants.insert(encode_bound(range.min));
    } else {
      is_always_constant = is_always_constant && !range.may_have_values;
    }
    rows += count;
    bytes += stored_bytes(file, field);
    const ColumnMetrics* metrics = file.metrics_of(field.id);
    if (metrics != nullptr && metrics->null_count) {
      counted_rows += count;
      nulls += std::clamp(static_cast<double>(*metrics->null_count), 0.0, count);
    }
  }
  if (counted_rows > 0) {
    result.null_fraction = nulls / counted_rows;
  }
  if (is_always_constant) {
    result.distinct_values = std::max(static_cast<double>(constants.size()), 1.0);
  }
  if (rows > 0 && bytes > 0 && (type.is_nested() || type.physical() == PhysicalType::String)) {
    result.average_size = bytes / rows;
  }
  return result;
}

ColumnStatistics Estimates::of(size_t column) const {
  const SchemaField* field = columns_[column].table_field();
  if (field == nullptr) {
    return {};
  }
  ColumnStatistics result = from_manifests(*field, columns_[column].field.type);
  ColumnStatistics sampled;
  const auto is_stored = [&](const pq::TableFile& file) { return file.columns[column] != nullptr; };
  try {
    if (std::ranges::any_of(sample_.files, is_stored)) {
      sampled = pq::estimate_column(sample_, column, dictionaries_);
    }
  } catch (const Error&) {
    // A damaged column is reported by the scan that reads it.
    return result;
  }
  widen(result.min, sampled.min, -1);
  widen(result.max, sampled.max, 1);
  result.null_fraction = result.null_fraction ? result.null_fraction : sampled.null_fraction;
  result.average_size = sampled.average_size ? sampled.average_size : result.average_size;
  if (!result.distinct_values) {
    // A sample that fills its own range says that the table fills the whole.
    const bool is_dense = sampled.distinct_values == span_of(sampled);
    const double rows = std::max(static_cast<double>(snapshot_.row_count()), 1.0);
    result.distinct_values = sampled.distinct_values;
    if (const std::optional<double> span = span_of(result); span && is_dense) {
      result.distinct_values = std::min(*span, rows);
    }
  }
  return result;
}

}  // namespace trawl::iceberg
