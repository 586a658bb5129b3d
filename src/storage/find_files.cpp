// Expands folders and patterns into files. Links to folders are not followed in a descent of
// unbounded depth, which could loop.

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/names.h"
#include "storage/file_system.h"

namespace trawl {
namespace {

namespace fs = std::filesystem;

bool is_pattern(std::string_view text) {
  return text.find_first_of("*?[") != std::string_view::npos;
}

bool is_bookkeeping(const fs::path& path) {
  const std::string name = path.filename();
  // A partition folder may well be named for a column such as _day.
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string::npos);
}

class FileFinder {
 public:
  FileFinder(std::span<const std::string_view> extensions, const QueryContext& context)
      : extensions_(extensions), context_(context) {}

  void add_folder(const fs::path& folder) {
    for (const fs::path& entry : list(folder)) {
      if (is_bookkeeping(entry)) {
        continue;
      }
      if (fs::is_directory(fs::symlink_status(entry))) {
        add_folder(entry);
      } else if (has_wanted_extension(entry) && !fs::is_directory(entry)) {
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
      const bool names_bookkeeping = part.starts_with('.') || part.starts_with('_');
      for (const fs::path& entry : list(path)) {
        if ((names_bookkeeping || !is_bookkeeping(entry)) &&
            ::fnmatch(part.c_str(), entry.filename().c_str(), 0) == 0) {
          add_matches(entry, parts.subspan(1));
        }
      }
    }
  }

  std::vector<std::string> finish() && {
    std::ranges::sort(files_);
    files_.erase(std::unique(files_.begin(), files_.end()), files_.end());
    return std::move(files_);
  }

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

  bool has_wanted_extension(const fs::path& path) const {
    return !path.has_extension() || has_extension(path.native(), extensions_);
  }

  std::span<const std::string_view> extensions_;
  const QueryContext& context_;
  std::vector<std::string> files_;
};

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
  require_local_path(location);
  FileFinder finder(extensions, context);
  try {
    const fs::path path(location);
    if (fs::exists(path)) {
      finder.add_matches(path, {});
    } else if (is_pattern(location)) {
      finder.add_matches({}, std::vector<std::string>(path.begin(), path.end()));
    } else {
      throw error(sqlstate::undefined_file, "file \"{}\" does not exist", location);
    }
  } catch (const fs::filesystem_error& failure) {
    throw error(sqlstate::io_error, "cannot read \"{}\": {}", failure.path1().string(),
                failure.code().message());
  }
  std::vector<std::string> files = std::move(finder).finish();
  if (files.empty()) {
    throw error(sqlstate::undefined_file, "no files were found {} \"{}\"",
                is_folder(location) ? "in" : "that match", location);
  }
  return files;
}

}  // namespace trawl
