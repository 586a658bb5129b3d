// What one system call says of a local file or folder, for telling later whether it has changed.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace trawl::local {

struct FileStamp {
  uint64_t device = 0;
  uint64_t inode = 0;
  int64_t size = 0;
  int64_t modified_nanoseconds = 0;
  int64_t changed_nanoseconds = 0;

  bool operator==(const FileStamp&) const = default;
};

// Empty if it is missing or out of reach.
std::optional<FileStamp> stamp_of(const std::string& path);

// Whether a time that a file system gave is so old that no later change could get the same one.
bool is_settled(int64_t nanoseconds);

}  // namespace trawl::local
