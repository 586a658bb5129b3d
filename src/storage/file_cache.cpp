#include "storage/file_cache.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/error.h"
#include "base/hash.h"
#include "storage/file_stamp.h"
#include "storage/file_system.h"

namespace trawl {
namespace {

// The nodes and control blocks of an entry.
constexpr size_t entry_overhead = 256;
// Up to this size the cache takes bulk data at first sight.
constexpr size_t freely_filled_size = 32 << 20;
// Each shard remembers between one and two times this many refusals.
constexpr size_t remembered_refusals = 4096;

enum class Standing : uint8_t { Probation, Protected };

// A file system's clock moves in ticks, and two writes within one tick leave the same times.
bool may_change_unnoticed(const std::string& path) {
  const std::optional<local::FileStamp> stamp = local::stamp_of(path);
  return !stamp || !local::is_settled(stamp->changed_nanoseconds);
}

}  // namespace

struct CachedFile::File {
  FileIdentity identity;
  uint64_t hash;
  bool is_remote;

  uint64_t hash_of(uint64_t part) const { return hash_word(combine_hashes(hash, part)); }
};

struct FileCache::Key {
  std::shared_ptr<const CachedFile::File> file;
  const std::type_info* type;
  uint64_t part;

  uint64_t hash() const { return file->hash_of(part); }
  bool operator==(const Key& other) const {
    return part == other.part && *type == *other.type &&
           (file == other.file || file->identity == other.file->identity);
  }
};

// A scan looks up each of its pages, on all threads. So finding a protected entry takes a shared
// lock and only marks it, and eviction gives a marked entry a second chance.
//
// Nothing is charged and no value is destroyed under the lock.
class FileCache::Shard {
 public:
  explicit Shard(FileCache& cache) : cache_(cache) {}

  std::shared_ptr<const void> find(const Key& key) {
    std::shared_lock lock(mutex_);
    const auto found = by_key_.find(key);
    if (found == by_key_.end()) {
      return nullptr;
    }
    Entry& entry = *found->second;
    std::shared_ptr<const void> value = entry.value;
    if (entry.standing == Standing::Probation) {
      lock.unlock();
      protect(key);
    } else if (!entry.is_marked) {
      entry.is_marked = true;
    }
    return value;
  }

  void insert(const Key& key, std::shared_ptr<const void> value, MemoryCharge charge) {
    const size_t bytes = charge.bytes();
    Queue added;
    added.emplace_back(key, std::move(value), std::move(charge));
    const std::scoped_lock lock(mutex_);
    if (by_key_.emplace(key, added.begin()).second) {
      probation_.splice(probation_.begin(), added);
      cache_.size_ += bytes;
      cache_.probation_size_ += bytes;
    }
  }

  // Evicts the oldest unmarked entry of that standing. False if there is no entry.
  bool evict(Standing standing) {
    Queue evicted;
    const std::scoped_lock lock(mutex_);
    Queue& entries = queue(standing);
    if (entries.empty()) {
      return false;
    }
    while (entries.back().is_marked.exchange(false)) {
      entries.splice(entries.begin(), entries, std::prev(entries.end()));
    }
    evicted.splice(evicted.begin(), entries, std::prev(entries.end()));
    by_key_.erase(evicted.front().key);
    const size_t bytes = evicted.front().charge.bytes();
    cache_.size_ -= bytes;
    cache_.probation_size_ -= standing == Standing::Probation ? bytes : 0;
    return true;
  }

  // Whether it has been asked about `hash` lately.
  bool has_seen(uint64_t hash) {
    const std::scoped_lock lock(seen_mutex_);
    if (seen_.size() == remembered_refusals) {
      seen_earlier_ = std::exchange(seen_, {});
    }
    return !seen_.insert(hash).second || seen_earlier_.contains(hash);
  }

 private:
  struct Entry {
    Key key;
    std::shared_ptr<const void> value;
    MemoryCharge charge;
    Standing standing = Standing::Probation;
    std::atomic<bool> is_marked = false;
  };
  // The newest come first.
  using Queue = std::list<Entry>;
  struct KeyHash {
    size_t operator()(const Key& key) const { return key.hash(); }
  };

  Queue& queue(Standing standing) {
    return standing == Standing::Probation ? probation_ : protected_;
  }

  // Another thread may have protected or evicted the entry since it was found.
  void protect(const Key& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = by_key_.find(key);
    if (found != by_key_.end() && found->second->standing == Standing::Probation) {
      found->second->standing = Standing::Protected;
      protected_.splice(protected_.begin(), probation_, found->second);
      cache_.probation_size_ -= found->second->charge.bytes();
    }
  }

  FileCache& cache_;
  std::shared_mutex mutex_;
  Queue probation_;
  Queue protected_;
  std::unordered_map<Key, Queue::iterator, KeyHash> by_key_;
  std::mutex seen_mutex_;
  std::unordered_set<uint64_t> seen_;
  std::unordered_set<uint64_t> seen_earlier_;
};

std::shared_ptr<const void> CachedFile::find(const std::type_info& type, uint64_t part) const {
  if (cache_ == nullptr) {
    return nullptr;
  }
  // The key only borrows the file, whose count of owners all threads would otherwise contend for.
  const FileCache::Key key{{std::shared_ptr<void>(), file_.get()}, &type, part};
  return cache_->shard_of(key.hash()).find(key);
}

void CachedFile::insert(const std::type_info& type, uint64_t part,
                        std::shared_ptr<const void> value, size_t bytes) const {
  if (cache_ != nullptr) {
    cache_->insert({file_, &type, part}, std::move(value), bytes + entry_overhead);
  }
}

bool CachedFile::admits(uint64_t part, size_t bytes) const {
  if (cache_ == nullptr || bytes > cache_->capacity_ / 8) {
    return false;
  }
  const uint64_t hash = file_->hash_of(part);
  return file_->is_remote || cache_->size_ + bytes <= freely_filled_size ||
         cache_->shard_of(hash).has_seen(hash);
}

FileCache::FileCache(AccountPtr account)
    : account_(std::move(account)), reclaimer_(*account_, [this](size_t bytes) {
        const size_t size = size_;
        return shrink_to(size - std::min(size, bytes));
      }) {
  for (auto& shard : shards_) {
    shard = std::make_unique<Shard>(*this);
  }
}

FileCache::~FileCache() = default;

void FileCache::set_capacity(size_t capacity) {
  capacity_ = capacity;
  shrink_to(capacity);
}

CachedFile FileCache::open(const FileIdentity& identity, Rewritten rewritten) {
  CachedFile file;
  if (capacity_ > 0 && (rewritten == Rewritten::Never || is_remote(identity.path) ||
                        !may_change_unnoticed(identity.path))) {
    const uint64_t hash = combine_hashes(hash_bytes(identity.path), hash_bytes(identity.version));
    file.cache_ = this;
    file.file_ = std::make_shared<const CachedFile::File>(
        CachedFile::File{identity, hash, is_remote(identity.path)});
  }
  return file;
}

FileCache::Shard& FileCache::shard_of(uint64_t hash) const {
  return *shards_[(hash >> 32U) % shard_count];
}

void FileCache::insert(const Key& key, std::shared_ptr<const void> value, size_t bytes) {
  const size_t capacity = capacity_;
  if (bytes > capacity) {
    return;
  }
  shrink_to(capacity - bytes);
  MemoryCharge charge(account_);
  try {
    charge.resize(bytes);
  } catch (const Error&) {
    return;  // Queries hold all the memory.
  }
  shard_of(key.hash()).insert(key, std::move(value), std::move(charge));
  // Another thread may have taken the same room.
  shrink_to(capacity_);
}

// Says whether it evicted anything.
bool FileCache::shrink_to(size_t target) {
  bool has_evicted = false;
  while (size_ > target) {
    // A tenth is left for probation, or nothing new could prove itself.
    const size_t on_probation = probation_size_;
    const Standing standing = on_probation > size_ / 10 ? Standing::Probation : Standing::Protected;
    const size_t first = next_evicting_++;
    for (size_t i = 0; i < shard_count; ++i) {
      if (shards_[(first + i) % shard_count]->evict(standing)) {
        has_evicted = true;
        break;
      }
    }
  }
  return has_evicted;
}

}  // namespace trawl
