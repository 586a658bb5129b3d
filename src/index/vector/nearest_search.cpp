#include "index/vector/nearest_search.h"

#include <algorithm>

#include "index/vector/max_sim_search.h"
#include "index/vector/vector_rows.h"

namespace trawl::indexing {
namespace {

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

// What follows from the coverage and the deletes. Its sets hold only live rows.
struct NearestSearch::Snapshot {
  struct Covering {
    // By entry.
    std::vector<Part> parts;
    int64_t live_count = 0;
  };

  Snapshot(const ColumnIndex& index, const QueryContext& context)
      : uncovered(index.table().account()),
        irregular(index.table().account()),
        unranked(index.table().account()) {
    const Coverage& coverage = index.coverage(context);
    const RowBitmap& live_rows = index.table().live_rows(context);
    live = index.table().deleted_rows(context).empty() ? nullptr : &live_rows;
    for (const SegmentPtr& segment : index.segments(context)) {
      std::vector<Part> parts;
      std::ranges::copy_if(coverage.parts, std::back_inserter(parts),
                           [&](const Part& part) { return part.segment == segment; });
      std::ranges::sort(parts, {}, &Part::first_entry);
      const auto& body = segment->body<VectorSegment>();
      add_entries(body.irregular(), parts, irregular);
      add_entries(body.unranked(), parts, unranked);
      if (const int64_t count = count_within(live_rows, parts);
          count > 0 && body.slot_count() > 0) {
        segments.push_back({std::move(parts), count});
      }
    }
    // The largest sets a limit for the others.
    std::ranges::stable_sort(segments, std::greater(), &Covering::live_count);
    for (const Gap& gap : coverage.gaps) {
      uncovered.add(gap.rows);
    }
    for (RowBitmap* rows : {&uncovered, &irregular, &unranked}) {
      *rows &= live_rows;
      if (rows->empty()) {
        *rows = RowBitmap();
      }
    }
  }

  std::vector<Covering> segments;
  // Null if no row is deleted.
  const RowBitmap* live = nullptr;
  RowBitmap uncovered;
  RowBitmap irregular;
  RowBitmap unranked;
};

ColumnId query_column(const TableIndexes& table) {
  return static_cast<ColumnId>(table.source()->schema().fields.size());
}

NearestSearch::NearestSearch(const TableIndexes& table, const NearestPath& path,
                             const RowBitmap* allowed, const QueryContext& context)
    : path_(path), context_(context) {
  const ColumnIndex& index = *table.indexes()[path.index];
  snapshot_ = index.state<Snapshot>([&] { return std::make_shared<Snapshot>(index, context); });
  for (const auto& [parts, live_count] : snapshot_->segments) {
    const int64_t count = allowed != nullptr ? count_within(*allowed, parts) : live_count;
    if (count > 0) {
      segments_.emplace_back(parts, allowed != nullptr ? allowed : snapshot_->live, count);
    }
  }
}

std::vector<VectorView> NearestSearch::read_query(const Vector& queries, size_t row) const {
  std::vector<VectorView> query;
  bool is_usable = read_vectors(queries, row, query);
  const Metric metric = path_.goal.measure.metric;
  std::erase_if(query, [&](const VectorView& vector) {
    const double length = length_of(vector);
    const bool is_zero = length == 0 && std::visit(is_zero_vector, vector);
    is_usable &= length < greatest_length &&
                 (metric == Metric::Euclidean || length > least_length || is_zero) &&
                 std::ranges::all_of(
                     segments_,
                     [&](const SegmentRows& rows) {
                       return rows.segment().dimensions() == dimensions_of(vector);
                     });
    // It adds nothing to a maxsim, and alone it ranks nothing.
    return is_zero && metric != Metric::Euclidean;
  });
  return is_usable ? query : std::vector<VectorView>();
}

std::vector<NearHit> NearestSearch::find(std::span<const VectorView> query, size_t count,
                                         ValueBounds bounds, SearchWork& work) const {
  NearestGoal goal = path_.goal;
  goal.count = count;
  NearestHits hits(goal, bounds);
  for (const SegmentRows& rows : segments_) {
    if (goal.measure.form == VectorMeasure::Form::MaxSim) {
      search_by_max_sim(rows, query, goal, hits, work, context_);
    } else {
      search_segment(rows, query[0], goal, hits, work, context_);
    }
  }
  return std::move(hits).finish();
}

RowBitmap NearestSearch::other_rows(size_t found) const {
  RowBitmap rows = snapshot_->irregular;
  if (path_.uncovered == UncoveredRows::Search) {
    rows |= snapshot_->uncovered;
  }
  // NaN is the greatest similarity, but a maxsim is NULL instead.
  if (found < path_.goal.count || path_.nulls == NullOrder::First ||
      path_.goal.measure.form == VectorMeasure::Form::Similarity) {
    rows |= snapshot_->unranked;
  }
  return rows;
}

Details describe(const SearchWork& work) {
  return {{"lists probed", std::to_string(work.lists)},
          {"codes scanned", std::to_string(work.codes)},
          {"exact distances", std::to_string(work.distances)}};
}

}  // namespace trawl::indexing
