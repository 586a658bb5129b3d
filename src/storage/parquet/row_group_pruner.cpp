#include "storage/parquet/row_group_pruner.h"

#include <algorithm>

#include "storage/parquet/bloom_filter.h"

namespace trawl::pq {

RowGroupPruner::RowGroupPruner(const ScanRequest& request, const QueryContext& context)
    : request_(request),
      context_(context),
      membership_(request),
      has_bounds_(filters_with_bounds(request, context)) {}

bool RowGroupPruner::bloom_filters_rule_out(RowGroupSupplier& group) {
  if (!membership_.has_tests() || !bloom_backoff_.should_try()) {
    return false;
  }
  std::vector<std::optional<std::shared_ptr<const BloomFilter>>> filters(request_.columns.size());
  const bool may_pass = membership_.may_pass([&](size_t column, const Value& value) {
    auto& filter = filters[column];
    if (!filter) {
      filter = group.bloom_filter(column);
    }
    return *filter == nullptr || (*filter)->may_contain(value);
  });
  if (may_pass) {
    bloom_backoff_.fail();
  } else {
    bloom_backoff_.succeed();
  }
  return !may_pass;
}

ZoneFilter* RowGroupPruner::filter_pages(RowGroupSupplier& group, const RowSet& rows,
                                         const std::vector<bool>& proven) {
  retire_zones();
  std::vector<bool> judged = has_bounds_;
  for (size_t i = 0; i < judged.size(); ++i) {
    judged[i] = judged[i] && !proven[i];
  }
  const bool has_filters =
      std::ranges::count(judged, true) > 0 || !request_.runtime_filters.empty();
  if (!has_filters || !index_backoff_.should_try()) {
    return nullptr;
  }
  return &zones_.emplace(
      request_, judged, rows, [&](size_t column) { return group.zones(column, rows); }, context_);
}

void RowGroupPruner::retire_zones() {
  if (!zones_) {
    return;
  }
  pages_skipped_ += zones_->zones_skipped();
  rows_skipped_ += zones_->rows_skipped();
  if (zones_->rows_skipped() > 0) {
    index_backoff_.succeed();
  } else {
    index_backoff_.fail();
  }
  zones_.reset();
}

}  // namespace trawl::pq
