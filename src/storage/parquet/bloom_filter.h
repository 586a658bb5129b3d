// The Bloom filter of a column chunk. It holds hashes of values as they are stored, so a value is
// first put in that form.

#pragma once

#include <memory>

#include "storage/parquet/footer.h"

namespace parquet {
class BlockSplitBloomFilter;
}

namespace trawl::pq {

class BloomFilter {
 public:
  // Null if the chunk has none, if it is damaged, or if reading the chunk itself is less work.
  static std::shared_ptr<const BloomFilter> read(const ReadContext& context,
                                                 const ChunkLocation& chunk,
                                                 const LeafFormat& format);

  BloomFilter(std::unique_ptr<parquet::BlockSplitBloomFilter> bits, LeafFormat format);
  ~BloomFilter();

  // False only if no value of the chunk is equal to `value` in SQL. It is not NULL.
  bool may_contain(const Value& value) const;
  size_t memory_size() const;

 private:
  bool may_contain_bytes(std::string_view stored) const;

  std::unique_ptr<parquet::BlockSplitBloomFilter> bits_;
  LeafFormat format_;
};

}  // namespace trawl::pq
