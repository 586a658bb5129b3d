#include "storage/file_system.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>
#include <utility>

#include "base/error.h"

namespace trawl {
namespace {

// The error for the system call that has just failed.
Error system_error(std::string_view action, const std::string& path) {
  const int number = errno;
  SqlState state = sqlstate::io_error;
  if (number == ENOENT || number == ENOTDIR) {
    state = sqlstate::undefined_file;
  } else if (number == EACCES || number == EPERM || number == EROFS) {
    state = sqlstate::insufficient_privilege;
  } else if (number == ENOSPC || number == EDQUOT) {
    state = sqlstate::disk_full;
  }
  return error(state, "cannot {} \"{}\": {}", action, path,
               std::generic_category().message(number));
}

class Descriptor {
 public:
  // Throws if `number` is the result of a failed open().
  Descriptor(int number, std::string_view action, const std::string& path) : number_(number) {
    if (number < 0) {
      throw system_error(action, path);
    }
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { ::close(number_); }

  int number() const { return number_; }

 private:
  int number_;
};

class LocalInputFile final : public InputFile {
 public:
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  explicit LocalInputFile(const std::string& path)
      : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), "open", path) {
    struct stat status{};
    if (::fstat(descriptor_.number(), &status) != 0) {
      throw system_error("open", path);
    }
    if (!S_ISREG(status.st_mode)) {
      throw error(sqlstate::wrong_object_type, "\"{}\" is not a regular file", path);
    }
    identity_ = {
        path, static_cast<uint64_t>(status.st_size),
        fmt::format("{}.{:09}-{}", status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ino)};
  }

  const FileIdentity& identity() const override { return identity_; }
  size_t cheap_read_size() const override { return 8192; }

  void read(uint64_t offset, std::span<std::byte> target) const override {
    while (!target.empty()) {
      const ssize_t count =
          ::pread(descriptor_.number(), target.data(), target.size(), static_cast<off_t>(offset));
      if (count > 0) {
        offset += count;
        target = target.subspan(count);
      } else if (count == 0) {
        throw error(sqlstate::io_error, "cannot read \"{}\": the file ends early", identity_.path);
      } else if (errno != EINTR) {
        throw system_error("read", identity_.path);
      }
    }
  }

 private:
  Descriptor descriptor_;
  FileIdentity identity_;
};

// A name beside `path`, so that renaming is atomic, and hidden, so that scans pass over it.
std::string draft_path(const std::string& path) {
  static std::atomic<uint64_t> drafts = 0;
  return fmt::format("{}.trawl-{}-{}-{}.tmp", path.substr(0, path.rfind('/') + 1), ::getpid(),
                     monotonic_nanoseconds(), drafts++);
}

class LocalOutputFile final : public OutputFile {
 public:
  explicit LocalOutputFile(const std::string& path)
      : path_(path),
        draft_(draft_path(path)),
        descriptor_(::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), "create",
                    path) {}
  LocalOutputFile(const LocalOutputFile&) = delete;
  LocalOutputFile& operator=(const LocalOutputFile&) = delete;
  ~LocalOutputFile() override {
    if (!committed_) {
      ::unlink(draft_.c_str());
    }
  }

  const std::string& path() const override { return path_; }

  void append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = ::write(descriptor_.number(), bytes.data(), bytes.size());
      if (count >= 0) {
        bytes.remove_prefix(count);
      } else if (errno != EINTR) {
        throw system_error("write", path_);
      }
    }
  }

  void commit() override {
    // A file that is replaced stays as private as it was.
    struct stat replaced{};
    if (::stat(path_.c_str(), &replaced) == 0) {
      ::fchmod(descriptor_.number(), replaced.st_mode & ACCESSPERMS);
    }
    if (::fsync(descriptor_.number()) != 0 || ::rename(draft_.c_str(), path_.c_str()) != 0) {
      throw system_error("write", path_);
    }
    committed_ = true;
  }

 private:
  std::string path_;
  std::string draft_;
  Descriptor descriptor_;
  bool committed_ = false;
};

}  // namespace

void require_local_path(const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos) {
    throw error(sqlstate::invalid_parameter_value, "a path cannot be empty or hold a zero byte");
  }
  const size_t scheme_end = path.find("://");
  if (scheme_end != std::string::npos && path.find('/') == scheme_end + 1) {
    throw error(sqlstate::feature_not_supported,
                "cannot open \"{}\": only local paths are supported", path);
  }
}

std::shared_ptr<const InputFile> open_file(const std::string& path) {
  require_local_path(path);
  return std::make_shared<LocalInputFile>(path);
}

std::shared_ptr<const InputFile> reopen_file(const FileIdentity& identity) {
  auto file = open_file(identity.path);
  if (file->identity() != identity) {
    throw error(sqlstate::serialization_failure, "\"{}\" changed while it was being read",
                identity.path)
        .with_hint("Run the statement again.");
  }
  return file;
}

std::unique_ptr<OutputFile> create_file(const std::string& path) {
  require_local_path(path);
  // Renaming over a device or a pipe would replace it.
  struct stat status{};
  if (::stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    throw error(sqlstate::wrong_object_type, "cannot write \"{}\": it is not a regular file", path);
  }
  return std::make_unique<LocalOutputFile>(path);
}

bool is_folder(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

}  // namespace trawl
