// The hybrid of run-length encoding and bit packing that holds dictionary codes and levels.
//
// Each run starts with a varint. If that is odd, (varint >> 1) groups of eight values follow,
// packed from the lowest bit up. If it is even, one value follows in whole bytes, which stands for
// (varint >> 1) copies.

#pragma once

#include <algorithm>
#include <cstdint>

#include "storage/parquet/byte_reader.h"
#include "storage/scan/row_set.h"

namespace trawl::pq {

class RleDecoder {
 public:
  struct Run {
    // The positions that it covers.
    int64_t begin = 0;
    int64_t end = 0;
    // Null in a run of one repeated value.
    const std::byte* packed = nullptr;
    uint32_t repeated = 0;
  };

  RleDecoder() = default;
  // The bytes are followed by a Buffer's padding.
  RleDecoder(ByteSpan bytes, uint32_t bit_width) : input_(bytes), bit_width_(bit_width) {
    expect(bit_width <= 32, "a page's codes are wider than 32 bits");
  }

  uint32_t bit_width() const { return bit_width_; }
  uint32_t value_mask() const { return static_cast<uint32_t>((uint64_t{1} << bit_width_) - 1); }

  // Writes the values at `positions`, which lie behind those read before, to an Array's memory.
  // Nothing else is unpacked.
  void read(const RowSet& positions, uint32_t* out);

  // The run that holds `position`, which lies in the current run or a later one.
  const Run& seek(int64_t position) {
    while (position >= run_.end) {
      next_run();
    }
    return run_;
  }

 private:
  void next_run() {
    const uint64_t header = input_.read_varint();
    expect(header <= UINT32_MAX, "a run of values is too long");
    uint64_t count = header >> 1U;
    if ((header & 1U) == 0) {
      run_.packed = nullptr;
      run_.repeated = load<uint32_t>(input_.take((bit_width_ + 7) / 8).data()) & value_mask();
    } else if (bit_width_ == 0) {
      count *= 8;
    } else {
      // Some writers leave out the unused end of the last run.
      const uint64_t size = std::min<uint64_t>(count * bit_width_, input_.remaining());
      count = size == count * bit_width_ ? count * 8 : size * 8 / bit_width_;
      run_.packed = input_.take(size).data();
    }
    run_.begin = run_.end;
    run_.end += static_cast<int64_t>(count);
  }

  ByteReader input_;
  uint32_t bit_width_ = 0;
  Run run_;
};

}  // namespace trawl::pq
