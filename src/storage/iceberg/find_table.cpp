// Metadata files are named v<version>.metadata.json where the file system is the catalog, and
// <version>-<uuid>.metadata.json elsewhere. A version hint holds a version or a file's name.

#include "storage/iceberg/find_table.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>

#include "storage/file_system.h"
#include "storage/iceberg/catalog/enclosing_warehouse.h"

namespace trawl::iceberg {
namespace {

constexpr std::string_view metadata_extensions[] = {".metadata.json", ".metadata.json.gz"};
constexpr std::string_view json_extensions[] = {".json", ".json.gz"};
constexpr std::string_view metadata_folder = "/metadata";

std::optional<uint64_t> version_of(std::string_view name) {
  name.remove_prefix(name.starts_with('v') ? 1 : 0);
  uint64_t version = 0;
  const char* end = name.data() + name.size();
  const auto [rest, failure] = std::from_chars(name.data(), end, version);
  const bool is_number = failure == std::errc() && (rest == end || *rest == '.' || *rest == '-');
  return is_number ? std::optional(version) : std::nullopt;
}

std::string read_hint(const std::string& path, const QueryContext& context) {
  constexpr uint64_t longest = 256;
  const auto file = open_file(path, context);
  std::string hint(std::min(file->identity().size, longest), '\0');
  file->read(0, std::as_writable_bytes(std::span(hint)));
  hint.erase(hint.find_last_not_of(" \t\r\n") + 1);
  return hint;
}

std::string find_current_file(const std::string& table_folder, const QueryContext& context) {
  const std::string folder = fmt::format("{}{}/", table_folder, metadata_folder);
  std::vector<std::string> names = list_folder(folder, context);
  const auto hint_file = std::ranges::find(names, "version-hint.text");
  const std::string hint = hint_file == names.end() ? "" : read_hint(folder + *hint_file, context);
  std::ranges::sort(names);
  std::map<uint64_t, std::vector<std::string>> versions;
  for (const std::string& name : names) {
    if (!has_extension(name, metadata_extensions) || name.find('/') != std::string::npos) {
      continue;
    }
    if (name == hint || (!name.starts_with('v') && name.starts_with(hint + '.'))) {
      return folder + name;
    }
    if (const std::optional<uint64_t> version = version_of(name)) {
      versions[*version].push_back(name);
    }
  }
  if (versions.empty()) {
    throw error(sqlstate::undefined_file, "\"{}\" has no Iceberg metadata file", folder)
        .with_hint("Give the table's folder, or one of its .metadata.json files.");
  }
  uint64_t current = versions.rbegin()->first;
  if (const auto hinted = version_of(hint); hinted && versions.contains(*hinted)) {
    // The commit is the new file's name, and the hint is written after it.
    current = *hinted;
    while (versions.contains(current + 1) && versions[current + 1].back().starts_with('v')) {
      ++current;
    }
  }
  const std::vector<std::string>& candidates = versions[current];
  if (candidates.size() > 1) {
    throw error(sqlstate::wrong_object_state,
                R"(both "{}" and "{}" in "{}" could be the table's current metadata)",
                candidates[0], candidates[1], folder)
        .with_hint("Give the file that the table's catalog names.");
  }
  return folder + candidates.front();
}

std::string without_final_slashes(std::string path) {
  path.erase(path.find_last_not_of('/') + 1);
  return path;
}

std::string parent_of(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : path.substr(0, slash);
}

bool is_same_folder(const std::string& left, const std::string& right) {
  std::error_code ignored;
  return left == right || std::filesystem::equivalent(left, right, ignored);
}

Table load_folder(const std::string& folder, FileCache& cache, const QueryContext& context) {
  // In a warehouse, the latest file may be that of a commit which failed or is under way.
  if (std::optional<Table> table = load_from_warehouse(folder, cache, context)) {
    return std::move(*table);
  }
  return load_table(find_current_file(folder, context), cache, context);
}

}  // namespace

bool is_metadata_file(const std::string& location) {
  return has_extension(without_final_slashes(location), json_extensions);
}

Table find_table(const std::string& location, MovedPaths moved_paths, FileCache& cache,
                 const QueryContext& context) {
  const std::string path = without_final_slashes(plain_path(location));
  const bool is_file = is_metadata_file(path);
  Table table = is_file ? load_table(path, cache, context) : load_folder(path, cache, context);
  const std::string parent = parent_of(table.metadata_location);
  const bool is_usual = ('/' + parent).ends_with(metadata_folder);
  const std::string folder = is_usual ? parent_of(parent) : parent + "/..";
  const std::string stated = without_final_slashes(plain_path(table.metadata->location));
  if (moved_paths == MovedPaths::Rebase) {
    table.moved_to = folder;
  } else if (is_usual && !is_same_folder(folder, stated) &&
             !table.metadata->properties.contains("write.metadata.path")) {
    throw error(sqlstate::wrong_object_state,
                R"(the Iceberg table in "{}" has moved: its metadata says that it is in "{}")",
                folder, table.metadata->location)
        .with_hint("Use allow_moved_paths => true to read the files where they are now.");
  }
  return table;
}

}  // namespace trawl::iceberg
