#include "index/store/segment_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "storage/dated_files.h"
#include "storage/file_system.h"
#include "storage/local_files.h"

namespace trawl::indexing {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t most_cached_bytes = uint64_t{8} << 30U;
constexpr size_t copied_bytes = 32 << 20;

void create_folders(const std::string& path) {
  std::error_code failure;
  if (fs::create_directories(path, failure)) {
    local::sync(local::parent_folder(path));
  } else if (failure) {
    throw error(sqlstate::io_error, "cannot create the folder \"{}\": {}", path, failure.message());
  }
}

std::string cache_folder() {
  // NOLINTBEGIN(concurrency-mt-unsafe): Trawl never changes the environment
  const char* cache = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  // NOLINTEND(concurrency-mt-unsafe)
  if (cache != nullptr && *cache == '/') {
    return fmt::format("{}/trawl/segments/", cache);
  }
  if (home == nullptr || *home != '/') {
    throw error(sqlstate::io_error, "it needs a local cache: set XDG_CACHE_HOME or HOME");
  }
  return fmt::format("{}/.cache/trawl/segments/", home);
}

// The oldest go first. A process that has mapped one keeps it.
void make_room(const std::string& folder, uint64_t size, const QueryContext& context) {
  std::vector<DatedFile> files = list_dated_files(folder, context);
  std::ranges::sort(files, std::greater(), &DatedFile::modified_ms);
  for (const DatedFile& file : files) {
    std::error_code failure;
    const uint64_t taken = fs::file_size(folder + file.path, failure);
    size += failure ? 0 : taken;
    if (size > most_cached_bytes) {
      local::remove_file(folder + file.path);
    }
  }
}

void download(const std::string& remote, const std::string& folder, const std::string& name,
              const QueryContext& context) {
  const auto input = open_file(remote, context);
  const uint64_t size = input->identity().size;
  create_folders(folder);
  make_room(folder, size, context);
  const auto output = local::create_file(folder + name);
  Buffer bytes(std::min<uint64_t>({size, copied_bytes, context.memory->limit() / 16}),
               context.memory);
  for (uint64_t done = 0; done < size; done += bytes.size()) {
    const size_t count = std::min<uint64_t>(bytes.size(), size - done);
    input->read(done, {bytes.data(), count});
    output->append({reinterpret_cast<const char*>(bytes.data()), count});
  }
  output->commit();
}

}  // namespace

void SegmentFolder::write(const std::string& segment, const SegmentHeader& header,
                          SegmentBuilder& builder, const QueryContext& context) const {
  if (!is_remote(path_)) {
    create_folders(path_);
  }
  const auto file = create_file(path_of(segment), context);
  // Written a huge page at a time, a file is cached in such pages, and can be mapped in them.
  constexpr size_t huge_page = 2 << 20;
  std::string page;
  write_segment(header, builder, [&](std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
      const size_t count = std::min(bytes.size(), huge_page - page.size());
      page.append(reinterpret_cast<const char*>(bytes.data()), count);
      bytes = bytes.subspan(count);
      if (page.size() == huge_page) {
        file->append(page);
        page.clear();
      }
    }
  });
  file->append(page);
  file->commit();
}

SegmentPtr SegmentFolder::open(const std::string& segment, const ColumnIndex& index,
                               const QueryContext& context) const {
  const auto map = [&](const std::string& path) {
    return Segment::map(path, index.signature(), *index.definition().kind, index.column().type);
  };
  if (!is_remote(path_)) {
    return map(path_of(segment));
  }
  const std::string folder = cache_folder();
  try {
    return map(folder + segment);
  } catch (const Error& cause) {
    if (cause.sqlstate() == sqlstate::feature_not_supported.code) {
      throw;
    }
  }
  download(path_of(segment), folder, segment, context);
  return map(folder + segment);
}

void SegmentFolder::remove(const std::string& segment, const QueryContext& context) const noexcept {
  try {
    remove_file(path_of(segment), context);
    if (!is_remote(path_)) {
      local::remove_folder_if_empty(path_);
    }
  } catch (const std::exception&) {
    return;
  }
}

void SegmentFolder::remove_others(std::span<const SegmentRecord> kept, int64_t before_ms,
                                  const QueryContext& context) const noexcept {
  try {
    for (const DatedFile& file : list_dated_files(path_, context)) {
      const auto is_it = [&](const SegmentRecord& segment) {
        return path_of(segment.name) == path_ + file.path;
      };
      if (file.modified_ms < before_ms && std::ranges::none_of(kept, is_it)) {
        remove_file(path_ + file.path, context);
      }
    }
    if (!is_remote(path_)) {
      local::remove_folder_if_empty(path_);
    }
  } catch (const std::exception&) {
    return;
  }
}

RootLock::RootLock(const std::string& root) {
  if (is_remote(root)) {
    return;
  }
  create_folders(root);
  folder_ = ::open(root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  while (folder_ >= 0 && flock(folder_, LOCK_SH) != 0 && errno == EINTR) {
  }
}

RootLock::~RootLock() {
  if (folder_ >= 0) {
    // A forked child may share the descriptor, so closing is not enough.
    flock(folder_, LOCK_UN);
    close(folder_);
  }
}

bool RootLock::try_to_be_alone() const {
  return folder_ >= 0 && flock(folder_, LOCK_EX | LOCK_NB) == 0;
}

}  // namespace trawl::indexing
