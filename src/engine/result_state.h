// Turns a statement's rows into Arrow batches, as they are asked for.

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/batch_resizer.h"
#include "engine/outcome.h"
#include "engine/watch.h"
#include "trawl/result.h"

namespace trawl {

class [[gnu::visibility("hidden")]] Result::Impl {
 public:
  Impl(Outcome outcome, ResultFormat format, const QueryContext& context,
       std::string temp_directory, std::unique_ptr<Watch> watch);

  const std::string& command() const { return command_; }
  const std::vector<ResultColumn>& columns() const { return columns_; }
  std::optional<uint64_t> rows_affected() const { return rows_affected_; }
  const Schema& schema() const { return schema_; }

  std::vector<std::string> take_warnings();

  // Before the first batch is read.
  void resize_batches(size_t rows, BatchSize size) { resizer_.emplace(rows, size, memory_); }

  bool next(ArrowArray* out);

 private:
  // Gives back the query's memory at once, without waiting for the result to be destroyed.
  void stop();

  std::string command_;
  std::optional<uint64_t> rows_affected_;
  std::vector<ResultColumn> columns_;
  Schema schema_;
  std::shared_ptr<Warnings> warnings_;
  // Both are null once the rows have ended.
  std::unique_ptr<Watch> watch_;
  std::unique_ptr<Execution> execution_;
  AccountPtr memory_;
  std::optional<BatchResizer> resizer_;
  // What did not fit into the last array.
  std::optional<Batch> pending_;
  std::optional<Error> failure_;
};

using ResultState = Result::Impl;

}  // namespace trawl
