#include "exec/ordered_reader.h"

#include <algorithm>

#include "base/scheduler.h"

namespace trawl {
namespace {

// The bytes at which a lane stops in the middle of a morsel. It starts no morsel past a quarter.
constexpr size_t first_lane_quota = size_t{64} << 10U;
constexpr size_t last_lane_quota = size_t{64} << 20U;
constexpr size_t bytes_per_batch = 256;
// Rows that are found do not wait much longer than this for a round to end.
constexpr int64_t round_nanoseconds = 100'000'000;

}  // namespace

std::optional<MorselPosition> OrderedReader::Lane::next_position() const {
  if (!buffer.empty()) {
    return buffer.front().position;
  }
  return has_morsel ? std::optional(driver.position()) : std::nullopt;
}

bool OrderedReader::Lane::push(Batch batch) {
  const size_t bytes = batch.byte_size() + bytes_per_batch;
  rows += batch.size;
  buffer.push_back({driver.position(), std::move(batch), 0});
  try {
    charge.grow(bytes);
  } catch (const Error&) {
    return false;
  }
  buffer.back().bytes = bytes;
  return true;
}

Batch OrderedReader::Lane::pop() {
  Buffered first = std::move(buffer.front());
  buffer.pop_front();
  rows -= first.batch.size;
  charge.resize(charge.bytes() - first.bytes);
  return std::move(first.batch);
}

OrderedReader::OrderedReader(Stream stream, const QueryContext& context,
                             std::optional<uint64_t> wanted_rows)
    : stream_(std::move(stream)),
      context_(context),
      wanted_rows_(wanted_rows),
      lane_quota_(first_lane_quota) {}

std::optional<Batch> OrderedReader::next() {
  while (stage_ || open_stage()) {
    if (std::optional<Batch> batch = next_in_stage()) {
      if (wanted_rows_) {
        *wanted_rows_ -= std::min<uint64_t>(*wanted_rows_, batch->size);
      }
      return batch;
    }
    lanes_.clear();
    stage_.reset();
  }
  return std::nullopt;
}

bool OrderedReader::open_stage() {
  if (next_pipeline_ == stream_.pipelines.size()) {
    return false;
  }
  stage_.emplace(stream_, next_pipeline_, context_);
  solo_time_left_ = stage_->may_be_small() || wanted_rows_ ? solo_nanoseconds : 0;
  lanes_.push_back(std::make_unique<Lane>(Driver(*stage_), MemoryCharge(context_.memory)));
  Lane& lane = *lanes_.front();
  lane.started = true;
  lane.has_morsel = lane.driver.next_morsel();
  return true;
}

std::optional<Batch> OrderedReader::next_in_stage() {
  while (Lane* lane = first_lane()) {
    context_.cancellation->check();
    if (!lane->buffer.empty()) {
      return lane->pop();
    }
    if (lane->error) {
      std::rethrow_exception(lane->error);
    }
    if (stage_->threads() > 1 && solo_time_left_ <= 0) {
      run_round();
      continue;
    }
    const int64_t start = monotonic_nanoseconds();
    std::optional<Batch> batch = lane->driver.next_batch();
    solo_time_left_ -= monotonic_nanoseconds() - start;
    if (batch) {
      return batch;
    }
    lane->has_morsel = lane->driver.next_morsel();
  }
  return std::nullopt;
}

OrderedReader::Lane* OrderedReader::first_lane() {
  Lane* first = nullptr;
  for (const std::unique_ptr<Lane>& lane : lanes_) {
    const std::optional<MorselPosition> position = lane->next_position();
    if (position && (first == nullptr || position < first->next_position())) {
      first = lane.get();
    }
  }
  return first;
}

void OrderedReader::run_round() {
  while (lanes_.size() < stage_->threads()) {
    lanes_.push_back(std::make_unique<Lane>(Driver(*stage_), MemoryCharge(context_.memory)));
  }
  Round round{monotonic_nanoseconds()};
  parallel_for(context_, lanes_.size(), [&](size_t i) {
    run_lane(*lanes_[i], round);
    if (lanes_[i]->has_morsel) {
      round.ending = true;
    }
  });
  // Most of the memory is left to whoever takes the rows.
  const size_t share = std::max(context_.memory->limit() / (8 * lanes_.size()), first_lane_quota);
  lane_quota_ = std::min({lane_quota_ * 16, last_lane_quota, share});
}

void OrderedReader::run_lane(Lane& lane, Round& round) const {
  const uint64_t wanted_rows = wanted_rows_ ? std::max<uint64_t>(*wanted_rows_, 1) : UINT64_MAX;
  if (!std::exchange(lane.started, true)) {
    lane.has_morsel = lane.driver.next_morsel();
  }
  while (lane.has_morsel && !lane.error && lane.rows < wanted_rows &&
         lane.charge.bytes() < lane_quota_) {
    std::optional<Batch> batch;
    try {
      batch = lane.driver.next_batch();
    } catch (const Error&) {
      if (context_.cancellation->is_cancelled()) {
        throw;
      }
      lane.error = std::current_exception();
      return;
    }
    if (batch) {
      round.rows += batch->size;
      if (!lane.push(std::move(*batch))) {
        return;
      }
      continue;
    }
    lane.has_morsel = lane.driver.next_morsel();
    const uint64_t rows = round.rows;
    if (round.ending || rows >= wanted_rows || lane.charge.bytes() >= lane_quota_ / 4 ||
        (rows > 0 && monotonic_nanoseconds() - round.start > round_nanoseconds)) {
      return;
    }
  }
}

}  // namespace trawl
