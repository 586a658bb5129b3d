#include "storage/csv/csv_table.h"

#include "base/names.h"
#include "function/text_scanner.h"
#include "storage/csv/layout.h"
#include "storage/text/chunk_reader.h"
#include "storage/text/text_table.h"

namespace trawl::csv {
namespace {

using text::Cell;
using text::Flaw;

struct Format {
  Layout layout;
  // The names, folded.
  std::vector<std::string> keys;
  CsvOptions csv;
  const TextOptions& options;
};

// 12E3 is a gate, a part or a hexadecimal id. Programs write that number with a point, a signed
// exponent or a small e.
bool is_code(std::string_view value) {
  TextScanner scanner(trim_spaces(value));
  return !scanner.take_digits().empty() && scanner.accept('E') && !scanner.take_digits().empty() &&
         scanner.at_end();
}

class CsvRecords final : public text::Records {
 public:
  CsvRecords(text::ChunkPtr chunk, const Format& format, const QueryContext& context)
      : chunk_(std::move(chunk)), format_(format), context_(context), tokens_(context.memory) {
    Tokenizer tokenizer(without_footer(), format.layout.dialect);
    while (!tokenizer.at_end()) {
      const size_t start = tokenizer.position();
      const size_t first = tokens_.size();
      const RecordState state = tokenizer.read_record(tokens_);
      if (accept(state, start, tokenizer.position(), first)) {
        offsets_.push_back(static_cast<uint32_t>(start));
      } else {
        tokens_.resize(first);
      }
    }
    if (chunk_->is_last && !format.csv.footer) {
      refuse_totals();
    }
  }

  void observe(text::Evidence& table) override {
    table.max_fields = text::max_columns;
    for (size_t column = 0; column < format_.keys.size(); ++column) {
      text::Evidence& evidence = table.fields[table.find_field(format_.keys[column], column)];
      evidence.name = format_.layout.names[column];
      evidence.is_between_semicolons = format_.layout.dialect.delimiter == ';';
      evidence.is_between_commas = format_.layout.dialect.delimiter == ',';
      // A declared type needs conventions, however many other values do not fit it.
      const bool is_declared = std::ranges::any_of(format_.options.types, [&](const Field& field) {
        return field.type.id() != TypeId::Text && !field.type.is_nested() &&
               same_name(field.name, evidence.name);
      });
      for (Row record = 0; record < size() && (is_declared || !evidence.is_text()); ++record) {
        const Cell value = cell(record, column);
        const text::Fits allowed = !is_declared && is_code(value.text()) ? 0 : text::fits::types;
        evidence.add_scalar(value.text(), allowed, *chunk_, offsets_[record], format_.options);
      }
    }
  }

  void select(const text::Reading& table, std::span<const size_t> /*columns*/) override {
    table_ = &table;
  }

  Vector read(size_t column, Rows records, const text::OnMisfit& on_misfit) override {
    const text::Reading& reading = table_->children[column];
    const size_t own = std::ranges::find(format_.keys, reading.key) - format_.keys.begin();
    if (own == format_.keys.size()) {
      return Vector::nulls(reading.type, records.size());
    }
    Array<Cell> cells(records.size());
    for (size_t i = 0; i < records.size(); ++i) {
      cells[i] = cell(records[i], own);
    }
    return convert_cells(cells, reading, {chunk_, format_.options, context_, on_misfit});
  }

 private:
  std::string_view text_of(const Token& token) const {
    return {chunk_->bytes.data() + token.start, token.size};
  }
  bool is_blank(const Token& token) const { return trim_spaces(text_of(token)).empty(); }

  [[gnu::always_inline]] Cell cell(Row record, size_t column) const {
    const Token token = tokens_[(record * format_.layout.width) + column];
    std::string_view value = text_of(token);
    const auto& nulls = format_.options.nulls;
    if (token.has_escapes) {
      value = unescape(value, format_.layout.dialect, chunk_->strings);
    } else if (!token.is_quoted &&
               (value.empty() || (nulls && std::ranges::count(*nulls, value) > 0))) {
      value = {};
    }
    return {value.data(), static_cast<uint32_t>(value.size()), record};
  }

  std::string_view without_footer() const {
    std::string_view text = chunk_->text();
    const std::string blanks = {' ', '\t', '\r', '\n', format_.layout.dialect.delimiter};
    for (size_t left = chunk_->is_last ? format_.csv.footer.value_or(0) : 0; left > 0; --left) {
      if (text.empty() && !chunk_->is_first) {
        throw error(sqlstate::limit_exceeded, "the footer of \"{}\" is longer than {} bytes",
                    chunk_->path, text::ChunkReader::least_last_size);
      }
      if (text.empty()) {
        break;
      }
      text = text.substr(0, text::last_line(text.substr(0, text.find_last_not_of(blanks) + 1)));
    }
    return text;
  }

  // Whether the tokens from `first` on, read from `start` to `end`, are a row of the table.
  bool accept(RecordState state, size_t start, size_t end, size_t first) {
    if (state != RecordState::Whole) {
      flaws_.push_back({start,
                        state == RecordState::UnclosedQuote
                            ? "a quote is never closed"
                            : "a quoted field goes on after its closing quote",
                        "If quotes are plain text here, set quote => ''. If a backslash protects "
                        "them, set escape => '\\'."});
      return false;
    }
    const std::span<const Token> fields(tokens_.begin() + first, tokens_.end());
    const size_t width = format_.layout.width;
    const auto blank = [&](const Token& token) { return is_blank(token); };
    // Alone in its line, "" is how an empty string is told from a blank line.
    if (std::ranges::all_of(fields, blank) && !(width == 1 && fields[0].is_quoted)) {
      // An empty line is a row only where a row has no delimiter.
      return (fields.size() > 1 || width == 1) && accept_blank_row(start, first);
    }
    if (chunk_->has_invalid_text && !text::is_utf8(chunk_->text().substr(start, end - start))) {
      flaws_.push_back(Flaw::invalid_text(start));
      return false;
    }
    if (fields.size() > width || (fields.size() < width && !format_.csv.null_padding)) {
      flaws_.push_back(
          {start,
           fmt::format("expected {} field{} but found {}", width, width == 1 ? "" : "s",
                       fields.size()),
           "Check the option delimiter. Set skip or footer for lines above or below the "
           "table, and null_padding => true for short rows."});
      return false;
    }
    if (!std::ranges::all_of(fields.subspan(std::min(format_.keys.size(), fields.size())), blank)) {
      flaws_.push_back({start, "there is a value beyond the last column that has a name",
                        "Name all the columns with the option names."});
      return false;
    }
    if (repeats_header(fields)) {
      flaws_.push_back({start, "the header is repeated", "If it is data, set header => true."});
      return false;
    }
    tokens_.resize(first + width, Token{0, 0, 0, 0});
    return true;
  }

  bool accept_blank_row(size_t start, size_t first) {
    const std::optional<bool> keeps = format_.csv.keep_blank_rows;
    if (keeps.value_or(format_.layout.has_row_mark) && format_.layout.width > 0) {
      tokens_.resize(first + format_.layout.width, Token{0, 0, 0, 0});
      return true;
    }
    if (!keeps) {
      blank_rows_.push_back(static_cast<uint32_t>(start));
    }
    return false;
  }

  // Files that were joined end to end do, and every column would become TEXT.
  bool repeats_header(std::span<const Token> fields) const {
    const std::vector<std::string>& names = format_.layout.names;
    return names.size() > 1 && fields.size() >= names.size() && !format_.csv.header &&
           std::ranges::equal(fields.first(names.size()), names, {},
                              [&](const Token& field) { return text_of(field); });
  }

  // A last row such as "Total,,,12.5" would count everything twice.
  void refuse_totals() const {
    if (size() < 2) {
      return;
    }
    const auto last = static_cast<Row>(size() - 1);
    const auto is_number = [&](Row record, size_t column) {
      const std::string_view value = trim_spaces(cell(record, column).text());
      return (text::examine(value, format_.options).fits & text::fits::numbers) != 0;
    };
    size_t labels = 0;
    size_t numbers = 0;
    for (size_t column = 0; column < format_.keys.size(); ++column) {
      const std::string value = fold_name(trim_spaces(cell(last, column).text()));
      if (value == "total" || value == "totals" || value == "total:" || value == "grand total") {
        ++labels;
      } else if (is_number(last, column)) {
        ++numbers;
      } else if (!value.empty()) {
        return;
      }
    }
    if (labels == 1 && numbers > 0) {
      throw chunk_
          ->error_at(offsets_[last], sqlstate::bad_file_format, "this looks like a row of totals")
          .with_hint("Set footer => 1 to leave it out, or footer => 0 if it is data.");
    }
  }

  text::ChunkPtr chunk_;
  const Format& format_;
  const QueryContext& context_;
  const text::Reading* table_ = nullptr;
  // Row by row.
  Array<Token> tokens_;
};

class CsvFile final : public text::TextFile {
 public:
  CsvFile(const text::Chunk& head, const CsvOptions& csv, const TextOptions& options)
      : format_{detect_layout(head, csv, options), {}, csv, options} {
    std::ranges::transform(format_.layout.names, std::back_inserter(format_.keys), fold_name);
  }

  uint64_t leading_lines() const override { return format_.layout.leading_lines; }
  size_t max_record_size() const override { return size_t{128} << 20U; }
  size_t last_boundary(std::string_view text, bool /*is_first*/) const override {
    return last_record_end(text, format_.layout.dialect);
  }
  std::unique_ptr<text::Records> parse(text::ChunkPtr chunk,
                                       const QueryContext& context) const override {
    return std::make_unique<CsvRecords>(std::move(chunk), format_, context);
  }

 private:
  Format format_;
};

}  // namespace
}  // namespace trawl::csv

namespace trawl {

TableSourcePtr open_csv(const FileList& files, const CsvOptions& csv, TextOptions text,
                        const QueryContext& context) {
  if (csv.delimiter && (csv.delimiter == csv.quote || csv.delimiter == csv.escape)) {
    throw error(sqlstate::invalid_parameter_value,
                "the delimiter must differ from the quote and the escape");
  }
  const auto detect = [&](const text::Chunk& head, const TextOptions& options) {
    return std::make_unique<csv::CsvFile>(head, csv, options);
  };
  return text::open_text(files, detect, std::move(text), context);
}

}  // namespace trawl
