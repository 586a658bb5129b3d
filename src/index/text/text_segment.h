// The body of a bm25 segment, in format version 1. Numbers are little-endian, and the sections are
// padded as index/sections.h says.
//
//   counts        u64 each: see TextSegmentCounts
//   lengths       u16 for each entry: its words, or 0xFFFF for NULL, or 0xFFFE for a long one
//   long lengths  the entry and its words (u32 each), ascending
//   groups        for each 16 terms: the first one's first 8 bytes as a big-endian number, and
//                 where the group starts in the terms, the postings and the positions (u64 each)
//   terms         in byte order, as varints: bytes shared with the term before in its group,
//                 further bytes, (those bytes), entries, sizes of its postings and its positions
//   postings      for each term, blocks of up to 128 entries. With more than one, first a Skip for
//                 each, and after the blocks each one's impacts: their number, then the frequency
//                 and length of each entry that no other beats in both (varints).
//   positions     for each block: each entry's first position and the steps to its others, packed
//
// A block has the widths of its gaps, frequencies and positions (5 bits each of a u16), the gaps
// between its entries less 1 (in lanes if there are 128), and the frequencies less 1.

#pragma once

#include <functional>
#include <optional>
#include <string>

#include "index/index_kind.h"
#include "index/text/bit_packing.h"

namespace trawl::indexing {

struct TextSegmentCounts {
  uint64_t entries = 0;
  // The entries that are not NULL, and their words.
  uint64_t documents = 0;
  uint64_t words = 0;
  uint64_t long_lengths = 0;
  uint64_t terms = 0;
  uint64_t term_bytes = 0;
  uint64_t posting_bytes = 0;
  uint64_t position_bytes = 0;
};

struct LongLength {
  Entry entry = 0;
  uint32_t length = 0;
};

struct TermGroup {
  static constexpr size_t size = 16;

  uint64_t head = 0;
  uint64_t terms = 0;
  uint64_t postings = 0;
  uint64_t positions = 0;

  static uint64_t head_of(std::string_view term);
};

// Offsets count from the start of the term's postings and positions.
struct [[gnu::packed]] Skip {
  Entry last_entry = 0;
  uint32_t block = 0;
  uint32_t positions = 0;
};

// Where one term's entries are. The bytes lie in the segment, and have room for the skips.
struct Postings {
  uint32_t count = 0;
  // That of the segment's entries.
  Entry end_entry = 0;
  std::span<const std::byte> bytes;
  std::span<const std::byte> positions;

  uint32_t block_count() const { return (count + block_entries - 1) / block_entries; }
};

class TextSegment final : public SegmentBody {
 public:
  static constexpr uint16_t null_length = 0xFFFF;
  static constexpr uint16_t long_length = 0xFFFE;

  explicit TextSegment(std::span<const std::byte> bytes);

  uint64_t entry_count() const override { return counts_.entries; }
  const TextSegmentCounts& counts() const { return counts_; }
  bool is_null(Entry entry) const { return lengths_[entry] == null_length; }
  // The entry is not NULL.
  uint32_t length(Entry entry) const {
    const uint16_t length = lengths_[entry];
    return length < long_length ? length : find_long_length(entry);
  }
  // At most that.
  uint16_t least_length(Entry entry) const { return lengths_[entry]; }

  // With no entries if the segment lacks the term.
  Postings find(std::string_view term) const;
  // Visits the terms from `first` on, in order, until `visit` returns false.
  void for_each_term(std::string_view first,
                     const std::function<bool(std::string_view, const Postings&)>& visit) const;

 private:
  void check_lengths() const;
  uint32_t find_long_length(Entry entry) const;
  size_t group_of(std::string_view term) const;

  TextSegmentCounts counts_;
  std::span<const uint16_t> lengths_;
  std::span<const LongLength> long_lengths_;
  std::span<const TermGroup> groups_;
  std::span<const std::byte> terms_;
  std::span<const std::byte> postings_;
  std::span<const std::byte> positions_;
};

// If `keeps` is set, only the terms that it accepts get postings.
std::unique_ptr<SegmentBuilder> make_text_segment_builder(
    const std::string& options, std::function<bool(std::string_view)> keeps,
    const QueryContext& context);

}  // namespace trawl::indexing
