// Reads an object in few, parallel requests.
//
// Ranges that a reader announces are merged into blocks. The first read of such a block fetches it
// and those announced with it, all at once. Arrow sends no If-Match, so the ETag is looked up after
// each round of requests, and no byte is handed out before that.

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/key_value_metadata.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>

#include "storage/file_system.h"
#include "storage/read_ahead.h"
#include "storage/s3/s3_client.h"
#include "storage/s3/s3_files.h"

namespace trawl::s3 {
namespace {

// A request takes about as long to start as to deliver a megabyte. Reading less than that in vain
// keeps narrow scans of small row groups narrow.
constexpr uint64_t least_request = 64 << 10;
constexpr uint64_t widest_gap = 256 << 10;
constexpr uint64_t largest_request = 8 << 20;
constexpr uint64_t most_bytes_ahead = 4 * largest_request;

FileIdentity identify(const Location& location) {
  return location.call("open",
                       [store = location.store(), name = location.name(),
                        path = location.path()]() -> arrow::Result<FileIdentity> {
                         ARROW_ASSIGN_OR_RAISE(const auto object, store->OpenInputFile(name));
                         ARROW_ASSIGN_OR_RAISE(const int64_t size, object->GetSize());
                         ARROW_ASSIGN_OR_RAISE(const auto headers, object->ReadMetadata());
                         return FileIdentity{path, static_cast<uint64_t>(size),
                                             headers->Get("ETag").ValueOr(
                                                 headers->Get("Last-Modified").ValueOr(""))};
                       });
}

struct Fetch {
  Fetch(const Location& location, uint64_t object_size, ByteRange range)
      : request([store = location.store(), name = location.name(), bytes = bytes, object_size,
                 range] {
          arrow::fs::FileInfo known(name, arrow::fs::FileType::File);
          known.set_size(static_cast<int64_t>(object_size));
          const auto size = static_cast<int64_t>(range.size);
          ARROW_ASSIGN_OR_RAISE(const auto object, store->OpenInputFile(known));
          ARROW_ASSIGN_OR_RAISE(*bytes, arrow::AllocateBuffer(size));
          uint8_t* target = (*bytes)->mutable_data();
          // An error's body lands in this buffer too, and stale bytes after it spoil its XML.
          std::memset(target, 0, std::min<size_t>(range.size, 4096));
          ARROW_ASSIGN_OR_RAISE(const int64_t received,
                                object->ReadAt(static_cast<int64_t>(range.offset), size, target));
          return received == size ? arrow::Status::OK()
                                  : arrow::Status::IOError("the object ends early");
        }) {}

  std::shared_ptr<std::shared_ptr<arrow::Buffer>> bytes =
      std::make_shared<std::shared_ptr<arrow::Buffer>>();
  Request request;
  std::atomic<bool> is_verified = false;
};

struct Block {
  ByteRange range;
  // Blocks that were announced together have the same.
  uint64_t announcement = 0;
  // 0 until it has been read.
  uint64_t last_use = 0;
  std::shared_ptr<Fetch> fetch;

  uint64_t end() const { return range.offset + range.size; }
};

class ObjectInput final : public ReadAheadFile {
 public:
  ObjectInput(Location location, FileIdentity identity)
      : location_(std::move(location)), identity_(std::move(identity)) {}

  const FileIdentity& identity() const override { return identity_; }
  size_t cheap_read_size() const override { return least_request; }

  void expect_reads(std::span<const ByteRange> announced) const override {
    std::vector<ByteRange> ranges(announced.begin(), announced.end());
    std::ranges::sort(ranges, {}, &ByteRange::offset);
    const std::scoped_lock lock(mutex_);
    ++clock_;
    // Each range has a reader of its own, whose present block must stay.
    capacity_ += 2 * largest_request * ranges.size();
    for (size_t i = 0; i < ranges.size();) {
      const uint64_t start = ranges[i].offset;
      uint64_t end = start;
      for (; i < ranges.size() && ranges[i].offset <= end + widest_gap; ++i) {
        end = std::max(end, ranges[i].offset + ranges[i].size);
      }
      cover(start, end);
    }
  }

  void read(uint64_t offset, std::span<std::byte> target) const override {
    if (offset > identity_.size || target.size() > identity_.size - offset) {
      throw error(sqlstate::io_error, "cannot read \"{}\": the file ends early", identity_.path);
    }
    while (!target.empty()) {
      const Block block = claim(offset, target.size());
      if (!block.fetch->is_verified) {
        verify(block.fetch);
      }
      const size_t count = std::min(target.size(), block.end() - offset);
      std::memcpy(target.data(), (*block.fetch->bytes)->data() + offset - block.range.offset,
                  count);
      offset += count;
      target = target.subspan(count);
    }
  }

 private:
  // By their ends. They do not overlap.
  using Blocks = std::map<uint64_t, Block>;

  // Adds blocks for the bytes that have none.
  void cover(uint64_t start, uint64_t end) const {
    for (end = std::min(end, identity_.size); start < end;) {
      const auto next = blocks_.upper_bound(start);
      const uint64_t gap_end = next == blocks_.end() ? end : next->second.range.offset;
      if (gap_end <= start) {
        start = next->first;
      } else {
        const uint64_t stop = std::min({gap_end, end, start + largest_request});
        blocks_.emplace(stop, Block{{start, stop - start}, clock_});
        start = stop;
      }
    }
  }

  // The block at `offset`, on its way.
  Block claim(uint64_t offset, uint64_t size) const {
    const std::scoped_lock lock(mutex_);
    ++clock_;
    auto found = blocks_.upper_bound(offset);
    if (found == blocks_.end() || found->second.range.offset > offset) {
      cover(offset, offset + std::max(size, least_request));
      found = blocks_.upper_bound(offset);
    }
    Block& block = found->second;
    block.last_use = clock_;
    if (!block.fetch) {
      start_round(found);
      evict();
    }
    return block;
  }

  void start_round(Blocks::iterator first) const {
    uint64_t ahead = 0;
    auto at = first;
    do {
      Block& block = at->second;
      if (!block.fetch && block.announcement == first->second.announcement &&
          (at == first || block.last_use == 0)) {
        block.fetch = std::make_shared<Fetch>(location_, identity_.size, block.range);
        block.last_use = clock_;
        unverified_.push_back(block.fetch);
        ahead += block.range.size;
      }
      at = std::next(at) == blocks_.end() ? blocks_.begin() : std::next(at);
    } while (at != first && ahead < most_bytes_ahead);
    held_ += ahead;
  }

  void evict() const {
    while (held_ > capacity_) {
      Block& oldest = std::ranges::min_element(blocks_, {}, [](const auto& entry) {
                        return entry.second.fetch ? entry.second.last_use : UINT64_MAX;
                      })->second;
      oldest.fetch.reset();
      held_ -= oldest.range.size;
    }
  }

  void verify(const std::shared_ptr<Fetch>& wanted) const {
    std::vector<std::shared_ptr<Fetch>> round;
    {
      const std::scoped_lock lock(mutex_);
      round = std::exchange(unverified_, {});
    }
    round.push_back(wanted);
    std::exception_ptr failure;
    try {
      for (const auto& fetch : round) {
        location_.await("read", fetch->request);
      }
    } catch (const Error& cause) {
      if (cause.sqlstate() == sqlstate::query_canceled.code) {
        throw;
      }
      // Reads fail if the object was replaced by a shorter one, which is the better news.
      failure = std::current_exception();
    }
    require_unchanged(identity_, identify(location_));
    if (failure) {
      std::rethrow_exception(failure);
    }
    for (const auto& fetch : round) {
      fetch->is_verified = true;
    }
  }

  Location location_;
  FileIdentity identity_;
  mutable std::mutex mutex_;
  mutable Blocks blocks_;
  mutable std::vector<std::shared_ptr<Fetch>> unverified_;
  mutable uint64_t clock_ = 0;
  mutable uint64_t held_ = 0;
  mutable uint64_t capacity_ = 2 * most_bytes_ahead;
};

}  // namespace

std::shared_ptr<const InputFile> open_object(const std::string& path, const QueryContext& context) {
  const Location location(path, context);
  return std::make_shared<ObjectInput>(location, identify(location));
}

std::shared_ptr<const InputFile> reopen_object(const FileIdentity& identity,
                                               const QueryContext& context) {
  return std::make_shared<ObjectInput>(Location(identity.path, context), identity);
}

}  // namespace trawl::s3
