#include "engine/batch_resizer.h"

#include <algorithm>

#include "column/vector_builder.h"

namespace trawl {

std::optional<Batch> BatchResizer::next_run(size_t most_rows, const Source& source) {
  while (current_ && rows_given_ == current_->size) {
    current_ = source();
    rows_given_ = 0;
  }
  if (!current_) {
    return std::nullopt;
  }
  const size_t count = std::min(most_rows, current_->size - rows_given_);
  rows_given_ += count;
  return current_->slice(rows_given_ - count, count);
}

std::optional<Batch> BatchResizer::next(const Source& source) {
  std::optional<Batch> run = next_run(rows_, source);
  if (!run || run->size == rows_ || size_ == BatchSize::AtMost) {
    return run;
  }
  std::vector<VectorBuilder> builders;
  builders.reserve(run->columns.size());
  for (const Vector& column : run->columns) {
    builders.emplace_back(column.type(), account_);
  }
  Batch joined;
  while (run) {
    for (size_t i = 0; i < builders.size(); ++i) {
      builders[i].append(run->columns[i]);
    }
    joined.size += run->size;
    run = joined.size < rows_ ? next_run(rows_ - joined.size, source) : std::nullopt;
  }
  for (VectorBuilder& builder : builders) {
    joined.columns.push_back(builder.finish());
  }
  return joined;
}

}  // namespace trawl
