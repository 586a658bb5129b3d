// COPY .. TO: picks a file format, and reads its options.

#include <limits>

#include "base/names.h"
#include "engine/option_values.h"
#include "engine/result_schema.h"
#include "engine/write.h"
#include "storage/csv/csv_writer.h"
#include "storage/parquet/parquet_writer.h"

namespace trawl {
namespace {

using OptionReader = std::pair<std::string, std::function<void(const std::string&)>>;

void read_options(const syntax::CopyTo& statement, std::string_view format,
                  const std::vector<OptionReader>& readers) {
  std::vector<std::string> known = {"format"};
  for (const OptionReader& reader : readers) {
    known.push_back(reader.first);
  }
  for (const auto& [name, value] : statement.options) {
    const auto reader = std::ranges::find(readers, name.text, &OptionReader::first);
    if (reader == readers.end() && name.text != "format") {
      throw error(sqlstate::syntax_error, "{} has no option \"{}\"", format, name.text)
          .with_hint(suggest_name(name.text, known))
          .at(name.offset);
    }
    try {
      if (reader != readers.end()) {
        reader->second(value);
      }
    } catch (const Error& cause) {
      throw cause.at(name.offset);
    }
  }
}

ParquetWriteOptions parquet_options(const syntax::CopyTo& statement) {
  ParquetWriteOptions options;
  using Text = const std::string&;
  constexpr int most = std::numeric_limits<int>::max();
  read_options(
      statement, "Parquet",
      {{"compression", [&](Text value) { options.compression = value; }},
       {"compression_level",
        [&](Text value) { options.compression_level = parse_integer(value, -most, most); }},
       {"row_group_size",
        [&](Text value) { options.row_group_size = parse_integer(value, 1, most); }}});
  return options;
}

CsvWriteOptions csv_options(const syntax::CopyTo& statement, std::string_view format) {
  CsvWriteOptions options{.delimiter = format == "tsv" ? "\t" : ","};
  using Text = const std::string&;
  read_options(statement, "CSV",
               {{"header", [&](Text value) { options.header = parse_boolean(value); }},
                {"delimiter", [&](Text value) { options.delimiter = value; }},
                {"null", [&](Text value) { options.null_text = value; }}});
  return options;
}

// The FORMAT option, or else the path's extension.
std::string choose_format(const syntax::CopyTo& statement) {
  const auto is_known = [](std::string_view format) {
    return format == "parquet" || format == "csv" || format == "tsv";
  };
  for (const auto& [name, value] : statement.options) {
    if (name.text != "format") {
      continue;
    }
    if (!is_known(fold_name(value))) {
      throw error(sqlstate::feature_not_supported, "COPY cannot write the format \"{}\"", value)
          .with_hint("The formats are parquet, csv and tsv.")
          .at(name.offset);
    }
    return fold_name(value);
  }
  std::string extension = fold_name(statement.path.substr(statement.path.rfind('.') + 1));
  if (!is_known(extension)) {
    throw error(sqlstate::invalid_parameter_value, "cannot tell a format from the name \"{}\"",
                statement.path)
        .with_hint("Add (FORMAT parquet) or (FORMAT csv).");
  }
  return extension;
}

}  // namespace

Write plan_write(const syntax::CopyTo& statement, StatementContext& context) {
  context.require_writable("COPY");
  context.require_external_access(statement.path);
  const std::string format = choose_format(statement);
  if (format == "parquet") {
    // A Parquet file's columns must have distinct names, as a table's must.
    const Plan rows = bind_definition(*statement.query, {}, context.binding());
    return {"COPY", statement.path, rows, [&, rows, options = parquet_options(statement)] {
              return make_parquet_writer(statement.path, result_schema(rows), options,
                                         context.query());
            }};
  }
  const Plan rows = bind_query(*statement.query, context.binding());
  return {"COPY", statement.path, rows, [&, rows, options = csv_options(statement, format)] {
            return make_csv_writer(statement.path, result_schema(rows), options, context.query());
          }};
}

}  // namespace trawl
