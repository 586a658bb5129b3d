#include "engine/storage_clauses.h"

#include <algorithm>
#include <filesystem>
#include <limits>

#include "base/names.h"
#include "engine/field_path.h"
#include "engine/option_values.h"
#include "expr/evaluator.h"
#include "storage/file_system.h"
#include "storage/iceberg/single_value.h"
#include "storage/iceberg/write/column_rules.h"
#include "storage/iceberg/write/new_files.h"
#include "storage/iceberg/write/spec_change.h"

namespace trawl {
namespace {

using iceberg::TransformKind;

constexpr std::string_view codec_property = "write.parquet.compression-codec";

constexpr std::pair<std::string_view, std::string_view> short_names[] = {
    {"format_version", "format-version"},
    {"format-version", "format-version"},
    {"location", "location"},
    {"comment", "comment"},
    {"compression", codec_property},
    {"compression_level", "write.parquet.compression-level"},
    {"target_file_size", "write.target-file-size-bytes"},
};

// Files there would be outside the table's location, where another table's may be too.
constexpr std::string_view folder_properties[] = {"write.data.path", "write.metadata.path",
                                                  "write.folder-storage.path",
                                                  "write.object-storage.path"};

constexpr std::string_view count_endings[] = {"-ms",    "-max",     "-retries",      "-to-merge",
                                              "-limit", "-to-keep", ".max-snapshots"};

constexpr std::pair<std::string_view, TransformKind> transform_names[] = {
    {"identity", TransformKind::Identity}, {"bucket", TransformKind::Bucket},
    {"truncate", TransformKind::Truncate}, {"year", TransformKind::Year},
    {"years", TransformKind::Year},        {"month", TransformKind::Month},
    {"months", TransformKind::Month},      {"day", TransformKind::Day},
    {"days", TransformKind::Day},          {"date", TransformKind::Day},
    {"hour", TransformKind::Hour},         {"hours", TransformKind::Hour},
    {"date_hour", TransformKind::Hour},    {"void", TransformKind::Void},
};

// In the spelling that other engines read. Iceberg's names tell what kind of value they take.
std::string property_value(std::string_view property, const std::string& text) {
  if (property == codec_property) {
    const std::string codec = fold_name(text);
    return codec == "none" ? "uncompressed" : codec;
  }
  if (!property.starts_with("write.") && !property.starts_with("commit.") &&
      !property.starts_with("history.") && !property.starts_with("gc.") &&
      !property.starts_with("trawl.")) {
    return text;
  }
  if (property.ends_with("enabled")) {
    return parse_boolean(text) ? "true" : "false";
  }
  if (property.ends_with("-bytes")) {
    return std::to_string(parse_size(text));
  }
  if (std::ranges::any_of(count_endings, [&](auto ending) { return property.ends_with(ending); })) {
    return std::to_string(parse_integer(text, 0, std::numeric_limits<int64_t>::max()));
  }
  return text;
}

void read_option(const std::string& property, const std::string& text, TableOptions& options) {
  if (property == "format-version") {
    options.format_version = parse_integer(text, 2, iceberg::latest_format_version);
  } else if (property == "location") {
    options.location = text;
  } else if (std::ranges::count(folder_properties, property) > 0) {
    throw error(sqlstate::feature_not_supported, "a table's files stay under its location");
  } else {
    options.properties[property] = property_value(property, text);
  }
}

iceberg::Transform read_transform(const syntax::PartitionTerm& term) {
  const std::string& name = term.transform.text;
  const auto* found = std::ranges::find_if(
      transform_names, [&](const auto& candidate) { return candidate.first == name; });
  if (found == std::end(transform_names)) {
    throw error(sqlstate::undefined_function, "there is no partition transform \"{}\"", name)
        .with_hint(
            "Use a column, year, month, day, hour, bucket(n, column) or truncate(n, column).")
        .at(term.transform.offset);
  }
  const bool takes_number =
      found->second == TransformKind::Bucket || found->second == TransformKind::Truncate;
  if (!takes_number && term.parameter) {
    throw error(sqlstate::invalid_parameter_value, "{} takes a column alone", name)
        .at(term.transform.offset);
  }
  const int64_t number = term.parameter.value_or(0);
  if (takes_number && (number < 1 || number > std::numeric_limits<int32_t>::max())) {
    throw error(sqlstate::invalid_parameter_value,
                "{0} takes a positive INTEGER and a column, as in {0}(16, id)", name)
        .at(term.transform.offset);
  }
  return {found->second, static_cast<int32_t>(number)};
}

bool is_table_folder(const std::string& folder, const QueryContext& context) {
  return std::ranges::any_of(list_folder(folder + "/metadata/", context), [](const auto& name) {
    return name.find('/') == std::string::npos && name.find(".metadata.json") != std::string::npos;
  });
}

// Absolute, with links resolved and no slash at its end.
std::string canonical_location(std::string location) {
  if (location.starts_with("file://")) {
    location.erase(0, location.find("//") + 2);
  }
  if (!is_remote(location)) {
    std::error_code failure;
    const std::filesystem::path path =
        std::filesystem::weakly_canonical(std::filesystem::absolute(location, failure), failure);
    if (failure) {
      throw error(sqlstate::io_error, "cannot resolve \"{}\": {}", location, failure.message());
    }
    location = path;
  }
  return location.erase(location.find_last_not_of('/') + 1);
}

}  // namespace

std::string property_of(const syntax::Name& option) {
  std::vector<std::string> known;
  for (const auto& [name, property] : short_names) {
    if (same_name(name, option.text)) {
      return std::string(property);
    }
    known.emplace_back(name);
  }
  if (iceberg::is_column_property(option.text)) {
    throw error(sqlstate::invalid_parameter_value, "property \"{}\" belongs to a column",
                option.text)
        .with_hint("Use ALTER TABLE .. ALTER COLUMN.")
        .at(option.offset);
  }
  if (option.text.find('.') != std::string::npos) {
    return option.text;
  }
  const std::string near = suggest_name(option.text, known);
  throw error(sqlstate::invalid_parameter_value, "a table has no option \"{}\"", option.text)
      .with_hint(!near.empty() ? near
                               : "The options are format_version, location, compression, "
                                 "compression_level, target_file_size, comment, and properties "
                                 "with a dot in their name.")
      .at(option.offset);
}

TableOptions read_table_options(std::span<const syntax::Option> options) {
  TableOptions result;
  std::vector<std::string> seen;
  for (const auto& [name, value] : options) {
    const std::string property = property_of(name);
    if (std::ranges::count(seen, property) > 0) {
      throw error(sqlstate::syntax_error, "option \"{}\" is given twice", name.text)
          .at(name.offset);
    }
    seen.push_back(property);
    try {
      read_option(property, value, result);
    } catch (const Error& cause) {
      throw Error(cause.sqlstate(), fmt::format("option \"{}\": {}", name.text, cause.message()))
          .with_hint(cause.hint())
          .at(name.offset);
    }
  }
  return result;
}

void upgrade_format(int version, iceberg::TableMetadata& metadata) {
  if (version < metadata.format_version) {
    throw error(sqlstate::invalid_parameter_value,
                "a table of format version {} cannot go back to version {}",
                metadata.format_version, version);
  }
  if (metadata.format_version == 1 && metadata.uuid.empty()) {
    metadata.uuid = iceberg::random_uuid();
  }
  metadata.format_version = version;
}

std::string vacant_location(const std::string& location, const StatementContext& context) {
  context.require_external_access(location);
  if (location.empty()) {
    throw error(sqlstate::invalid_parameter_value, "a table's location cannot be empty");
  }
  std::string folder = canonical_location(location);
  const auto refusal = [&](std::string_view reason) {
    return error(sqlstate::duplicate_object, "the location \"{}\" {}", location, reason)
        .with_hint(
            "A table needs a folder of its own. CREATE EXTERNAL TABLE names files that "
            "are there already.");
  };
  if (folder.empty() || !list_folder(folder + '/', context.query()).empty()) {
    throw refusal("is not empty");
  }
  if (const auto& warehouse = context.database().warehouse();
      warehouse && (canonical_location(*warehouse) + '/').starts_with(folder + '/')) {
    throw refusal("holds the warehouse");
  }
  const size_t root = is_remote(folder) ? folder.find("//") + 1 : 0;
  for (size_t end = folder.rfind('/'); end > root; end = folder.rfind('/', end - 1)) {
    if (is_table_folder(folder.substr(0, end), context.query())) {
      throw refusal("is within another table's");
    }
  }
  return folder;
}

bool is_same_location(const std::string& left, const std::string& right) {
  return canonical_location(left) == canonical_location(right);
}

iceberg::JsonText portable_default(const Expr& value, const iceberg::SchemaField& field,
                                   int format_version, const QueryContext& context) {
  if (format_version < 3 || field.type.is_nested() || value.is_volatile()) {
    return "";
  }
  const Value stored = evaluate_constant(make_cast(value, to_sql_type(field.type)), context);
  try {
    return encode_default(stored, field.type);
  } catch (const Error&) {
    // JSON has no NaN, and Iceberg's dates no infinity.
    return "";
  }
}

void store_default(const ColumnDefault& value, iceberg::SchemaField& field,
                   iceberg::TableMetadata& metadata, const QueryContext& context) {
  field.write_default = value.is_literal
                            ? portable_default(value.value, field, metadata.format_version, context)
                            : "";
  iceberg::store_default_sql(field.id, field.write_default.empty() ? value.sql : "",
                             metadata.properties);
}

std::vector<iceberg::SchemaField> make_fields(std::span<const DefinedColumn> columns,
                                              iceberg::TableMetadata& metadata,
                                              const QueryContext& context) {
  std::vector<Field> declared;
  std::ranges::transform(columns, std::back_inserter(declared), &DefinedColumn::field);
  std::vector<iceberg::SchemaField> fields = iceberg::to_iceberg_fields(
      declared, metadata.format_version, metadata.last_column_id, metadata.properties);
  for (size_t i = 0; i < fields.size(); ++i) {
    store_declared_type(fields[i], declared[i].type, metadata.properties);
    iceberg::store_max_length(fields[i].id, columns[i].max_length, metadata.properties);
    store_default(columns[i].default_value, fields[i], metadata, context);
  }
  return fields;
}

void set_partitioning(std::span<const syntax::PartitionTerm> terms, const std::string& table,
                      iceberg::TableMetadata& metadata) {
  const TableColumns columns = iceberg::table_columns(metadata, table);
  std::vector<iceberg::PartitionChoice> choices;
  for (const syntax::PartitionTerm& term : terms) {
    iceberg::PartitionChoice choice{.transform = read_transform(term)};
    std::span<const iceberg::SchemaField> fields = metadata.current_schema().fields;
    for (const size_t index : require_field(columns, term.column)) {
      if (index >= fields.size()) {
        throw error(sqlstate::invalid_object_definition, "cannot partition by part of a variant");
      }
      choice.source = fields[index].id;
      fields = fields[index].type.fields;
    }
    choices.push_back(choice);
  }
  iceberg::set_partitioning(choices, metadata);
}

Error no_storage_clause(std::string_view clause, std::string_view table) {
  return error(sqlstate::feature_not_supported, "{} does not apply to \"{}\", a table in memory",
               clause, table)
      .with_hint("Open a warehouse, and leave TEMP out, to get an Iceberg table.");
}

}  // namespace trawl
