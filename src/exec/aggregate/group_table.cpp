#include "exec/aggregate/group_table.h"

#include <algorithm>
#include <numeric>

#include "exec/aggregate/general_table.h"
#include "exec/aggregate/integer_table.h"
#include "exec/aggregate/packed_table.h"
#include "exec/batch_builder.h"

namespace trawl {
namespace {

// With no keys there is one group, even for no rows.
class SingleGroupTable final : public GroupTable {
 public:
  size_t size() const override { return 1; }
  void find_or_add(const Batch& keys, GroupId* groups) override {
    std::fill_n(groups, keys.size, 0);
  }
  std::vector<Vector> release_keys() override { return {}; }
};

class AppendingTable final : public GroupTable {
 public:
  explicit AppendingTable(const AccountPtr& account) : keys_(account) {}

  size_t size() const override { return keys_.size(); }
  void find_or_add(const Batch& keys, GroupId* groups) override {
    std::iota(groups, groups + keys.size, static_cast<GroupId>(size()));
    keys_.append(keys);
  }
  std::vector<Vector> release_keys() override { return keys_.finish().columns; }

 private:
  BatchBuilder keys_;
};

}  // namespace

std::unique_ptr<GroupTable> make_group_table(std::span<const Type> keys, size_t expected_groups,
                                             const AccountPtr& account) {
  if (keys.empty()) {
    return std::make_unique<SingleGroupTable>();
  }
  if (auto table = try_make_integer_table(keys, expected_groups, account)) {
    return table;
  }
  if (auto table = try_make_packed_table(keys, expected_groups, account)) {
    return table;
  }
  return make_general_table(expected_groups, account);
}

std::unique_ptr<GroupTable> make_appending_table(const AccountPtr& account) {
  return std::make_unique<AppendingTable>(account);
}

}  // namespace trawl
