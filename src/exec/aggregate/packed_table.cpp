#include "exec/aggregate/packed_table.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/hash.h"
#include "exec/aggregate/group_index.h"

namespace trawl {
namespace {

// A packed key is each value's bytes, zero under a NULL, then a byte with a bit for each NULL.
constexpr size_t most_keys = 8;

struct PackedField {
  Type type;
  size_t offset;
};

template <class Visitor>
void visit_width(const Type& type, const Visitor& visit) {
  if (type.physical() == PhysicalType::Bool) {
    visit(uint8_t{});
  } else if (type.physical() == PhysicalType::Int32) {
    visit(int32_t{});
  } else {
    visit(int64_t{});
  }
}

template <size_t words>
class PackedTable final : public GroupTable {
 public:
  PackedTable(std::vector<PackedField> fields, size_t expected_groups, const AccountPtr& account)
      : fields_(std::move(fields)),
        account_(account),
        keys_(account),
        index_(expected_groups, account) {
    keys_.reserve(expected_groups);
  }

  size_t size() const override { return keys_.size(); }

  void find_or_add(const Batch& keys, GroupId* groups) override {
    packed_.assign(keys.size, {});
    for (size_t i = 0; i < fields_.size(); ++i) {
      pack(i, keys.columns[i].flatten());
    }
    hashes_.resize(keys.size);
    std::ranges::transform(packed_, hashes_.begin(), hash);

    keys_.reserve(size() + keys.size);
    index_.reserve(size() + keys.size);
    const Key* const packed = packed_.data();
    Key* const stored = keys_.data();
    auto count = static_cast<GroupId>(size());
    index_.prefetch_keys(hashes_, stored);
    index_.find_or_add(
        hashes_, groups,
        [&](size_t row, GroupId group) { return same(stored[group], packed[row]); },
        [&](size_t row) {
          stored[count] = packed[row];
          return count++;
        });
    keys_.resize(count);
  }

  std::vector<Vector> release_keys() override {
    index_.clear();
    std::vector<Vector> columns;
    for (size_t i = 0; i < fields_.size(); ++i) {
      columns.push_back(unpack(i));
    }
    return columns;
  }

 private:
  using Key = std::array<uint64_t, words>;
  static constexpr size_t null_flags = sizeof(Key) - 1;

  static uint8_t* bytes(Key& key) { return reinterpret_cast<uint8_t*>(key.data()); }

  static uint64_t hash(const Key& key) {
    uint64_t hash = hash_word(key[0]);
    for (size_t i = 1; i < words; ++i) {
      hash = hash_word(hash + key[i]);
    }
    return hash;
  }

  static bool same(const Key& a, const Key& b) {
    uint64_t difference = 0;
    for (size_t i = 0; i < words; ++i) {
      difference |= a[i] ^ b[i];
    }
    return difference == 0;
  }

  void pack(size_t field, const Vector& column) {
    const std::span<Key> packed = packed_;
    const size_t offset = fields_[field].offset;
    const uint8_t* validity = column.validity();
    visit_width(column.type(), [&]<class T>(T) {
      const T* values = column.values<T>();
      for (size_t row = 0; row < packed.size(); ++row) {
        const T value = validity == nullptr || validity[row] != 0 ? values[row] : T{0};
        std::memcpy(bytes(packed[row]) + offset, &value, sizeof(T));
      }
    });
    if (validity != nullptr) {
      nullable_fields_ |= 1U << field;
      for (size_t row = 0; row < packed.size(); ++row) {
        bytes(packed[row])[null_flags] |= (validity[row] ^ 1U) << field;
      }
    }
  }

  Vector unpack(size_t field) {
    const std::span<Key> stored = keys_;
    const Type& type = fields_[field].type;
    const size_t offset = fields_[field].offset;
    Vector column;
    visit_width(type, [&]<class T>(T) {
      Array<T> values(stored.size(), account_);
      T* const target = values.data();
      for (size_t group = 0; group < stored.size(); ++group) {
        std::memcpy(target + group, bytes(stored[group]) + offset, sizeof(T));
      }
      column = Vector::wrap(type, stored.size(), std::move(values).release());
    });
    if ((nullable_fields_ >> field & 1U) != 0) {
      Array<uint8_t> validity(stored.size(), account_);
      for (size_t group = 0; group < stored.size(); ++group) {
        validity[group] = (bytes(stored[group])[null_flags] >> field & 1U) ^ 1U;
      }
      column.set_validity(std::move(validity));
    }
    return column;
  }

  std::vector<PackedField> fields_;
  unsigned nullable_fields_ = 0;
  AccountPtr account_;
  Array<Key> keys_;
  GroupIndex index_;
  Array<Key> packed_;
  Array<uint64_t> hashes_;
};

bool can_pack(const Type& type) {
  return type.physical() == PhysicalType::Bool || type.physical() == PhysicalType::Int32 ||
         type.physical() == PhysicalType::Int64;
}

}  // namespace

std::unique_ptr<GroupTable> try_make_packed_table(std::span<const Type> keys,
                                                  size_t expected_groups,
                                                  const AccountPtr& account) {
  if (keys.size() > most_keys || !std::ranges::all_of(keys, can_pack)) {
    return nullptr;
  }
  std::vector<PackedField> fields;
  size_t value_bytes = 0;
  for (const Type& type : keys) {
    fields.push_back({type, value_bytes});
    value_bytes += value_size(type.physical());
  }
  switch (ceil_divide(value_bytes + 1, sizeof(uint64_t))) {
    case 1:
      return std::make_unique<PackedTable<1>>(std::move(fields), expected_groups, account);
    case 2:
      return std::make_unique<PackedTable<2>>(std::move(fields), expected_groups, account);
    case 3:
      return std::make_unique<PackedTable<3>>(std::move(fields), expected_groups, account);
    default:
      return nullptr;
  }
}

}  // namespace trawl
