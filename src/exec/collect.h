// Keeping a stream's rows in memory.

#pragma once

#include <vector>

#include "exec/batch_builder.h"
#include "exec/lowering.h"

namespace trawl {

// Drains `stream` into flat batches, in order. They own their strings and elements, are charged
// to the query, and may be larger than the batch size.
std::vector<Batch> collect(Stream stream, Lowering& lowering);

// One thread's part of that.
class Collector final : public Sink {
 public:
  struct Chunk {
    MorselPosition position;
    Batch rows;
  };

  explicit Collector(const QueryContext& context) : builder_(context.memory) {}

  void consume(Batch batch, MorselPosition position) override;

  size_t byte_size() const { return chunk_bytes_ + open_bytes_; }
  // Leaves it empty and usable.
  std::vector<Chunk> release();

  static std::vector<Batch> merge(std::span<const std::unique_ptr<Collector>> collectors);

 private:
  void close_chunk();

  BatchBuilder builder_;
  MorselPosition position_{};
  std::vector<Chunk> chunks_;
  size_t chunk_bytes_ = 0;
  // Roughly, of the builder.
  size_t open_bytes_ = 0;
};

}  // namespace trawl
