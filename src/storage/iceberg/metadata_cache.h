#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace trawl::iceberg {

// What was most recently parsed from tables' metadata files, manifests and delete files. A key
// tells the kind of its object, and all that it was made from. Thread-safe.
class MetadataCache {
 public:
  // In bytes. It starts at 0, which keeps nothing.
  void set_capacity(size_t capacity);

  std::shared_ptr<const void> find(std::string_view key);
  void insert(std::string key, std::shared_ptr<const void> object, size_t size);

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const void> object;
    size_t size = 0;
  };

  void shrink_to_capacity();

  std::mutex mutex_;
  size_t capacity_ = 0;
  size_t size_ = 0;
  std::list<Entry> by_recency_;
  std::unordered_map<std::string_view, std::list<Entry>::iterator> by_key_;
};

}  // namespace trawl::iceberg
