#include "storage/parquet/levels.h"

#include <algorithm>
#include <bit>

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

}  // namespace

void DefinitionLevels::decode(const EncodedLevels& encoded, uint32_t max_level, uint32_t count) {
  ranks_.clear();
  levels_.clear();
  max_level_ = max_level;
  if (max_level == 0 ||
      (encoded.encoding != PageEncoding::BitPacked &&
       repeats_throughout({encoded.bytes, std::bit_width(max_level)}, max_level, count))) {
    return;
  }
  unpack(encoded, max_level, count, levels_);

  const uint32_t* levels = levels_.data();
  Row* ranks = ranks_.extend(size_t{count} + 1);
  Row rank = 0;
  for (uint32_t slot = 0; slot < count; ++slot) {
    ranks[slot] = rank;
    rank += levels[slot] == max_level ? 1 : 0;
  }
  ranks[count] = rank;
  if (rank == count) {
    ranks_.clear();
  }
}

void DefinitionLevels::append_to(Array<Level>& out, const RowSet& slots) const {
  Level* levels = out.extend(slots.size);
  if (all_have_values()) {
    std::fill_n(levels, slots.size, static_cast<Level>(max_level_));
    return;
  }
  for (size_t i = 0; i < slots.size; ++i) {
    levels[i] = static_cast<Level>(levels_[slots[i]]);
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
