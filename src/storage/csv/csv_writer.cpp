// CSV as PostgreSQL writes it: a value is quoted only where it would be misread otherwise.
// The header also has the mark of row_mark.h, unless the file is known to have no blank row.

#include "storage/csv/csv_writer.h"

#include <algorithm>
#include <array>
#include <optional>

#include "expr/evaluator.h"
#include "storage/csv/row_mark.h"

namespace trawl {
namespace {

constexpr std::string_view reserved = "\"\r\n";
constexpr size_t flush_size = 1 << 20;

Evaluator casts_to_text(const Schema& schema, const QueryContext& context) {
  std::vector<ColumnId> layout;
  std::vector<Expr> casts;
  for (const Field& field : schema.fields) {
    layout.push_back(static_cast<ColumnId>(layout.size()));
    casts.push_back(make_cast(make_column(layout.back(), field.type), TypeId::Text));
  }
  return {casts, layout, context};
}

class CsvWriter final : public TableWriter {
 public:
  CsvWriter(std::unique_ptr<OutputFile> file, const Schema& schema, const CsvWriteOptions& options,
            const QueryContext& context)
      : options_(options), to_text_(casts_to_text(schema, context)), file_(std::move(file)) {
    for (const char special : std::string(reserved) + options.delimiter) {
      needs_quotes_[static_cast<uint8_t>(special)] = true;
    }
    if (schema.fields.size() == 1) {
      // No line shows the delimiter, so a reader may take any of these for it.
      for (const char special : {',', ';', '\t', '|'}) {
        needs_quotes_[static_cast<uint8_t>(special)] = true;
      }
    }
    if (options.header) {
      add_line(schema.fields.size(), [&](size_t column) { add_name(schema.fields[column].name); });
    }
  }

  void write(const Batch& batch) override {
    const Batch texts = to_text_.evaluate(batch);
    for (size_t row = 0; row < texts.size; ++row) {
      const size_t start = pending_.size();
      add_line(texts.columns.size(), [&](size_t column) {
        const Vector& values = texts.columns[column];
        if (values.is_null(row)) {
          pending_ += options_.null_text;
        } else {
          add_value(values.base().values<StringView>()[values.base_row(row)].text());
        }
      });
      if (unmarked_name_ && (pending_.size() >= flush_size || is_blank_from(start))) {
        mark_header();
      }
      if (pending_.size() >= flush_size) {
        flush();
      }
    }
  }

  void commit() override {
    flush();
    file_->commit();
  }

 private:
  template <class AddCell>
  void add_line(size_t columns, const AddCell& add_cell) {
    for (size_t column = 0; column < columns; ++column) {
      if (column > 0) {
        pending_ += options_.delimiter.front();
      }
      add_cell(column);
    }
    pending_ += '\n';
  }

  void add_name(std::string_view name) {
    if (!unmarked_name_ && csv::is_plain_name(name, options_.delimiter.front()) &&
        name != options_.null_text) {
      unmarked_name_ = {pending_.size(), pending_.size() + name.size()};
    }
    add_value(name);
  }

  bool is_blank_from(size_t start) const {
    return std::all_of(pending_.begin() + start, pending_.end(), [&](char byte) {
      return is_space(byte) || byte == '"' || byte == options_.delimiter.front();
    });
  }

  void mark_header() {
    pending_.insert(unmarked_name_->second, 1, '"');
    pending_.insert(unmarked_name_->first, 1, '"');
    unmarked_name_.reset();
  }

  void add_value(std::string_view text) {
    const auto is_special = [&](char byte) { return needs_quotes_[static_cast<uint8_t>(byte)]; };
    // A bare empty field is read as NULL, whatever else stands for it.
    if (!text.empty() && text != options_.null_text && std::ranges::none_of(text, is_special)) {
      pending_ += text;
      return;
    }
    pending_ += '"';
    for (const char byte : text) {
      pending_.append(byte == '"' ? 2 : 1, byte);
    }
    pending_ += '"';
  }

  void flush() {
    file_->append(pending_);
    pending_.clear();
  }

  CsvWriteOptions options_;
  Evaluator to_text_;
  std::unique_ptr<OutputFile> file_;
  std::array<bool, 256> needs_quotes_{};
  std::string pending_;
  // Where the name that would carry the mark starts and ends in `pending_`.
  std::optional<std::pair<size_t, size_t>> unmarked_name_;
};

}  // namespace

std::unique_ptr<TableWriter> make_csv_writer(std::unique_ptr<OutputFile> file, const Schema& schema,
                                             const CsvWriteOptions& options,
                                             const QueryContext& context) {
  if (options.delimiter.size() != 1 || options.delimiter.find_first_of(reserved) == 0) {
    throw error(sqlstate::invalid_parameter_value,
                "the delimiter must be one ASCII character other than a quote or a line break");
  }
  if (options.null_text.find_first_of(std::string(reserved) + options.delimiter) !=
      std::string::npos) {
    throw error(sqlstate::invalid_parameter_value,
                "the text for NULL cannot hold the delimiter, a quote or a line break");
  }
  return std::make_unique<CsvWriter>(std::move(file), schema, options, context);
}

}  // namespace trawl
