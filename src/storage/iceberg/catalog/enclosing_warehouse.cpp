#include "storage/iceberg/catalog/enclosing_warehouse.h"

#include <filesystem>

#include "base/error.h"
#include "storage/file_system.h"
#include "storage/iceberg/catalog/table_rows.h"
#include "storage/iceberg/catalog/warehouse_folder.h"
#include "storage/sqlite/database_file.h"

namespace trawl::iceberg {
namespace {

// The name of the current metadata file of the table in <warehouse>/<tail>.
std::optional<std::string> committed_file(sqlite::DatabaseFile& catalog, const std::string& tail,
                                          const QueryContext& context) {
  std::vector<std::string> names;
  const auto transaction = [&](sqlite::Connection& connection) {
    for (const std::string& location : TableRows(connection).metadata_locations()) {
      if (table_folder_of(location).ends_with(tail)) {
        names.push_back(location.substr(location.rfind('/') + 1));
      }
    }
  };
  try {
    catalog.read(transaction, *context.cancellation);
  } catch (const Error& failure) {
    // It is some other kind of file, or one that this user is not meant to read.
    if (failure.sqlstate() != sqlstate::bad_file_format.code &&
        failure.sqlstate() != sqlstate::insufficient_privilege.code) {
      throw;
    }
  }
  return names.size() == 1 ? std::optional(names.front()) : std::nullopt;
}

}  // namespace

std::optional<Table> load_from_warehouse(const std::string& table_folder, FileCache& cache,
                                         const QueryContext& context) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::path folder = is_remote(table_folder) ? "" : fs::canonical(table_folder, ignored);
  const fs::path catalog_path = folder.parent_path().parent_path() / "catalog.db";
  if (folder.empty() || !fs::is_regular_file(catalog_path, ignored)) {
    return std::nullopt;
  }
  const auto catalog = sqlite::DatabaseFile::at(catalog_path);
  const std::string tail = "/" / folder.parent_path().filename() / folder.filename();
  // A file that is gone has been succeeded, unless the catalog names it again.
  for (std::optional<std::string> missing, name;
       (name = committed_file(*catalog, tail, context)) && name != missing; missing = name) {
    try {
      return load_table(fmt::format("{}/metadata/{}", table_folder, *name), cache, context);
    } catch (const Error& failure) {
      if (failure.sqlstate() != sqlstate::undefined_file.code) {
        throw;
      }
    }
  }
  return std::nullopt;
}

}  // namespace trawl::iceberg
