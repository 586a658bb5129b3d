#include "exec/aggregate/integer_table.h"

#include <algorithm>
#include <limits>

#include "base/vectorize.h"
#include "column/hashing.h"
#include "column/selection.h"
#include "exec/aggregate/group_index.h"

namespace trawl {
namespace {

// An array is used while the keys' range is at most this many times their number.
constexpr uint64_t most_sparseness = 8;

enum class Lookup : uint8_t { Runs, Dense, Hashed };

template <class T>
struct Survey {
  T least;
  T greatest;
  bool ascends;
};

template <class T>
TRAWL_VECTORIZED Survey<T> survey(const T* keys, size_t size) {
  T least = keys[0];
  T greatest = keys[0];
  T descents = 0;
  for (size_t i = 1; i < size; ++i) {
    least = keys[i] < least ? keys[i] : least;
    greatest = keys[i] > greatest ? keys[i] : greatest;
    descents |= keys[i] < keys[i - 1] ? 1 : 0;
  }
  return {least, greatest, descents == 0};
}

template <class T>
class IntegerTable final : public GroupTable {
 public:
  IntegerTable(Type type, size_t expected_groups, const AccountPtr& account)
      : type_(std::move(type)),
        account_(account),
        keys_(account),
        dense_(account),
        index_(expected_groups, account) {
    keys_.reserve(expected_groups);
  }

  size_t size() const override { return keys_.size(); }
  bool is_dense() const override { return lookup_ == Lookup::Dense; }

  void find_or_add(const Batch& keys, GroupId* groups) override {
    const Vector flat = keys.columns.front().flatten();
    if (flat.may_have_nulls() && count_set(flat.validity(), keys.size) < keys.size) {
      find_with_nulls(flat, groups);
    } else {
      find_values({flat.values<T>(), keys.size}, groups);
    }
  }

  std::vector<Vector> release_keys() override {
    const size_t count = size();
    Vector keys = Vector::wrap(type_, count, std::move(keys_).release());
    if (null_group_ != no_group) {
      Array<uint8_t> validity(account_);
      validity.assign(count, 1);
      validity[null_group_] = 0;
      keys.set_validity(std::move(validity));
    }
    return {std::move(keys)};
  }

 private:
  void find_with_nulls(const Vector& keys, GroupId* groups) {
    if (null_group_ == no_group) {
      null_group_ = static_cast<GroupId>(size());
      keys_.push_back(0);
    }
    std::fill_n(groups, keys.size(), null_group_);
    Array<Row> rows(keys.size());
    rows.resize(select_set(keys.validity(), keys.size(), rows.data()));
    if (rows.empty()) {
      return;
    }
    const Vector present = keys.take(rows);
    Array<GroupId> found(rows.size());
    find_values({present.values<T>(), rows.size()}, found.data());
    for (size_t i = 0; i < rows.size(); ++i) {
      groups[rows[i]] = found[i];
    }
  }

  void find_values(std::span<const T> keys, GroupId* groups) {
    choose_lookup(survey(keys.data(), keys.size()), keys.size());
    keys_.reserve(size() + keys.size());
    switch (lookup_) {
      case Lookup::Runs:
        return find_runs(keys, groups);
      case Lookup::Dense:
        return find_dense(keys, groups);
      case Lookup::Hashed:
        return find_hashed(keys, groups);
    }
  }

  void choose_lookup(const Survey<T>& batch, size_t rows) {
    const bool continues_runs = batch.ascends && batch.least >= greatest_;
    least_ = std::min(least_, batch.least);
    greatest_ = std::max(greatest_, batch.greatest);
    if (lookup_ == Lookup::Runs && continues_runs && null_group_ == no_group) {
      return;
    }
    if (lookup_ == Lookup::Dense && place_of(least_) <= place_of(greatest_) &&
        place_of(greatest_) < dense_.size()) {
      return;
    }
    const uint64_t range = static_cast<uint64_t>(greatest_) - static_cast<uint64_t>(least_);
    const bool fits_array = range < most_sparseness * (size() + rows);
    // Waiting for the table to double keeps the cost of changing back and forth linear.
    if (fits_array && (lookup_ != Lookup::Hashed || size() >= 2 * size_when_hashed_)) {
      build_dense(range);
    } else if (lookup_ != Lookup::Hashed) {
      build_hashed();
    }
  }

  uint64_t place_of(T key) const { return static_cast<uint64_t>(key) - dense_base_; }

  // Leaves room for the range to grow at either end.
  void build_dense(uint64_t range) {
    lookup_ = Lookup::Dense;
    index_.clear();
    dense_base_ = static_cast<uint64_t>(least_) - (range / 4);
    dense_.assign(range + (range / 2) + 1, no_group);
    for (GroupId group = 0; group < size(); ++group) {
      if (group != null_group_) {
        dense_[place_of(keys_[group])] = group;
      }
    }
  }

  void build_hashed() {
    lookup_ = Lookup::Hashed;
    size_when_hashed_ = size();
    dense_ = Array<GroupId>(account_);
    index_.reserve(size());
    for (GroupId group = 0; group < size(); ++group) {
      if (group != null_group_) {
        const uint64_t hash = hash_value(keys_[group]);
        GroupId entered = 0;
        index_.find_or_add(
            {&hash, 1}, &entered, [](size_t, GroupId) { return false; },
            [&](size_t) { return group; });
      }
    }
  }

  void find_runs(std::span<const T> keys, GroupId* groups) {
    T* const stored = keys_.data();
    size_t count = size();
    T previous = count == 0 ? ~keys.front() : stored[count - 1];
    for (size_t i = 0; i < keys.size(); ++i) {
      count += keys[i] != previous ? 1 : 0;
      previous = keys[i];
      stored[count - 1] = previous;
      groups[i] = static_cast<GroupId>(count - 1);
    }
    keys_.resize(count);
  }

  void find_dense(std::span<const T> keys, GroupId* groups) {
    T* const stored = keys_.data();
    GroupId* const dense = dense_.data();
    const uint64_t base = dense_base_;
    auto count = static_cast<GroupId>(size());
    for (size_t i = 0; i < keys.size(); ++i) {
      GroupId& group = dense[static_cast<uint64_t>(keys[i]) - base];
      if (group == no_group) [[unlikely]] {
        stored[count] = keys[i];
        group = count++;
      }
      groups[i] = group;
    }
    keys_.resize(count);
  }

  void find_hashed(std::span<const T> keys, GroupId* groups) {
    hashes_.resize(keys.size());
    std::ranges::transform(keys, hashes_.begin(), [](T key) { return hash_value(key); });
    T* const stored = keys_.data();
    auto count = static_cast<GroupId>(size());
    index_.reserve(size() + keys.size());
    index_.prefetch_keys(hashes_, stored);
    index_.find_or_add(
        hashes_, groups, [&](size_t row, GroupId group) { return stored[group] == keys[row]; },
        [&](size_t row) {
          stored[count] = keys[row];
          return count++;
        });
    keys_.resize(count);
  }

  Type type_;
  AccountPtr account_;
  Array<T> keys_;
  GroupId null_group_ = no_group;
  T least_ = std::numeric_limits<T>::max();
  T greatest_ = std::numeric_limits<T>::min();

  Lookup lookup_ = Lookup::Runs;
  Array<GroupId> dense_;
  uint64_t dense_base_ = 0;
  GroupIndex index_;
  size_t size_when_hashed_ = 0;
  Array<uint64_t> hashes_;
};

}  // namespace

std::unique_ptr<GroupTable> try_make_integer_table(std::span<const Type> keys,
                                                   size_t expected_groups,
                                                   const AccountPtr& account) {
  if (keys.size() == 1 && keys.front().physical() == PhysicalType::Int32) {
    return std::make_unique<IntegerTable<int32_t>>(keys.front(), expected_groups, account);
  }
  if (keys.size() == 1 && keys.front().physical() == PhysicalType::Int64) {
    return std::make_unique<IntegerTable<int64_t>>(keys.front(), expected_groups, account);
  }
  return nullptr;
}

}  // namespace trawl
