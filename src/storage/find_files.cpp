// Expands folders and patterns into files. Links to folders are not followed in a descent of
// unbounded depth, which could loop. S3 is listed once, from the folder before the first
// wildcard, since a request per folder would be slow.

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "base/error.h"
#include "base/names.h"
#include "storage/file_system.h"
#include "storage/local_files.h"
#include "storage/s3/s3_files.h"

namespace trawl {
namespace {

namespace fs = std::filesystem;

bool is_pattern(std::string_view text) {
  return text.find_first_of("*?[") != std::string_view::npos;
}

bool is_bookkeeping(const fs::path& path) {
  const std::string name = path.filename();
  // Hadoop's mark of a folder on S3.
  if (name.ends_with("_$folder$")) {
    return true;
  }
  // A partition folder may well be named for a column such as _day.
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string::npos);
}

bool matches_name(const std::string& pattern, const fs::path& path) {
  const bool names_bookkeeping = pattern.starts_with('.') || pattern.starts_with('_');
  return (names_bookkeeping || !is_bookkeeping(path)) &&
         ::fnmatch(pattern.c_str(), path.filename().c_str(), 0) == 0;
}

// Whether a file counts as part of its folder.
using FileTest = std::function<bool(const fs::path&)>;

class FileFinder {
 public:
  FileFinder(const FileTest& is_wanted, const QueryContext& context)
      : is_wanted_(is_wanted), context_(context) {}

  void add_folder(const fs::path& folder) {
    for (const fs::path& entry : list(folder)) {
      if (is_bookkeeping(entry)) {
        continue;
      }
      if (fs::is_directory(fs::symlink_status(entry))) {
        add_folder(entry);
      } else if (is_wanted_(entry) && !fs::is_directory(entry)) {
        files_.push_back(entry);
      }
    }
  }

  // Adds what `parts`, the rest of a pattern, match below `path`.
  void add_matches(const fs::path& path, std::span<const std::string> parts) {
    if (parts.empty()) {
      if (fs::is_directory(path)) {
        add_folder(path);
      } else if (fs::exists(path)) {
        files_.push_back(path);
      }
      return;
    }
    const std::string& part = parts.front();
    if (!is_pattern(part) || fs::exists(path / part)) {
      add_matches(path / part, parts.subspan(1));
    } else if (part == "**") {
      add_matches(path, parts.subspan(1));
      for (const fs::path& entry : list(path)) {
        if (!is_bookkeeping(entry) && fs::is_directory(fs::symlink_status(entry))) {
          add_matches(entry, parts);
        }
      }
    } else {
      for (const fs::path& entry : list(path)) {
        if (matches_name(part, entry)) {
          add_matches(entry, parts.subspan(1));
        }
      }
    }
  }

  std::vector<std::string> finish() && { return std::move(files_); }

 private:
  std::vector<fs::path> list(const fs::path& folder) const {
    context_.cancellation->check();
    const fs::path place = folder.empty() ? "." : folder;
    std::vector<fs::path> entries;
    if (fs::is_directory(place)) {
      for (const fs::directory_entry& entry : fs::directory_iterator(place)) {
        entries.push_back(folder / entry.path().filename());
      }
    }
    return entries;
  }

  const FileTest& is_wanted_;
  const QueryContext& context_;
  std::vector<std::string> files_;
};

std::vector<std::string> split_path(const fs::path& path) {
  return {path.begin(), path.end()};
}

std::vector<std::string> find_local_files(const std::string& location, const FileTest& is_wanted,
                                          const QueryContext& context) {
  FileFinder finder(is_wanted, context);
  try {
    if (fs::exists(location)) {
      finder.add_matches(location, {});
    } else if (is_pattern(location)) {
      finder.add_matches({}, split_path(location));
    }
  } catch (const fs::filesystem_error& failure) {
    throw error(sqlstate::io_error, "cannot read \"{}\": {}", failure.path1().string(),
                failure.code().message());
  }
  return std::move(finder).finish();
}

// The rules of FileFinder, for the names in one key.
bool key_matches(std::span<const std::string> names, std::span<const std::string> parts,
                 const FileTest& is_wanted) {
  if (parts.empty() || parts.front().empty()) {
    return names.empty() ? parts.empty()
                         : std::ranges::none_of(names, is_bookkeeping) && is_wanted(names.back());
  }
  if (names.empty()) {
    return false;
  }
  if (parts.front() == "**") {
    return key_matches(names, parts.subspan(1), is_wanted) ||
           (!is_bookkeeping(names.front()) && key_matches(names.subspan(1), parts, is_wanted));
  }
  return (names.front() == parts.front() || matches_name(parts.front(), names.front())) &&
         key_matches(names.subspan(1), parts.subspan(1), is_wanted);
}

std::vector<std::string> find_objects(const std::string& folder, const std::string& pattern,
                                      const FileTest& is_wanted, const QueryContext& context) {
  const std::vector<std::string> parts = split_path(pattern);
  std::vector<std::string> paths;
  for (const std::string& key : s3::list_objects(folder, context)) {
    if (key == pattern) {
      return {folder + key};
    }
    if (key_matches(split_path(key), parts, is_wanted)) {
      paths.push_back(folder + key);
    }
  }
  return paths;
}

std::vector<std::string> find_remote_files(const std::string& location, const FileTest& is_wanted,
                                           const QueryContext& context) {
  if (is_pattern(location)) {
    const size_t folder_size = location.rfind('/', location.find_first_of("*?[")) + 1;
    return find_objects(location.substr(0, folder_size), location.substr(folder_size), is_wanted,
                        context);
  }
  if (location.ends_with('/')) {
    return find_objects(location, "", is_wanted, context);
  }
  return s3::is_object(location, context) ? std::vector{location}
                                          : find_objects(location + '/', "", is_wanted, context);
}

}  // namespace

bool has_extension(std::string_view path, std::span<const std::string_view> extensions) {
  return std::ranges::any_of(extensions, [&](std::string_view extension) {
    return path.size() >= extension.size() &&
           same_name(path.substr(path.size() - extension.size()), extension);
  });
}

std::vector<std::string> find_files(const std::string& location,
                                    std::span<const std::string_view> extensions,
                                    const QueryContext& context) {
  const FileTest is_wanted = [&](const fs::path& path) {
    return !path.has_extension() || has_extension(path.native(), extensions);
  };
  const bool is_local = !is_remote(location);
  std::vector<std::string> files = is_local ? find_local_files(location, is_wanted, context)
                                            : find_remote_files(location, is_wanted, context);
  if (files.empty()) {
    if (is_local && local::is_folder(location)) {
      throw error(sqlstate::undefined_file, "no files were found in \"{}\"", location);
    }
    if (is_pattern(location)) {
      throw error(sqlstate::undefined_file, "no files were found that match \"{}\"", location);
    }
    throw error(sqlstate::undefined_file, "file \"{}\" does not exist", location);
  }
  std::ranges::sort(files);
  files.erase(std::unique(files.begin(), files.end()), files.end());
  return files;
}

std::vector<std::string> list_folder(const std::string& folder, const QueryContext& context) {
  const FileTest any = [](const fs::path& /*path*/) { return true; };
  std::vector<std::string> files;
  if (is_remote(folder)) {
    files = find_objects(folder, "", any, context);
  } else if (local::is_folder(folder)) {
    files = find_local_files(folder, any, context);
  }
  for (std::string& file : files) {
    file.erase(0, folder.size());
  }
  return files;
}

}  // namespace trawl
