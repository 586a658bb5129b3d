#pragma once

#include <span>
#include <vector>

#include "column/vector_builder.h"

namespace trawl {

// A VectorBuilder for each column. It takes its types from the first rows.
class BatchBuilder {
 public:
  explicit BatchBuilder(AccountPtr account) : account_(std::move(account)) {}

  size_t size() const { return size_; }
  void append(const Batch& batch);
  void append(const Batch& batch, Rows rows);

  // Valid until the builder next changes.
  Batch view() const;
  // Leaves the builder empty and usable.
  Batch finish();

 private:
  void adopt_types(const Batch& batch);

  AccountPtr account_;
  std::vector<VectorBuilder> columns_;
  size_t size_ = 0;
};

}  // namespace trawl
