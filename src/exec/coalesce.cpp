#include "exec/coalesce.h"

#include <algorithm>

#include "column/vector_builder.h"
#include "exec/transform.h"

namespace trawl {
namespace {

// A batch is small below this fraction of the batch size.
constexpr size_t small_divisor = 16;
// Each batch that is held may keep a page of its source alive.
constexpr size_t most_held_batches = 64;

Vector join_column(std::span<const Batch> batches, size_t column, size_t size) {
  const Vector& first = batches.front().columns[column];
  const auto shares_dictionary = [&](const Batch& batch) {
    const Vector& part = batch.columns[column];
    return part.is_dictionary() && part.dictionary() == first.dictionary();
  };
  if (std::ranges::all_of(batches, shares_dictionary)) {
    Array<Row> codes;
    codes.reserve(size);
    for (const Batch& batch : batches) {
      codes.append({batch.columns[column].codes(), batch.size});
    }
    return Vector::with_codes(first.dictionary(), std::move(codes));
  }
  VectorBuilder builder(first.type());
  builder.reserve(size);
  for (const Batch& batch : batches) {
    builder.append(batch.columns[column]);
  }
  return builder.finish();
}

class Coalescing final : public OperatorState {
 public:
  explicit Coalescing(size_t batch_size) : batch_size_(batch_size) {}

  void push(Batch input) override {
    if (input.size >= batch_size_ / small_divisor) {
      flush();
      large_ = std::move(input);
      return;
    }
    held_rows_ += input.size;
    held_.push_back(std::move(input));
    if (held_rows_ >= batch_size_ / 2 || held_.size() == most_held_batches) {
      flush();
    }
  }

  void flush() override {
    if (held_.size() == 1) {
      joined_ = std::move(held_.front());
    } else if (!held_.empty()) {
      joined_ = Batch{{}, held_rows_};
      for (size_t column = 0; column < held_.front().columns.size(); ++column) {
        joined_->columns.push_back(join_column(held_, column, held_rows_));
      }
    }
    held_.clear();
    held_rows_ = 0;
  }

  std::optional<Batch> pull() override {
    return std::exchange(joined_ ? joined_ : large_, std::nullopt);
  }

 private:
  size_t batch_size_;
  std::vector<Batch> held_;
  size_t held_rows_ = 0;
  // The next outputs, in this order.
  std::optional<Batch> joined_;
  std::optional<Batch> large_;
};

}  // namespace

void add_coalescing(Stream& stream, const QueryContext& context) {
  stream.add_operator(make_operator<Coalescing>(context.batch_size));
}

}  // namespace trawl
