// An unchained hash table, after Birler et al., "Simple, Efficient, and Robust Hash Tables for Join
// Processing". Entries are sorted by slot. A directory holds each slot's first entry and a small
// Bloom filter of its entries, which rejects most misses without a branch or a second cache miss.
//
// Here equal codes are also adjacent within a slot, so a lookup steps over a whole group at once.

#include <algorithm>
#include <bit>
#include <vector>

#include "base/vectorize.h"
#include "column/selection.h"
#include "exec/join/key_index.h"

namespace trawl::join {
namespace {

constexpr size_t prefetch_distance = 24;

struct Slot {
  // The slot ends where the next one begins.
  Row begin;
  uint32_t tags;
};

struct Entry {
  uint64_t code;
  Row row;
  // In the first entry of a group.
  uint32_t group_size;
};

// Three bits, chosen by the end of the hash that does not choose the slot.
uint32_t tag_of(uint64_t hash) {
  return (1U << (hash & 31U)) | (1U << ((hash >> 5U) & 31U)) | (1U << ((hash >> 10U) & 31U));
}

// Writes the rows that pass their slot's filter, and those slots.
TRAWL_VECTORIZED size_t select_by_tag(std::span<const uint64_t> codes, const Slot* directory,
                                      unsigned shift, Row* rows, Row* slots) {
  size_t count = 0;
  for (size_t row = 0; row < codes.size(); ++row) {
    const size_t ahead = std::min(row + prefetch_distance, codes.size() - 1);
    __builtin_prefetch(&directory[hash_word(codes[ahead]) >> shift]);
    const uint64_t hash = hash_word(codes[row]);
    rows[count] = static_cast<Row>(row);
    slots[count] = static_cast<Row>(hash >> shift);
    count += (tag_of(hash) & ~directory[hash >> shift].tags) == 0 ? 1 : 0;
  }
  return count;
}

// A small table can afford to be sparse, which spares lookups most collisions.
unsigned slot_bits_for(size_t rows) {
  const size_t slots = std::max(rows, std::min(4 * rows, chunk_rows));
  return static_cast<unsigned>(std::bit_width(slots | 1U));
}

class HashIndex final : public KeyIndex {
 public:
  HashIndex(const KeySource& source, const QueryContext& context) {
    const unsigned slot_bits = slot_bits_for(source.rows.size());
    const Partitioning partitioning(Partitioning::By::Hash, 64, slot_bits, source.rows.size());
    const PartitionedCodes codes(source, partitioning, context);
    const size_t slot_count = size_t{1} << slot_bits;
    shift_ = 64 - slot_bits;
    directory_ = Array<Slot>(slot_count + 1, context.memory);
    directory_[slot_count] = {static_cast<Row>(codes.size()), 0};
    entries_ = Array<Entry>(codes.size(), context.memory);

    std::vector<size_t> longest(partitioning.count());
    parallel_for(context, partitioning.count(), [&](size_t partition) {
      context.cancellation->check();
      longest[partition] = fill_partition(codes, partition, slot_count >> partitioning.bits);
    });
    longest_group_ = std::ranges::max(longest);
    if (longest_group_ > 1) {
      rows_ = Array<Row>(entries_.size(), context.memory);
      for_each_chunk(context, rows_.size(), [&](size_t first, size_t count) {
        std::ranges::transform(std::span(&entries_[first], count), &rows_[first], &Entry::row);
      });
    }
  }

  void find(std::span<const uint64_t> codes, Candidates& found) const override {
    found.make_room(codes.size());
    Row* probe = found.probe.data();
    Row* begin = found.begin.data();
    Row* end = found.end.data();
    const Slot* directory = directory_.data();
    const Entry* entries = entries_.data();
    const size_t passed = select_by_tag(codes, directory, shift_, probe, begin);
    for (size_t i = 0; i < passed; ++i) {
      end[i] = directory[size_t{begin[i]} + 1].begin;
      begin[i] = directory[begin[i]].begin;
    }

    const bool positions_are_rows = rows_.empty();
    size_t count = 0;
    for (size_t i = 0; i < passed; ++i) {
      __builtin_prefetch(&entries[begin[std::min(i + prefetch_distance, passed - 1)]]);
      const uint64_t code = codes[probe[i]];
      Row position = begin[i];
      while (entries[position].code != code && position + entries[position].group_size < end[i]) {
        position += entries[position].group_size;
      }
      const Entry& entry = entries[position];
      probe[count] = probe[i];
      begin[count] = positions_are_rows ? entry.row : position;
      end[count] = begin[count] + entry.group_size;
      count += entry.code == code ? 1 : 0;
    }
    found.count = count;
  }

  Array<Row> group_starts(const QueryContext& context) const override {
    Array<Row> starts(context.memory);
    for (Row position = 0; position < entries_.size(); position += entries_[position].group_size) {
      starts.push_back(position);
    }
    starts.push_back(static_cast<Row>(entries_.size()));
    return starts;
  }

 private:
  // A counting sort by slot. Returns the size of the largest group.
  size_t fill_partition(const PartitionedCodes& codes, size_t partition, size_t slot_count) {
    Slot* slots = &directory_[partition * slot_count];
    std::fill_n(slots, slot_count, Slot{0, 0});
    const auto slot_of = [shift = shift_, mask = slot_count - 1](uint64_t hash) {
      return (hash >> shift) & mask;
    };

    // A slot can hold a code twice only if a tag added nothing to its filter.
    Array<uint8_t> may_repeat;
    may_repeat.assign(slot_count, 0);
    codes.for_each(partition, [=, may_repeat = may_repeat.data()](uint64_t code, Row) {
      const uint64_t hash = hash_word(code);
      const size_t slot = slot_of(hash);
      const uint32_t tags = slots[slot].tags | tag_of(hash);
      may_repeat[slot] |= tags == slots[slot].tags ? 1 : 0;
      slots[slot] = {slots[slot].begin + 1, tags};
    });

    Array<Row> cursors(slot_count);
    Row position = codes.rows_before(partition);
    for (size_t slot = 0; slot < slot_count; ++slot) {
      cursors[slot] = position;
      position += std::exchange(slots[slot].begin, position);
    }
    // Writing them in order first brings the entries into the cache faster than the scatter would.
    Entry* entries = entries_.data();
    std::fill(entries + codes.rows_before(partition), entries + position, Entry{});
    codes.for_each(partition, [=, cursors = cursors.data()](uint64_t code, Row row) {
      entries[cursors[slot_of(hash_word(code))]++] = {code, row, 1};
    });

    size_t longest = 1;
    Array<Row> suspects(slot_count);
    for (const Row slot :
         suspects.first(select_set(may_repeat.data(), slot_count, suspects.data()))) {
      longest =
          std::max(longest, form_groups(entries + slots[slot].begin, entries + cursors[slot]));
    }
    return longest;
  }

  // Makes a slot's equal codes adjacent. Returns the size of the largest group.
  static size_t form_groups(Entry* begin, Entry* end) {
    size_t longest = 1;
    while (begin != end) {
      Entry* group_end = std::partition(
          begin + 1, end, [code = begin->code](const Entry& entry) { return entry.code == code; });
      begin->group_size = static_cast<uint32_t>(group_end - begin);
      longest = std::max<size_t>(longest, begin->group_size);
      begin = group_end;
    }
    return longest;
  }

  unsigned shift_ = 0;
  Array<Slot> directory_;
  Array<Entry> entries_;
};

}  // namespace

std::unique_ptr<KeyIndex> make_hash_index(const KeySource& source, const QueryContext& context) {
  return std::make_unique<HashIndex>(source, context);
}

}  // namespace trawl::join
