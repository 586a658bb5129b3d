#include "storage/parquet/levels.h"

#include <algorithm>
#include <bit>

#include "base/vectorize.h"
#include "storage/parquet/limits.h"
#include "storage/parquet/rle_decoder.h"
#include "storage/scan/code_kernels.h"

namespace trawl::pq {
namespace {

// The deprecated BIT_PACKED encoding, which fills bytes from the highest bit down.
uint32_t legacy_level(ByteSpan bytes, uint32_t width, uint64_t slot) {
  uint32_t level = 0;
  for (uint64_t bit = slot * width; bit < (slot + 1) * width; ++bit) {
    level = (level << 1U) | ((static_cast<uint32_t>(bytes[bit / 8]) >> (7 - (bit % 8))) & 1U);
  }
  return level;
}

bool repeats_throughout(RleDecoder decoder, uint32_t level, int64_t count) {
  for (int64_t slot = 0; slot < count;) {
    const RleDecoder::Run& run = decoder.seek(slot);
    if (run.packed != nullptr || run.repeated != level) {
      return false;
    }
    slot = run.end;
  }
  return true;
}

void unpack(const EncodedLevels& encoded, uint32_t max_level, uint32_t count,
            Array<uint32_t>& levels) {
  limit_values(count, "a page");
  const uint32_t width = std::bit_width(max_level);
  if (encoded.encoding == PageEncoding::BitPacked) {
    for (uint32_t slot = 0; slot < count; ++slot) {
      levels.push_back(legacy_level(encoded.bytes, width, slot));
    }
  } else {
    RleDecoder(encoded.bytes, width).read(RowSet::range(0, count), levels.extend(count));
  }
  expect(greatest_code(levels.first(count)) <= max_level, "a page's level is out of range");
}

// For levels of one bit, which need not be unpacked.
void find_zero_bits(const EncodedLevels& encoded, uint32_t count, Array<Row>& slots) {
  RleDecoder decoder(encoded.bytes, 1);
  for (int64_t slot = 0; slot < count;) {
    if (encoded.encoding == PageEncoding::BitPacked) {
      if (legacy_level(encoded.bytes, 1, slot) == 0) {
        slots.push_back(slot);
      }
      ++slot;
      continue;
    }
    const RleDecoder::Run& run = decoder.seek(slot);
    const int64_t end = std::min<int64_t>(run.end, count);
    for (; run.packed != nullptr && slot < end; slot += 64) {
      uint64_t zeros = ~load<uint64_t>(run.packed + ((slot - run.begin) / 8));
      for (; zeros != 0 && slot + std::countr_zero(zeros) < end; zeros &= zeros - 1) {
        slots.push_back(slot + std::countr_zero(zeros));
      }
    }
    if (run.packed == nullptr && run.repeated == 0) {
      limit_values(slots.size() + (end - slot), "a page");
    }
    for (; run.repeated == 0 && slot < end; ++slot) {
      slots.push_back(slot);
    }
    slot = end;
  }
}

// Copies levels of one bit to zeroed words, of which one is to spare.
void copy_bits(ByteSpan runs, int64_t count, uint64_t* words) {
  RleDecoder decoder(runs, 1);
  for (int64_t slot = 0; slot < count;) {
    const RleDecoder::Run& run = decoder.seek(slot);
    const int64_t end = std::min(run.end, count);
    for (; slot < end; slot += 64) {
      uint64_t bits = run.packed != nullptr ? load<uint64_t>(run.packed + ((slot - run.begin) / 8))
                                            : -uint64_t{run.repeated};
      bits &= UINT64_MAX >> (64 - std::min<int64_t>(end - slot, 64));
      words[slot / 64] |= bits << (slot % 64);
      words[(slot / 64) + 1] |= bits >> 1U >> (63 - (slot % 64));
    }
    slot = end;
  }
}

void bits_to_bytes(const std::byte* bits, size_t first, size_t count, uint8_t* bytes) {
  constexpr uint64_t ones = 0x0101010101010101;
  for (size_t done = 0; done < count; done += 8) {
    const uint64_t eight = (load<uint32_t>(bits + ((first + done) / 8)) >> (first % 8)) & 0xFFU;
    // Byte n keeps bit n, which the addition carries to its top.
    const uint64_t spread = ((((eight * ones) & 0x8040201008040201) + (0x7F * ones)) >> 7U) & ones;
    if (done + 8 <= count) {
      std::memcpy(bytes + done, &spread, 8);
    } else {
      std::memcpy(bytes + done, &spread, count - done);
    }
  }
}

TRAWL_VECTORIZED size_t rank_slots(RowSet slots, const uint64_t* __restrict words,
                                   const Row* __restrict word_ranks, uint8_t* __restrict validity,
                                   Row* __restrict positions) {
  size_t count = 0;
  for (size_t i = 0; i < slots.size; ++i) {
    const auto slot = static_cast<size_t>(slots.base + slots.offsets[i]);
    // The slot's bit comes to the top, and those of later slots fall out.
    const uint64_t bits = words[slot / 64] << (63 - (slot % 64));
    positions[count] = word_ranks[slot / 64] + std::popcount(bits) - 1;
    validity[i] = bits >> 63U;
    count += bits >> 63U;
  }
  return count;
}

}  // namespace

void DefinitionLevels::decode(const EncodedLevels& encoded, uint32_t max_level, uint32_t count) {
  present_.clear();
  levels_.clear();
  max_level_ = max_level;
  const bool is_legacy = encoded.encoding == PageEncoding::BitPacked;
  if (max_level == 0 ||
      (!is_legacy &&
       repeats_throughout({encoded.bytes, std::bit_width(max_level)}, max_level, count))) {
    return;
  }
  limit_values(count, "a page");
  present_.assign((count / 64) + 2, 0);
  if (max_level == 1 && !is_legacy) {
    copy_bits(encoded.bytes, count, present_.data());
  } else {
    unpack(encoded, max_level, count, levels_);
    for (uint32_t slot = 0; slot < count; ++slot) {
      present_[slot / 64] |= uint64_t{levels_[slot] == max_level} << (slot % 64);
    }
  }

  word_ranks_.resize(present_.size());
  Row values = 0;
  for (size_t word = 0; word < present_.size(); ++word) {
    word_ranks_[word] = values;
    values += std::popcount(present_[word]);
  }
  if (values == count) {
    present_.clear();
  }
}

RowSet DefinitionLevels::find_values(const RowSet& slots, uint8_t* validity,
                                     Array<Row>& scratch) const {
  if (slots.is_range()) {
    bits_to_bytes(reinterpret_cast<const std::byte*>(present_.data()), slots.front(), slots.size,
                  validity);
    return RowSet::range(rank(slots.front()), rank(slots.back() + 1) - rank(slots.front()));
  }
  scratch.resize(slots.size);
  return RowSet::of(0, scratch.first(rank_slots(slots, present_.data(), word_ranks_.data(),
                                                validity, scratch.data())));
}

void DefinitionLevels::append_to(Array<Level>& out, const RowSet& slots) const {
  Level* levels = out.extend(slots.size);
  if (all_have_values()) {
    std::fill_n(levels, slots.size, static_cast<Level>(max_level_));
    return;
  }
  for (size_t i = 0; i < slots.size; ++i) {
    levels[i] = static_cast<Level>(level(slots[i]));
  }
}

void RepetitionLevels::decode(const EncodedLevels& encoded, uint32_t max_level, uint32_t count) {
  levels_.clear();
  starts_.clear();
  if (max_level == 1) {
    find_zero_bits(encoded, count, starts_);
  } else {
    unpack(encoded, max_level, count, levels_);
    starts_.resize(count);
    size_t found = 0;
    for (Row slot = 0; slot < count; ++slot) {
      starts_[found] = slot;
      found += levels_[slot] == 0 ? 1 : 0;
    }
    starts_.resize(found);
  }
  starts_.push_back(count);
}

void RepetitionLevels::append_to(Array<Level>& out, Row begin, Row end) const {
  Level* levels = out.extend(end - begin);
  if (!levels_.empty()) {
    std::copy(levels_.begin() + begin, levels_.begin() + end, levels);
    return;
  }
  std::fill_n(levels, end - begin, Level{1});
  for (const Row* start = std::ranges::lower_bound(starts_, begin); *start < end; ++start) {
    levels[*start - begin] = 0;
  }
}

}  // namespace trawl::pq
