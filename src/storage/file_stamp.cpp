#include "storage/file_stamp.h"

#include <sys/stat.h>

#include <ctime>

namespace trawl::local {
namespace {

constexpr int64_t second = 1'000'000'000;

int64_t nanoseconds_of(const timespec& time) {
  return (time.tv_sec * second) + time.tv_nsec;
}

}  // namespace

std::optional<FileStamp> stamp_of(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) {
    return std::nullopt;
  }
  return FileStamp{status.st_dev, status.st_ino, status.st_size, nanoseconds_of(status.st_mtim),
                   nanoseconds_of(status.st_ctim)};
}

bool is_settled(int64_t nanoseconds) {
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  const int64_t tick = nanoseconds % second == 0 ? 2 * second : second / 50;
  return nanoseconds == 0 || nanoseconds_of(now) - nanoseconds > tick;
}

}  // namespace trawl::local
