#include "storage/parquet/file_set.h"

#include <algorithm>

#include "base/names.h"
#include "function/cast.h"

namespace trawl::pq {
namespace {

bool widens_to(const Type& from, const Type& to) {
  if (from == to || from.id() == TypeId::Null) {
    return true;
  }
  if (from.is_list() && to.is_list()) {
    return widens_to(from.element(), to.element());
  }
  // A timestamp may be out of range in nanoseconds, but that is an error and not a silent loss.
  const bool gains_nanoseconds = from.id() == to.id() && to.unit() == TimeUnit::Nanosecond;
  return gains_nanoseconds || (!from.is_nested() && cast_is_lossless(from, to));
}

// The first field of that name which the file has not filled yet, or else the number of fields. A
// file may have both "a" and "A", so the exact spelling is tried first.
size_t match_field(const FileSet& set, const TableFile& file, const std::string& name,
                   size_t likely) {
  const std::vector<Field>& fields = set.schema.fields;
  if (likely < fields.size() && file.columns[likely] == nullptr && fields[likely].name == name) {
    return likely;
  }
  for (const bool is_exact : {true, false}) {
    for (size_t i = 0; !set.files.empty() && i < fields.size(); ++i) {
      if (file.columns[i] == nullptr &&
          (is_exact ? fields[i].name == name : same_name(fields[i].name, name))) {
        return i;
      }
    }
  }
  return fields.size();
}

void widen_field(FileSet& set, size_t index, const TableFile& file) {
  Field& field = set.schema.fields[index];
  const Field& added = file.columns[index]->field;
  field.nullable = field.nullable || added.nullable;
  if (field.type == added.type) {
    return;
  }
  const auto common = common_type(field.type, added.type);
  if (!common || !widens_to(field.type, *common) || !widens_to(added.type, *common)) {
    const auto earlier =
        std::find_if(set.files.rbegin(), set.files.rend(), [&](const TableFile& other) {
          return index < other.columns.size() && other.columns[index] != nullptr &&
                 other.columns[index]->field.type != added.type;
        });
    throw error(sqlstate::datatype_mismatch, R"(column "{}" is {} in "{}" but {} in "{}")",
                field.name, earlier->columns[index]->field.type.to_string(),
                earlier->footer->identity().path, added.type.to_string(),
                file.footer->identity().path)
        .with_hint("Read the files separately, cast the column, and combine them with UNION ALL.");
  }
  field.type = *common;
  field.metadata.clear();
}

void add_file(FileSet& set, std::shared_ptr<const Footer> footer) {
  std::vector<Field>& fields = set.schema.fields;
  TableFile file{std::move(footer), set.row_count, std::vector<const FileColumn*>(fields.size())};
  size_t index = SIZE_MAX;
  for (const FileColumn& column : file.footer->schema().columns) {
    index = match_field(set, file, column.field.name, index + 1);
    if (index == fields.size()) {
      fields.push_back(column.field);
      file.columns.push_back(&column);
    } else {
      file.columns[index] = &column;
      widen_field(set, index, file);
    }
  }
  if (__builtin_add_overflow(set.row_count, file.footer->row_count(), &set.row_count)) {
    throw error(sqlstate::limit_exceeded, "the files have too many rows");
  }
  set.files.push_back(std::move(file));
}

// A stored column of the same name takes its place.
void add_hidden_column(FileSet& set, HiddenColumn column, const std::string& name, TypeId type) {
  std::vector<Field>& fields = set.schema.fields;
  if (std::ranges::none_of(fields,
                           [&](const Field& field) { return same_name(field.name, name); })) {
    fields.push_back({name, type, /*nullable=*/false});
    set.hidden.push_back(column);
  }
}

}  // namespace

FileSet unite_files(std::vector<std::shared_ptr<const Footer>> footers) {
  FileSet set;
  set.schema.metadata = footers.front()->schema().metadata;
  for (auto& footer : footers) {
    add_file(set, std::move(footer));
  }
  const size_t stored = set.schema.fields.size();
  add_hidden_column(set, HiddenColumn::File, "_file", TypeId::Text);
  add_hidden_column(set, HiddenColumn::Position, "_pos", TypeId::Int64);
  add_hidden_column(set, HiddenColumn::RowOffset, "_row_offset", TypeId::Int64);
  for (TableFile& file : set.files) {
    file.columns.resize(set.schema.fields.size());
    for (size_t i = 0; i < stored; ++i) {
      set.schema.fields[i].nullable |= file.columns[i] == nullptr;
    }
  }
  return set;
}

}  // namespace trawl::pq
