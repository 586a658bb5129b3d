#include "storage/multifile/table_layout.h"

#include <algorithm>

#include "base/error.h"
#include "base/names.h"
#include "storage/multifile/type_union.h"

namespace trawl {
namespace {

Field hidden_field(HiddenColumn column) {
  switch (column) {
    case HiddenColumn::File:
      return {"_file", TypeId::Text, /*nullable=*/false};
    case HiddenColumn::Position:
      return {"_pos", TypeId::Int64, /*nullable=*/false};
    case HiddenColumn::RowOffset:
      return {"_row_offset", TypeId::Int64, /*nullable=*/false};
  }
  unreachable();
}

class LayoutBuilder {
 public:
  LayoutBuilder(const FileList& list, const ColumnsOfFile& columns_of, const QueryContext& context)
      : list_(list), columns_of_(columns_of), context_(context) {}

  void add_file() {
    context_.cancellation->check();
    const std::vector<const Field*> columns = columns_of_(files_.size());
    FileLayout& file = files_.emplace_back();
    file.stored.resize(fields_.size());
    size_t field = SIZE_MAX;
    for (uint32_t column = 0; column < columns.size(); ++column) {
      field = match_field(columns[column]->name, field + 1);
      if (field == fields_.size()) {
        fields_.push_back(*columns[column]);
        file.stored.emplace_back(column);
      } else {
        widen_field(field, *columns[column]);
        file.stored[field] = column;
      }
    }
  }

  void add_partition(const PartitionColumn& column) {
    const size_t field = find_field(column.name);
    const bool is_stored = field < fields_.size();
    if (is_stored && column.is_spelled_out && !column.declared_type) {
      return;
    }
    const Type type = partition_type(column, field);
    std::vector<std::optional<Value>> values(files_.size());
    for (size_t file = 0; file < files_.size(); ++file) {
      try {
        if (const std::optional<Value>& text = column.texts[file]) {
          const bool repeats = file > 0 && text == column.texts[file - 1];
          values[file] = repeats ? values[file - 1] : partition_value(*text, type, context_);
        }
      } catch (const Error& cause) {
        if (is_stored && !column.declared_type) {
          return;
        }
        throw error(SqlState{cause.sqlstate()}, R"(partition column "{}" of "{}": {})", column.name,
                    list_.paths[file], cause.message());
      }
    }
    if (!is_stored) {
      fields_.push_back({column.name, type});
    }
    fields_[field].type = type;
    set_constants(field, values);
  }

  void add_hidden(HiddenColumn column) {
    Field field = hidden_field(column);
    if (find_field(field.name) < fields_.size()) {
      return;
    }
    for (size_t file = 0; column == HiddenColumn::File && file < files_.size(); ++file) {
      files_[file].constants.emplace_back(fields_.size(), Value::text(list_.paths[file]));
    }
    fields_.push_back(std::move(field));
    hidden_.push_back(column);
  }

  UnitedFiles finish() && {
    for (FileLayout& file : files_) {
      file.stored.resize(fields_.size());
      std::vector<bool> is_constant(fields_.size());
      for (const auto& [field, value] : file.constants) {
        is_constant[field] = true;
        fields_[field].nullable |= value.is_null();
      }
      for (size_t field = 0; field < fields_.size() - hidden_.size(); ++field) {
        if (!file.stored[field] && !is_constant[field]) {
          fields_[field].nullable = true;
          file.constants.emplace_back(field, Value::null(fields_[field].type));
        }
      }
      std::ranges::sort(file.constants, {}, &std::pair<size_t, Value>::first);
    }
    return {{{std::move(fields_)}, std::move(hidden_)}, std::move(files_)};
  }

 private:
  size_t find_field(const std::string& name) const {
    const auto is_named = [&](const Field& field) { return same_name(field.name, name); };
    return std::ranges::find_if(fields_, is_named) - fields_.begin();
  }

  // The first field of that name which the last file has not filled yet, or else the number of
  // fields. A file may have both "a" and "A", so the exact spelling is tried first.
  size_t match_field(const std::string& name, size_t likely) const {
    const auto& stored = files_.back().stored;
    if (likely < fields_.size() && !stored[likely] && fields_[likely].name == name) {
      return likely;
    }
    for (const bool is_exact : {true, false}) {
      for (size_t i = 0; files_.size() > 1 && i < fields_.size(); ++i) {
        if (!stored[i] && (is_exact ? fields_[i].name == name : same_name(fields_[i].name, name))) {
          return i;
        }
      }
    }
    return fields_.size();
  }

  const Field* stored_field(size_t file, size_t field) const {
    const auto& stored = files_[file].stored;
    return field < stored.size() && stored[field] ? columns_of_(file)[*stored[field]] : nullptr;
  }

  void widen_field(size_t index, const Field& added) {
    Field& field = fields_[index];
    field.nullable |= added.nullable;
    if (field.type == added.type) {
      return;
    }
    if (const auto type = unite_types(field.type, added.type)) {
      field.type = *type;
      field.metadata.clear();
      return;
    }
    // Mostly one earlier file is enough to clash.
    size_t earlier = 0;
    Type earlier_type = field.type;
    for (size_t file = 0; file + 1 < files_.size(); ++file) {
      const Field* other = stored_field(file, index);
      if (other != nullptr && !unite_types(other->type, added.type)) {
        earlier = file;
        earlier_type = other->type;
      }
    }
    throw error(sqlstate::datatype_mismatch, R"(column "{}" is {} in "{}" but {} in "{}")",
                field.name, earlier_type.to_string(), list_.paths[earlier], added.type.to_string(),
                list_.paths[files_.size() - 1])
        .with_hint("Read the files separately, cast the column, and combine them with UNION ALL.");
  }

  Type partition_type(const PartitionColumn& column, size_t field) const {
    if (!column.declared_type) {
      const bool has_type = field < fields_.size() && fields_[field].type.id() != TypeId::Null;
      return has_type ? fields_[field].type : infer_partition_type(column, context_);
    }
    for (size_t file = 0; file < files_.size(); ++file) {
      const Field* stored = column.texts[file] ? nullptr : stored_field(file, field);
      if (stored != nullptr &&
          unite_types(*column.declared_type, stored->type) != column.declared_type) {
        throw error(sqlstate::datatype_mismatch,
                    R"(column "{}" is {} in hive_types but {} in "{}")", column.name,
                    column.declared_type->to_string(), stored->type.to_string(), list_.paths[file]);
      }
    }
    return *column.declared_type;
  }

  void set_constants(size_t field, std::span<const std::optional<Value>> values) {
    for (size_t file = 0; file < files_.size(); ++file) {
      if (const std::optional<Value>& value = values[file]) {
        files_[file].stored.resize(fields_.size());
        files_[file].stored[field].reset();
        files_[file].constants.emplace_back(field, *value);
      }
    }
  }

  const FileList& list_;
  const ColumnsOfFile& columns_of_;
  const QueryContext& context_;
  std::vector<Field> fields_;
  std::vector<HiddenColumn> hidden_;
  std::vector<FileLayout> files_;
};

}  // namespace

const Value* FileLayout::constant(size_t field) const {
  const auto found =
      std::ranges::lower_bound(constants, field, {}, &std::pair<size_t, Value>::first);
  return found != constants.end() && found->first == field ? &found->second : nullptr;
}

UnitedFiles unite_files(const FileList& list, const ColumnsOfFile& columns_of,
                        std::span<const HiddenColumn> hidden, const QueryContext& context) {
  LayoutBuilder builder(list, columns_of, context);
  for (size_t file = 0; file < list.paths.size(); ++file) {
    builder.add_file();
  }
  for (const PartitionColumn& column : list.partitions) {
    builder.add_partition(column);
  }
  for (const HiddenColumn column : hidden) {
    builder.add_hidden(column);
  }
  return std::move(builder).finish();
}

std::optional<ColumnStatistics> estimate_constants(std::span<const FileLayout* const> files,
                                                   size_t field) {
  std::vector<const Value*> values;
  for (const FileLayout* file : files) {
    const Value* value = file->constant(field);
    if (value == nullptr) {
      return std::nullopt;
    }
    if (!value->is_null()) {
      values.push_back(value);
    }
  }
  ColumnStatistics result{.null_fraction = 1 - (static_cast<double>(values.size()) /
                                                static_cast<double>(files.size()))};
  std::ranges::sort(values, [](auto* a, auto* b) { return compare_values(*a, *b) < 0; });
  const auto repeats = std::ranges::unique(values, [](auto* a, auto* b) { return *a == *b; });
  values.erase(repeats.begin(), repeats.end());
  result.distinct_values = std::max<double>(1, static_cast<double>(values.size()));
  if (!values.empty()) {
    result.min = *values.front();
    result.max = *values.back();
  }
  return result;
}

}  // namespace trawl
