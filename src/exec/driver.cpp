#include "exec/driver.h"

#include <algorithm>

#include "exec/profile.h"

namespace trawl {
namespace {

// A position is a pipeline's number, then this many bits for a morsel's.
constexpr unsigned morsel_bits = 44;

}  // namespace

Stage::Stage(Stream& stream, size_t& next, const QueryContext& context)
    : context_(context), first_pipeline_(next) {
  do {
    pipelines_.push_back(std::move(stream.pipelines[next++]));
  } while (next < stream.pipelines.size() &&
           stream.pipelines[next].start == PipelineStart::Overlapping);

  cursors_left_ = std::vector<std::atomic<ptrdiff_t>>(pipelines_.size());
  for (size_t i = 0; i < pipelines_.size(); ++i) {
    const auto cursors =
        std::clamp<size_t>(pipelines_[i].source->max_cursors(), 1, context.threads);
    cursors_left_[i] = static_cast<ptrdiff_t>(cursors);
    threads_ = std::min(threads_ + cursors, context.threads);
    may_be_small_ &= cursors == 1;
  }
}

Stage::~Stage() {
  for (const Pipeline& pipeline : pipelines_) {
    if (pipeline.source_profile != nullptr) {
      pipeline.source_profile->add_details(pipeline.source->details());
    }
  }
}

bool Driver::next_morsel() {
  for (; pipeline_ < stage_.pipelines_.size(); ++pipeline_) {
    stage_.context_.cancellation->check();
    if (const std::optional<size_t> morsel = claim_in_pipeline()) {
      position_ = MorselPosition{((stage_.first_pipeline_ + pipeline_) << morsel_bits) | *morsel};
      open_states();
      finished_ = active_ = flushed_ = 0;
      source_ended_ = false;
      return true;
    }
    states_.clear();
    cursor_.reset();
  }
  return false;
}

std::optional<size_t> Driver::claim_in_pipeline() {
  const ScopedTimer timer(pipeline().source_profile);
  if (!cursor_) {
    if (stage_.cursors_left_[pipeline_].fetch_sub(1) <= 0) {
      return std::nullopt;
    }
    cursor_ = pipeline().source->open_cursor();
  }
  return cursor_->next_morsel();
}

void Driver::open_states() {
  while (states_.size() < pipeline().steps.size()) {
    const Pipeline::Step& step = pipeline().steps[states_.size()];
    const ScopedTimer timer(step.profile);
    states_.push_back(step.op->open());
  }
}

std::optional<Batch> Driver::next_batch() {
  const std::vector<Pipeline::Step>& steps = pipeline().steps;
  while (true) {
    std::optional<Batch> batch;
    if (active_ > finished_) {
      const ScopedTimer timer(steps[active_ - 1].profile);
      batch = states_[active_ - 1]->pull();
      active_ -= batch ? 0 : 1;
    } else if (!source_ended_) {
      const ScopedTimer timer(pipeline().source_profile);
      batch = cursor_->next_batch();
      source_ended_ = !batch;
    } else if (flushed_ < states_.size()) {
      const ScopedTimer timer(steps[flushed_].profile);
      states_[flushed_]->flush();
      finished_ = flushed_++;
      active_ = flushed_;
    } else {
      return std::nullopt;
    }
    if (!batch) {
      continue;
    }
    stage_.context_.cancellation->check();
    if (batch->size == 0) {
      continue;
    }
    if (active_ == states_.size()) {
      return batch;
    }
    const ScopedTimer timer(steps[active_].profile);
    states_[active_++]->push(std::move(*batch));
  }
}

}  // namespace trawl
