// A deletion vector is
//
//   length of the next two | D1 D3 39 64 | bitmaps | their CRC-32     (both 4 bytes, big-endian)
//
// where `bitmaps` is their count (8 bytes), and for each the high half of its positions (4 bytes)
// and the low halves in Roaring's portable format, all little-endian.

#include "storage/iceberg/position_set.h"

#include <roaring/roaring.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <new>

#include "base/error.h"

namespace trawl::iceberg {
namespace {

constexpr std::string_view magic = "\xD1\xD3\x39\x64";

void require_intact(bool holds) {
  if (!holds) {
    throw error(sqlstate::bad_file_format, "the deletion vector is damaged");
  }
}

std::string_view take_bytes(std::string_view& rest, size_t size) {
  require_intact(size <= rest.size());
  const std::string_view bytes = rest.substr(0, size);
  rest.remove_prefix(size);
  return bytes;
}

template <class T>
T take(std::string_view& rest) {
  T value;
  std::memcpy(&value, take_bytes(rest, sizeof(T)).data(), sizeof(T));
  return value;
}

template <class T>
void append(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

uint32_t checksum(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

// Each of these three passes over a container of 65,536 positions, and returns how many it has.
uint32_t validate_runs(std::string_view& rest) {
  uint32_t count = 0;
  uint32_t end = 0;
  for (uint32_t runs = take<uint16_t>(rest); runs > 0; --runs) {
    const uint32_t start = take<uint16_t>(rest);
    const uint32_t length = take<uint16_t>(rest) + 1U;
    require_intact(start >= end && start + length <= UINT16_MAX + 1U);
    end = start + length;
    count += length;
  }
  return count;
}

uint32_t validate_array(std::string_view& rest, uint32_t count) {
  int32_t last = -1;
  for (uint32_t i = 0; i < count; ++i) {
    const int32_t value = take<uint16_t>(rest);
    require_intact(value > last);
    last = value;
  }
  return count;
}

uint32_t validate_bits(std::string_view& rest) {
  uint32_t count = 0;
  for (size_t word = 0; word < (UINT16_MAX + 1U) / 64; ++word) {
    count += std::popcount(take<uint64_t>(rest));
  }
  return count;
}

// Passes over a bitmap. CRoaring trusts the order and the counts in what it reads.
void validate_bitmap(std::string_view& rest) {
  constexpr uint32_t cookie_without_runs = 12346;
  constexpr uint32_t cookie_with_runs = 12347;
  constexpr uint32_t largest_array = 4096;
  constexpr size_t least_with_offsets = 4;

  const auto cookie = take<uint32_t>(rest);
  const bool has_runs = (cookie & UINT16_MAX) == cookie_with_runs;
  require_intact(has_runs || cookie == cookie_without_runs);
  const size_t containers = has_runs ? (cookie >> 16U) + 1 : take<uint32_t>(rest);
  const std::string_view run_flags = take_bytes(rest, has_runs ? (containers + 7) / 8 : 0);
  std::string_view headers = take_bytes(rest, 4 * containers);
  take_bytes(rest, !has_runs || containers >= least_with_offsets ? 4 * containers : 0);
  int32_t last_key = -1;
  for (size_t i = 0; i < containers; ++i) {
    const int32_t key = take<uint16_t>(headers);
    const uint32_t stated = take<uint16_t>(headers) + 1U;
    uint32_t count = 0;
    if (has_runs && ((static_cast<uint8_t>(run_flags[i / 8]) >> (i % 8)) & 1U) != 0) {
      count = validate_runs(rest);
    } else {
      count = stated <= largest_array ? validate_array(rest, stated) : validate_bits(rest);
    }
    require_intact(key > last_key && count == stated);
    last_key = key;
  }
}

roaring_bitmap_t* allocated(roaring_bitmap_t* bitmap) {
  if (bitmap == nullptr) {
    throw std::bad_alloc();
  }
  return bitmap;
}

uint32_t high_half(int64_t position) {
  return static_cast<uint32_t>(static_cast<uint64_t>(position) >> 32U);
}

int64_t first_position(uint32_t high) {
  return static_cast<int64_t>(uint64_t{high} << 32U);
}

// The number of values in the bitmap that are less than `end`.
uint64_t count_below(const roaring_bitmap_t* bitmap, int64_t end) {
  const auto last = static_cast<uint32_t>(std::min<int64_t>(end - 1, UINT32_MAX));
  return end <= 0 ? 0 : roaring_bitmap_rank(bitmap, last);
}

uint64_t count_within(const roaring_bitmap_t* bitmap, int64_t start, size_t count) {
  return count_below(bitmap, start + static_cast<int64_t>(count)) - count_below(bitmap, start);
}

}  // namespace

void PositionSet::Free::operator()(roaring_bitmap_s* bitmap) const {
  roaring_bitmap_free(bitmap);
}

roaring_bitmap_s& PositionSet::bitmap_for(uint32_t high) {
  auto found = bitmaps_.find(high);
  if (found == bitmaps_.end()) {
    found = bitmaps_.emplace(high, Bitmap(allocated(roaring_bitmap_create()))).first;
  }
  return *found->second;
}

void PositionSet::add(std::span<const int64_t> positions) {
  std::vector<uint32_t> lows;
  for (size_t next = 0; next < positions.size(); lows.clear()) {
    const uint32_t high = high_half(positions[next]);
    for (; next < positions.size() && high_half(positions[next]) == high; ++next) {
      lows.push_back(static_cast<uint32_t>(positions[next]));
    }
    roaring_bitmap_add_many(&bitmap_for(high), lows.size(), lows.data());
  }
}

void PositionSet::add(const PositionSet& other) {
  for (const auto& [high, bitmap] : other.bitmaps_) {
    roaring_bitmap_or_inplace(&bitmap_for(high), bitmap.get());
  }
}

int64_t PositionSet::size() const {
  uint64_t count = 0;
  for (const auto& [high, bitmap] : bitmaps_) {
    count += roaring_bitmap_get_cardinality(bitmap.get());
  }
  return static_cast<int64_t>(count);
}

size_t PositionSet::memory_size() const {
  size_t bytes = 0;
  for (const auto& [high, bitmap] : bitmaps_) {
    bytes += sizeof(roaring_bitmap_t) + roaring_bitmap_portable_size_in_bytes(bitmap.get());
  }
  return bytes;
}

bool PositionSet::contains(int64_t position) const {
  const auto found = bitmaps_.find(high_half(position));
  return found != bitmaps_.end() &&
         roaring_bitmap_contains(found->second.get(), static_cast<uint32_t>(position));
}

bool PositionSet::intersects(const PositionSet& other) const {
  return std::ranges::any_of(bitmaps_, [&](const auto& mine) {
    const auto theirs = other.bitmaps_.find(mine.first);
    return theirs != other.bitmaps_.end() &&
           roaring_bitmap_intersect(mine.second.get(), theirs->second.get());
  });
}

std::vector<int64_t> PositionSet::to_vector() const {
  std::vector<int64_t> positions;
  for (const auto& [high, bitmap] : bitmaps_) {
    std::vector<uint32_t> lows(roaring_bitmap_get_cardinality(bitmap.get()));
    roaring_bitmap_to_uint32_array(bitmap.get(), lows.data());
    for (const uint32_t low : lows) {
      positions.push_back(first_position(high) + low);
    }
  }
  return positions;
}

size_t PositionSet::count_among(int64_t first, size_t count) const {
  size_t found = 0;
  for (const auto& [high, bitmap] : bitmaps_) {
    found += count_within(bitmap.get(), first - first_position(high), count);
  }
  return found;
}

void PositionSet::collect(int64_t first, size_t count, Array<Row>& offsets) const {
  for (const auto& [high, bitmap] : bitmaps_) {
    const int64_t start = first - first_position(high);
    const uint64_t found = count_within(bitmap.get(), start, count);
    if (found == 0) {
      continue;
    }
    roaring_uint32_iterator_t iterator;
    roaring_init_iterator(bitmap.get(), &iterator);
    roaring_move_uint32_iterator_equalorlarger(&iterator, std::max<int64_t>(start, 0));
    Row* target = offsets.extend(found);
    roaring_read_uint32_iterator(&iterator, target, found);
    for (Row& offset : std::span(target, found)) {
      offset -= static_cast<Row>(start);
    }
  }
}

std::string PositionSet::to_deletion_vector() const {
  std::string body(magic);
  append<uint64_t>(body, bitmaps_.size());
  for (const auto& [high, bitmap] : bitmaps_) {
    const Bitmap packed(allocated(roaring_bitmap_copy(bitmap.get())));
    roaring_bitmap_run_optimize(packed.get());
    append(body, high);
    const size_t start = body.size();
    body.resize(start + roaring_bitmap_portable_size_in_bytes(packed.get()));
    roaring_bitmap_portable_serialize(packed.get(), body.data() + start);
  }
  std::string blob;
  append(blob, __builtin_bswap32(body.size()));
  blob += body;
  append(blob, __builtin_bswap32(checksum(body)));
  return blob;
}

PositionSet PositionSet::from_deletion_vector(std::string_view blob) {
  const uint32_t length = __builtin_bswap32(take<uint32_t>(blob));
  std::string_view body = take_bytes(blob, length);
  require_intact(__builtin_bswap32(take<uint32_t>(blob)) == checksum(body) && blob.empty());
  require_intact(take_bytes(body, magic.size()) == magic);
  PositionSet set;
  for (auto count = take<uint64_t>(body); count > 0; --count) {
    const auto high = take<uint32_t>(body);
    require_intact(high <= INT32_MAX && !set.bitmaps_.contains(high));
    const std::string_view start = body;
    validate_bitmap(body);
    set.bitmaps_.emplace(high, Bitmap(allocated(roaring_bitmap_portable_deserialize_safe(
                                   start.data(), start.size() - body.size()))));
  }
  require_intact(body.empty());
  return set;
}

}  // namespace trawl::iceberg
