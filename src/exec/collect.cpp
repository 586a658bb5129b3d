#include "exec/collect.h"

#include <algorithm>
#include <iterator>

namespace trawl {
namespace {

constexpr size_t chunk_rows = size_t{1} << 14U;
constexpr size_t chunk_bytes = size_t{1} << 20U;

}  // namespace

std::vector<Batch> collect(Stream stream, Lowering& lowering) {
  return Collector::merge(lowering.drain(
      std::move(stream), [&] { return std::make_unique<Collector>(lowering.context()); }));
}

void Collector::consume(Batch batch, MorselPosition position) {
  // No other thread's rows can come between those of two neighbouring morsels.
  const bool follows = static_cast<uint64_t>(position) - static_cast<uint64_t>(position_) <= 1;
  if (!follows || builder_.size() >= chunk_rows || open_bytes_ >= chunk_bytes) {
    close_chunk();
  }
  position_ = position;
  const size_t before = builder_.size();
  builder_.append(batch);
  open_bytes_ += builder_.view().slice(before, batch.size).byte_size();
}

void Collector::close_chunk() {
  if (builder_.size() > 0) {
    chunks_.push_back({position_, builder_.finish()});
    chunk_bytes_ += std::exchange(open_bytes_, 0);
  }
}

std::vector<Collector::Chunk> Collector::release() {
  close_chunk();
  chunk_bytes_ = 0;
  return std::exchange(chunks_, {});
}

std::vector<Batch> Collector::merge(std::span<const std::unique_ptr<Collector>> collectors) {
  std::vector<Chunk> chunks;
  for (const std::unique_ptr<Collector>& collector : collectors) {
    std::ranges::move(collector->release(), std::back_inserter(chunks));
  }
  std::ranges::stable_sort(chunks, {}, &Chunk::position);
  std::vector<Batch> batches;
  batches.reserve(chunks.size());
  for (Chunk& chunk : chunks) {
    batches.push_back(std::move(chunk.rows));
  }
  return batches;
}

}  // namespace trawl
