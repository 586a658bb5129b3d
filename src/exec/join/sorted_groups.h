// Serves inequalities within the groups of a KeyIndex. A join without keys has one group.
//
// Each group is sorted by one build column, so that all the inequalities on that column narrow a
// range of candidates by binary search: `b.t BETWEEN p.start AND p.stop`. One inequality on another
// column is served by a tree of maxima, which leads from any position to the next one that
// satisfies it: `p.t BETWEEN b.start AND b.stop`. Either way the work follows the matches.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "exec/join/key_index.h"
#include "exec/join/ranked_column.h"

namespace trawl::join {

// `build op probe`
struct Inequality {
  // All the build side's values, flat, and NULL in no indexed row.
  const Vector* build;
  CompareOp op;
  size_t probe_position;
};

class SortedGroups {
 public:
  // Reorders the rows of `index`.
  SortedGroups(KeyIndex& index, std::span<const Inequality> inequalities,
               const QueryContext& context);

  // Whether narrow() and next_position() enforce this one of the constructor's inequalities.
  bool serves(size_t inequality) const { return served_[inequality]; }

  // Shortens, splits and drops ranges. Also writes each probe row's threshold for next_position().
  void narrow(const Batch& probe, Candidates& candidates, Array<Row>& thresholds) const;

  // If true, only the positions that next_position() stops at are candidates.
  bool has_tree() const { return tree_inequality_.has_value(); }
  // The first candidate at or after `position`, which may lie beyond the range.
  size_t next_position(size_t position, Row threshold) const;

 private:
  void choose_inequalities(std::span<const Inequality> inequalities);
  void sort_groups(KeyIndex& index, const QueryContext& context);
  void build_tree(Rows rows, const QueryContext& context);
  // For each candidate, the position that parts its range by `op`.
  Array<Row> find_cuts(CompareOp op, const Vector& values, const Candidates& candidates) const;
  void cut_out_equals(const Vector& values, Candidates& candidates) const;
  void find_thresholds(const Batch& probe, Candidates& candidates, Array<Row>& thresholds) const;
  void skip_to_first_positions(const Row* thresholds, Candidates& candidates) const;
  bool is_lone_group() const { return longest_group_ == rank_at_position_.size(); }

  std::vector<bool> served_;

  std::vector<Inequality> sort_inequalities_;
  std::optional<RankedColumn> sort_column_;
  Array<Row> rank_at_position_;
  size_t longest_group_;

  std::optional<Inequality> tree_inequality_;
  std::optional<RankedColumn> tree_column_;
  // A heap-ordered binary tree, whose leaves are the second half.
  Array<Row> maxima_;
};

}  // namespace trawl::join
