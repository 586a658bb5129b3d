// From hashes to groups, by linear probing. A slot is eight bytes: a group and the low half of its
// hash, which places it, screens comparisons and lets the index grow without the keys. The high
// half is left for partitioning.

#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "exec/aggregate/group_table.h"

namespace trawl {

class GroupIndex {
 public:
  GroupIndex(size_t expected_groups, AccountPtr account)
      : expected_groups_(expected_groups), account_(std::move(account)) {}

  // Makes room for this many groups in all.
  void reserve(size_t groups) {
    if (2 * groups > slots_.size()) {
      grow(groups);
    }
  }
  void clear() { slots_ = {}; }

  // If the index is too large for the cache, starts to fetch the key of each row's likely group.
  template <class Key>
  void prefetch_keys(std::span<const uint64_t> hashes, const Key* keys) const {
    const size_t mask = slots_.size() - 1;
    if (mask >= cached_slots_and_keys) {
      for (const uint64_t hash : hashes) {
        const Slot slot = slots_[hash & mask];
        __builtin_prefetch(keys + (slot.hash == static_cast<uint32_t>(hash) ? slot.group : 0));
      }
    }
  }

  // For each row, finds a group with its hash for which `matches(row, group)`, or else enters
  // the one that `add(row)` makes. There must be room for all rows.
  template <class Matches, class Add>
  void find_or_add(std::span<const uint64_t> hashes, GroupId* groups, const Matches& matches,
                   const Add& add) {
    Slot* const slots = slots_.data();
    const size_t mask = slots_.size() - 1;
    const size_t prefetch_end = mask >= cached_slots ? hashes.size() : 0;
    for (size_t row = 0; row < hashes.size(); ++row) {
      if (row + prefetch_distance < prefetch_end) {
        __builtin_prefetch(slots + (hashes[row + prefetch_distance] & mask));
      }
      const auto hash = static_cast<uint32_t>(hashes[row]);
      for (size_t place = hash & mask;; place = (place + 1) & mask) {
        Slot& slot = slots[place];
        if (slot.group == GroupTable::no_group) {
          slot = {hash, add(row)};
        } else if (slot.hash != hash || !matches(row, slot.group)) {
          continue;
        }
        groups[row] = slot.group;
        break;
      }
    }
  }

 private:
  static constexpr size_t cached_slots = size_t{1} << 15U;
  static constexpr size_t cached_slots_and_keys = size_t{1} << 18U;
  static constexpr size_t prefetch_distance = 16;

  struct Slot {
    uint32_t hash;
    GroupId group;
  };

  void grow(size_t groups);

  size_t expected_groups_;
  AccountPtr account_;
  Array<Slot> slots_;
};

}  // namespace trawl
