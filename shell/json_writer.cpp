// A JSON array with one object per row and line. Numbers keep all their digits. What JSON has no
// form for, such as NaN or a date, is a string.

#include <fmt/core.h>

#include "shell/output_format.h"

namespace trawl::shell {
namespace {

void append_string(std::string_view text, std::string& out) {
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      out += {'\\', c};
    } else if (c == '\n') {
      out += "\\n";
    } else if (static_cast<unsigned char>(c) < 0x20) {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  out += '"';
}

bool is_finite(std::string_view number) {
  return number.back() >= '0' && number.back() <= '9';
}

class JsonWriter final : public RowWriter {
 public:
  explicit JsonWriter(Columns columns) : columns_(std::move(columns)) {}

  void write(std::span<const Cell> row, std::string& out) override {
    out += has_rows_ ? ",\n  {" : "[\n  {";
    has_rows_ = true;
    for (size_t i = 0; i < row.size(); ++i) {
      const ResultColumn& column = columns_[i];
      out += i > 0 ? ", " : "";
      append_string(column.name, out);
      out += ": ";
      if (!row[i]) {
        out += "null";
      } else if (column.is_number ? is_finite(*row[i]) : column.type == "BOOLEAN") {
        out += *row[i];
      } else {
        append_string(*row[i], out);
      }
    }
    out += '}';
  }

  void finish(std::string& out) override { out += has_rows_ ? "\n]\n" : "[]\n"; }

 private:
  Columns columns_;
  bool has_rows_ = false;
};

}  // namespace

std::unique_ptr<RowWriter> make_json_writer(const Columns& columns) {
  return std::make_unique<JsonWriter>(columns);
}

}  // namespace trawl::shell
