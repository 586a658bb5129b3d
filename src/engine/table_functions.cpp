#include "engine/table_functions.h"

#include "engine/file_formats.h"
#include "engine/iceberg_functions.h"
#include "engine/statement_context.h"
#include "storage/memory/series.h"

namespace trawl {
namespace {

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

std::vector<TableFunction> list_functions() {
  std::vector<TableFunction> functions{{"generate_series", generate_series},
                                       {"range", range},
                                       {"iceberg_scan", iceberg_scan},
                                       {"iceberg_snapshots", iceberg_snapshots},
                                       {"iceberg_files", iceberg_files}};
  for (const FileFormat& format : file_formats()) {
    functions.push_back({format.function, std::bind_front(read_files, format)});
  }
  return functions;
}

}  // namespace

std::span<const TableFunction> table_functions() {
  static const std::vector<TableFunction> functions = list_functions();
  return functions;
}

}  // namespace trawl
