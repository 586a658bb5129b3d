#include "exec/aggregate/general_table.h"

#include <algorithm>

#include "column/compare.h"
#include "column/hashing.h"
#include "exec/aggregate/group_index.h"
#include "exec/batch_builder.h"

namespace trawl {
namespace {

constexpr size_t prefetch_distance = 32;

// Adds those of `rows` whose key is not their group's to `misled`.
void confirm(const Vector& keys, const Vector& stored, Rows rows, const GroupId* groups,
             std::vector<Row>& misled) {
  if (keys.type().is_nested()) {
    for (const Row row : rows) {
      if (compare_rows(keys, row, stored, groups[row]) != 0) {
        misled.push_back(row);
      }
    }
    return;
  }
  const Vector source = keys.is_constant() ? keys.flatten() : keys;
  const Row* codes = source.is_dictionary() ? source.codes() : nullptr;
  const uint8_t* validity = source.base().validity();
  const uint8_t* stored_validity = stored.validity();
  visit_scalar_type(keys.type().physical(), [&]<class T>() {
    const T* values = source.base().values<T>();
    const T* stored_values = stored.values<T>();
    for (size_t i = 0; i < rows.size(); ++i) {
      __builtin_prefetch(stored_values +
                         groups[rows[std::min(i + prefetch_distance, rows.size() - 1)]]);
      const Row row = rows[i];
      const Row place = codes != nullptr ? codes[row] : row;
      const GroupId group = groups[row];
      const bool is_valid = validity == nullptr || validity[place] != 0;
      const bool stored_is_valid = stored_validity == nullptr || stored_validity[group] != 0;
      if (is_valid != stored_is_valid ||
          (is_valid && !sql_equal(values[place], stored_values[group]))) [[unlikely]] {
        misled.push_back(row);
      }
    }
  });
}

class GeneralTable final : public GroupTable {
 public:
  GeneralTable(size_t expected_groups, const AccountPtr& account)
      : keys_(account), index_(expected_groups, account) {}

  size_t size() const override { return keys_.size(); }

  void find_or_add(const Batch& keys, GroupId* groups) override {
    hashes_.resize(keys.size);
    hash_rows(keys.columns, keys.size, hashes_.data());
    index_.reserve(size() + keys.size);

    added_.resize(keys.size);
    matched_.resize(keys.size);
    Row* next_added = added_.data();
    Row* next_matched = matched_.data();
    auto count = static_cast<GroupId>(size());
    index_.find_or_add(
        hashes_, groups,
        [&](size_t row, GroupId) {
          *next_matched++ = static_cast<Row>(row);
          return true;
        },
        [&](size_t row) {
          *next_added++ = static_cast<Row>(row);
          return count++;
        });
    if (next_added != added_.data()) {
      keys_.append(keys, {added_.data(), next_added});
      stored_ = keys_.view();
    }

    std::vector<Row> misled;
    for (size_t i = 0; i < keys.columns.size(); ++i) {
      confirm(keys.columns[i], stored_.columns[i], {matched_.data(), next_matched}, groups, misled);
    }
    for (const Row row : misled) {
      find_or_add_row(keys, row, groups[row]);
    }
  }

  std::vector<Vector> release_keys() override { return keys_.finish().columns; }

 private:
  void find_or_add_row(const Batch& keys, Row row, GroupId& group) {
    index_.find_or_add(
        {&hashes_[row], 1}, &group,
        [&](size_t, GroupId candidate) {
          return std::ranges::equal(keys.columns, stored_.columns,
                                    [&](const Vector& key, const Vector& stored) {
                                      return compare_rows(key, row, stored, candidate) == 0;
                                    });
        },
        [&](size_t) {
          keys_.append(keys, {&row, 1});
          stored_ = keys_.view();
          return static_cast<GroupId>(size() - 1);
        });
  }

  BatchBuilder keys_;
  Batch stored_;
  GroupIndex index_;
  Array<uint64_t> hashes_;
  Array<Row> added_;
  Array<Row> matched_;
};

}  // namespace

std::unique_ptr<GroupTable> make_general_table(size_t expected_groups, const AccountPtr& account) {
  return std::make_unique<GeneralTable>(expected_groups, account);
}

}  // namespace trawl
