// A JSON array with one object per row and line. Numbers keep all their digits. Lists are arrays,
// and structs and maps are objects. What JSON has no form for, such as NaN or a date, is a string.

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

void append_scalar(const ResultColumn& column, std::string_view text, std::string& out) {
  const bool is_finite_number = column.is_number && text.back() >= '0' && text.back() <= '9';
  if (is_finite_number || column.type == "BOOLEAN") {
    out += text;
  } else {
    append_string(text, out);
  }
}

// Rewrites the text of a nested value: [1, NULL], {'field': 1} or {key=1}. A scalar in it is in
// single quotes, with backslash escapes, if it could otherwise be taken for punctuation or NULL.
class NestedText {
 public:
  explicit NestedText(std::string_view text) : rest_(text) {}

  void append_value(const ResultColumn& column, std::string& out) {
    if (accept_null()) {
      out += "null";
    } else if (accept("[")) {
      append_items("[]", out, [&](size_t) { append_value(column.children.at(0), out); });
    } else if (!accept("{")) {
      append_scalar(column, take_scalar(), out);
    } else if (column.type.starts_with("MAP(")) {
      append_items("{}", out, [&](size_t) { append_entry(column, out); });
    } else {
      append_items("{}", out, [&](size_t i) { append_field(column.children.at(i), out); });
    }
  }

 private:
  template <typename AppendItem>
  void append_items(std::string_view brackets, std::string& out, const AppendItem& append_item) {
    out += brackets[0];
    if (!rest_.starts_with(brackets[1])) {
      append_item(0);
      for (size_t i = 1; accept(", "); ++i) {
        out += ", ";
        append_item(i);
      }
    }
    accept(brackets.substr(1));
    out += brackets[1];
  }

  void append_field(const ResultColumn& field, std::string& out) {
    append_string(take_scalar(), out);
    accept(": ");
    append_value(field, out += ": ");
  }

  // JSON's keys are strings, so any other key becomes the string of its JSON.
  void append_entry(const ResultColumn& map, std::string& out) {
    std::string key;
    append_value(map.children.at(0), key);
    if (key.starts_with('"')) {
      out += key;
    } else {
      append_string(key, out);
    }
    accept("=");
    append_value(map.children.at(1), out += ": ");
  }

  std::string_view bare_word() const { return rest_.substr(0, rest_.find_first_of(",=]}")); }

  bool accept_null() {
    return rest_.starts_with("NULL") && bare_word() == "NULL" && accept("NULL");
  }

  bool accept(std::string_view prefix) {
    const bool is_there = rest_.starts_with(prefix);
    rest_.remove_prefix(is_there ? prefix.size() : 0);
    return is_there;
  }

  std::string take_scalar() {
    std::string text;
    if (accept("'")) {
      while (!accept("'")) {
        accept("\\");
        text += rest_.at(0);
        rest_.remove_prefix(1);
      }
    } else {
      text = bare_word();
      rest_.remove_prefix(text.size());
    }
    return text;
  }

  std::string_view rest_;
};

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
      } else if (column.children.empty()) {
        append_scalar(column, *row[i], out);
      } else {
        NestedText(*row[i]).append_value(column, out);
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
