#include "index/vector/nearest_search.h"

#include <algorithm>

#include "index/vector/max_sim_search.h"
#include "index/vector/vector_rows.h"

namespace trawl::indexing {

ColumnId query_column(const TableIndexes& table) {
  return static_cast<ColumnId>(table.source()->schema().fields.size());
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
                     rows_->segments,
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
  for (const SegmentRows& rows : rows_->segments) {
    if (goal.measure.form == VectorMeasure::Form::MaxSim) {
      search_by_max_sim(rows, query, goal, hits, work, context_);
    } else {
      search_segment(rows, query[0], goal, hits, work, context_);
    }
  }
  return std::move(hits).finish();
}

RowBitmap NearestSearch::other_rows(size_t found) const {
  RowBitmap rows = coverage_.irregular();
  if (path_.uncovered == UncoveredRows::Search) {
    rows |= coverage_.uncovered();
  }
  // NaN is the greatest similarity, but a maxsim is NULL instead.
  if (found < path_.goal.count || path_.nulls == NullOrder::First ||
      path_.goal.measure.form == VectorMeasure::Form::Similarity) {
    rows |= coverage_.unranked();
  }
  return rows;
}

Details describe(const SearchWork& work) {
  return {{"lists probed", std::to_string(work.lists)},
          {"codes scanned", std::to_string(work.codes)},
          {"exact distances", std::to_string(work.distances)}};
}

}  // namespace trawl::indexing
