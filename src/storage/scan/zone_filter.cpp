#include "storage/scan/zone_filter.h"

#include <algorithm>

#include "expr/column_set.h"
#include "storage/scan/filter_steps.h"
#include "storage/scan/range_filter.h"

namespace trawl {

std::vector<bool> filters_with_bounds(const ScanRequest& request, const QueryContext& context) {
  const auto no_rows = [](ColumnId) {
    return ValueRange{.may_have_nulls = false, .may_have_values = false};
  };
  std::vector<bool> result;
  for (const Expr& filter : request.filters) {
    result.push_back(judge_by_ranges(filter, no_rows, context) == RangeVerdict::NonePass);
  }
  return result;
}

ZoneFilter::ZoneFilter(const ScanRequest& request, const std::vector<bool>& judged,
                       const RowSet& rows, const ZonesOfColumn& zones_of,
                       const QueryContext& context)
    : request_(request), end_(rows.back() + 1), zones_(request.columns.size()) {
  const auto load = [&](ColumnId id) {
    if (const size_t column = position_of(request, id); zones_[column].empty()) {
      zones_[column] = zones_of(column);
    }
  };
  std::vector<const Expr*> filters;
  for (size_t i = 0; i < request.filters.size(); ++i) {
    if (judged[i]) {
      filters.push_back(&request.filters[i]);
      for (const ColumnId column : referenced_columns(request.filters[i])) {
        load(column);
      }
    }
  }
  for (const ScanRequest::ColumnFilter& filter : request.runtime_filters) {
    load(filter.column);
  }

  const std::vector<int64_t> cuts = boundaries(rows);
  for (size_t i = 0; i + 1 < cuts.size(); ++i) {
    const RangeOfColumn ranges = [&](ColumnId column) { return range_at(column, cuts[i]); };
    if (std::ranges::none_of(filters, [&](const Expr* filter) {
          return judge_by_ranges(*filter, ranges, context) == RangeVerdict::NonePass;
        })) {
      segments_.push_back({cuts[i], cuts[i + 1]});
    }
  }
}

std::vector<int64_t> ZoneFilter::boundaries(const RowSet& rows) const {
  std::vector<int64_t> cuts{rows.front(), end_};
  for (const std::vector<Zone>& zones : zones_) {
    for (const Zone& zone : zones) {
      cuts.push_back(std::clamp(zone.first_row, rows.front(), end_));
    }
  }
  std::ranges::sort(cuts);
  cuts.erase(std::ranges::unique(cuts).begin(), cuts.end());
  return cuts;
}

const ValueRange& ZoneFilter::range_at(ColumnId column, int64_t row) const {
  const std::vector<Zone>& zones = zones_[position_of(request_, column)];
  return std::prev(std::ranges::upper_bound(zones, row, {}, &Zone::first_row))->range;
}

bool ZoneFilter::passes_runtime_filters(const Segment& segment) const {
  return std::ranges::all_of(request_.runtime_filters, [&](const ScanRequest::ColumnFilter& test) {
    return test.filter->may_pass(range_at(test.column, segment.begin));
  });
}

RowSet ZoneFilter::next_range(int64_t first, size_t most) {
  while (next_segment_ < segments_.size() && (segments_[next_segment_].end <= first ||
                                              !passes_runtime_filters(segments_[next_segment_]))) {
    ++next_segment_;
  }
  if (next_segment_ == segments_.size()) {
    count_skipped(first, end_);
    return RowSet::range(end_, 0);
  }
  const int64_t begin = std::max(first, segments_[next_segment_].begin);
  const int64_t limit = begin + static_cast<int64_t>(most);
  int64_t end = segments_[next_segment_].end;
  for (const Segment& segment : std::span(segments_).subspan(next_segment_ + 1)) {
    if (end >= limit || segment.begin != end || !passes_runtime_filters(segment)) {
      break;
    }
    end = segment.end;
  }
  count_skipped(first, begin);
  return RowSet::range(begin, std::min(end, limit) - begin);
}

void ZoneFilter::count_skipped(int64_t begin, int64_t end) {
  if (begin == end) {
    return;
  }
  rows_skipped_ += end - begin;
  for (const std::vector<Zone>& zones : zones_) {
    const auto first = std::ranges::lower_bound(zones, begin, {}, &Zone::first_row);
    auto last = std::ranges::lower_bound(zones, end, {}, &Zone::first_row);
    const bool ends_within_zone = end < end_ && (last == zones.end() || last->first_row > end);
    zones_skipped_ += last - first - (ends_within_zone && last != first ? 1 : 0);
  }
}

}  // namespace trawl
