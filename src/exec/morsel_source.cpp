#include "exec/morsel_source.h"

#include <algorithm>
#include <atomic>

namespace trawl {
namespace {

constexpr size_t batches_per_morsel = 4;

class MorselSource final : public BatchSource {
 public:
  MorselSource(size_t count, std::function<MorselReader(size_t)> open)
      : count_(count), open_(std::move(open)) {}

  size_t max_cursors() const override { return count_; }
  std::unique_ptr<BatchCursor> open_cursor() override { return std::make_unique<Cursor>(*this); }

 private:
  class Cursor final : public BatchCursor {
   public:
    explicit Cursor(MorselSource& source) : source_(source) {}

    std::optional<size_t> next_morsel() override {
      reader_ = nullptr;
      morsel_ = source_.next_.fetch_add(1, std::memory_order_relaxed);
      return morsel_ < source_.count_ ? std::optional(morsel_) : std::nullopt;
    }

    std::optional<Batch> next_batch() override {
      if (!reader_) {
        reader_ = source_.open_(morsel_);
      }
      return reader_();
    }

   private:
    MorselSource& source_;
    size_t morsel_ = 0;
    MorselReader reader_;
  };

  size_t count_;
  std::function<MorselReader(size_t)> open_;
  std::atomic<size_t> next_ = 0;
};

}  // namespace

std::shared_ptr<BatchSource> make_morsel_source(size_t count,
                                                std::function<MorselReader(size_t)> open) {
  return std::make_shared<MorselSource>(count, std::move(open));
}

MorselReader read_in_batches(size_t first, size_t end, size_t batch_size, RangeReader read) {
  return [next = first, end, batch_size, read = std::move(read)]() mutable -> std::optional<Batch> {
    const size_t count = std::min(end - next, batch_size);
    if (count == 0) {
      return std::nullopt;
    }
    return read(std::exchange(next, next + count), count);
  };
}

std::shared_ptr<BatchSource> make_range_source(size_t rows, const QueryContext& context,
                                               RangeReader read) {
  const size_t batch_size = context.batch_size;
  const size_t morsel_rows = batch_size * batches_per_morsel;
  return make_morsel_source(ceil_divide(rows, morsel_rows), [=, read = std::move(read)](
                                                                size_t morsel) {
    const size_t first = morsel * morsel_rows;
    return read_in_batches(first, std::min(first + morsel_rows, rows), batch_size, std::cref(read));
  });
}

std::shared_ptr<BatchSource> make_batch_source(std::vector<Batch> batches,
                                               const QueryContext& context) {
  struct Morsel {
    size_t batch;
    size_t first;
    size_t end;
  };
  const size_t batch_size = context.batch_size;
  const size_t morsel_rows = batch_size * batches_per_morsel;
  std::vector<Morsel> morsels;
  for (size_t i = 0; i < batches.size(); ++i) {
    for (size_t first = 0; first < batches[i].size; first += morsel_rows) {
      morsels.push_back({i, first, std::min(first + morsel_rows, batches[i].size)});
    }
  }
  const size_t count = morsels.size();
  return make_morsel_source(
      count, [batch_size, batches = std::move(batches), morsels = std::move(morsels)](size_t i) {
        const Batch& batch = batches[morsels[i].batch];
        return read_in_batches(
            morsels[i].first, morsels[i].end, batch_size,
            [&batch](size_t first, size_t rows) { return batch.slice(first, rows); });
      });
}

}  // namespace trawl
