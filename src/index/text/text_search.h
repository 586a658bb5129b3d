// One text query against the indexes of one or more columns of a snapshot. Its rows and scores are
// bit for bit those of the functions in function/search/, whatever the coverage.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "expr/expr.h"
#include "index/lookup.h"

namespace trawl::indexing {

struct Hit {
  int64_t row = 0;
  double score = 0;
};

enum class Ties : uint8_t { ByAddress, KeepAll };

class TextSearch : public Lookup {
 public:
  // The best `count` live matches that `among` has, unless it is null: by falling score, then by
  // address. With KeepAll, also those that score the same as the last.
  virtual std::vector<Hit> best(size_t count, Ties ties, const RowBitmap* among) = 0;

  // For ascending live rows; 0 for one that does not match. Thread-safe.
  virtual void score(std::span<const int64_t> rows, std::span<double> scores) = 0;
};

// `predicate` is a text predicate whose query has no columns. `indexes` are those of its texts, in
// order. This does little: statistics and uncovered rows wait until they are needed. Null if
// the query was bound under other options than the indexes have, as a stored plan's may be.
// With Skip, uncovered rows match nothing and count in no statistic.
std::unique_ptr<TextSearch> open_text_search(const Expr& predicate,
                                             std::vector<const ColumnIndex*> indexes,
                                             UncoveredRows uncovered, const QueryContext& context);

}  // namespace trawl::indexing
