// The share of rows that a predicate keeps, from what is known of its columns. Values are taken to
// be spread evenly over their range, and different columns to be independent.

#pragma once

#include <functional>
#include <optional>
#include <span>

#include "plan/table_source.h"

namespace trawl {

struct ColumnEstimate {
  struct Range {
    // As stored: a decimal is scaled, and a date counts days.
    double min;
    double max;
    // The share of values that may lie outside it.
    double outliers = 0;
  };

  // The number of values that the column draws from. A filter on another column leaves it alone,
  // so it may exceed the number of rows.
  double distinct = 1;
  // False if `distinct` is only an upper bound, from the range or from the number of rows.
  bool is_counted = false;
  double null_fraction = 0;
  std::optional<Range> range;

  // The node that made the column, and its rows before any filter.
  const void* origin = nullptr;
  double origin_rows = 1;
  // The share of those that the node's own filters keep.
  double kept_share = 1;
};

using ColumnLookup = std::function<ColumnEstimate(ColumnId)>;

// For a column of a table with `rows` rows.
ColumnEstimate estimate_from(const ColumnStatistics& statistics, double rows);

ColumnEstimate estimate_value(const Expr& expression, const ColumnLookup& lookup);

double selectivity(std::span<const Expr> conjuncts, const ColumnLookup& lookup);

// What is left of `estimate` in the rows that pass `conjuncts`.
ColumnEstimate after_filter(ColumnEstimate estimate, ColumnId column,
                            std::span<const Expr> conjuncts);

struct KeyEstimate {
  ColumnEstimate left;
  ColumnEstimate right;
};

// The share of all pairs of rows that agree on these keys.
double key_selectivity(std::span<const KeyEstimate> keys);

}  // namespace trawl
