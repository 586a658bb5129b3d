#include "expr/in_list.h"

#include <bit>
#include <memory>

#include "column/compare.h"
#include "column/hashing.h"
#include "column/selection.h"
#include "column/vector_builder.h"

namespace trawl {
namespace {

// The distinct values of a list, in an open-addressed table that is at most a quarter full, so that
// most misses end at an empty slot.
class ValueSet {
 public:
  explicit ValueSet(Vector values)
      : values_(std::move(values)), slots_(std::bit_ceil((4 * values_.size()) + 64), empty_slot) {
    Array<uint64_t> hashes(values_.size());
    hash_rows({&values_, 1}, values_.size(), hashes.data());
    for (Row row = 0; row < values_.size(); ++row) {
      const auto equals = [&](Row other) {
        return compare_rows(values_, row, values_, other) == 0;
      };
      slots_[find(hashes[row], equals)] = row;
    }
  }

  // Ignores the validity of the flat `tested`.
  void contains(const Vector& tested, uint8_t* found) const {
    constexpr size_t most_compared_in_turn = 4;
    if (values_.size() <= most_compared_in_turn) {
      compare_in_turn(tested, found);
      return;
    }
    Array<uint64_t> hashes(tested.size());
    hash_rows({&tested, 1}, tested.size(), hashes.data());
    const auto look_up = [&](const auto& equals) {
      for (Row row = 0; row < hashes.size(); ++row) {
        const size_t slot = find(hashes[row], [&](Row other) { return equals(row, other); });
        found[row] = slots_[slot] != empty_slot ? 1 : 0;
      }
    };
    if (tested.type().is_nested()) {
      look_up([&](Row row, Row other) { return compare_rows(tested, row, values_, other) == 0; });
      return;
    }
    visit_scalar_type(tested.type().physical(), [&]<class T>() {
      look_up([a = tested.values<T>(), b = values_.values<T>()](Row row, Row other) {
        return sql_equal(a[row], b[other]);
      });
    });
  }

 private:
  static constexpr Row empty_slot = ~Row{0};

  // The slot that holds an equal value, or the empty one where it would go.
  template <class Equals>
  size_t find(uint64_t hash, const Equals& equals) const {
    const size_t mask = slots_.size() - 1;
    size_t slot = hash & mask;
    while (slots_[slot] != empty_slot && !equals(slots_[slot])) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  void compare_in_turn(const Vector& tested, uint8_t* found) const {
    const size_t size = tested.size();
    std::fill_n(found, size, 0);
    for (Row row = 0; row < values_.size(); ++row) {
      const Vector equal = compare(CompareOp::Equal, tested, Vector::repeat(values_, row, size));
      std::transform(found, found + size, equal.values<uint8_t>(), found, std::bit_or());
    }
  }

  Vector values_;
  std::vector<Row> slots_;
};

}  // namespace

Kernel make_in_list_kernel(const Type& type, std::span<const Value> values) {
  if (values.empty()) {
    return [](auto /*arguments*/, size_t size) {
      return Vector::constant(Value::boolean(false), size);
    };
  }
  VectorBuilder present(type);
  for (const Value& value : values) {
    if (!value.is_null()) {
      present.append_value(value);
    }
  }
  const bool has_null = present.size() < values.size();
  return
      [set = ValueSet(present.finish()), has_null](std::span<const Vector> arguments, size_t size) {
        Vector result = Vector::allocate(TypeId::Boolean, size);
        set.contains(arguments[0].flatten(), result.mutable_values<uint8_t>());
        if (has_null) {
          std::copy_n(result.values<uint8_t>(), size, result.mutable_validity());
        }
        propagate_nulls(arguments, result);
        return result;
      };
}

}  // namespace trawl
