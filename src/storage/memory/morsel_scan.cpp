#include "storage/memory/morsel_scan.h"

#include <algorithm>

#include "storage/scan/selective_scan.h"

namespace trawl {

class MorselScan::Cursor final : public BatchCursor, ColumnSupplier {
 public:
  explicit Cursor(MorselScan& source) : source_(source), scan_(source.request_, source.context_) {}

  std::optional<size_t> next_morsel() override {
    source_.context_.cancellation->check();
    source_.finished_rows_ += morsel_ ? morsel_->size : 0;
    morsel_ = source_.claim();
    if (!morsel_) {
      return std::nullopt;
    }
    scan_.start(*this, 0, morsel_->size);
    return morsel_->number;
  }

  std::optional<Batch> next_batch() override { return scan_.next(); }

 private:
  Vector read(size_t column, const RowSet& rows) override {
    const size_t field = source_.request_.columns[column].field;
    const Vector range = morsel_->read(field, rows.base, rows.back() + 1 - rows.base);
    return rows.is_range() ? range : range.take({rows.offsets, rows.size});
  }

  MorselScan& source_;
  std::optional<Morsel> morsel_;
  SelectiveScan scan_;
};

size_t MorselScan::max_cursors() const {
  // Waking other threads would cost a small table more than scanning it.
  return rows_ ? (std::max<uint64_t>(*rows_, 1) - 1) / max_morsel_rows + 1 : context_.threads;
}

std::optional<double> MorselScan::progress() const {
  if (!rows_) {
    return std::nullopt;
  }
  const uint64_t finished = finished_rows_;
  return finished >= *rows_ ? 1 : static_cast<double>(finished) / static_cast<double>(*rows_);
}

std::unique_ptr<BatchCursor> MorselScan::open_cursor() {
  return std::make_unique<Cursor>(*this);
}

namespace {

class CountedScan final : public MorselScan {
 public:
  CountedScan(ScanRequest request, const QueryContext& context, uint64_t rows, size_t count,
              std::function<Morsel(size_t)> morsel_at)
      : MorselScan(std::move(request), context, rows),
        count_(count),
        morsel_at_(std::move(morsel_at)) {}

 private:
  std::optional<Morsel> claim() override {
    const size_t number = next_++;
    return number < count_ ? std::optional(morsel_at_(number)) : std::nullopt;
  }

  size_t count_;
  std::function<Morsel(size_t)> morsel_at_;
  std::atomic<size_t> next_ = 0;
};

}  // namespace

std::unique_ptr<BatchSource> scan_morsels(ScanRequest request, const QueryContext& context,
                                          uint64_t rows, size_t morsels,
                                          std::function<Morsel(size_t)> morsel_at) {
  return std::make_unique<CountedScan>(std::move(request), context, rows, morsels,
                                       std::move(morsel_at));
}

}  // namespace trawl
