#include "engine/file_formats.h"

#include <algorithm>

#include "base/names.h"
#include "engine/name_resolver.h"
#include "engine/option_values.h"
#include "engine/statement_context.h"
#include "engine/text_formats.h"
#include "function/cast.h"
#include "sql/parser.h"
#include "storage/file_system.h"
#include "storage/ipc/ipc_table.h"
#include "storage/parquet/lazy_table.h"
#include "storage/parquet/parquet_table.h"

namespace trawl {
namespace {

TableSourcePtr read_parquet(FileList files, const NamedArguments& arguments,
                            const StatementContext& context) {
  ParquetReadOptions options{.cache = context.database().cache(),
                             .row_filter = context.settings().row_filter};
  bool unites_schemas = true;
  for (const auto& [name, value] : arguments) {
    if (name == "union_by_name") {
      unites_schemas = parse_boolean(to_string(value));
      continue;
    }
    if (name != "int96_unit") {
      throw unknown_argument("read_parquet", name,
                             {{std::string("int96_unit"), std::string("union_by_name")}});
    }
    const std::string unit = to_string(value);
    if (unit != "us" && unit != "ns") {
      throw error(sqlstate::invalid_parameter_value, "int96_unit is 'us' or 'ns', not {}", unit);
    }
    options.int96_unit = unit == "us" ? TimeUnit::Microsecond : TimeUnit::Nanosecond;
  }
  const auto open = unites_schemas ? open_parquet : open_parquet_lazily;
  return open(std::move(files), options, context.query());
}

TableSourcePtr read_arrow(FileList files, const NamedArguments& arguments,
                          const StatementContext& context) {
  if (!arguments.empty()) {
    throw unknown_argument("read_arrow", arguments[0].first);
  }
  return open_ipc(std::move(files), context.database().cache(), context.query());
}

constexpr std::string_view arrow_extensions[] = {".arrow", ".arrows", ".feather", ".ipc"};
constexpr std::string_view arrow_signatures[] = {"ARROW1", "\xFF\xFF\xFF\xFF"};
constexpr std::string_view parquet_extensions[] = {".parquet", ".parq", ".pq"};
constexpr std::string_view parquet_signatures[] = {"PAR1", "PARE"};

constexpr FileFormat formats[] = {
    {"read_parquet", parquet_extensions, parquet_signatures, read_parquet},
    {"read_arrow", arrow_extensions, arrow_signatures, read_arrow},
    {"read_csv", csv_extensions, {}, read_csv},
    {"read_json", json_extensions, {}, read_json},
};

std::vector<std::string> read_locations(std::string_view function,
                                        std::span<const Value> positional) {
  const bool is_list =
      positional.size() == 1 && positional[0].type().is_list() && !positional[0].is_null();
  const std::span<const Value> paths = is_list ? positional[0].children() : positional;
  const auto is_path = [](const Value& path) {
    return path.type().id() == TypeId::Text && !path.is_null();
  };
  if (positional.size() != 1 || paths.empty() || !std::ranges::all_of(paths, is_path)) {
    throw error(sqlstate::invalid_parameter_value, "{} takes a path or a list of paths", function);
  }
  std::vector<std::string> locations;
  for (const Value& path : paths) {
    locations.push_back(path.as_string());
  }
  return locations;
}

// Null if the names do not tell. Text beside files of a binary format is taken to describe them.
const FileFormat* format_by_names(const FileList& files) {
  const FileFormat* chosen = nullptr;
  for (const FileFormat& format : formats) {
    const auto is_named = [&](const std::string& path) {
      return has_extension(path, format.extensions);
    };
    if (std::ranges::none_of(files.paths, is_named)) {
      continue;
    }
    if (chosen != nullptr && chosen->signatures.empty() == format.signatures.empty()) {
      throw error(sqlstate::invalid_parameter_value, "\"{}\" has files of several formats",
                  files.description)
          .with_hint(fmt::format("Call {} or {}, or use a pattern such as '*{}'.", chosen->function,
                                 format.function, chosen->extensions[0]));
    }
    if (chosen == nullptr || chosen->signatures.empty()) {
      chosen = &format;
    }
  }
  return chosen;
}

const FileFormat& format_by_content(const std::string& path, const QueryContext& context) {
  constexpr uint64_t inspected_bytes = 1024;
  const auto file = open_file(path, context);
  std::string head(std::min(file->identity().size, inspected_bytes), '\0');
  file->read(0, std::as_writable_bytes(std::span(head)));
  for (const FileFormat& format : formats) {
    const auto starts = [&](std::string_view signature) { return head.starts_with(signature); };
    if (std::ranges::any_of(format.signatures, starts)) {
      return format;
    }
  }
  if (const std::string_view function = guess_text_function(file); !function.empty()) {
    return *std::ranges::find(formats, function, &FileFormat::function);
  }
  throw error(sqlstate::bad_file_format, "cannot tell the format of \"{}\"", path)
      .with_hint("Call the format's function, such as read_parquet.");
}

SourceLocator locate_call(const FileFormat& format, const TableArguments& arguments) {
  return {
      LocatorKind::Function, {std::string(format.function)}, arguments.positional, arguments.named};
}

FileList list_arguments(const FileFormat& format, const TableArguments& arguments,
                        const QueryContext& context) {
  PartitionOptions partitions;
  for (const auto& [name, value] : arguments.named) {
    if (name == "hive_partitioning") {
      partitions.enabled = parse_boolean(to_string(value));
    } else if (name == "hive_types") {
      partitions.types = read_column_types(name, value);
    }
  }
  return list_files(read_locations(format.function, arguments.positional), format.extensions,
                    partitions, context);
}

TableSourcePtr open_files(const FileFormat& format, const TableArguments& arguments,
                          const StatementContext& context) {
  NamedArguments options;
  for (const auto& [name, value] : arguments.named) {
    if (name == "hive_partitioning" || name == "hive_types") {
      continue;
    }
    if (name != "union_by_name" || format.open == read_parquet) {
      options.emplace_back(name, value);
    } else if (!parse_boolean(to_string(value))) {
      throw error(sqlstate::feature_not_supported, "{} always unites files by name",
                  format.function)
          .with_hint("To open fewer files, give a narrower location, such as 'sales/year=2026'.");
    }
  }
  const FileList* held =
      context.names().pinned_files().find_listing(locate_call(format, arguments));
  FileList files = held != nullptr ? *held : list_arguments(format, arguments, context.query());
  return open_origin({std::string(format.function), std::move(files), std::move(options)}, context);
}

std::vector<std::string_view> all_extensions() {
  std::vector<std::string_view> extensions;
  for (const FileFormat& format : formats) {
    extensions.insert(extensions.end(), format.extensions.begin(), format.extensions.end());
  }
  return extensions;
}

const FileFormat& format_of(const FileList& files, const QueryContext& context) {
  const FileFormat* format = format_by_names(files);
  return format != nullptr ? *format : format_by_content(files.paths.front(), context);
}

TableSourcePtr open_path(const std::string& path, const StatementContext& context) {
  const std::vector<std::string_view> extensions = all_extensions();
  FileList files = list_files({&path, 1}, extensions, {}, context.query());
  const FileFormat& format = format_of(files, context.query());
  const auto is_foreign = [&](const std::string& file) {
    return !has_extension(file, format.extensions) && has_extension(file, extensions);
  };
  if (std::ranges::any_of(files.paths, is_foreign)) {
    files = list_files({&path, 1}, format.extensions, {}, context.query());
  }
  return open_origin({std::string(format.function), std::move(files)}, context);
}

// As the deleter of a source's pointer, it goes wherever the source goes, through every cache.
struct OriginKeeper {
  FileOrigin origin;
  TableSourcePtr source;

  void operator()(const TableSource* /*same*/) { *this = {}; }
};

}  // namespace

TableSourcePtr open_origin(FileOrigin origin, const StatementContext& context) {
  const FileFormat* format = std::ranges::find(formats, origin.function, &FileFormat::function);
  check(format != std::end(formats), "files have a known format");
  TableSourcePtr source = format->open(origin.files, origin.options, context);
  const TableSource* same = source.get();
  return {same, OriginKeeper{std::move(origin), std::move(source)}};
}

const FileOrigin* origin_of(const TableSourcePtr& source) {
  const auto* keeper = std::get_deleter<OriginKeeper>(source);
  return keeper != nullptr ? &keeper->origin : nullptr;
}

TableSourcePtr read_files(const FileFormat& format, const TableArguments& arguments,
                          const StatementContext& context) {
  context.require_external_access(read_locations(format.function, arguments.positional)[0]);
  return read_permitted_files(format, arguments, context);
}

TableSourcePtr read_permitted_files(const FileFormat& format, const TableArguments& arguments,
                                    const StatementContext& context) {
  return context.names().pinned_files().find_files(
      locate_call(format, arguments), [&] { return open_files(format, arguments, context); });
}

void hold_listing(const FileFormat& format, const TableArguments& arguments, PinnedTables& pinned,
                  const QueryContext& context) {
  pinned.hold_listing(locate_call(format, arguments), list_arguments(format, arguments, context));
}

TableSourcePtr read_path(const std::string& path, const StatementContext& context) {
  context.require_external_access(path);
  return context.names().pinned_files().find_files({LocatorKind::Path, {path}},
                                                   [&] { return open_path(path, context); });
}

const FileFormat& format_at(const std::string& path, const QueryContext& context) {
  return format_of(list_files({&path, 1}, all_extensions(), {}, context), context);
}

std::span<const FileFormat> file_formats() {
  return formats;
}

std::vector<Field> read_column_types(const std::string& option, const Value& value) {
  const auto is_name = [](const Value& type) {
    return type.type().physical() == PhysicalType::String && !type.is_null();
  };
  if (value.type().id() != TypeId::Struct || value.is_null() ||
      !std::ranges::all_of(value.children(), is_name)) {
    throw error(sqlstate::invalid_parameter_value,
                "{} takes a struct such as {{'year': 'INTEGER'}}", option);
  }
  std::vector<Field> columns;
  for (const Field& field : value.type().fields()) {
    try {
      const std::string& type = value.children()[columns.size()].as_string();
      columns.push_back({field.name, bind_type(parse_type_name(type))});
    } catch (const Error& cause) {
      // Its position is within the type's name, not the statement.
      throw error(SqlState{cause.sqlstate()}, "{} for \"{}\": {}", option, field.name,
                  cause.message());
    }
  }
  return columns;
}

Error unknown_argument(std::string_view function, const std::string& name,
                       std::span<const std::string> known) {
  return error(sqlstate::undefined_function, "{} has no argument \"{}\"", function, name)
      .with_hint(suggest_name(name, known));
}

}  // namespace trawl
