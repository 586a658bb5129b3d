#include "engine/table_functions.h"

#include <algorithm>

#include "base/names.h"
#include "engine/statement_context.h"
#include "function/cast.h"
#include "storage/memory/series.h"
#include "storage/parquet/parquet_table.h"

namespace trawl {
namespace {

Error unknown_argument(std::string_view function, const std::string& name,
                       std::span<const std::string> known = {}) {
  return error(sqlstate::undefined_function, "{} has no argument \"{}\"", function, name)
      .with_hint(suggest_name(name, known));
}

TableSourcePtr call_series(const std::string& name, SeriesEnd end, const TableArguments& arguments,
                           const StatementContext& context) {
  if (!arguments.named.empty()) {
    throw unknown_argument(name, arguments.named[0].first);
  }
  return make_series(name, arguments.positional, end, context.query());
}

TableSourcePtr generate_series(const TableArguments& arguments, const StatementContext& context) {
  return call_series("generate_series", SeriesEnd::Inclusive, arguments, context);
}

TableSourcePtr range(const TableArguments& arguments, const StatementContext& context) {
  return call_series("range", SeriesEnd::Exclusive, arguments, context);
}

std::vector<std::string> read_locations(std::span<const Value> positional) {
  const bool is_list =
      positional.size() == 1 && positional[0].type().is_list() && !positional[0].is_null();
  const std::span<const Value> paths = is_list ? positional[0].children() : positional;
  const auto is_path = [](const Value& path) {
    return path.type().id() == TypeId::Text && !path.is_null();
  };
  if (positional.size() != 1 || paths.empty() || !std::ranges::all_of(paths, is_path)) {
    throw error(sqlstate::invalid_parameter_value, "read_parquet takes a path or a list of paths");
  }
  std::vector<std::string> locations;
  for (const Value& path : paths) {
    locations.push_back(path.as_string());
  }
  return locations;
}

TableSourcePtr read_parquet(const TableArguments& arguments, const StatementContext& context) {
  const std::vector<std::string> locations = read_locations(arguments.positional);
  context.require_external_access(locations[0]);
  ParquetReadOptions options{.footers = context.database().footers()};
  for (const auto& [name, value] : arguments.named) {
    if (name != "int96_unit") {
      throw unknown_argument("read_parquet", name, {{"int96_unit"}});
    }
    const std::string unit = to_string(value);
    if (unit != "us" && unit != "ns") {
      throw error(sqlstate::invalid_parameter_value, "int96_unit is 'us' or 'ns', not {}", unit);
    }
    options.int96_unit = unit == "us" ? TimeUnit::Microsecond : TimeUnit::Nanosecond;
  }
  return open_parquet(locations, options, context.query());
}

constexpr TableFunction functions[] = {
    {"generate_series", generate_series},
    {"range", range},
    {"read_parquet", read_parquet},
};

}  // namespace

std::span<const TableFunction> table_functions() {
  return functions;
}

TableSourcePtr read_path(const std::string& path, const StatementContext& context) {
  return read_parquet({.positional = {Value::text(path)}}, context);
}

}  // namespace trawl
