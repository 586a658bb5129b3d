// A SQLite file that threads, processes and other programs share.
//
// Writers put it in write-ahead-log mode, and leave the -wal and -shm files in place. A reader
// never waits, creates no file and needs no permission to write. A forked child inherits no
// connection.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/cancellation.h"
#include "storage/file_stamp.h"
#include "storage/sqlite/connection.h"

namespace trawl::sqlite {

// It runs under a mutex, so it does nothing slow, and does not check for cancellation.
using Transaction = std::function<void(Connection&)>;

// Thread-safe.
class DatabaseFile {
 public:
  // Touches nothing. The path is absolute. A process has one object for each.
  static std::shared_ptr<DatabaseFile> at(const std::string& path);

  DatabaseFile(const DatabaseFile&) = delete;
  DatabaseFile& operator=(const DatabaseFile&) = delete;
  ~DatabaseFile();

  // Sees every commit that has returned. A missing file reads as a database with no tables.
  void read(const Transaction& transaction, Cancellation& cancellation);

  // Two calls give the same number only if no commit returned between them, and the files are the
  // same. So what a read() saw still holds while this gives the number that it gave before that
  // read. It costs one system call as a rule. Empty if it cannot be told, as before the first read.
  std::optional<uint64_t> version();

  // Throws if the file exists and this user may not write it.
  void require_writable() const;

  // Makes the file if need be, in a folder that exists, and waits its turn. What `transaction` did
  // is on disk when this returns. After an error none of it is or will be, unless the error is
  // statement_completion_unknown.
  void write(const Transaction& transaction, Cancellation& cancellation);

 private:
  // All zero for a missing file.
  struct Stamp {
    uint64_t inode = 0;
    int64_t size = 0;
    int64_t modified_nanoseconds = 0;

    bool operator==(const Stamp&) const = default;
  };

  struct Stamps {
    Stamp database;
    Stamp log;
    Stamp log_index;
    Stamp journal;

    bool operator==(const Stamps&) const = default;
    bool has_files_of(const Stamps& other) const;
  };

  struct Opened {
    Opened(const std::string& path, Access access) : connection(path, access) {}
    Opened(const std::string& path, std::string image) : connection(path, std::move(image)) {}

    Connection connection;
    Stamps stamps;
    // What version() last found: the folder while it held these files, the log, and its answer.
    std::optional<local::FileStamp> folder;
    LogHeader header{};
    std::optional<uint64_t> version;
    bool has_log = false;
  };

  class Registry;

  explicit DatabaseFile(std::string path);

  Stamps stamps() const;
  bool has_same_files(Opened& opened) const;
  bool try_read(const Transaction& transaction);
  Connection* begin_shared_read(const Stamps& now);
  Connection* begin_image_read(const Stamps& now);
  bool try_write(const Transaction& transaction);
  void connect_writer();
  void commit();

  std::string path_;
  std::string folder_;
  // Taken before `read_mutex_`.
  std::mutex write_mutex_;
  std::optional<Opened> writer_;
  std::mutex read_mutex_;
  std::optional<Opened> reader_;
  std::optional<Opened> image_;
  uint64_t last_version_ = 0;
};

}  // namespace trawl::sqlite
