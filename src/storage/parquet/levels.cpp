#include "storage/parquet/levels.h"

#include <bit>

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

}  // namespace

void DefinitionLevels::decode(const EncodedLevels& encoded, uint32_t max_level, uint32_t count) {
  ranks_.clear();
  levels_.clear();
  if (max_level == 0) {
    return;
  }
  const uint32_t width = std::bit_width(max_level);
  if (encoded.encoding == PageEncoding::BitPacked) {
    for (uint32_t slot = 0; slot < count; ++slot) {
      levels_.push_back(legacy_level(encoded.bytes, width, slot));
    }
  } else {
    RleDecoder decoder(encoded.bytes, width);
    if (repeats_throughout(decoder, max_level, count)) {
      return;
    }
    decoder.read(RowSet::range(0, count), levels_.extend(count));
  }
  expect(greatest_code(levels_.first(count)) <= max_level, "a definition level is out of range");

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

void find_row_starts(const EncodedLevels& encoded, uint32_t count, Array<Row>& starts) {
  starts.clear();
  RleDecoder decoder(encoded.bytes, 1);
  for (int64_t slot = 0; slot < count;) {
    if (encoded.encoding == PageEncoding::BitPacked) {
      if (legacy_level(encoded.bytes, 1, slot) == 0) {
        starts.push_back(slot);
      }
      ++slot;
      continue;
    }
    const RleDecoder::Run& run = decoder.seek(slot);
    const int64_t end = std::min<int64_t>(run.end, count);
    for (; run.packed != nullptr && slot < end; slot += 64) {
      uint64_t zeros = ~load<uint64_t>(run.packed + ((slot - run.begin) / 8));
      for (; zeros != 0 && slot + std::countr_zero(zeros) < end; zeros &= zeros - 1) {
        starts.push_back(slot + std::countr_zero(zeros));
      }
    }
    for (; run.repeated == 0 && slot < end; ++slot) {
      starts.push_back(slot);
    }
    slot = end;
  }
  starts.push_back(count);
}

}  // namespace trawl::pq
