// What readers and writers know of a file, wherever it is stored. Errors name the file.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace trawl {

// A file that is replaced gets a new identity.
struct FileIdentity {
  std::string path;
  uint64_t size = 0;
  // Opaque: a modification time or an ETag.
  std::string version;

  bool operator==(const FileIdentity&) const = default;
};

// Thread-safe.
class InputFile {
 public:
  virtual ~InputFile() = default;

  virtual const FileIdentity& identity() const = 0;
  // Fills all of `target`, or throws.
  virtual void read(uint64_t offset, std::span<std::byte> target) const = 0;
  // A read of this many bytes costs about as much as a shorter one.
  virtual size_t cheap_read_size() const = 0;
};

// Nothing appears under the file's name before commit(), and without it nothing is left behind.
class OutputFile {
 public:
  virtual ~OutputFile() = default;

  virtual const std::string& path() const = 0;
  virtual void append(std::string_view bytes) = 0;
  virtual void commit() = 0;
};

}  // namespace trawl
