#include "storage/parquet/footer_cache.h"

#include "storage/parquet/footer.h"

namespace trawl {

void FooterCache::set_capacity(size_t capacity) {
  const std::scoped_lock lock(mutex_);
  capacity_ = capacity;
  shrink_to_capacity();
}

std::shared_ptr<const pq::Footer> FooterCache::find(const FileIdentity& file) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_path_.find(file.path);
  if (found == by_path_.end() || (*found->second)->identity() != file) {
    return nullptr;
  }
  by_recency_.splice(by_recency_.begin(), by_recency_, found->second);
  return by_recency_.front();
}

void FooterCache::insert(std::shared_ptr<const pq::Footer> footer) {
  const std::scoped_lock lock(mutex_);
  if (const auto stale = by_path_.find(footer->identity().path); stale != by_path_.end()) {
    erase(stale->second);
  }
  if (footer->memory_size() <= capacity_) {
    size_ += footer->memory_size();
    by_recency_.push_front(std::move(footer));
    by_path_.emplace(by_recency_.front()->identity().path, by_recency_.begin());
    shrink_to_capacity();
  }
}

void FooterCache::erase(Entries::iterator entry) {
  size_ -= (*entry)->memory_size();
  by_path_.erase((*entry)->identity().path);
  by_recency_.erase(entry);
}

void FooterCache::shrink_to_capacity() {
  while (size_ > capacity_) {
    erase(std::prev(by_recency_.end()));
  }
}

}  // namespace trawl
