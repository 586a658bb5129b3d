// One way to find matches: a conjunction, and the indexes that serve it over some build rows.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exec/join/build_rows.h"
#include "exec/join/join_layout.h"
#include "exec/join/key_index.h"
#include "exec/join/sorted_groups.h"
#include "exec/join/verdicts.h"

namespace trawl::join {

struct Criteria {
  std::vector<Comparison> comparisons;
  std::vector<Expr> residual;
  // What a pair that meets them proves.
  Verdict verdict = Verdict::True;
};

// Thread-safe once made.
class Search {
 public:
  // One thread's memory for find().
  struct Found {
    Candidates candidates;
    Array<uint64_t> codes;
    Array<Row> thresholds;
  };

  Search(const JoinLayout& layout, const BuildRows& build, RowSet rows, Criteria criteria,
         const QueryContext& context);

  void find(const Batch& probe, RowSet rows, Found& found) const;

  // What find() leaves to be tested on each candidate pair.
  const std::vector<Expr>& residual() const { return residual_; }
  Verdict verdict() const { return verdict_; }
  // Whether no range has more than one candidate.
  bool is_unique() const { return index_->longest_group() == 1; }
  // Whether some group is too long to walk for each probe row.
  bool has_long_groups() const { return index_->longest_group() > short_group; }
  // The build row at each position; empty if positions are rows.
  Rows rows() const { return std::as_const(*index_).rows(); }

  // If true, a range also holds positions that are no candidates, and next_candidate() skips them.
  bool has_gaps() const { return sorted_ && sorted_->has_tree(); }
  Row next_candidate(Row position, Row probe_row, const Found& found) const {
    return has_gaps()
               ? static_cast<Row>(sorted_->next_position(position, found.thresholds[probe_row]))
               : position;
  }

  // The first position whose row has yet to reach this search's verdict, or any from `end` on.
  // Runs of decided rows are remembered, so that none is walked often. Needs long groups.
  Row next_undecided(Row position, Row end, SharedVerdicts& verdicts) const;

  // For EXPLAIN ANALYZE.
  std::string describe() const;

 private:
  static constexpr size_t short_group = 32;

  void index_keys(const JoinLayout& layout, const BuildRows& build, RowSet rows,
                  const Criteria& criteria, const QueryContext& context);
  void index_inequalities(const JoinLayout& layout, const BuildRows& build,
                          const Criteria& criteria, const QueryContext& context);

  std::vector<size_t> probe_keys_;
  std::optional<KeyCoder> coder_;
  bool is_dense_ = false;
  std::unique_ptr<KeyIndex> index_;
  std::optional<SortedGroups> sorted_;
  std::vector<Expr> residual_;
  Verdict verdict_;
  // All rows from position i up to decided_until_[i] are decided.
  mutable Array<Row> decided_until_;
};

}  // namespace trawl::join
