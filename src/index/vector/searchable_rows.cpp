#include "index/vector/searchable_rows.h"

#include <algorithm>

namespace trawl::indexing {
namespace {

constexpr size_t most_recent_filters = 8;

int64_t count_within(const RowBitmap& rows, std::span<const Part> parts) {
  int64_t count = 0;
  for (const Part& part : parts) {
    count += rows.count(part.rows);
  }
  return count;
}

void add_entries(std::span<const Entry> entries, std::span<const Part> parts, RowBitmap& rows) {
  for (const Entry entry : entries) {
    if (const int64_t row = row_of_entry(parts, entry); row >= 0) {
      rows.add(row);
    }
  }
}

}  // namespace

const VectorCoverage& VectorCoverage::of(const ColumnIndex& index, const QueryContext& context) {
  return *index.state<VectorCoverage>(
      [&] { return std::make_shared<VectorCoverage>(index, context); });
}

VectorCoverage::VectorCoverage(const ColumnIndex& index, const QueryContext& context)
    : account_(index.table().account()),
      uncovered_(account_),
      unranked_(account_),
      irregular_(account_) {
  const Coverage& coverage = index.coverage(context);
  const RowBitmap& live = index.table().live_rows(context);
  for (const SegmentPtr& segment : index.segments(context)) {
    std::vector<Part> parts;
    std::ranges::copy_if(coverage.parts, std::back_inserter(parts),
                         [&](const Part& part) { return part.segment == segment; });
    std::ranges::sort(parts, {}, &Part::first_entry);
    const auto& body = segment->body<VectorSegment>();
    add_entries(body.irregular(), parts, irregular_);
    add_entries(body.unranked(), parts, unranked_);
    if (!parts.empty() && body.slot_count() > 0) {
      parts_.push_back(std::move(parts));
    }
  }
  std::ranges::stable_sort(parts_, std::greater(), [](const std::vector<Part>& parts) {
    return parts[0].segment->entry_count();
  });
  for (const Gap& gap : coverage.gaps) {
    uncovered_.add(gap.rows);
  }
  for (RowBitmap* rows : {&uncovered_, &unranked_, &irregular_}) {
    *rows &= live;
    // Each search asks whether they are empty, which is quickest of a set with no blocks.
    if (rows->empty()) {
      *rows = RowBitmap();
    }
  }
  const bool has_deletes = !index.table().deleted_rows(context).empty();
  auto all = std::make_shared<SearchableRows>();
  for (const std::vector<Part>& parts : parts_) {
    if (const int64_t count = count_within(live, parts); count > 0) {
      all->segments.emplace_back(parts, has_deletes ? &live : nullptr, count, account_);
    }
  }
  all_ = std::move(all);
}

SearchableRowsPtr VectorCoverage::among(RowBitmap allowed) const {
  auto rows = std::make_shared<SearchableRows>();
  const RowBitmap& kept = rows->allowed.emplace(std::move(allowed));
  for (const std::vector<Part>& parts : parts_) {
    if (const int64_t count = count_within(kept, parts); count > 0) {
      rows->segments.emplace_back(parts, &kept, count, account_);
    }
  }
  return rows;
}

SearchableRowsPtr VectorCoverage::where(std::span<const Expr> conditions,
                                        const std::function<RowBitmap()>& find_rows) const {
  std::unique_lock lock(mutex_);
  const auto known = std::ranges::find_if(
      recent_, [&](const auto& entry) { return std::ranges::equal(entry.first, conditions); });
  if (known != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, known);
    return known->second;
  }
  lock.unlock();
  SearchableRowsPtr rows = among(find_rows());
  lock.lock();
  recent_.emplace_front(std::vector(conditions.begin(), conditions.end()), rows);
  recent_.resize(std::min(recent_.size(), most_recent_filters));
  return rows;
}

}  // namespace trawl::indexing
