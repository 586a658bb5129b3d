// How rows reach the calls of an aggregation.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "exec/aggregate/groups.h"
#include "exec/sort/external_sort.h"

namespace trawl {

// Calls that take the same rows in the same order, and so share a filter, a removal of
// duplicates and a sort.
struct Feed {
  struct Call {
    // Among the aggregation's calls.
    size_t index;
    // Positions in `values`.
    std::vector<size_t> arguments;
  };

  std::optional<Expr> filter;
  ExprList values;
  // Set for DISTINCT: an aggregation with no calls, whose keys are the group's and `values`.
  std::shared_ptr<const AggregateShape> deduplication;
  // Positions in the rows that it keeps: the group's keys, and then `values`.
  std::vector<SortColumn> order;
  // Set for ORDER BY. The collection overflows into the sort.
  std::unique_ptr<ExternalSort> external_sort;
  std::unique_ptr<Collection> collection;
  std::vector<Call> calls;

  // Whether rows go to the calls as they come. Otherwise they wait for the end of the input.
  bool is_direct() const { return !deduplication && order.empty(); }

  // Adds a batch of `values` to the calls' states.
  void update(Groups& target, std::span<const GroupId> groups, Batch batch) const;
};

std::vector<Feed> make_feeds(const AggregateShape& shape, const QueryContext& context);

}  // namespace trawl
