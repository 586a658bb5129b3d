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
  explicit Collector(const QueryContext& context) : builder_(context.memory) {}

  void consume(Batch batch, MorselPosition position) override;

  static std::vector<Batch> merge(std::span<const std::unique_ptr<Collector>> collectors);

 private:
  struct Chunk {
    MorselPosition position;
    Batch rows;
  };

  void close_chunk();

  BatchBuilder builder_;
  MorselPosition position_{};
  std::vector<Chunk> chunks_;
};

}  // namespace trawl
