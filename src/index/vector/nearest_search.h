// Finds the nearest rows among those that a vector index holds, and tells which rows it leaves to
// the table.

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "index/lookup.h"
#include "index/vector/searchable_rows.h"
#include "index/vector/segment_search.h"
#include "plan/batch_source.h"

namespace trawl::indexing {

// A search as a plan holds it.
struct NearestPath {
  // Its place among the table's.
  size_t index = 0;
  // A condition (see lookups.h), in which the id after the last field's stands for the query.
  Expr distance;
  NullOrder nulls = NullOrder::Last;
  // A constant for a scan. An IndexSearch brings its own queries.
  std::optional<Expr> query;
  NearestGoal goal;
  UncoveredRows uncovered = UncoveredRows::Search;

  bool operator==(const NearestPath&) const = default;
};

ColumnId query_column(const TableIndexes& table);

// Thread-safe. Its arguments outlive it.
class NearestSearch {
 public:
  NearestSearch(const VectorCoverage& coverage, SearchableRowsPtr rows, const NearestPath& path,
                const QueryContext& context)
      : coverage_(coverage), rows_(std::move(rows)), path_(path), context_(context) {}

  // The vectors of a row of `queries`, which they point into. Empty if the index cannot rank by
  // them: for NULL, a zero vector under cosine, or a query that the distance function has to
  // refuse.
  std::vector<VectorView> read_query(const Vector& queries, size_t row) const;

  // At least `count` rows, if the index has so many within the bounds. Nearest first.
  std::vector<NearHit> find(std::span<const VectorView> query, size_t count, ValueBounds bounds,
                            SearchWork& work) const;

  // The live rows that may belong to the result beside `found` hits, of any query.
  RowBitmap other_rows(size_t found) const;

 private:
  const VectorCoverage& coverage_;
  SearchableRowsPtr rows_;
  const NearestPath& path_;
  const QueryContext& context_;
};

Details describe(const SearchWork& work);

}  // namespace trawl::indexing
