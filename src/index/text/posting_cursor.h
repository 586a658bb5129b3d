// Walks one term's entries in one segment, forwards. Only the blocks that it stops in are decoded.

#pragma once

#include <array>
#include <vector>

#include "function/search/bm25.h"
#include "index/text/text_segment.h"

namespace trawl::indexing {

inline constexpr Entry no_entry = UINT32_MAX;

// A term's postings, with what is known of each block under one snapshot's average length.
struct BoundedPostings {
  BoundedPostings() = default;
  BoundedPostings(const Postings& postings, const TextSegment& segment,
                  const ColumnScoring& scoring);

  Postings postings;
  // Each block's last entry, and then no_entry.
  std::vector<Entry> last_entries{no_entry};
  // The greatest saturation in each block, and then 0.
  std::vector<float> bounds{0};
  float bound = 0;
};

// Decodes one block of a term's postings. Its entries ascend, are the segment's, and end where its
// skip says, or else load() throws data_corrupted.
class PostingBlock {
 public:
  void load(const Postings& postings, uint32_t number);

  uint32_t size() const { return size_; }
  // At least eight no_entry follow them.
  const Entry* entries() const { return entries_.data(); }
  uint32_t frequency(uint32_t index) const { return unpack_one(repeats_, index, repeat_bits_) + 1; }
  // Within a block, the indexes must not descend.
  void read_positions(uint32_t index, std::vector<uint32_t>& positions);
  // What follows it in the term's postings.
  std::span<const std::byte> rest() const { return rest_; }

 private:
  std::array<Entry, block_entries + 16> entries_;
  uint32_t size_ = 0;
  const std::byte* repeats_ = nullptr;
  std::span<const std::byte> rest_;
  std::span<const std::byte> steps_;
  unsigned repeat_bits_ = 0;
  unsigned step_bits_ = 0;
  // The entries before this index have that many positions.
  uint32_t counted_entries_ = 0;
  size_t counted_steps_ = 0;
};

// The entries that it is asked about never descend.
class PostingCursor {
 public:
  // The list outlives it.
  void open(const BoundedPostings& list) {
    list_ = &list;
    number_ = 0;
    loaded_ = UINT32_MAX;
  }

  const BoundedPostings& list() const { return *list_; }

  // Moves to the block that would hold `entry`, without decoding it.
  void skip_to(Entry entry) {
    if (list_->last_entries[number_] < entry) {
      number_ = find_block(entry);
    }
  }
  Entry block_last() const { return list_->last_entries[number_]; }
  float block_bound() const { return list_->bounds[number_]; }
  // Over this block and those after it, up to `last`.
  float bound_until(Entry last) const;

  // The first entry from `entry` on, which is then the present one.
  Entry seek(Entry entry) {
    skip_to(entry);
    if (loaded_ != number_) {
      if (block_last() == no_entry) {
        return no_entry;
      }
      block_.load(list_->postings, number_);
      loaded_ = number_;
      index_ = 0;
    }
    const Entry* entries = block_.entries();
    while (entries[index_ + 7] < entry) {
      index_ += 8;
    }
    uint32_t below = 0;
    for (uint32_t i = 0; i < 8; ++i) {
      below += entries[index_ + i] < entry ? 1 : 0;
    }
    index_ += below;
    return entries[index_];
  }

  // After a seek() that found an entry.
  const PostingBlock& block() const { return block_; }
  uint32_t index() const { return index_; }
  uint32_t frequency() const { return block_.frequency(index_); }
  void read_positions(std::vector<uint32_t>& positions) {
    block_.read_positions(index_, positions);
  }

 private:
  uint32_t find_block(Entry entry) const;

  const BoundedPostings* list_ = nullptr;
  uint32_t number_ = 0;
  uint32_t loaded_ = UINT32_MAX;
  uint32_t index_ = 0;
  PostingBlock block_;
};

}  // namespace trawl::indexing
