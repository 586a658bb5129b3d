#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "base/file.h"

namespace trawl {

namespace pq {
class Footer;
}

// The most recently used Parquet footers, by file identity. Thread-safe.
class FooterCache {
 public:
  // In bytes. It starts at 0, which keeps nothing.
  void set_capacity(size_t capacity);

  std::shared_ptr<const pq::Footer> find(const FileIdentity& file);
  void insert(std::shared_ptr<const pq::Footer> footer);

 private:
  using Entries = std::list<std::shared_ptr<const pq::Footer>>;

  void erase(Entries::iterator entry);
  void shrink_to_capacity();

  std::mutex mutex_;
  size_t capacity_ = 0;
  size_t size_ = 0;
  Entries by_recency_;
  std::unordered_map<std::string, Entries::iterator> by_path_;
};

}  // namespace trawl
