// Uses what a row group has beside its data, Bloom filters and page indexes, to rule rows out
// before they are read. Looking costs reads of its own, so each is rationed while it does not help.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "storage/parquet/row_group_supplier.h"
#include "storage/scan/backoff.h"
#include "storage/scan/membership_filter.h"
#include "storage/scan/zone_filter.h"

namespace trawl::pq {

// One per cursor.
class RowGroupPruner {
 public:
  // Both arguments outlive the pruner.
  RowGroupPruner(const ScanRequest& request, const QueryContext& context);

  bool bloom_filters_rule_out(RowGroupSupplier& group);

  // Null where page indexes are not worth a look. `proven` is as for SelectiveScan::start(). The
  // result is valid until the next call.
  ZoneFilter* filter_pages(RowGroupSupplier& group, const RowSet& rows,
                           const std::vector<bool>& proven);

  // Over all row groups so far. The pages are those of the filters' columns.
  uint64_t pages_skipped() const { return pages_skipped_ + (zones_ ? zones_->zones_skipped() : 0); }
  uint64_t rows_skipped() const { return rows_skipped_ + (zones_ ? zones_->rows_skipped() : 0); }

 private:
  void retire_zones();

  const ScanRequest& request_;
  const QueryContext& context_;
  MembershipFilter membership_;
  Backoff bloom_backoff_;
  std::vector<bool> has_bounds_;
  std::optional<ZoneFilter> zones_;
  Backoff index_backoff_;
  uint64_t pages_skipped_ = 0;
  uint64_t rows_skipped_ = 0;
};

}  // namespace trawl::pq
