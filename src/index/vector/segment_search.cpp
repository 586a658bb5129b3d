// Scans lists, nearest first, and measures a vector exactly unless its code says that it is most
// likely too far. Those whose estimate would get in are measured at once, which lowers the limit;
// the doubtful ones wait until the end, when the limit is lowest.
//
// It stops when it has scanned as much as the segment's reach calls for, and the last lists brought
// nothing. A filter that keeps a share s of the rows makes the nearest k of them as hard to find as
// the nearest k / s of all. Where that is harder than measuring all that pass, it does that.
// Likewise it measures the rows of a list in which only one or two pass, and reads no codes for it.

#include "index/vector/segment_search.h"

#include <algorithm>
#include <array>
#include <bit>

#include "index/vector/list_order.h"

namespace trawl::indexing {
namespace {

// In standard deviations of an estimate. The second holds while a range has yet to yield enough
// rows, where a miss would shorten the result.
constexpr float confidence = 1.9F;
constexpr float certainty = 6;
// A search goes on until it has scanned this many times what it had at its last find.
// It takes more under a filter, which may push the search to where lists say little.
constexpr double patience = 1.5;
constexpr double filtered_patience = 2;
// In exact distances: what any search of lists costs, and what each list adds.
constexpr double search_cost = 100;
constexpr double list_cost = 2;
constexpr double code_cost = 1.0 / 48;
constexpr size_t vectors_ahead = 2;
constexpr size_t sparse_lists_at_once = 12;
constexpr size_t none = SIZE_MAX;

class Reranker {
 public:
  Reranker(const SegmentRows& rows, const VectorView& query, NearestHits& hits, SearchWork& work)
      : rows_(rows), segment_(rows.segment()), query_(query), hits_(hits), work_(work) {}

  // Whether candidate `i`, which is of an allowed row, got in. It has the next ones fetched
  // meanwhile.
  template <class Candidate>
  bool measure(std::span<const Candidate> candidates, size_t i) {
    for (size_t next = i == 0 ? 0 : i + vectors_ahead;
         next <= i + vectors_ahead && next < candidates.size(); ++next) {
      prefetch(segment_.vector_bytes(candidates[next].slot));
      segment_.prefetch_entry(candidates[next].slot);
    }
    ++work_.distances;
    const Slot slot = candidates[i].slot;
    const double cost = segment_.distance_to(slot, query_);
    return (!hits_.is_full() || cost <= hits_.limit()) &&
           hits_.offer({cost, rows_.row_of(slot), &segment_, slot});
  }

 private:
  const SegmentRows& rows_;
  const VectorSegment& segment_;
  const VectorView& query_;
  NearestHits& hits_;
  SearchWork& work_;
};

void measure_all(const SegmentRows& rows, Reranker reranker, const QueryContext& context) {
  struct Candidate {
    Slot slot;
  };
  Array<Candidate> candidates(context.memory);
  const Slot end = rows.segment().slot_count();
  const std::span<const uint64_t> mask = rows.slot_mask();
  for (size_t block = 0; block < blocks_for(end); ++block) {
    for (uint64_t bits = mask.empty() ? slots_within(block, 0, end) : mask[block]; bits != 0;
         bits &= bits - 1) {
      const auto slot = static_cast<Slot>((block * block_codes) + std::countr_zero(bits));
      if (!mask.empty() || rows.has_all() || rows.row_of(slot) >= 0) {
        candidates.push_back({slot});
      }
    }
  }
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (i % 4096 == 0) {
      context.cancellation->check();
    }
    reranker.measure<Candidate>(candidates, i);
  }
}

class ListSearch {
 public:
  ListSearch(const SegmentRows& rows, const WorkingQuery& query, const CodeScanner& scanner,
             const NearestGoal& goal, NearestHits& hits, Reranker reranker, SearchWork& work)
      : rows_(rows),
        segment_(rows.segment()),
        query_(query),
        scanner_(scanner),
        goal_(goal),
        hits_(hits),
        reranker_(reranker),
        work_(work),
        // No number of candidates is sure to hold enough rows of a range.
        refined_(hits.is_bounded() ? 0 : goal.count * goal.refine_factor),
        floor_(hits.is_bounded() ? query.cost_at(hits.floor()) : -INFINITY) {
    likely_.reserve(256);
    doubtful_.reserve(256);
    update_limit();
  }

  void run(ListOrder order, double reach, const QueryContext& context) {
    size_t probed = 0;
    const auto wants_more = [&] {
      if (!hits_.is_full() && (refined_ == 0 || doubtful_.size() < refined_)) {
        return true;
      }
      if (goal_.nprobes > 0) {
        return probed < goal_.nprobes;
      }
      return scanned_ < std::max(reach, (refused_ > passed_ ? filtered_patience : patience) *
                                            scanned_at_last_find_) ||
             (refused_ > 0 && scanned_ < reach_under_filter());
    };
    for (std::optional<CostedList> next = order.next(); next;) {
      const CostedList list = *next;
      next = order.next();
      count(list.list);
      if (order.met().size() >= sparse_lists_at_once) {
        measure_sparse(order.met());
      }
      if (!rows_.is_sparse(list.list)) {
        scan(list, next && !rows_.is_sparse(next->list) ? next : std::nullopt);
      }
      if (++probed % 64 == 0) {
        context.cancellation->check();
      }
      if (!wants_more()) {
        measure_sparse(order.met());
        settle_doubtful();
        if (!wants_more()) {
          break;
        }
      }
    }
    measure_sparse(order.met());
    settle_doubtful();
    work_.lists += static_cast<int64_t>(probed);
    work_.codes += scanned_;
  }

 private:
  struct Candidate {
    float estimate;
    float deviation;
    Slot slot;
    // Until the end of its list.
    uint32_t scanned;
  };

  // A filter may keep fewer of the rows around the query than of all.
  double reach_under_filter() const {
    const double tested_for_each = 1 + (static_cast<double>(refused_) / std::max(passed_, 1U));
    return vectors_to_scan(segment_.reach(), static_cast<double>(goal_.count) * tested_for_each);
  }

  bool tests_rows() const { return !rows_.has_all() && rows_.slot_mask().empty(); }

  float margin() const {
    if (refined_ > 0) {
      return 0;
    }
    return hits_.is_full() ? confidence : certainty;
  }

  void update_limit() {
    constexpr float rounding = 1e-5F;
    if (refined_ == 0) {
      limit_ = query_.cost_at(hits_.limit());
      limit_ += rounding * (1 + std::abs(limit_));
    }
  }

  const std::byte* codes_of(size_t block) const {
    return segment_.codes() + (block * block_bytes(segment_.rotation().size()));
  }

  // The list's first block from `block` on that has any; or `none`.
  size_t next_block(uint32_t list, size_t block = 0) const {
    const size_t end = blocks_for(segment_.list_start(list + 1));
    for (block = std::max<size_t>(block, segment_.list_start(list) / block_codes); block < end;
         ++block) {
      if (rows_.wanted_slots(list, block) != 0) {
        return block;
      }
    }
    return none;
  }

  void count(uint32_t list) {
    const uint32_t size = segment_.list_start(list + 1) - segment_.list_start(list);
    scanned_ += size;
    if (!rows_.slot_mask().empty()) {
      passed_ += rows_.masked_count(list);
      refused_ += size - rows_.masked_count(list);
    }
  }

  // Several lists at a time, so that one vector is fetched while another is measured.
  void measure_sparse(std::vector<uint32_t>& lists) {
    for (const uint32_t list : lists) {
      for (size_t block = next_block(list); block != none; block = next_block(list, block + 1)) {
        for (uint64_t bits = rows_.wanted_slots(list, block); bits != 0; bits &= bits - 1) {
          const auto slot = static_cast<Slot>((block * block_codes) + std::countr_zero(bits));
          likely_.push_back({.slot = slot, .scanned = scanned_});
        }
      }
    }
    for (size_t i = 0; i < likely_.size(); ++i) {
      measure(likely_, i);
    }
    likely_.clear();
    lists.clear();
  }

  void scan(const CostedList& list, const std::optional<CostedList>& following) {
    const bool is_dot = segment_.space().cost() == CodedCost::NegativeDot;
    const float deviation = scanner_.deviation(is_dot ? query_.squared_length() : list.cost);
    const float shift = margin() * deviation;
    for (size_t block = next_block(list.list); block != none;) {
      const size_t next = next_block(list.list, block + 1);
      const size_t ahead = next == none && following ? next_block(following->list) : next;
      std::array<float, block_codes> bounds;
      if (tests_rows()) {
        prefetch(std::as_bytes(segment_.entries_in(block)));
      }
      const uint64_t wanted = rows_.wanted_slots(list.list, block);
      for (uint64_t near =
               wanted & scanner_.estimate(codes_of(block), shift, limit_ - list.cost, bounds.data(),
                                          codes_of(ahead == none ? block : ahead));
           near != 0; near &= near - 1) {
        const size_t place = std::countr_zero(near);
        const float weight = weight_of(codes_of(block), segment_.rotation().size(), place);
        consider({list.cost + bounds[place] + (weight * shift), weight * deviation,
                  static_cast<Slot>((block * block_codes) + place), scanned_});
      }
      block = next;
    }
    settle_likely();
    if (refined_ > 0 && doubtful_.size() >= 2 * refined_) {
      keep_best_estimates();
    }
  }

  void consider(const Candidate& candidate) {
    if (tests_rows()) {
      const bool is_allowed = rows_.row_of(candidate.slot) >= 0;
      ++(is_allowed ? passed_ : refused_);
      if (!is_allowed) {
        return;
      }
    }
    if (candidate.estimate + (certainty * candidate.deviation) + 1e-3F >= floor_) {
      (refined_ == 0 && candidate.estimate <= limit_ ? likely_ : doubtful_).push_back(candidate);
    }
  }

  void measure(std::span<const Candidate> candidates, size_t i) {
    if (reranker_.measure(candidates, i)) {
      scanned_at_last_find_ = std::max(scanned_at_last_find_, candidates[i].scanned);
      update_limit();
    }
  }

  void settle_likely() {
    std::span<Candidate> rest = likely_;
    while (!rest.empty()) {
      // Few are needed before the limit rules out the others.
      const size_t count = std::min(rest.size(), goal_.count);
      std::ranges::partial_sort(rest, rest.begin() + static_cast<ptrdiff_t>(count), {},
                                &Candidate::estimate);
      size_t done = 0;
      for (; done < count && rest[done].estimate <= limit_; ++done) {
        measure(rest.first(count), done);
      }
      // Duplicates have one estimate, and must fare alike.
      const float last = done > 0 ? rest[done - 1].estimate : -INFINITY;
      rest = rest.subspan(done);
      const auto others = std::ranges::partition(rest, [&](const Candidate& candidate) {
        return candidate.estimate <= limit_ || candidate.estimate == last;
      });
      std::ranges::copy_if(others, std::back_inserter(doubtful_),
                           [&](const Candidate& candidate) { return may_get_in(candidate); });
      rest = rest.first(rest.size() - others.size());
      const auto twins = std::ranges::partition(
          rest, [&](const Candidate& candidate) { return candidate.estimate != last; });
      for (size_t i = 0; i < twins.size(); ++i) {
        measure(twins, i);
      }
      rest = rest.first(rest.size() - twins.size());
    }
    likely_.clear();
  }

  bool may_get_in(const Candidate& candidate) const {
    return candidate.estimate - (margin() * candidate.deviation) <= limit_;
  }

  void keep_best_estimates() {
    if (doubtful_.size() > refined_) {
      std::ranges::nth_element(doubtful_, doubtful_.begin() + static_cast<ptrdiff_t>(refined_) - 1,
                               {}, &Candidate::estimate);
      doubtful_.resize(refined_);
      limit_ = doubtful_.back().estimate;
    }
  }

  void settle_doubtful() {
    if (refined_ > 0) {
      keep_best_estimates();
      for (size_t i = 0; i < doubtful_.size(); ++i) {
        reranker_.measure<Candidate>(doubtful_, i);
      }
    } else {
      std::erase_if(doubtful_, [&](const Candidate& candidate) { return !may_get_in(candidate); });
      std::ranges::sort(doubtful_, {}, &Candidate::estimate);
      float last = -INFINITY;
      for (size_t i = 0; i < doubtful_.size(); ++i) {
        if (may_get_in(doubtful_[i]) || doubtful_[i].estimate == last) {
          last = doubtful_[i].estimate;
          measure(doubtful_, i);
        }
      }
    }
    doubtful_.clear();
  }

  const SegmentRows& rows_;
  const VectorSegment& segment_;
  const WorkingQuery& query_;
  const CodeScanner& scanner_;
  const NearestGoal& goal_;
  NearestHits& hits_;
  Reranker reranker_;
  SearchWork& work_;
  // If not 0, exactly so many of the best estimates are measured, at the end.
  size_t refined_;
  // In the working space.
  float floor_;
  float limit_ = INFINITY;
  uint32_t scanned_ = 0;
  uint32_t scanned_at_last_find_ = 0;
  // Of the vectors that were asked about: the near ones, or under a slot mask all.
  uint32_t passed_ = 0;
  uint32_t refused_ = 0;
  std::vector<Candidate> likely_;
  std::vector<Candidate> doubtful_;
};

}  // namespace

void search_segment(const SegmentRows& rows, const VectorView& query, const NearestGoal& goal,
                    NearestHits& hits, SearchWork& work, const QueryContext& context) {
  const VectorSegment& segment = rows.segment();
  const Reranker reranker(rows, query, hits, work);
  const auto slots = static_cast<double>(segment.slot_count());
  const double list_size = slots / segment.list_count();
  const double least_scanned = static_cast<double>(goal.count) / rows.share();
  const double reach =
      std::min(slots, goal.nprobes > 0
                          ? std::max(static_cast<double>(goal.nprobes) * list_size, least_scanned)
                          : vectors_to_scan(segment.reach(), least_scanned));
  const double lists = reach / list_size;
  const double cost = search_cost + (2 * static_cast<double>(goal.count)) + (list_cost * lists) +
                      (code_cost * reach);
  if (rows.share() * slots <= cost) {
    measure_all(rows, reranker, context);
    return;
  }
  const WorkingQuery placed(segment.space(), query);
  if (!placed.is_within_reach()) {
    measure_all(rows, reranker, context);
    return;
  }
  Array<float> rotated(2 * segment.rotation().size());
  segment.rotation().apply(placed.values(), rotated.data());
  const CodeScanner scanner(rotated.first(segment.rotation().size()));
  ListSearch(rows, placed, scanner, goal, hits, reranker, work)
      .run(ListOrder(rows, placed, scanner, static_cast<size_t>(lists)), reach, context);
}

}  // namespace trawl::indexing
