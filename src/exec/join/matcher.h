// One thread's walk over the candidates that a Search finds for a batch. However many there are,
// it holds at most a batch of pairs at a time.

#pragma once

#include <optional>
#include <vector>

#include "exec/join/search.h"
#include "expr/evaluator.h"

namespace trawl::join {

// Probe row probe[i] matches build row build[i]. Probe rows never descend.
struct Pairs {
  Rows probe;
  Rows build;
};

// The values of `rows`, which never descend. It copies nothing if they are each row once.
class ProbeGather {
 public:
  ProbeGather(Rows rows, size_t batch_rows);
  Vector operator()(const Vector& column) const { return whole_ ? column : column.take(rows_); }

 private:
  Rows rows_;
  bool whole_;
};

class Matcher {
 public:
  Matcher(const JoinLayout& layout, const BuildRows& build, const Search& search,
          const QueryContext& context);

  // Looks up `rows` of `probe`, which must outlive the walk. One of the three walks below follows.
  void start(const Batch& probe, RowSet rows);

  // The next matches, which may be none, and are valid until the next call. Empty at the end.
  std::optional<Pairs> next_pairs();

  // These raise each row that has a match to the search's verdict, and stop at its first one.
  void judge_probe_rows(Verdict* verdicts);
  void judge_build_rows(SharedVerdicts& verdicts);

 private:
  bool at_end() const { return next_range_ == found_.candidates.count; }

  // Each takes the next candidates out of their ranges, and returns how many.
  size_t take_singletons();
  size_t take_whole_ranges();
  template <class Seek>
  size_t take_sought(size_t most_per_range, const Seek& seek);

  // Turns the positions taken into the pairs that pass the residual.
  Pairs test(size_t count);
  void drop_finished_ranges(const Verdict* verdicts);

  const BuildRows& build_;
  const Search& search_;
  const QueryContext& context_;

  std::optional<Predicate> residual_;
  // The positions of the columns that the residual reads.
  std::vector<size_t> tested_probe_columns_;
  std::vector<size_t> tested_build_columns_;

  const Batch* probe_ = nullptr;
  Search::Found found_;
  size_t next_range_ = 0;
  Array<Row> probe_rows_;
  Array<Row> build_rows_;
};

}  // namespace trawl::join
