// Follows a sort key that measures vectors down to the scan whose column it ranks.

#pragma once

#include <optional>
#include <string>

#include "index/plan/index_planner.h"
#include "plan/vector_measure.h"

namespace trawl::indexing {

struct NearestKey {
  // Each row above it is one of its rows, or a repetition. Rows may be dropped on the way.
  Plan scan;
  // Whether any is, or is repeated, after the scan.
  bool is_filtered_later = false;
  // Over the scan's columns, and those of the queries.
  SortKey key;
  VectorMeasure measure;
  size_t query_argument = 0;
  size_t field = 0;

  const Expr& query() const { return key.value.argument(query_argument); }
};

// `key` is over `rows` and `query_columns`. Empty unless it puts first the rows whose stored
// vectors are nearest to a query that depends on no other columns.
std::optional<NearestKey> trace_nearest_key(const Plan& rows, const SortKey& key,
                                            const ColumnSet& query_columns);

// The place of an index that can answer it.
std::optional<size_t> find_vector_index(const TableIndexes& table, const NearestKey& key);
// For a key that none can. Empty if the column has no vector index.
std::string why_no_vector_index(const TableIndexes& table, const NearestKey& key);

// `rows`, in which that scan outputs its rows' addresses, and every node above it passes them on.
struct AddressedRows {
  Plan rows;
  plan::ScanColumn address;
};
AddressedRows with_addresses(const Plan& rows, const NearestKey& key, size_t offset_field,
                             IdAllocator& ids);

}  // namespace trawl::indexing
