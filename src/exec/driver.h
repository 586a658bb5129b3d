// Running pipelines. A driver keeps its whole state in itself and none on the stack, so its thread
// can stop after any batch and another can go on later.

#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "base/query_context.h"
#include "exec/stream.h"

namespace trawl {

// Waking other threads is worth it only for work that has already lasted about this long.
inline constexpr int64_t solo_nanoseconds = 250'000;

// Consecutive pipelines of a stream that may run at the same time. It outlives its drivers.
class Stage {
 public:
  // Takes the stream's pipelines from `next` up to one that must wait, and advances `next`.
  Stage(Stream& stream, size_t& next, const QueryContext& context);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

  // How many drivers can be kept busy.
  size_t threads() const { return threads_; }
  // True if no source is known to be worth a second thread by itself.
  bool may_be_small() const { return may_be_small_; }

 private:
  friend class Driver;

  const QueryContext& context_;
  size_t first_pipeline_;
  std::vector<Pipeline> pipelines_;
  std::vector<std::atomic<ptrdiff_t>> cursors_left_;
  size_t threads_ = 0;
  bool may_be_small_ = true;
};

// Pushes one thread's morsels through their pipelines' operators.
class Driver {
 public:
  explicit Driver(Stage& stage) : stage_(stage) {}

  // Claims a morsel, and returns false if none is left for this driver. Except under an
  // OrderingFilter, every morsel that is still unclaimed then comes after one that a driver holds.
  bool next_morsel();
  MorselPosition position() const { return position_; }
  // What the pipeline makes of the morsel: at least one row, or nothing at the morsel's end.
  std::optional<Batch> next_batch();

 private:
  const Pipeline& pipeline() const { return stage_.pipelines_[pipeline_]; }
  std::optional<size_t> claim_in_pipeline();
  void open_states();

  Stage& stage_;
  size_t pipeline_ = 0;
  std::unique_ptr<BatchCursor> cursor_;
  std::vector<std::unique_ptr<OperatorState>> states_;
  MorselPosition position_{};

  // The states from `finished_` up to `active_` may have more to give.
  size_t finished_ = 0;
  size_t active_ = 0;
  // How many states have been told that the morsel has ended.
  size_t flushed_ = 0;
  bool source_ended_ = false;
};

}  // namespace trawl
