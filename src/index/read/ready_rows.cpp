#include "index/read/ready_rows.h"

#include <algorithm>
#include <atomic>

namespace trawl::indexing {
namespace {

class ReadyRows final : public BatchSource {
 public:
  ReadyRows(Batch rows, Details details, std::unique_ptr<BatchSource> rest)
      : rows_(std::move(rows)), details_(std::move(details)), rest_(std::move(rest)) {}

  size_t max_cursors() const override {
    return rest_ ? std::max<size_t>(rest_->max_cursors(), 1) : 1;
  }
  std::unique_ptr<BatchCursor> open_cursor() override { return std::make_unique<Cursor>(*this); }

  Details details() const override {
    Details all = details_;
    if (rest_) {
      std::ranges::move(rest_->details(), std::back_inserter(all));
    }
    return all;
  }

 private:
  class Cursor final : public BatchCursor {
   public:
    explicit Cursor(ReadyRows& source) : source_(source) {}

    std::optional<size_t> next_morsel() override {
      if (!source_.is_claimed_.exchange(true)) {
        rows_ = std::move(source_.rows_);
        return 0;
      }
      if (!rest_ && source_.rest_) {
        rest_ = source_.rest_->open_cursor();
      }
      const std::optional<size_t> morsel = rest_ ? rest_->next_morsel() : std::nullopt;
      return morsel ? std::optional(*morsel + 1) : std::nullopt;
    }

    std::optional<Batch> next_batch() override {
      if (rest_) {
        return rest_->next_batch();
      }
      return rows_.size > 0 ? std::optional(std::exchange(rows_, {})) : std::nullopt;
    }

   private:
    ReadyRows& source_;
    Batch rows_;
    std::unique_ptr<BatchCursor> rest_;
  };

  Batch rows_;
  Details details_;
  std::unique_ptr<BatchSource> rest_;
  std::atomic<bool> is_claimed_ = false;
};

}  // namespace

std::unique_ptr<BatchSource> make_ready_rows(Batch rows, Details details,
                                             std::unique_ptr<BatchSource> rest) {
  return std::make_unique<ReadyRows>(std::move(rows), std::move(details), std::move(rest));
}

}  // namespace trawl::indexing
