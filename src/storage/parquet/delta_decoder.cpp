// The layout, in varints unless it says otherwise:
//
//   header: values per block, miniblocks per block, number of values, first value (zigzag)
//   block:  least delta (zigzag), a byte of bit width per miniblock, the bit-packed miniblocks
//
// The last block has all its widths, but only the miniblocks that hold values.

#include "storage/parquet/delta_decoder.h"

#include <algorithm>

#include "storage/parquet/limits.h"

namespace trawl::pq {
namespace {

// Continues the sequence whose last value is out[-1].
template <class T>
void add_miniblock(const std::byte* packed, uint32_t width, T least_delta, size_t count, T* out) {
  const uint64_t mask = width == 0 ? 0 : ~uint64_t{0} >> (64 - width);
  T value = out[-1];
  for (size_t i = 0, bit = 0; i < count; ++i, bit += width) {
    const uint64_t bits =
        width <= 57 ? load<uint64_t>(packed + (bit / 8)) >> (bit % 8)
                    : static_cast<uint64_t>(load<UInt128>(packed + (bit / 8)) >> (bit % 8));
    value += least_delta + static_cast<T>(bits & mask);
    out[i] = value;
  }
}

}  // namespace

template <class T>
Array<T> decode_deltas(ByteReader& input, size_t most, const AccountPtr& account) {
  const uint64_t block_size = input.read_varint();
  const uint64_t miniblocks = input.read_varint();
  const uint64_t count = input.read_varint();
  const auto first = static_cast<T>(input.read_zigzag());
  expect(block_size > 0 && block_size <= UINT32_MAX && miniblocks > 0 && miniblocks <= block_size &&
             block_size % (miniblocks * 8) == 0,
         "a delta-encoded page has an impossible block size");
  expect(count <= most, "a delta-encoded page has more values than its header states");
  limit_values(count, "a page");

  Array<T> values(count, account);
  if (count > 0) {
    values[0] = first;
  }
  const uint64_t miniblock_size = block_size / miniblocks;
  for (size_t done = 1; done < count;) {
    const auto least_delta = static_cast<T>(input.read_zigzag());
    const ByteSpan widths = input.take(miniblocks);
    for (size_t i = 0; i < miniblocks && done < count; ++i) {
      const auto width = static_cast<uint32_t>(widths[i]);
      expect(width <= 64, "a delta is wider than 64 bits");
      const size_t size = std::min<uint64_t>(miniblock_size, count - done);
      const size_t used_bytes = ceil_divide<size_t>(size * width, 8);
      add_miniblock(input.take(used_bytes).data(), width, least_delta, size, values.data() + done);
      // A writer may leave out the padding at the very end.
      input.take(std::min<uint64_t>((miniblock_size * width / 8) - used_bytes, input.remaining()));
      done += size;
    }
  }
  return values;
}

template Array<uint32_t> decode_deltas(ByteReader&, size_t, const AccountPtr&);
template Array<uint64_t> decode_deltas(ByteReader&, size_t, const AccountPtr&);

}  // namespace trawl::pq
