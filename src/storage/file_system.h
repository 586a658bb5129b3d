// From paths to files. A path is local, or of the form s3://bucket/key.

#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/query_context.h"

namespace trawl {

// A file stops working when the statement is cancelled, but does not refer to the context.
std::shared_ptr<const InputFile> open_file(const std::string& path, const QueryContext& context);

// Opens a file again. If it has been replaced, either this or a read throws.
std::shared_ptr<const InputFile> reopen_file(const FileIdentity& identity,
                                             const QueryContext& context);

// A committed file is on disk, and so is its name.
std::unique_ptr<OutputFile> create_file(const std::string& path, const QueryContext& context);

void remove_file(const std::string& path, const QueryContext& context);

// Throws for other URLs, and for text that no path can be.
bool is_remote(const std::string& path);

// The context for a parallel_for whose tasks mostly wait for files like `path`.
QueryContext waiting_for(const std::string& path, const QueryContext& context);

// Throws serialization_failure if they differ.
void require_unchanged(const FileIdentity& expected, const FileIdentity& found);

// Letter case is ignored. An extension may have several parts, as in ".csv.gz".
bool has_extension(std::string_view path, std::span<const std::string_view> extensions);

// The files that `location` stands for, sorted. Throws undefined_file if there are none.
//   - A file stands for itself, even if its name looks like a pattern.
//   - A folder stands for the files below it that have one of `extensions` or none at all, leaving
//     out names that start with "." or "_", where writers keep their bookkeeping.
//   - In a pattern, *, ? and [..] match within a name, and ** matches any number of folders.
std::vector<std::string> find_files(const std::string& location,
                                    std::span<const std::string_view> extensions,
                                    const QueryContext& context);

// All the files below a folder but for bookkeeping, relative to it. The folder ends with a slash,
// and need not exist.
std::vector<std::string> list_folder(const std::string& folder, const QueryContext& context);

}  // namespace trawl
