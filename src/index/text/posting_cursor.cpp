#include "index/text/posting_cursor.h"

#include <algorithm>

namespace trawl::indexing {
namespace {

// Beyond this many blocks, their bound is about that of the whole list.
constexpr uint32_t most_bounded_blocks = 8;
// A block of such gaps spans at most 2^30 entries, so their sum cannot wrap around.
constexpr unsigned harmless_gap_bits = 23;

Skip skip_of(const Postings& postings, uint32_t block) {
  Skip skip;
  std::memcpy(&skip, postings.bytes.data() + (block * sizeof(Skip)), sizeof(skip));
  return skip;
}

}  // namespace

BoundedPostings::BoundedPostings(const Postings& postings, const TextSegment& segment,
                                 const ColumnScoring& scoring)
    : postings(postings),
      last_entries(postings.block_count() + 1, no_entry),
      bounds(postings.block_count() + 1, 0) {
  const uint32_t blocks = postings.block_count();
  if (blocks == 0) {
    return;
  }
  const auto raise = [&, rough = scoring.rough()](uint32_t block, uint64_t frequency,
                                                  uint64_t length) {
    bounds[block] = std::max(
        bounds[block], rough.saturation(static_cast<float>(frequency), static_cast<float>(length)));
  };
  PostingBlock last;
  last.load(postings, blocks - 1);
  if (blocks == 1) {
    last_entries[0] = last.entries()[last.size() - 1];
    for (uint32_t i = 0; i < last.size(); ++i) {
      raise(0, last.frequency(i), segment.length(last.entries()[i]));
    }
  } else {
    std::span<const std::byte> impacts = last.rest();
    for (uint32_t block = 0; block < blocks; ++block) {
      last_entries[block] = skip_of(postings, block).last_entry;
      require_sound(block == 0 || last_entries[block - 1] < last_entries[block]);
      for (uint64_t left = take_varint(impacts); left > 0; --left) {
        const uint64_t frequency = take_varint(impacts);
        raise(block, frequency, take_varint(impacts));
      }
    }
  }
  bound = std::ranges::max(bounds);
}

void PostingBlock::load(const Postings& postings, uint32_t number) {
  const Skip skip = postings.count > block_entries ? skip_of(postings, number) : Skip();
  Entry previous = number > 0 ? skip_of(postings, number - 1).last_entry : UINT32_MAX;
  require_sound(skip.block <= postings.bytes.size() &&
                skip.positions <= postings.positions.size() &&
                (number == 0 || previous < postings.end_entry));
  rest_ = postings.bytes.subspan(skip.block);
  steps_ = postings.positions.subspan(skip.positions);
  uint16_t widths = 0;
  std::memcpy(&widths, take_bytes(rest_, sizeof(widths)).data(), sizeof(widths));
  const unsigned gap_bits = widths & 31U;
  repeat_bits_ = (widths / 32U) % 32U;
  step_bits_ = (widths / 1024U) % 32U;
  size_ = std::min(block_entries, postings.count - (number * block_entries));
  const std::byte* gaps = take_bytes(rest_, packed_size(size_, gap_bits)).data();
  repeats_ = take_bytes(rest_, packed_size(size_, repeat_bits_)).data();
  if (size_ == block_entries) {
    unpack_entries_in_lanes(gaps, gap_bits, previous, entries_.data());
  } else {
    for (uint32_t i = 0; i < size_; ++i) {
      entries_[i] = previous += unpack_one(gaps, i, gap_bits) + 1;
    }
  }
  std::fill_n(entries_.data() + size_, entries_.size() - block_entries, no_entry);
  const std::span<const Entry> entries(entries_.data(), size_);
  require_sound(entries.back() < postings.end_entry &&
                (postings.count <= block_entries || entries.back() == skip.last_entry) &&
                (gap_bits <= harmless_gap_bits || std::ranges::is_sorted(entries)));
  counted_entries_ = 0;
  counted_steps_ = 0;
}

void PostingBlock::read_positions(uint32_t index, std::vector<uint32_t>& positions) {
  counted_steps_ += index - counted_entries_;
  for (uint32_t i = counted_entries_; repeat_bits_ > 0 && i < index; ++i) {
    counted_steps_ += unpack_one(repeats_, i, repeat_bits_);
  }
  counted_entries_ = index;
  const uint32_t count = frequency(index);
  // A term is at each position once, so only a lone one at position 0 takes no bits.
  require_sound(step_bits_ > 0 ? packed_size(counted_steps_ + count, step_bits_) <= steps_.size()
                               : count == 1);
  positions.resize(count);
  uint32_t position = 0;
  for (size_t i = 0; i < positions.size(); ++i) {
    positions[i] = position += unpack_one(steps_.data(), counted_steps_ + i, step_bits_);
  }
}

// It gallops, since the block is usually near.
uint32_t PostingCursor::find_block(Entry entry) const {
  const std::vector<Entry>& lasts = list_->last_entries;
  size_t first = number_ + 1;
  size_t step = 1;
  for (; first + step < lasts.size() && lasts[first + step - 1] < entry; step *= 2) {
    first += step;
  }
  const Entry* start = lasts.data() + first;
  return static_cast<uint32_t>(
      std::lower_bound(start, start + std::min(step, lasts.size() - first) - 1, entry) -
      lasts.data());
}

float PostingCursor::bound_until(Entry last) const {
  float bound = block_bound();
  for (uint32_t block = number_; list_->last_entries[block] < last; ++block) {
    if (block - number_ == most_bounded_blocks) {
      return list_->bound;
    }
    bound = std::max(bound, list_->bounds[block + 1]);
  }
  return bound;
}

}  // namespace trawl::indexing
