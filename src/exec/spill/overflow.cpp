#include "exec/spill/overflow.h"

#include "base/scheduler.h"

namespace trawl {

void Collection::Part::consume(Batch batch, MorselPosition position) {
  uncharged_ += batch.size * working_bytes_per_row;
  collector_->consume(std::move(batch), position);
  if (collector_->byte_size() + uncharged_ >= whole_.share_ &&
      (whole_.has_overflowed_ || whole_.space_.is_short(uncharged_ * whole_.context_.threads))) {
    whole_.has_overflowed_ = true;
    flush();
  }
}

void Collection::Part::flush() {
  QueryContext alone = whole_.context_;
  alone.threads = 1;
  uncharged_ = 0;
  std::vector<Collector::Chunk> some;
  size_t weight = 0;
  for (Collector::Chunk& chunk : collector_->release()) {
    weight += weight_of(chunk.rows);
    some.push_back(std::move(chunk));
    if (weight >= whole_.share_) {
      whole_.overflow_(std::exchange(some, {}), alone);
      weight = 0;
    }
  }
  if (!some.empty()) {
    whole_.overflow_(std::move(some), alone);
  }
}

Collection::Collection(Overflow overflow, Overflowing when, const SpillSpace& space,
                       const QueryContext& context)
    : overflow_(std::move(overflow)),
      has_overflowed_(when == Overflowing::Always),
      space_(space),
      context_(context),
      share_(space.part_weight() / context.threads) {}

std::optional<std::vector<Batch>> Collection::finish(std::vector<std::unique_ptr<Part>> parts) {
  if (has_overflowed_) {
    parallel_for(context_, parts.size(), [&](size_t i) { parts[i]->flush(); });
    return std::nullopt;
  }
  std::vector<std::unique_ptr<Collector>> collectors;
  for (const std::unique_ptr<Part>& part : parts) {
    collectors.push_back(std::move(part->collector_));
  }
  return Collector::merge(collectors);
}

std::optional<std::vector<Batch>> collect_or_overflow(Stream stream, Lowering& lowering,
                                                      const Overflow& overflow, Overflowing when) {
  Collection collection(overflow, when, *lowering.spill_space(), lowering.context());
  return collection.finish(lowering.drain(
      std::move(stream), [&] { return std::make_unique<Collection::Part>(collection); }));
}

}  // namespace trawl
