// COPY .. TO: picks a file format, and reads its options.

#include <limits>
#include <numeric>

#include "base/names.h"
#include "engine/copy_options.h"
#include "engine/copy_partitioning.h"
#include "engine/option_values.h"
#include "engine/result_schema.h"
#include "engine/write.h"
#include "storage/compressed_output.h"
#include "storage/csv/csv_writer.h"
#include "storage/file_system.h"
#include "storage/ipc/ipc_writer.h"
#include "storage/json/json_writer.h"
#include "storage/multifile/partitioned_writer.h"
#include "storage/parquet/parquet_writer.h"
#include "storage/text_checking_writer.h"

namespace trawl {
namespace {

constexpr int most = std::numeric_limits<int>::max();

int64_t parse_count(const std::string& text) {
  return parse_integer(text, 1, most);
}

int parse_level(const std::string& text) {
  return static_cast<int>(parse_integer(text, -most, most));
}

FileCompression parse_file_compression(const std::string& text) {
  const std::string name = fold_name(text);
  if (name == "gzip" || name == "zstd") {
    return name == "gzip" ? FileCompression::Gzip : FileCompression::Zstd;
  }
  if (name != "none" && name != "uncompressed") {
    throw error(sqlstate::invalid_parameter_value, "text files have no compression \"{}\"", text)
        .with_hint("Use gzip, zstd or uncompressed.");
  }
  return FileCompression::None;
}

// What a path's ending asks for, as in ".csv.gz".
struct PathEnding {
  std::string format;
  FileCompression compression = FileCompression::None;
};

PathEnding read_ending(const std::string& path) {
  const size_t dot = path.rfind('.');
  const std::string last = dot == std::string::npos ? "" : fold_name(path.substr(dot + 1));
  if (last == "gz" || last == "zst") {
    return {read_ending(path.substr(0, dot)).format,
            last == "gz" ? FileCompression::Gzip : FileCompression::Zstd};
  }
  return {last};
}

bool is_json_format(std::string_view format) {
  return format == "json" || format == "jsonl" || format == "ndjson";
}

bool is_text_format(std::string_view format) {
  return format == "csv" || format == "tsv" || is_json_format(format);
}

// The FORMAT option, or else the path's extension. A folder has Parquet files.
std::string choose_format(const std::string& path, CopyOptions& options) {
  const auto is_known = [](std::string_view format) {
    return is_text_format(format) || format == "parquet" || format == "arrow" ||
           format == "feather" || format == "arrows";
  };
  if (const syntax::Option* option = options.find("format")) {
    if (!is_known(fold_name(option->value))) {
      throw error(sqlstate::feature_not_supported, "COPY cannot write the format \"{}\"",
                  option->value)
          .with_hint("The formats are parquet, csv, tsv, json, arrow and arrows.")
          .at(option->name.offset);
    }
    return fold_name(option->value);
  }
  const PathEnding ending = read_ending(path);
  if (is_known(ending.format) &&
      (ending.compression == FileCompression::None || is_text_format(ending.format))) {
    return ending.format;
  }
  if (options.find("partition_by") != nullptr) {
    return "parquet";
  }
  throw error(sqlstate::invalid_parameter_value, "cannot tell a format from the name \"{}\"", path)
      .with_hint("Add (FORMAT parquet) or (FORMAT csv).");
}

// For rows that wait to be written.
size_t buffer_size(const StatementContext& context) {
  constexpr size_t largest = 1 << 30;
  return std::min(context.query().memory->limit() / 4, largest);
}

struct FileWriting {
  std::string_view title;
  std::string extension;
  WriterFactory make_writer;
};

FileWriting write_parquet(const Schema& schema, CopyOptions& options,
                          const StatementContext& context) {
  ParquetWriteOptions chosen;
  chosen.row_group_bytes = std::min(chosen.row_group_bytes, buffer_size(context));
  options.read("compression", chosen.compression);
  options.read("compression_level", chosen.compression_level, parse_level);
  options.read("row_group_size", chosen.row_group_rows, parse_count);
  options.read("page_rows", chosen.page_rows, parse_count);
  options.read("page_size", chosen.page_bytes, [](const std::string& text) {
    return static_cast<int64_t>(std::clamp<size_t>(parse_size(text), 1, most / 2));
  });
  options.read("field_ids", chosen.field_ids, [&](const std::string& text) {
    const bool is_wanted = same_name(text, "auto") || parse_boolean(text);
    std::vector<int32_t> ids(is_wanted ? count_parquet_fields(schema) : 0);
    std::iota(ids.begin(), ids.end(), 1);
    return ids;
  });
  return {"Parquet", ".parquet", [=, &context](std::unique_ptr<OutputFile> file) {
            return make_parquet_writer(std::move(file), schema, chosen, context.query());
          }};
}

FileWriting write_arrow(const Schema& schema, const std::string& format, CopyOptions& options) {
  IpcWriteOptions chosen{format == "arrows" ? IpcFormat::Stream : IpcFormat::File};
  options.read("compression", chosen.compression);
  options.read("compression_level", chosen.compression_level, parse_level);
  return {"Arrow", '.' + format, [=](std::unique_ptr<OutputFile> file) {
            return make_ipc_writer(std::move(file), schema, chosen);
          }};
}

FileWriting write_text(const Schema& schema, const std::string& format, const std::string& path,
                       CopyOptions& options, const QueryContext& context) {
  CsvWriteOptions chosen{.delimiter = format == "tsv" ? "\t" : ","};
  FileCompression compression = read_ending(path).compression;
  std::optional<int> level;
  const bool is_json = is_json_format(format);
  if (!is_json) {
    options.read("header", chosen.header, parse_boolean);
    options.read("delimiter", chosen.delimiter);
    options.read("null", chosen.null_text);
  }
  options.read("compression", compression, parse_file_compression);
  options.read("compression_level", level, parse_level);
  std::string extension = '.' + format;
  if (compression != FileCompression::None) {
    extension += compression == FileCompression::Gzip ? ".gz" : ".zst";
  }
  return {is_json ? "JSON" : "CSV", extension, [=, &context](std::unique_ptr<OutputFile> file) {
            file = compress_output(std::move(file), compression, level, context);
            return is_json ? make_json_writer(std::move(file), schema, context)
                           : make_csv_writer(std::move(file), schema, chosen, context);
          }};
}

}  // namespace

Write plan_write(const syntax::CopyTo& statement, StatementContext& context) {
  const std::string& path = statement.path;
  context.require_writable("COPY");
  context.require_external_access(path);
  if (path.empty()) {
    throw error(sqlstate::invalid_parameter_value, "the path to COPY to is empty");
  }
  CopyOptions options(statement);
  const std::string format = choose_format(path, options);
  // Columns that are looked up by name must have distinct ones, as a table's must.
  const Plan rows = (format == "csv" || format == "tsv") && options.find("partition_by") == nullptr
                        ? bind_query(*statement.query, context.binding())
                        : bind_definition(*statement.query, {}, context.binding());
  const Schema schema = result_schema(rows);
  Partitioning partitioning = read_partitioning(schema, options);
  partitioning.most_buffered_bytes = buffer_size(context);
  const ExistingFiles existing = read_existing_files(options, partitioning);

  Schema stored{.metadata = partitioning.keys.empty() ? schema.metadata : Metadata()};
  for (const size_t column : partitioning.stored) {
    stored.fields.push_back(schema.fields[column]);
  }
  const QueryContext& query = context.query();
  const FileWriting writing = is_text_format(format)
                                  ? write_text(stored, format, path, options, query)
                              : format == "parquet" ? write_parquet(stored, options, context)
                                                    : write_arrow(stored, format, options);
  options.require_all_known(writing.title);
  if (partitioning.keys.empty()) {
    return {"COPY", path, rows, [=, &query] {
              return checking_text(writing.make_writer(create_file(path, query)), schema);
            }};
  }
  return {"COPY", path, rows, [=, &query] {
            auto folder = std::make_unique<OutputFolder>(path, writing.extension, existing, query);
            return checking_text(make_partitioned_writer(std::move(folder), schema, partitioning,
                                                         writing.make_writer, query),
                                 schema);
          }};
}

}  // namespace trawl
