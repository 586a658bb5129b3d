// The body of a btree or bitmap segment, in format version 1: the distinct keys in order, and a
// *slot* of entries for each. A segment never changes, so a sorted array does all that a tree
// would, and a key's entries are a bitmap exactly where that is smaller than their list.
//
// Numbers are little-endian, and the sections are padded as index/sections.h says.
//
//   counts   u64 each: entries, keys, bytes of keys, words, dense slots
//   keys     as they lie in a vector; for strings, the end of each (u64) and then their bytes
//   starts   u32 for each slot, and one more: its first word. After the keys' slots come one for
//            the rows that are NULL, and one for the lists that hold a NULL.
//   words    u32: a slot's ascending entries or, if it has bitmap_words() words, their bitmap
//   dense    for each slot with a bitmap, ascending: its number and its count of entries (u32 each)

#pragma once

#include <cstdint>
#include <span>

#include "column/value.h"
#include "index/index_kind.h"

namespace trawl::indexing {

struct KeySegmentCounts {
  uint64_t entries = 0;
  uint64_t keys = 0;
  uint64_t key_bytes = 0;
  uint64_t words = 0;
  uint64_t dense_slots = 0;

  uint64_t bitmap_words() const { return (entries / 32) + 1; }
};

struct DenseSlot {
  uint32_t slot = 0;
  uint32_t count = 0;
};

inline const Type& key_type_of(const Type& column) {
  return column.is_list() ? column.element() : column;
}

struct SlotRange {
  size_t first = 0;
  size_t end = 0;
};

class KeySegment final : public SegmentBody {
 public:
  KeySegment(std::span<const std::byte> bytes, const Type& column);

  uint64_t entry_count() const override { return counts_.entries; }
  size_t key_count() const { return counts_.keys; }
  Value key(size_t slot) const;
  SlotRange null_rows() const { return {key_count(), key_count() + 1}; }
  SlotRange null_elements() const { return {key_count() + 1, key_count() + 2}; }

  // A list counts once for each of the slots that it is in.
  int64_t count(SlotRange slots) const;

  // Hands the slots' words to one or the other.
  template <class OnEntries, class OnBitmap>
  void read(SlotRange slots, const OnEntries& on_entries, const OnBitmap& on_bitmap) const {
    for (const DenseSlot& dense : dense_within(slots)) {
      on_entries(words({slots.first, dense.slot}));
      on_bitmap(words({dense.slot, dense.slot + size_t{1}}));
      slots.first = dense.slot + size_t{1};
    }
    on_entries(words(slots));
  }

 private:
  std::span<const uint32_t> words(SlotRange slots) const;
  std::span<const DenseSlot> dense_within(SlotRange slots) const;

  Type type_;
  KeySegmentCounts counts_;
  std::span<const uint64_t> key_ends_;
  std::span<const std::byte> keys_;
  std::span<const uint32_t> starts_;
  std::span<const uint32_t> words_;
  std::span<const DenseSlot> dense_;
};

std::unique_ptr<SegmentBuilder> make_key_segment_builder(const Type& column,
                                                         const QueryContext& context);

}  // namespace trawl::indexing
