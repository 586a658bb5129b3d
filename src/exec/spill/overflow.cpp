#include "exec/spill/overflow.h"

#include <atomic>

#include "base/scheduler.h"

namespace trawl {
namespace {

class OverflowingCollector final : public Sink {
 public:
  OverflowingCollector(const Overflow& overflow, std::atomic<bool>& has_overflowed,
                       const Lowering& lowering)
      : overflow_(overflow),
        has_overflowed_(has_overflowed),
        space_(*lowering.spill_space()),
        context_(lowering.context()),
        share_(space_.part_weight() / context_.threads),
        collector_(std::make_unique<Collector>(context_)) {}

  void consume(Batch batch, MorselPosition position) override {
    uncharged_ += batch.size * working_bytes_per_row;
    collector_->consume(std::move(batch), position);
    if (collector_->byte_size() + uncharged_ >= share_ &&
        (has_overflowed_ || space_.is_short(uncharged_ * context_.threads))) {
      has_overflowed_ = true;
      flush();
    }
  }

  void flush() {
    QueryContext alone = context_;
    alone.threads = 1;
    uncharged_ = 0;
    std::vector<Collector::Chunk> some;
    size_t weight = 0;
    for (Collector::Chunk& chunk : collector_->release()) {
      weight += weight_of(chunk.rows);
      some.push_back(std::move(chunk));
      if (weight >= share_) {
        overflow_(std::exchange(some, {}), alone);
        weight = 0;
      }
    }
    if (!some.empty()) {
      overflow_(std::move(some), alone);
    }
  }

  std::unique_ptr<Collector> release() { return std::move(collector_); }

 private:
  const Overflow& overflow_;
  std::atomic<bool>& has_overflowed_;
  const SpillSpace& space_;
  const QueryContext& context_;
  size_t share_;
  std::unique_ptr<Collector> collector_;
  // What the rows weigh beyond their bytes.
  size_t uncharged_ = 0;
};

}  // namespace

std::optional<std::vector<Batch>> collect_or_overflow(Stream stream, Lowering& lowering,
                                                      const Overflow& overflow, Overflowing when) {
  std::atomic<bool> has_overflowed = when == Overflowing::Always;
  const auto sinks = lowering.drain(std::move(stream), [&] {
    return std::make_unique<OverflowingCollector>(overflow, has_overflowed, lowering);
  });
  if (has_overflowed) {
    parallel_for(lowering.context(), sinks.size(), [&](size_t i) { sinks[i]->flush(); });
    return std::nullopt;
  }
  std::vector<std::unique_ptr<Collector>> collectors;
  for (const auto& sink : sinks) {
    collectors.push_back(sink->release());
  }
  return Collector::merge(collectors);
}

}  // namespace trawl
