#include "exec/spill/spilled_rows.h"

#include <algorithm>

#include "column/hashing.h"
#include "exec/concatenate.h"
#include "exec/morsel_source.h"
#include "exec/spill/row_block.h"

namespace trawl {

void SpilledRows::add(std::shared_ptr<const SpillFile> file, SpillFile::Block block,
                      size_t weight) {
  pieces_.push_back({std::move(file), block, weight});
  weight_ += weight;
}

void SpilledRows::add(const SpilledRows& other) {
  pieces_.insert(pieces_.end(), other.pieces_.begin(), other.pieces_.end());
  weight_ += other.weight_;
}

std::vector<SpilledRows> SpilledRows::split(size_t weight) const {
  std::vector<SpilledRows> parts;
  for (const Piece& piece : pieces_) {
    if (parts.empty() || parts.back().weight_ + piece.weight > weight) {
      parts.emplace_back();
    }
    parts.back().add(piece.file, piece.block, piece.weight);
  }
  return parts;
}

std::shared_ptr<BatchSource> SpilledRows::read(const QueryContext& context) const {
  // Blocks are small, so a morsel joins several.
  constexpr size_t morsel_weight = 256 << 10;
  const auto morsels = std::make_shared<std::vector<SpilledRows>>(split(morsel_weight));
  return make_morsel_source(morsels->size(), [morsels, &context](size_t morsel) {
    std::vector<Batch> blocks;
    for (const Piece& piece : (*morsels)[morsel].pieces_) {
      blocks.push_back(piece.file->read(piece.block, context.memory));
    }
    QueryContext alone = context;
    alone.threads = 1;
    const Batch rows = concatenate(std::move(blocks), alone);
    return read_in_batches(0, rows.size, context.batch_size,
                           [rows](size_t first, size_t count) { return rows.slice(first, count); });
  });
}

Partitioner::Partitioner(std::vector<size_t> keys, size_t kept_count, Nulls nulls, unsigned level,
                         size_t bucket_count, const SpillSpace& space)
    : keys_(std::move(keys)),
      kept_count_(kept_count),
      nulls_(nulls),
      level_(level),
      file_(std::make_shared<SpillFile>(space.directory())),
      buckets_(bucket_count + 1) {}

Overflow Partitioner::overflow() {
  return [this](std::vector<Collector::Chunk> chunks, const QueryContext& context) {
    std::vector<Batch> batches;
    for (Collector::Chunk& chunk : chunks) {
      batches.push_back(std::move(chunk.rows));
    }
    write(concatenate(std::move(batches), context), context);
  };
}

void Partitioner::write(Batch rows, const QueryContext& context) {
  const size_t bucket_count = buckets_.size() - 1;
  std::vector<Vector> keys;
  for (const size_t key : keys_) {
    keys.push_back(rows.columns[key]);
  }
  Array<uint64_t> buckets(context.memory);
  buckets.assign(rows.size, 0);
  if (!keys.empty()) {
    hash_rows(keys, rows.size, buckets.data());
    // Hashed again, or a part's table would find the bits that it uses all alike.
    for (uint64_t& bucket : buckets) {
      bucket = ((hash_word(bucket + level_ + 1) >> 32U) * bucket_count) >> 32U;
    }
  }
  for (const Vector& key : keys) {
    for (size_t row = 0; nulls_ == Nulls::Apart && key.may_have_nulls() && row < rows.size; ++row) {
      buckets[row] = key.is_null(row) ? bucket_count : buckets[row];
    }
  }
  const auto [order, starts] = sort_into_buckets(buckets, buckets_.size(), context.memory);
  rows.columns.resize(kept_count_);
  const size_t views =
      std::ranges::count(rows.columns, PhysicalType::String,
                         [](const Vector& column) { return column.type().physical(); });
  const std::vector<SpillFile::Block> blocks = file_->write(rows.take(order), starts);

  const std::scoped_lock lock(mutex_);
  for (size_t i = 0; i < blocks.size(); ++i) {
    if (const size_t count = starts[i + 1] - starts[i]; count > 0) {
      const size_t added = working_bytes_per_row + (views * sizeof(StringView));
      buckets_[i].add(file_, blocks[i], blocks[i].size + (count * added));
    }
  }
}

}  // namespace trawl
