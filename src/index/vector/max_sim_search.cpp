// Each query vector finds its nearest vectors, whatever their rows. To a row that has none of them
// it can add no more than the last one's similarity, which bounds each row's score. The rows that
// were met are then scored exactly, highest bound first. The search goes four times as deep until
// the bound rules out the rows that were not met, or going deeper has changed nothing.

#include "index/vector/max_sim_search.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "function/scalar/max_similarity.h"

namespace trawl::indexing {
namespace {

constexpr size_t first_depth_per_hit = 8;
constexpr size_t growth = 4;

class MaxSimSearch {
 public:
  MaxSimSearch(const SegmentRows& rows, std::span<const VectorView> query, const NearestGoal& goal,
               NearestHits& hits, SearchWork& work, const QueryContext& context)
      : rows_(rows), query_(query), goal_(goal), hits_(hits), work_(work), context_(context) {}

  void run() {
    // Beyond this, finding candidates costs about as much as scoring all rows.
    const double deepest = rows_.share() * rows_.segment().slot_count() / 32;
    size_t depth = goal_.count * std::max(goal_.refine_factor, first_depth_per_hit);
    for (; static_cast<double>(depth) < deepest; depth *= growth) {
      if (search_to(depth)) {
        return;
      }
    }
    for (const auto [row, entry] : rows_.list()) {
      score(row, entry);
    }
  }

 private:
  struct Candidate {
    // What its bound is above that of the rows that were not met.
    double lead = 0;
    int64_t row = 0;
    Entry entry = 0;
    size_t last_vector = SIZE_MAX;
  };

  // True if that was deep enough.
  bool search_to(size_t depth) {
    const VectorSegment& segment = rows_.segment();
    const NearestGoal nearest{{goal_.measure.metric}, depth, TiedRows::KeepFirst, goal_.nprobes};
    const VectorMeasure similarity{goal_.measure.metric, VectorMeasure::Form::Similarity};
    std::unordered_map<int64_t, Candidate> met;
    double bound_of_others = 0;
    for (size_t i = 0; i < query_.size(); ++i) {
      NearestHits found(nearest, {});
      search_segment(rows_, query_[i], nearest, found, work_, context_);
      const std::vector<NearHit> vectors = std::move(found).finish();
      if (vectors.empty()) {
        return true;
      }
      bound_of_others += similarity.value_at(vectors.back().cost);
      for (const NearHit& vector : vectors) {
        Candidate& candidate = met[vector.row];
        if (candidate.last_vector != i) {
          candidate = {candidate.lead + (vectors.back().cost - vector.cost), vector.row,
                       segment.entry_of(vector.slot), i};
        }
      }
    }
    std::vector<Candidate> candidates;
    for (const auto& [row, candidate] : met) {
      candidates.push_back(candidate);
    }
    std::ranges::sort(candidates, std::greater(),
                      [](const Candidate& one) { return std::pair(one.lead, one.row); });
    const auto is_ruled_out = [&](double lead) {
      const double bound = bound_of_others + lead;
      return -bound - (1e-9 * std::abs(bound)) > hits_.limit();
    };
    bool has_changed = false;
    for (const Candidate& candidate : candidates) {
      has_changed |= !is_ruled_out(candidate.lead) && score(candidate.row, candidate.entry);
    }
    return hits_.is_full() && (is_ruled_out(0) || !has_changed);
  }

  // Whether the row is new, and got in.
  bool score(int64_t row, Entry entry) {
    if (!scored_.insert(row).second) {
      return false;
    }
    context_.cancellation->check();
    const VectorSegment& segment = rows_.segment();
    const std::span<const Slot> slots = segment.slots_of(entry);
    for (const Slot slot : slots) {
      prefetch(segment.vector_bytes(slot));
    }
    work_.distances += std::ssize(slots) * std::ssize(query_);
    const std::optional<double> sum = max_similarity(
        goal_.measure.metric, query_.size(), slots.size(),
        [&](size_t q, size_t s) { return segment.distance_to(slots[s], query_[q]); });
    return sum && hits_.offer({-*sum, row, &segment, slots[0]});
  }

  const SegmentRows& rows_;
  std::span<const VectorView> query_;
  const NearestGoal& goal_;
  NearestHits& hits_;
  SearchWork& work_;
  const QueryContext& context_;
  std::unordered_set<int64_t> scored_;
};

}  // namespace

void search_by_max_sim(const SegmentRows& rows, std::span<const VectorView> query,
                       const NearestGoal& goal, NearestHits& hits, SearchWork& work,
                       const QueryContext& context) {
  MaxSimSearch(rows, query, goal, hits, work, context).run();
}

}  // namespace trawl::indexing
