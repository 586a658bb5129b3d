#include "storage/sqlite/database_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <map>
#include <vector>

#include "storage/iceberg/catalog/sqlstates.h"
#include "storage/local_files.h"
#include "storage/sqlite/image.h"

namespace trawl::sqlite {
namespace {

constexpr int64_t second = 1'000'000'000;
constexpr int64_t longest_wait = 60 * second;

int64_t nanoseconds(const timespec& time) {
  return (time.tv_sec * second) + time.tv_nsec;
}

bool is_busy(const Error& failure) {
  return failure.sqlstate() == sqlstate::lock_not_available.code;
}

template <class Attempt>
void repeat_until_done(const std::string& path, Cancellation& cancellation,
                       const Attempt& attempt) {
  const int64_t start = monotonic_nanoseconds();
  for (useconds_t pause = 50; !attempt(); pause = std::min(2 * pause, useconds_t{2000})) {
    cancellation.check();
    if (monotonic_nanoseconds() - start > longest_wait) {
      throw error(sqlstate::lock_not_available,
                  "another program has kept \"{}\" busy for {} seconds", path,
                  longest_wait / second)
          .with_hint("End the transaction that it has open.");
    }
    ::usleep(pause);
  }
}

// Takes the snapshot, and brings the connection's idea of the tables up to date.
void begin(Connection& connection, Sql statement) {
  try {
    connection.execute(statement);
    connection.execute("SELECT 1 FROM sqlite_master LIMIT 0");
  } catch (...) {
    connection.roll_back();
    throw;
  }
}

// SQLite would make it 0644 at most, whatever the umask. Its logs copy the mode of this file.
void create_if_missing(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor >= 0) {
    ::close(descriptor);
  } else if (errno != EEXIST) {
    throw local::system_error("create", path);
  }
}

}  // namespace

// SQLite keeps one account of each file's locks for the whole process, and a child inherits the
// account without the locks. So all connections are closed before a fork, and open again on demand.
class DatabaseFile::Registry {
 public:
  static Registry& instance() {
    static Registry* const registry = [] {
      const auto resume = [] { instance().resume(); };
      ::pthread_atfork([] { instance().suspend(); }, resume, resume);
      return new Registry;
    }();
    return *registry;
  }

  std::shared_ptr<DatabaseFile> find_or_add(const std::string& path) {
    const std::lock_guard lock(mutex_);
    Entry& entry = entries_[path];
    if (!entry.file) {
      entry.file.reset(new DatabaseFile(path));
    }
    ++entry.users;
    return {entry.file.get(), [this](DatabaseFile* file) { release(*file); }};
  }

 private:
  struct Entry {
    std::unique_ptr<DatabaseFile> file;
    size_t users = 0;
  };

  void release(const DatabaseFile& file) {
    const std::lock_guard lock(mutex_);
    if (const auto entry = entries_.find(file.path_); --entry->second.users == 0) {
      entries_.erase(entry);
    }
  }

  void suspend() {
    mutex_.lock();
    for (const auto& [path, entry] : entries_) {
      entry.file->write_mutex_.lock();
      entry.file->read_mutex_.lock();
      entry.file->reader_.reset();
      entry.file->writer_.reset();
    }
  }

  void resume() {
    for (const auto& [path, entry] : entries_) {
      entry.file->read_mutex_.unlock();
      entry.file->write_mutex_.unlock();
    }
    mutex_.unlock();
  }

  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

std::shared_ptr<DatabaseFile> DatabaseFile::at(const std::string& path) {
  return Registry::instance().find_or_add(path);
}

DatabaseFile::DatabaseFile(std::string path)
    : path_(std::move(path)), folder_(local::parent_folder(path_)) {}

DatabaseFile::~DatabaseFile() {
  try {
    // Whoever then copies the main file alone has everything.
    if (writer_ && writer_->stamps.has_files_of(stamps())) {
      writer_->connection.execute("PRAGMA wal_checkpoint(TRUNCATE)");
    }
  } catch (const Error&) {
    // The commits stay in the log.
  }
}

bool DatabaseFile::Stamps::has_files_of(const Stamps& other) const {
  return database.inode == other.database.inode && log.inode == other.log.inode &&
         log_index.inode == other.log_index.inode;
}

DatabaseFile::Stamps DatabaseFile::stamps() const {
  const auto stamp = [&](const char* suffix) {
    const std::string path = path_ + suffix;
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0 && errno != ENOENT) {
      throw local::system_error("open", path);
    }
    return Stamp{status.st_ino, status.st_size, nanoseconds(status.st_mtim)};
  };
  Stamps found{stamp(""), stamp("-wal"), stamp("-shm"), {}};
  if (found.log.size == 0) {
    found.journal = stamp("-journal");
  }
  return found;
}

// No file can be replaced without a change to its folder.
bool DatabaseFile::has_same_files(Opened& opened) const {
  const std::optional<local::FileStamp> folder = local::stamp_of(folder_);
  if (folder && folder == opened.folder) {
    return true;
  }
  const bool is_lasting = folder && local::is_settled(folder->changed_nanoseconds);
  const bool is_same = opened.stamps.has_files_of(stamps());
  opened.folder = is_same && is_lasting ? folder : std::nullopt;
  return is_same;
}

std::optional<uint64_t> DatabaseFile::version() {
  const std::lock_guard lock(read_mutex_);
  if (reader_ && reader_->has_log && has_same_files(*reader_)) {
    if (const std::optional<LogHeader> header = reader_->connection.log_header()) {
      if (!reader_->version || reader_->header != *header) {
        reader_->header = *header;
        reader_->version = ++last_version_;
      }
      return reader_->version;
    }
  }
  if (reader_ || !image_ || image_->stamps != stamps()) {
    return std::nullopt;
  }
  if (!image_->version) {
    image_->version = ++last_version_;
  }
  return image_->version;
}

void DatabaseFile::read(const Transaction& transaction, Cancellation& cancellation) {
  repeat_until_done(path_, cancellation, [&] { return try_read(transaction); });
}

bool DatabaseFile::try_read(const Transaction& transaction) {
  const std::lock_guard lock(read_mutex_);
  const Stamps now = stamps();
  Connection* connection = begin_shared_read(now);
  if (connection == nullptr && (connection = begin_image_read(now)) == nullptr) {
    return false;
  }
  try {
    transaction(*connection);
    connection->execute("COMMIT");
  } catch (...) {
    connection->roll_back();
    throw;
  }
  return true;
}

// Null where SQLite would have to create a file, wait or write.
Connection* DatabaseFile::begin_shared_read(const Stamps& now) {
  if (reader_ && !reader_->stamps.has_files_of(now)) {
    reader_.reset();
  }
  // Without permission to write, SQLite spins on a log that ends after its header.
  constexpr int64_t log_header_size = 32;
  if (now.database.size == 0 || now.log.inode == 0 || now.log_index.inode == 0 ||
      now.log.size == log_header_size) {
    return nullptr;
  }
  try {
    if (!reader_) {
      // A writer whose files were replaced would lend its obsolete index to the new connection.
      if (const std::unique_lock idle(write_mutex_, std::try_to_lock);
          idle && writer_ && !writer_->stamps.has_files_of(now)) {
        writer_.reset();
      }
      reader_.emplace(path_, Access::Read).stamps = now;
      reader_->has_log = reader_->connection.query_value("PRAGMA journal_mode") == "wal";
    }
    begin(reader_->connection, "BEGIN");
    return &reader_->connection;
  } catch (const Error&) {
    reader_.reset();
    return nullptr;
  }
}

// Null if the files are changing.
Connection* DatabaseFile::begin_image_read(const Stamps& now) {
  if (!image_ || image_->stamps != now) {
    const bool is_reusable =
        local::is_settled(std::max({now.database.modified_nanoseconds, now.log.modified_nanoseconds,
                                    now.journal.modified_nanoseconds}));
    std::optional<std::string> image = now.database.inode == 0 ? "" : read_image(path_);
    if (!image) {
      return nullptr;
    }
    constexpr Stamps of_no_files{.database = {.size = -1}};
    image_.emplace(path_, std::move(*image)).stamps = is_reusable ? now : of_no_files;
  }
  begin(image_->connection, "BEGIN");
  return &image_->connection;
}

void DatabaseFile::require_writable() const {
  if (::faccessat(AT_FDCWD, path_.c_str(), W_OK, AT_EACCESS) != 0 && errno != ENOENT) {
    throw local::system_error("write", path_);
  }
}

void DatabaseFile::write(const Transaction& transaction, Cancellation& cancellation) {
  repeat_until_done(path_, cancellation, [&] { return try_write(transaction); });
}

bool DatabaseFile::try_write(const Transaction& transaction) {
  const std::lock_guard lock(write_mutex_);
  try {
    if (!writer_ || !writer_->stamps.has_files_of(stamps())) {
      connect_writer();
    }
    begin(writer_->connection, "BEGIN IMMEDIATE");
  } catch (const Error& failure) {
    if (is_busy(failure)) {
      return false;
    }
    writer_.reset();
    throw;
  }
  try {
    transaction(writer_->connection);
  } catch (...) {
    writer_->connection.roll_back();
    throw;
  }
  commit();
  return true;
}

void DatabaseFile::connect_writer() {
  writer_.reset();
  // SQLite would open it for reading instead, and leave logs that its owner cannot write.
  require_writable();
  try {
    {
      // A process's connections share the log's index, which the reader may have mapped read-only.
      const std::lock_guard lock(read_mutex_);
      reader_.reset();
      create_if_missing(path_);
    }
    Connection& connection = writer_.emplace(path_, Access::Write).connection;
    connection.execute("PRAGMA synchronous = EXTRA");
    if (connection.query_value("PRAGMA journal_mode = WAL") != "wal") {
      throw error(sqlstate::io_error, "cannot keep a write-ahead log for \"{}\"", path_);
    }
    // A short log is soon written over in place, which syncs faster, and is quick to recover.
    connection.execute("PRAGMA wal_autocheckpoint = 100");
    connection.execute("SELECT 1 FROM sqlite_master LIMIT 0");
    // The log now exists. SQLite syncs its name too, but ignores a failure.
    local::sync(local::parent_folder(path_));
    writer_->stamps = stamps();
  } catch (...) {
    writer_.reset();
    throw;
  }
}

void DatabaseFile::commit() {
  Connection& connection = writer_->connection;
  try {
    connection.execute("COMMIT");
  } catch (const Error& failure) {
    const bool is_incomplete = connection.found_no_room();
    connection.roll_back();
    if (is_incomplete) {
      throw;
    }
    // If only the sync failed, the log holds the whole transaction, and the next recovery would
    // bring it to life. Another commit takes its place in the log.
    try {
      connection.execute("BEGIN IMMEDIATE");
      connection.touch();
      connection.execute("COMMIT");
    } catch (const Error&) {
      connection.roll_back();
      throw error(sqlstate::statement_completion_unknown, "{}; the change may yet take effect",
                  failure.message())
          .with_hint("Mend the cause, and look at the table before running the statement again.");
    }
    throw;
  }
}

}  // namespace trawl::sqlite
