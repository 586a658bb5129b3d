// The forms in which the shell prints a result.

#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trawl/result.h"

namespace trawl::shell {

enum class OutputFormat { Table, Csv, Json, Markdown };

std::optional<OutputFormat> output_format_named(std::string_view name);

// A value as text, or nothing for NULL.
using Cell = std::optional<std::string_view>;
using Columns = std::vector<ResultColumn>;

// Turns one result into text, which it appends to `out` as soon as it can.
class RowWriter {
 public:
  virtual ~RowWriter() = default;

  virtual void write(std::span<const Cell> row, std::string& out) = 0;
  virtual void finish(std::string& out) = 0;
};

// What a table may leave out to suit a terminal.
struct TableLimits {
  static constexpr size_t none = std::numeric_limits<size_t>::max();

  size_t rows = none;
  size_t width = none;
};

std::unique_ptr<RowWriter> make_table_writer(const Columns& columns, TableLimits limits);
std::unique_ptr<RowWriter> make_markdown_writer(const Columns& columns);
std::unique_ptr<RowWriter> make_csv_writer(const Columns& columns);
std::unique_ptr<RowWriter> make_json_writer(const Columns& columns);

std::unique_ptr<RowWriter> make_writer(OutputFormat format, const Result& result,
                                       TableLimits limits);

}  // namespace trawl::shell
