// Highway compiles the first part of this file once for each instruction set.

#include "index/vector/sign_codes.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "index/vector/sign_codes.cpp"
#include <hwy/foreach_target.h>  // must precede highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace trawl::indexing::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t table_entries = 16;
// So that the two entries of a byte add up within a byte.
constexpr float greatest_entry = 127;
// So that their sums stay within 16 bits.
constexpr size_t lines_at_once = 256;

using Sums = std::array<uint16_t, block_codes>;

#if HWY_TARGET == HWY_SCALAR
void sum_entries(const uint8_t* codes, ptrdiff_t /*ahead*/, const uint8_t* tables, size_t lines,
                 Sums& sums) {
  sums = {};
  for (size_t line = 0; line < lines; ++line, tables += 2 * table_entries) {
    for (size_t byte = 0; byte < block_codes; ++byte, ++codes) {
      sums[(byte / 2) + (byte % 2 * block_codes / 2)] +=
          tables[*codes % table_entries] + tables[table_entries + (*codes / table_entries)];
    }
  }
}
#else
// Adds pairs of bytes as 16-bit numbers, and the odd bytes apart, which leaves the even ones.
HWY_INLINE void sum_entries(const uint8_t* codes, ptrdiff_t ahead, const uint8_t* tables,
                            size_t lines, Sums& sums) {
  constexpr hn::CappedTag<uint8_t, block_codes> bytes;
  constexpr hn::Repartition<uint16_t, decltype(bytes)> pairs;
  constexpr size_t lanes = hn::MaxLanes(bytes);
  const auto nibble = hn::Set(bytes, 15);
  std::array<hn::Vec<decltype(pairs)>, block_codes / lanes> both{};
  auto odd = both;
  for (size_t line = 0; line < lines; ++line, codes += block_codes, tables += 2 * table_entries) {
    __builtin_prefetch(codes + ahead);
    const auto low_table = hn::LoadDup128(bytes, tables);
    const auto high_table = hn::LoadDup128(bytes, tables + table_entries);
#pragma GCC unroll 4
    for (size_t part = 0; part < both.size(); ++part) {
      const auto code = hn::LoadU(bytes, codes + (part * lanes));
      const auto high = hn::BitCast(bytes, hn::ShiftRight<4>(hn::BitCast(pairs, code)));
      const auto entries =
          hn::BitCast(pairs, hn::Add(hn::TableLookupBytes(low_table, hn::And(code, nibble)),
                                     hn::TableLookupBytes(high_table, hn::And(high, nibble))));
      both[part] = hn::Add(both[part], entries);
      odd[part] = hn::Add(odd[part], hn::ShiftRight<8>(entries));
    }
  }
#pragma GCC unroll 4
  for (size_t part = 0; part < both.size(); ++part) {
    hn::StoreU(hn::Sub(both[part], hn::ShiftLeft<8>(odd[part])), pairs, &sums[part * lanes / 2]);
    hn::StoreU(odd[part], pairs, &sums[(block_codes + (part * lanes)) / 2]);
  }
}
#endif

// A bit for each lane that is true.
template <class Tag, class Mask>
HWY_INLINE uint64_t bits_of(Tag tag, Mask mask) {
  std::array<uint8_t, 8> bytes{};
  hn::StoreMaskBits(tag, mask, bytes.data());
  return bytes[0] + (uint64_t{256} * bytes[1]);
}

// `numbers` are the step, the least sum and the limit. It fetches what lies `ahead` of each line.
uint64_t estimate_block(const std::byte* block, ptrdiff_t ahead, size_t dimensions,
                        const uint8_t* tables, std::array<float, 3> numbers, float* estimates) {
  const hn::CappedTag<float, 16> floats;
  const hn::RebindToSigned<decltype(floats)> integers;
  const hn::Rebind<uint16_t, decltype(floats)> narrow;
  const auto [step, least, limit] = numbers;
  const size_t lines = dimensions / 8;
  const auto* codes = reinterpret_cast<const uint8_t*>(block);
  const auto* offsets = reinterpret_cast<const float*>(block + (lines * block_codes));
  const float* weights = offsets + block_codes;
  for (size_t byte = lines * block_codes; byte < block_bytes(dimensions); byte += block_codes) {
    __builtin_prefetch(block + ahead + byte);
  }
  uint64_t within = 0;
  for (size_t line = 0; line < lines; line += lines_at_once) {
    Sums sums;
    sum_entries(codes + (line * block_codes), ahead, tables + (2 * table_entries * line),
                std::min(lines_at_once, lines - line), sums);
    const float* start = line == 0 ? offsets : estimates;
    const auto added = hn::Set(floats, line == 0 ? least : 0);
    within = 0;
    for (size_t i = 0; i < block_codes; i += hn::Lanes(floats)) {
      const auto sum = hn::ConvertTo(floats, hn::PromoteTo(integers, hn::LoadU(narrow, &sums[i])));
      const auto estimate = hn::NegMulAdd(hn::LoadU(floats, weights + i),
                                          hn::MulAdd(sum, hn::Set(floats, step), added),
                                          hn::LoadU(floats, start + i));
      hn::StoreU(estimate, floats, estimates + i);
      within |= bits_of(floats, hn::Le(estimate, hn::Set(floats, limit))) << i;
    }
  }
  return within;
}

// An entry is the dot product of four signs with four of the query's numbers, less the least that
// it can be. Returns the step and the sum of those least.
std::array<float, 2> fill_tables(std::span<const float> query, uint8_t* tables) {
  static constexpr auto signs = [] {
    std::array<std::array<float, table_entries>, 4> all{};
    for (size_t bit = 0; bit < 4; ++bit) {
      for (size_t entry = 0; entry < table_entries; ++entry) {
        all[bit][entry] = ((entry >> bit) & 1U) != 0 ? 1 : -1;
      }
    }
    return all;
  }();
  const auto reach_at = [&](size_t i) {
    return (std::abs(query[i]) + std::abs(query[i + 1])) +
           (std::abs(query[i + 2]) + std::abs(query[i + 3]));
  };
  float widest = 1e-20F;
  float total = 0;
  for (size_t i = 0; i < query.size(); i += 4) {
    widest = std::max(widest, reach_at(i));
    total += reach_at(i);
  }
  const float step = 2 * widest / greatest_entry;
  const hn::CappedTag<float, table_entries> floats;
  const hn::Rebind<uint8_t, decltype(floats)> bytes;
  const auto per_step = hn::Set(floats, 1 / step);
  for (size_t i = 0; i < query.size(); i += 4, tables += table_entries) {
    for (size_t entry = 0; entry < table_entries; entry += hn::Lanes(floats)) {
      auto sum = hn::Set(floats, reach_at(i));
      for (size_t bit = 0; bit < 4; ++bit) {
        sum =
            hn::MulAdd(hn::LoadU(floats, &signs[bit][entry]), hn::Set(floats, query[i + bit]), sum);
      }
      hn::StoreU(hn::DemoteTo(bytes, hn::NearestInt(hn::Mul(sum, per_step))), bytes,
                 tables + entry);
    }
  }
  return {step, -total};
}

size_t select_places(std::span<const float> values, float above, float up_to, uint32_t* places) {
  const hn::CappedTag<float, 16> floats;
  size_t count = 0;
  for (size_t first = 0; first < values.size(); first += hn::Lanes(floats)) {
    const auto some = hn::LoadU(floats, &values[first]);
    const auto is_between =
        hn::And(hn::Gt(some, hn::Set(floats, above)), hn::Le(some, hn::Set(floats, up_to)));
    for (uint64_t bits = bits_of(floats, is_between); bits != 0; bits &= bits - 1) {
      const size_t place = first + std::countr_zero(bits);
      if (place < values.size()) {
        places[count++] = static_cast<uint32_t>(place);
      }
    }
  }
  return count;
}

}  // namespace
}  // namespace trawl::indexing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trawl::indexing {

HWY_EXPORT(estimate_block);
HWY_EXPORT(fill_tables);
HWY_EXPORT(select_places);

void write_code(std::span<const float> residual, const float* centroid, CodedCost cost,
                std::byte* block, size_t place) {
  constexpr size_t half = block_codes / 2;
  std::byte* line = block + (2 * (place % half)) + (place / half);
  double square = 0;
  double length = 0;
  double along_centroid = 0;
  for (size_t first = 0; first < residual.size(); first += 8, line += block_codes) {
    unsigned signs = 0;
    std::array<float, 3> sums{};
    for (size_t i = 0; i < 8; ++i) {
      const float value = residual[first + i];
      signs |= (std::signbit(value) ? 0U : 1U) << i;
      sums = {sums[0] + (value * value), sums[1] + std::abs(value),
              sums[2] + (std::copysign(1.0F, value) * centroid[first + i])};
    }
    *line = static_cast<std::byte>(signs);
    square += sums[0];
    length += sums[1];
    along_centroid += sums[2];
  }
  const double factor = length > 0 ? square / length : 0;
  const bool is_dot = cost == CodedCost::NegativeDot;
  auto* offsets = reinterpret_cast<float*>(block + (residual.size() / 8 * block_codes));
  offsets[place] = is_dot ? 0 : static_cast<float>(square + (2 * factor * along_centroid));
  offsets[block_codes + place] = static_cast<float>(is_dot ? factor : 2 * factor);
}

CodeScanner::CodeScanner(std::span<const float> query)
    : dimensions_(query.size()), tables_(query.size() / 4 * HWY_NAMESPACE::table_entries) {
  const auto [step, least] = HWY_DYNAMIC_DISPATCH(fill_tables)(query, tables_.data());
  step_ = step;
  least_ = least;
}

float CodeScanner::deviation(float spread) const {
  // 1 - 2 / pi of a residual's square is what its signs leave out.
  constexpr float lost_share = 0.364F;
  // Each entry was rounded, which adds a twelfth of a step's square.
  const float rounding = step_ * step_ * static_cast<float>(dimensions_) / (4 * 12);
  return std::sqrt((lost_share * spread) + rounding);
}

uint64_t CodeScanner::estimate(const std::byte* block, float margin, float limit, float* estimates,
                               const std::byte* next) const {
  return HWY_DYNAMIC_DISPATCH(estimate_block)(block, next - block, dimensions_, tables_.data(),
                                              {step_, least_ + margin, limit}, estimates);
}

size_t select_between(std::span<const float> values, float above, float up_to, uint32_t* places) {
  return HWY_DYNAMIC_DISPATCH(select_places)(values, above, up_to, places);
}

}  // namespace trawl::indexing
#endif
