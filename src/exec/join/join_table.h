// The whole build side, and the searches that between them find every match in it.
//
// An OR needs a search for each alternative. A null-aware join needs one for each pair of NULL
// patterns: between a probe row and a build row, the members with a NULL operand are unknown, so
// the two compare as unknown exactly if all the other members hold, and those can be hashed. "The
// subquery has a NULL" and "it is empty" are no special cases, but searches with no keys.

#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "exec/join/build_rows.h"
#include "exec/join/join_layout.h"
#include "exec/join/null_patterns.h"
#include "exec/join/search.h"
#include "exec/join/verdicts.h"

namespace trawl::join {

// What decides which searches some probe rows need.
struct ProbeShape {
  NullPattern nulls = 0;
  // Whether some tentative value failed in their batch.
  bool has_failures = false;
  auto operator<=>(const ProbeShape&) const = default;
};

// Thread-safe.
class JoinTable {
 public:
  JoinTable(JoinLayout layout, BuildRows rows, const QueryContext& context);

  const JoinLayout& layout() const { return layout_; }
  const BuildRows& rows() const { return rows_; }
  const QueryContext& context() const { return context_; }
  // Null unless the kind outputs build rows according to whether they have a match.
  SharedVerdicts* build_verdicts() { return build_verdicts_ ? &*build_verdicts_ : nullptr; }

  // The rows of a probe batch that can match. Without members there is at most one part.
  std::vector<PatternRows> split_probe_rows(const Batch& probe) const;

  bool has_failures(const Batch& probe) const;

  // They are made on first use and live as long as the table.
  // If the kind outputs pairs, no two of them find the same pair.
  const std::vector<const Search*>& searches(ProbeShape shape);

 private:
  // The members that an index serves, and what is asked of the others.
  enum class Membership : uint8_t {
    // All are true.
    AllTrue,
    // Those that are not indexed are known to be unknown. The residual ones are not false.
    RestUnknown,
    // Those that are not indexed are tested to be not false, like the residual ones.
    RestTested,
  };
  struct SearchKey {
    size_t build_part;
    size_t alternative;
    NullPattern indexed_members;
    Membership membership;
    auto operator<=>(const SearchKey&) const = default;
  };

  bool is_needed(const Alternative& alternative, ProbeShape shape) const;
  std::vector<SearchKey> plan_searches(NullPattern probe_pattern, size_t build_part,
                                       size_t alternative) const;
  const Search& find_or_make(const SearchKey& key);
  Criteria criteria_of(const SearchKey& key) const;

  JoinLayout layout_;
  BuildRows rows_;
  const QueryContext& context_;
  std::vector<PatternRows> build_parts_;
  std::optional<SharedVerdicts> build_verdicts_;

  std::mutex mutex_;
  std::map<SearchKey, Search> searches_;
  std::map<ProbeShape, std::vector<const Search*>> searches_by_shape_;
  size_t indexed_rows_ = 0;
};

}  // namespace trawl::join
