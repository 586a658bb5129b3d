// Files of any format under one schema: where each file has each of the table's columns.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "plan/table_source.h"
#include "storage/multifile/file_list.h"

namespace trawl {

// `_file`, `_pos` and `_row_offset`.
enum class HiddenColumn : uint8_t { File, Position, RowOffset };
inline constexpr HiddenColumn all_hidden_columns[] = {HiddenColumn::File, HiddenColumn::Position,
                                                      HiddenColumn::RowOffset};

struct TableLayout {
  // The stored fields, those that only folders give, and then the hidden ones.
  Schema schema;
  std::vector<HiddenColumn> hidden;

  std::optional<HiddenColumn> hidden_column(size_t field) const {
    const size_t visible = schema.fields.size() - hidden.size();
    return field < visible ? std::nullopt : std::optional(hidden[field - visible]);
  }
};

// A field of the table is stored in the file, or has one value for all its rows, or is one of the
// two positions, which the format's scan computes.
struct FileLayout {
  // For each field, its index among the file's columns. Their types may need widen_vector().
  std::vector<std::optional<uint32_t>> stored;
  // By ascending field: partition values, `_file`, and NULL for the columns that the file lacks.
  std::vector<std::pair<size_t, Value>> constants;

  // Null unless the field has one value.
  const Value* constant(size_t field) const;
};

struct UnitedFiles {
  TableLayout table;
  std::vector<FileLayout> files;
};

// The columns of one of the files. They live until unite_files() returns.
using ColumnsOfFile = std::function<std::vector<const Field*>(size_t file)>;

// Matches columns by name, in the order in which they first appear. Types that differ are widened
// if nothing is lost by that, and refused otherwise. A hidden column yields to a stored one of the
// same name.
//
// Where files also store a partition column, it keeps their type and takes the folders' values,
// unless the user spelled those folders out or their text does not fit the type.
UnitedFiles unite_files(const FileList& list, const ColumnsOfFile& columns_of,
                        std::span<const HiddenColumn> hidden, const QueryContext& context);

// Empty unless the field is a constant in every file.
std::optional<ColumnStatistics> estimate_constants(std::span<const FileLayout* const> files,
                                                   size_t field);

}  // namespace trawl
