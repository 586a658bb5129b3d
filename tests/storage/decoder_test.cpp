// Encodings that pyarrow cannot be made to write, and every SIMD target of the kernels.

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <bit>
#include <random>
#include <vector>

#include "storage/parquet/levels.h"
#include "storage/parquet/page_decoder.h"
#include "storage/parquet/rle_decoder.h"
#include "storage/scan/code_kernels.h"

namespace trawl::pq {
namespace {

class BitWriter {
 public:
  void bits(uint64_t value, unsigned width) {
    for (unsigned i = 0; i < width; ++i, ++size_) {
      bytes_.resize((size_ / 8) + 1);
      bytes_.back() |= ((value >> i) & 1U) << (size_ % 8);
    }
  }
  void varint(uint64_t value) {
    for (; value >= 128; value >>= 7U) {
      bits(value | 128U, 8);
    }
    bits(value, 8);
  }
  void zigzag(int64_t value) { varint((static_cast<uint64_t>(value) << 1U) ^ (value >> 63)); }

  SharedBytes finish() const {
    Buffer buffer(bytes_.size());
    std::memcpy(buffer.data(), bytes_.data(), bytes_.size());
    return share_bytes(std::move(buffer));
  }

 private:
  std::vector<uint8_t> bytes_;
  size_t size_ = 0;
};

// Reads stretches of every density, with gaps between them, and compares with `expected`.
template <class T, class Read>
void expect_selective_reads(const std::vector<T>& expected, std::mt19937_64& random, Read read) {
  for (size_t first = random() % 9; first < expected.size();) {
    const size_t extent = std::min<size_t>(1 + (random() % 700), expected.size() - first);
    const uint64_t one_in = uint64_t{1} << (random() % 7);
    const bool is_inverted = random() % 4 == 0;
    Array<Row> offsets;
    for (Row i = 0; i < extent; ++i) {
      if ((random() % one_in == 0) != is_inverted || i == 0) {
        offsets.push_back(i);
      }
    }
    const RowSet rows = RowSet::of(static_cast<int64_t>(first), offsets.first(offsets.size()));
    Array<T> values(rows.size);
    read(rows, values.data());
    for (size_t i = 0; i < rows.size; ++i) {
      ASSERT_EQ(values[i], expected[rows[i]]) << "at " << rows[i];
    }
    first += extent + (random() % 2 * (random() % 200));
  }
}

template <class Test>
void on_each_target(const Test& test) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(RleDecoder, ReadsAnySelectionAtEveryWidth) {
  std::mt19937_64 random(1);
  for (unsigned width = 0; width <= 32; ++width) {
    SCOPED_TRACE(width);
    BitWriter page;
    std::vector<uint32_t> values;
    const auto draw = [&] { return static_cast<uint32_t>(random() % (uint64_t{1} << width)); };
    while (values.size() < 8000) {
      const size_t count = random() % (random() % 3 == 0 ? 100 : 4);
      const bool is_packed = random() % 3 != 0;
      page.varint((2 * count) + (is_packed ? 1 : 0));
      for (size_t i = 0; is_packed && i < 8 * count; ++i) {
        page.bits(values.emplace_back(draw()), width);
      }
      if (!is_packed) {
        const uint32_t value = draw();
        page.bits(value, (width + 7) / 8 * 8);
        values.insert(values.end(), count, value);
      }
    }
    const SharedBytes bytes = page.finish();
    on_each_target([&] {
      RleDecoder decoder(bytes.bytes, width);
      expect_selective_reads(values, random,
                             [&](const RowSet& rows, uint32_t* out) { decoder.read(rows, out); });
      Array<uint32_t> beyond(1);
      EXPECT_THROW(decoder.read(RowSet::range(std::ssize(values), 1), beyond.data()), Error);
    });
  }
}

TEST(DeltaDecoder, ReadsUnusualBlockSizes) {
  std::mt19937_64 random(2);
  const LeafFormat format{StoredType::Int64, 8, Conversion::None, TypeId::Int64};
  for (const auto& [block, miniblocks] :
       {std::pair{128U, 4U}, {128U, 1U}, {256U, 4U}, {384U, 3U}, {2048U, 8U}, {8U, 1U}}) {
    const size_t count = 3000 + (random() % 500);
    std::vector<uint64_t> values{random()};
    BitWriter page;
    for (const uint64_t number : {uint64_t{block}, uint64_t{miniblocks}, count}) {
      page.varint(number);
    }
    page.zigzag(static_cast<int64_t>(values[0]));
    while (values.size() < count) {
      const uint64_t least_delta = random();
      page.zigzag(static_cast<int64_t>(least_delta));
      std::vector<unsigned> widths;
      for (unsigned i = 0; i < miniblocks; ++i) {
        // The widths of miniblocks that hold nothing may be anything.
        const bool is_used = values.size() + (i * block / miniblocks) < count;
        page.bits(is_used ? widths.emplace_back(random() % 65) : 0xEE, 8);
      }
      for (const unsigned width : widths) {
        for (unsigned i = 0; i < block / miniblocks; ++i) {
          const uint64_t delta = width == 0 ? 0 : random() >> (64 - width);
          page.bits(delta, width);
          values.push_back(values.back() + least_delta + delta);
        }
      }
    }
    values.resize(count);
    const auto decoder =
        make_page_decoder(format, PageEncoding::DeltaBinaryPacked, page.finish(), count, nullptr);
    expect_selective_reads(values, random, [&](const RowSet& rows, uint64_t* out) {
      decoder->read(rows, reinterpret_cast<std::byte*>(out));
    });
  }
}

// The example of the format's specification: 0 to 7 in three bits each.
TEST(Levels, LegacyBitPackingStartsAtTheHighestBit) {
  BitWriter page;
  for (const uint8_t byte : {0b00000101, 0b00111001, 0b01110111}) {
    page.bits(byte, 8);
  }
  DefinitionLevels levels(nullptr);
  levels.decode({PageEncoding::BitPacked, page.finish().bytes}, 7, 8);
  for (uint32_t slot = 0; slot < 8; ++slot) {
    EXPECT_EQ(levels.level(slot), slot);
  }
  EXPECT_THROW(levels.decode({PageEncoding::BitPacked, page.finish().bytes}, 6, 8), Error);
}

TEST(CodeKernels, AgreeWithPlainLoops) {
  std::mt19937_64 random(3);
  on_each_target([&] {
    for (const size_t entries : {1, 31, 32, 33, 512, 513, 4096, 4097, 70'000}) {
      Array<uint8_t> verdicts(entries);
      std::ranges::generate(verdicts, [&] { return random() % 2; });
      std::vector<Row> codes(1 + (random() % 1000));
      std::ranges::generate(codes, [&] { return random() % entries; });
      std::vector<Row> expected;
      for (Row i = 0; i < codes.size(); ++i) {
        expected.insert(expected.end(), verdicts[codes[i]], i);
      }
      Array<Row> selected(codes.size());
      selected.resize(select_by_code(codes, verdicts, selected.data()));
      EXPECT_EQ(std::vector(selected.begin(), selected.end()), expected);
      EXPECT_EQ(greatest_code(codes), std::ranges::max(codes));
    }
  });
}

}  // namespace
}  // namespace trawl::pq
