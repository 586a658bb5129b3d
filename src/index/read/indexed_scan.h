// Reads a table with the help of its indexes. Rows come in the table's order, as in any scan.

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "index/text/text_search.h"
#include "plan/table_source.h"

namespace trawl::indexing {

// A column that no file has. Filters and run-time filters may test it like any other.
struct SearchColumn {
  enum class Kind : uint8_t { Match, Score };

  ColumnId id{};
  Kind kind = Kind::Match;
  std::shared_ptr<TextSearch> search;
};

// Beyond this many, the hits are not held at once, and the top-k's threshold prunes instead.
inline constexpr size_t most_top_rows = 10'000;

// Only the best rows by one search's score are needed, of those that pass all filters. The scan may
// return more. Every row that passes the filters matches this search.
struct TopRows {
  std::shared_ptr<TextSearch> search;
  size_t count = 0;
  Ties ties = Ties::ByAddress;
};

struct IndexedRead {
  // Conjuncts that indexes answer. They cannot fail, so they come before all others.
  std::vector<std::shared_ptr<Lookup>> lookups;
  // Its filters are the other conjuncts. For a column with the id of a SearchColumn, `field` means
  // nothing. Columns that are neither output nor tested are not read.
  ScanRequest request;
  std::vector<SearchColumn> search_columns;
  // Its search is among `lookups`.
  std::optional<TopRows> top;
};

// `table` and `context` outlive the result.
std::unique_ptr<BatchSource> scan_with_indexes(const TableIndexes& table, IndexedRead read,
                                               const QueryContext& context);

// The rows that such a scan gives.
RowBitmap passing_rows(const TableIndexes& table, IndexedRead read, const QueryContext& context);

}  // namespace trawl::indexing
