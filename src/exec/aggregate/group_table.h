// Numbers the distinct keys of an aggregation. NULL is a key like any other.

#pragma once

#include <memory>
#include <span>
#include <vector>

#include "column/vector.h"
#include "function/aggregate_function.h"

namespace trawl {

// It belongs to one thread.
class GroupTable {
 public:
  static constexpr GroupId no_group = UINT32_MAX;

  virtual ~GroupTable() = default;

  virtual size_t size() const = 0;
  // Writes each row's group, and adds the groups that are new. `keys` has at least one row, and
  // any encodings.
  virtual void find_or_add(const Batch& keys, GroupId* groups) = 0;
  // The flat keys of all groups, which own their memory. The table is of no use afterwards.
  virtual std::vector<Vector> release_keys() = 0;

  // True while lookups are by position in an array, which stays quick well past the cache's size.
  virtual bool is_dense() const { return false; }
};

// The quickest table for keys of these types. `expected_groups` saves growing.
std::unique_ptr<GroupTable> make_group_table(std::span<const Type> keys, size_t expected_groups,
                                             const AccountPtr& account);

// Gives each row a group of its own, for when looking keys up is seen not to pay.
std::unique_ptr<GroupTable> make_appending_table(const AccountPtr& account);

}  // namespace trawl
