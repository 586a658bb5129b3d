#include "exec/batch_builder.h"

namespace trawl {

void BatchBuilder::append(const Batch& batch) {
  adopt_types(batch);
  for (size_t i = 0; i < columns_.size(); ++i) {
    columns_[i].append(batch.columns[i]);
  }
  size_ += batch.size;
}

void BatchBuilder::append(const Batch& batch, Rows rows) {
  adopt_types(batch);
  for (size_t i = 0; i < columns_.size(); ++i) {
    columns_[i].append(batch.columns[i], rows);
  }
  size_ += rows.size();
}

Batch BatchBuilder::view() const {
  Batch batch{{}, size_};
  batch.columns.reserve(columns_.size());
  for (const VectorBuilder& column : columns_) {
    batch.columns.push_back(column.view());
  }
  return batch;
}

Batch BatchBuilder::finish() {
  Batch batch{{}, std::exchange(size_, 0)};
  batch.columns.reserve(columns_.size());
  for (VectorBuilder& column : columns_) {
    batch.columns.push_back(column.finish());
  }
  return batch;
}

void BatchBuilder::adopt_types(const Batch& batch) {
  while (columns_.size() < batch.columns.size()) {
    columns_.emplace_back(batch.columns[columns_.size()].type(), account_);
  }
}

}  // namespace trawl
