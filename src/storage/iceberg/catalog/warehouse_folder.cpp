#include "storage/iceberg/catalog/warehouse_folder.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "storage/file_system.h"
#include "storage/iceberg/write/new_files.h"
#include "storage/local_files.h"

namespace trawl::iceberg {
namespace {

namespace fs = std::filesystem;

// The catalog holds the name, so the folder's need only resemble it. It has nothing that another
// engine would read as part of a URL, and does not start as bookkeeping does.
std::string folder_name(std::string_view name) {
  constexpr size_t longest = 100;
  const auto is_alphanumeric = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
  };
  std::string folder = !name.empty() && is_alphanumeric(name.front()) ? "" : "x";
  for (const char c : name.substr(0, longest)) {
    folder += is_alphanumeric(c) || c == '-' ? c : '_';
  }
  return folder;
}

bool is_same_folder(const fs::path& left, const fs::path& right) {
  std::error_code ignored;
  return left == right || fs::equivalent(left, right, ignored);
}

void create_with_parents(const fs::path& folder) {
  if (!local::is_folder(folder.parent_path())) {
    create_with_parents(folder.parent_path());
  }
  local::create_folder(folder);
  local::sync(folder.parent_path());
}

}  // namespace

WarehouseFolder::WarehouseFolder(const std::string& path) {
  const std::string plain = plain_path(path);
  if (plain.empty()) {
    throw error(sqlstate::invalid_parameter_value, "the warehouse's path is empty");
  }
  if (is_remote(plain)) {
    throw error(sqlstate::feature_not_supported,
                "the warehouse \"{}\" is not a local folder, which its SQLite catalog needs", path)
        .with_hint("ATTACH a REST catalog for tables on S3, or read one with iceberg_scan().");
  }
  std::error_code failure;
  path_ = fs::weakly_canonical(fs::absolute(plain, failure), failure);
  if (failure || path_.empty()) {
    throw error(failure == std::errc::permission_denied ? sqlstate::insufficient_privilege
                                                        : sqlstate::io_error,
                "cannot open the warehouse \"{}\": {}", path, failure.message());
  }
  path_.erase(std::max<size_t>(path_.find_last_not_of('/') + 1, 1));
  if (fs::exists(path_, failure) && !local::is_folder(path_)) {
    throw error(sqlstate::wrong_object_type, "the warehouse \"{}\" is a file, not a folder", path)
        .with_hint(
            "Give the folder that holds catalog.db, or one that does not exist yet. A file of data "
            "needs no warehouse: SELECT * FROM 'path' reads it.");
  }
}

std::string WarehouseFolder::catalog_path() const {
  return fs::path(path_) / "catalog.db";
}

void WarehouseFolder::create() const {
  // Whoever made the catalog had synced the folder's name.
  if (std::error_code ignored; !fs::exists(catalog_path(), ignored)) {
    create_with_parents(path_);
  }
}

std::string WarehouseFolder::choose_location(const ObjectName& name,
                                             std::span<const std::string> metadata_locations,
                                             const QueryContext& context) const {
  const auto is_free = [&](const std::string& folder) {
    std::error_code ignored;
    return !overlaps(folder, metadata_locations) &&
           (!fs::exists(folder, ignored) ||
            (local::is_folder(folder) && list_folder(folder + '/', context).empty()));
  };
  const std::string schema = fs::path(path_) / folder_name(name.schema);
  const std::string table = folder_name(name.name);
  const std::string unique = random_uuid().substr(0, 8);
  for (const std::string& folder :
       {fmt::format("{}/{}", schema, table), fmt::format("{}/{}-{}", schema, table, unique)}) {
    if (is_free(folder)) {
      return folder;
    }
  }
  // The schema's folder is itself some table's.
  return fmt::format("{}-{}/{}", schema, unique, table);
}

std::optional<std::string> WarehouseFolder::find_moved(const std::string& metadata_location) const {
  // Some tail of the old path is the file's path within the warehouse.
  const fs::path old_path = metadata_location;
  fs::path tail = old_path.parent_path().filename() / old_path.filename();
  for (fs::path head = old_path.parent_path().parent_path(); head.has_relative_path();) {
    tail = head.filename() / tail;
    head = head.parent_path();
    const fs::path here = path_ / tail;
    if (std::error_code ignored; fs::exists(here, ignored)) {
      const bool has_moved = !is_same_folder(here.parent_path(), old_path.parent_path());
      return has_moved ? std::optional(here.string()) : std::nullopt;
    }
  }
  return std::nullopt;
}

bool WarehouseFolder::owns(const std::string& location,
                           const std::optional<std::string>& home) const {
  if (!home || is_within(location, path_) || is_same_folder(*home, path_)) {
    return true;
  }
  std::error_code ignored;
  return is_within(fs::canonical(location, ignored).string(), path_);
}

bool is_within(std::string_view path, std::string_view folder) {
  folder = folder.substr(0, folder.find_last_not_of('/') + 1);
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/') &&
         fmt::format("{}/", path).find("/../", folder.size()) == std::string::npos;
}

std::string table_folder_of(const std::string& metadata_location) {
  const std::string path = plain_path(metadata_location);
  const std::string folder = path.substr(0, path.rfind('/'));
  return folder.ends_with("/metadata") ? folder.substr(0, folder.rfind('/')) : folder;
}

bool overlaps(const std::string& location, std::span<const std::string> metadata_locations) {
  return std::ranges::any_of(metadata_locations, [&](const std::string& metadata_location) {
    const std::string other = table_folder_of(metadata_location);
    return !other.empty() && (is_within(other, location) || is_within(location, other));
  });
}

}  // namespace trawl::iceberg
