// Groups dictionary-coded keys without reading their values.
//
// The keys' codes are the digits of a place in an array that holds the group. Only the first row
// of each combination goes to the table. The array lasts as long as the dictionaries do, and is
// made only once they have lasted for enough rows to repay it.

#pragma once

#include <memory>
#include <vector>

#include "exec/aggregate/group_table.h"

namespace trawl {

class CodeCache {
 public:
  explicit CodeCache(const AccountPtr& account) : groups_(account) {}

  // As table.find_or_add(). It is the same table until clear().
  void find_or_add(GroupTable& table, const Batch& keys, GroupId* groups);
  void clear();

 private:
  struct Digit {
    std::shared_ptr<const Vector> dictionary;
    // What a code counts for. It is 0 for a key that shares an earlier key's codes.
    Row weight = 0;
    // That earlier key, or this one.
    size_t first_sharer = 0;

    bool operator==(const Digit&) const = default;
  };

  bool prepare(const Batch& keys);
  void find_missing(GroupTable& table, const Batch& keys, GroupId* groups);

  std::vector<Digit> digits_;
  size_t rows_seen_ = 0;
  Array<GroupId> groups_;
  Array<Row> places_;
};

}  // namespace trawl
