// From paths to files.

#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/query_context.h"

namespace trawl {

std::shared_ptr<const InputFile> open_file(const std::string& path);

// Opens a file again, and throws if it has been replaced.
std::shared_ptr<const InputFile> reopen_file(const FileIdentity& identity);

std::unique_ptr<OutputFile> create_file(const std::string& path);

// Letter case is ignored. An extension may have several parts, as in ".csv.gz".
bool has_extension(std::string_view path, std::span<const std::string_view> extensions);

bool is_folder(const std::string& path);

// Throws for a URL, and for text that no path can be.
void require_local_path(const std::string& path);

// The files that `location` stands for, sorted. Throws undefined_file if there are none.
//   - A file stands for itself, even if its name looks like a pattern.
//   - A folder stands for the files below it that have one of `extensions` or none at all, leaving
//     out names that start with "." or "_", where writers keep their bookkeeping.
//   - In a pattern, *, ? and [..] match within a name, and ** matches any number of folders.
std::vector<std::string> find_files(const std::string& location,
                                    std::span<const std::string_view> extensions,
                                    const QueryContext& context);

}  // namespace trawl
