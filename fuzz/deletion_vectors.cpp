// Feeds arbitrary bitmaps to the reader of deletion vectors, under a length and a checksum that
// hold.

#include <zlib.h>

#include <algorithm>

#include "checks.h"
#include "storage/iceberg/position_set.h"

namespace {

std::string big_endian(size_t value) {
  const uint32_t swapped = __builtin_bswap32(static_cast<uint32_t>(value));
  return {reinterpret_cast<const char*>(&swapped), sizeof(swapped)};
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace trawl;
  using iceberg::PositionSet;
  const std::string body = "\xD1\xD3\x39\x64" + std::string(fuzz::as_text(data, size));
  const size_t checksum = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  const std::string blob = big_endian(body.size()) + body + big_endian(checksum);
  PositionSet set;
  constexpr int64_t most_to_list = 100'000;
  if (!fuzz::accepts([&] { set = PositionSet::from_deletion_vector(blob); }) ||
      set.size() > most_to_list) {
    return 0;
  }
  const std::vector<int64_t> positions = set.to_vector();
  fuzz::require(std::ssize(positions) == set.size() &&
                    std::ranges::adjacent_find(positions, std::greater_equal()) == positions.end(),
                "the positions do not ascend");
  fuzz::require(
      PositionSet::from_deletion_vector(set.to_deletion_vector()).to_vector() == positions,
      "the positions do not survive being written");
  return 0;
}
