// Skips the stretches of a run of rows that bounds rule out, such as those of a page index.

#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "plan/table_source.h"
#include "storage/scan/row_set.h"

namespace trawl {

// Rows of one column, from `first_row` up to the next zone.
struct Zone {
  int64_t first_row = 0;
  ValueRange range;
};

// For each of the request's filters, whether bounds could ever rule it out. For LIKE '%x%' they
// cannot.
std::vector<bool> filters_with_bounds(const ScanRequest& request, const QueryContext& context);

// Ordinary filters are judged once. Run-time filters are judged as the scan gets there, since they
// may have grown stricter.
class ZoneFilter {
 public:
  // Given a position in `request.columns`, zones that cover `rows`: one at least.
  using ZonesOfColumn = std::function<std::vector<Zone>(size_t column)>;

  // `judged` tells which of the ordinary filters to use. The request outlives this.
  ZoneFilter(const ScanRequest& request, const std::vector<bool>& judged, const RowSet& rows,
             const ZonesOfColumn& zones_of, const QueryContext& context);

  // The first unbroken range at or behind `first` whose rows may pass, cut to `most` rows. Empty if
  // there is none. Each call starts where the last range ended.
  RowSet next_range(int64_t first, size_t most);

  uint64_t rows_skipped() const { return rows_skipped_; }
  // Those of the filters' columns that were skipped whole.
  uint64_t zones_skipped() const { return zones_skipped_; }

 private:
  // Rows that lie in one zone of each column.
  struct Segment {
    int64_t begin;
    int64_t end;
  };

  std::vector<int64_t> boundaries(const RowSet& rows) const;
  const ValueRange& range_at(ColumnId column, int64_t row) const;
  bool passes_runtime_filters(const Segment& segment) const;
  void count_skipped(int64_t begin, int64_t end);

  const ScanRequest& request_;
  int64_t end_;
  // For each column. Empty for one that is not judged.
  std::vector<std::vector<Zone>> zones_;
  // Those that the ordinary filters leave.
  std::vector<Segment> segments_;
  size_t next_segment_ = 0;
  uint64_t rows_skipped_ = 0;
  uint64_t zones_skipped_ = 0;
};

}  // namespace trawl
