#include "exec/join/partitioned_codes.h"

#include <algorithm>
#include <numeric>

namespace trawl::join {
namespace {

// With more, a chunk's runs would be shorter than a few cache lines.
constexpr unsigned max_partition_bits = 10;

}  // namespace

Partitioning::Partitioning(By by, unsigned width, unsigned max_bits, size_t rows)
    : by(by),
      width(width),
      bits(std::min({static_cast<unsigned>(std::bit_width(2 * rows / chunk_rows)), max_bits,
                     max_partition_bits})) {}

PartitionedCodes::PartitionedCodes(const KeySource& source, Partitioning partitioning,
                                   const QueryContext& context)
    : chunk_count_(count_chunks(source.rows.size())),
      partition_count_(partitioning.count()),
      entries_(source.rows.size(), context.memory),
      run_starts_(chunk_count_ * (partition_count_ + 1), context.memory),
      rows_before_(partition_count_ + 1) {
  const unsigned shift = partitioning.width - partitioning.bits;
  for_each_chunk(context, source.rows.size(), [&](size_t first, size_t count) {
    if (partitioning.bits == 0) {
      add_chunk(source, first, count, [](uint64_t) { return uint64_t{0}; });
    } else if (partitioning.by == Partitioning::By::Hash) {
      add_chunk(source, first, count, [=](uint64_t code) { return hash_word(code) >> shift; });
    } else {
      add_chunk(source, first, count, [=](uint64_t code) { return code >> shift; });
    }
  });
  for (size_t chunk = 0; chunk < chunk_count_; ++chunk) {
    const Row* starts = &run_starts_[chunk * (partition_count_ + 1)];
    for (size_t partition = 0; partition <= partition_count_; ++partition) {
      rows_before_[partition] += starts[partition] - starts[0];
    }
  }
}

template <class PartitionOf>
void PartitionedCodes::add_chunk(const KeySource& source, size_t first, size_t count,
                                 PartitionOf partition_of) {
  std::vector<Vector> keys;
  for (const Vector& key : source.keys) {
    keys.push_back(source.rows.read(key, first, count));
  }
  Array<uint64_t> codes(count);
  source.coder.encode(keys, count, codes.data());

  std::vector<Row> next(partition_count_ + 1);
  next[0] = static_cast<Row>(first);
  for (const uint64_t code : codes) {
    if (code != KeyCoder::absent) {
      ++next[partition_of(code) + 1];
    }
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::ranges::copy(next, &run_starts_[first / chunk_rows * next.size()]);

  const RowSet rows = source.rows;
  Entry* entries = entries_.data();
  for (size_t i = 0; i < count; ++i) {
    if (const uint64_t code = codes[i]; code != KeyCoder::absent) {
      entries[next[partition_of(code)]++] = {code, rows[first + i]};
    }
  }
}

}  // namespace trawl::join
