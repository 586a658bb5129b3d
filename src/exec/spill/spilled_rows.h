// Rows on disk, and their division by hash.

#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "exec/spill/overflow.h"
#include "exec/spill/spill_file.h"

namespace trawl {

// Cheap to copy, beside its rows.
class SpilledRows {
 public:
  bool empty() const { return pieces_.empty(); }
  size_t weight() const { return weight_; }

  void add(std::shared_ptr<const SpillFile> file, SpillFile::Block block, size_t weight);
  void add(const SpilledRows& other);
  // Each weighs at most `weight`, or is one block.
  std::vector<SpilledRows> split(size_t weight) const;

  // In the order in which they were added. `context` outlives the result.
  std::shared_ptr<BatchSource> read(const QueryContext& context) const;

 private:
  struct Piece {
    std::shared_ptr<const SpillFile> file;
    SpillFile::Block block;
    size_t weight;
  };

  std::vector<Piece> pieces_;
  size_t weight_ = 0;
};

// Writes rows to buckets by their keys. Equal keys meet in the same bucket of every partitioner
// with the same `level` and `bucket_count`, and each level divides the buckets of the one before.
// Thread-safe.
class Partitioner {
 public:
  static constexpr size_t most_buckets = 128;

  // Whether rows with a NULL in a key go to a bucket of their own, after the others.
  enum class Nulls : uint8_t { Hashed, Apart };

  // `keys` are positions of columns, of which the first `kept_count` are written.
  Partitioner(std::vector<size_t> keys, size_t kept_count, Nulls nulls, unsigned level,
              size_t bucket_count, const SpillSpace& space);

  // It refers to the partitioner.
  Overflow overflow();
  const std::vector<SpilledRows>& buckets() const { return buckets_; }
  uint64_t spilled_bytes() const { return file_->size(); }

 private:
  void write(Batch rows, const QueryContext& context);

  std::vector<size_t> keys_;
  size_t kept_count_;
  Nulls nulls_;
  unsigned level_;
  std::shared_ptr<SpillFile> file_;
  std::mutex mutex_;
  std::vector<SpilledRows> buckets_;
};

}  // namespace trawl
