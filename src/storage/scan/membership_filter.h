// Rules out a run of rows by asking whether its columns hold certain values, as Bloom filters tell.

#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "plan/table_source.h"

namespace trawl {

class MembershipFilter {
 public:
  // False only if no row of the column equals the value, which is not NULL. `column` is a position
  // in the request.
  using MayContain = std::function<bool(size_t column, const Value& value)>;

  // Uses `=` and IN under AND and OR, and run-time filters with few keys. The request outlives
  // this.
  explicit MembershipFilter(const ScanRequest& request);

  bool has_tests() const { return !filters_.empty() || !key_lists_.empty(); }
  bool may_pass(const MayContain& may_contain) const;

 private:
  struct KeyList {
    size_t column;
    std::span<const Value> keys;
  };

  bool may_be_true(const Expr& condition, const MayContain& may_contain) const;

  const ScanRequest& request_;
  std::vector<const Expr*> filters_;
  std::vector<KeyList> key_lists_;
};

}  // namespace trawl
