// The indexes that could serve one search: the metric that they imply, and their named segments.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/statement_context.h"
#include "index/table_indexes.h"
#include "trawl/steps.h"

namespace trawl::frame {

class SearchedIndexes {
 public:
  explicit SearchedIndexes(const StatementContext& context) : context_(context) {}

  // Those of this kind on a column of a table that the statement has opened.
  void add(const TableSource& source, size_t field, std::string_view method);

  // The addresses that the segments cover, ascending. Throws for one of another index or metric.
  std::vector<indexing::RowRange> keep_segments(std::span<const std::string> names,
                                                std::optional<VectorMetric> metric);

  // That of the segments, or else of the vector indexes. Throws if they differ.
  std::optional<VectorMetric> metric() const;

 private:
  const StatementContext& context_;
  std::vector<const indexing::ColumnIndex*> indexes_;
  std::optional<VectorMetric> metric_of_segments_;
};

}  // namespace trawl::frame
