// CSV with a header line, quoted as in RFC 4180. NULL is an empty field and empty text is "", as in
// PostgreSQL.

#include <algorithm>

#include "shell/output_format.h"

namespace trawl::shell {
namespace {

void append_field(std::string_view text, std::string& out) {
  const auto is_special = [](char c) { return c == ',' || c == '"' || c == '\r' || c == '\n'; };
  if (!text.empty() && std::ranges::none_of(text, is_special)) {
    out += text;
    return;
  }
  out += '"';
  for (const char c : text) {
    out.append(c == '"' ? 2 : 1, c);
  }
  out += '"';
}

void append_line(std::span<const Cell> row, std::string& out) {
  for (const Cell& cell : row) {
    if (cell) {
      append_field(*cell, out);
    }
    out += ',';
  }
  out.back() = '\n';
}

class CsvWriter final : public RowWriter {
 public:
  explicit CsvWriter(const Columns& columns) {
    std::vector<Cell> names;
    for (const ResultColumn& column : columns) {
      names.emplace_back(column.name);
    }
    append_line(names, unwritten_header_);
  }

  void write(std::span<const Cell> row, std::string& out) override {
    write_header_once(out);
    append_line(row, out);
  }

  void finish(std::string& out) override { write_header_once(out); }

 private:
  // Held back so that a query that fails before its first row prints nothing.
  void write_header_once(std::string& out) {
    out += unwritten_header_;
    unwritten_header_.clear();
  }

  std::string unwritten_header_;
};

}  // namespace

std::unique_ptr<RowWriter> make_csv_writer(const Columns& columns) {
  return std::make_unique<CsvWriter>(columns);
}

}  // namespace trawl::shell
