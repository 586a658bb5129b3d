// Encodings that pyarrow cannot be made to write, and every SIMD target of the kernels.

#include <arrow/buffer.h>
#include <arrow/util/config.h>
#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <parquet/encoding.h>

#include <bit>
#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "column/physical.h"
#include "storage/parquet/levels.h"
#include "storage/parquet/page_decoder.h"
#include "storage/parquet/rle_decoder.h"
#include "storage/parquet/spread.h"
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
  for (size_t first = random() % std::min<size_t>(9, expected.size()); first < expected.size();) {
    const size_t extent = std::min<size_t>(1 + (random() % (random() % 4 == 0 ? 3000 : 700)),
                                           expected.size() - first);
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

struct DeltaBlocks {
  unsigned size;
  unsigned miniblocks;
};

constexpr DeltaBlocks unusual_blocks[] = {{128, 4},  {128, 1}, {256, 4}, {384, 3}, {2048, 8},
                                          {8192, 1}, {8, 1},   {32, 4},  {96, 2}};
// Around the ends of blocks, where the first value is in the header and not in any block.
constexpr size_t delta_counts[] = {1, 2, 9, 128, 129, 130, 257, 2049, 3333};

// DELTA_BINARY_PACKED, with sums that wrap around in T.
template <class T>
void write_deltas(const std::vector<T>& values, DeltaBlocks blocks, BitWriter& page) {
  using Signed = std::make_signed_t<T>;
  page.varint(blocks.size);
  page.varint(blocks.miniblocks);
  page.varint(values.size());
  page.zigzag(static_cast<Signed>(values[0]));
  const size_t miniblock = blocks.size / blocks.miniblocks;
  for (size_t first = 1; first < values.size(); first += blocks.size) {
    std::vector<Signed> deltas;
    for (size_t i = first; i < std::min(first + blocks.size, values.size()); ++i) {
      deltas.push_back(static_cast<Signed>(values[i] - values[i - 1]));
    }
    const Signed least = std::ranges::min(deltas);
    page.zigzag(least);
    deltas.resize(ceil_divide(deltas.size(), miniblock) * miniblock, least);
    const auto excess = [&](size_t i) { return static_cast<T>(deltas[i]) - static_cast<T>(least); };
    std::vector<unsigned> widths(deltas.size() / miniblock);
    for (size_t i = 0; i < deltas.size(); ++i) {
      widths[i / miniblock] = std::max<unsigned>(widths[i / miniblock], std::bit_width(excess(i)));
    }
    for (size_t i = 0; i < blocks.miniblocks; ++i) {
      // The widths of miniblocks that hold nothing may be anything.
      page.bits(i < widths.size() ? widths[i] : 0xEE, 8);
    }
    for (size_t i = 0; i < deltas.size(); ++i) {
      page.bits(excess(i), widths[i / miniblock]);
    }
  }
}

template <class T>
void expect_deltas_to_decode(const LeafFormat& format) {
  std::mt19937_64 random(2);
  for (const DeltaBlocks blocks : unusual_blocks) {
    for (const size_t count : delta_counts) {
      SCOPED_TRACE(testing::Message() << blocks.size << "/" << blocks.miniblocks << " " << count);
      std::vector<T> values{static_cast<T>(random())};
      for (uint64_t width = 0; values.size() < count;) {
        width = random() % 50 == 0 ? random() % (8 * sizeof(T) + 1) : width;
        values.push_back(values.back() - 3 + (width == 0 ? 0 : random() >> (64 - width)));
      }
      BitWriter page;
      write_deltas(values, blocks, page);
      const auto decoder =
          make_page_decoder(format, PageEncoding::DeltaBinaryPacked, page.finish(), count, nullptr);
      expect_selective_reads(values, random, [&](const RowSet& rows, T* out) {
        decoder->read(rows, reinterpret_cast<std::byte*>(out));
      });
    }
  }
}

TEST(DeltaDecoder, ReadsIntegersInUnusualBlocks) {
  expect_deltas_to_decode<uint32_t>({StoredType::Int32, 4, Conversion::None, TypeId::Int32});
  expect_deltas_to_decode<uint64_t>({StoredType::Int64, 8, Conversion::None, TypeId::Int64});
}

// The strings start where the lengths end, so the last miniblock must be measured exactly.
TEST(DeltaDecoder, ReadsStringsBehindUnusualBlocks) {
  std::mt19937_64 random(4);
  const LeafFormat format{StoredType::Bytes, sizeof(StringView), Conversion::None, TypeId::Binary};
  for (const DeltaBlocks blocks : unusual_blocks) {
    for (const size_t count : delta_counts) {
      const bool has_prefixes = random() % 2 == 0;
      std::vector<std::string> strings;
      std::vector<uint32_t> prefixes;
      std::vector<uint32_t> lengths;
      std::string suffixes;
      for (std::string text; strings.size() < count; strings.push_back(text)) {
        text.resize(prefixes.emplace_back(has_prefixes ? random() % (text.size() + 1) : 0));
        const std::string suffix(lengths.emplace_back(random() % 20), static_cast<char>(random()));
        text += suffix;
        suffixes += suffix;
      }
      BitWriter page;
      if (has_prefixes) {
        write_deltas(prefixes, blocks, page);
      }
      write_deltas(lengths, blocks, page);
      for (const char byte : suffixes) {
        page.bits(static_cast<uint8_t>(byte), 8);
      }
      const auto decoder = make_page_decoder(
          format, has_prefixes ? PageEncoding::DeltaByteArray : PageEncoding::DeltaLengthByteArray,
          page.finish(), count, nullptr);
      const std::vector<std::string_view> expected(strings.begin(), strings.end());
      Array<StringView> views;
      expect_selective_reads(expected, random, [&](const RowSet& rows, std::string_view* out) {
        views.resize(rows.size);
        decoder->read(rows, reinterpret_cast<std::byte*>(views.data()));
        std::ranges::transform(views, out, [](const StringView& view) { return view.text(); });
      });
    }
  }
}

#if ARROW_VERSION_MAJOR >= 27

// Decimals whose size and scale change now and then, among numbers that must be exceptions.
template <class T>
std::vector<T> draw_decimals(size_t count, std::mt19937_64& random) {
  using Limits = std::numeric_limits<T>;
  const T exceptions[] = {Limits::quiet_NaN(),
                          -Limits::infinity(),
                          Limits::max(),
                          Limits::denorm_min(),
                          -T{0},
                          T{1} / 3};
  std::vector<T> values;
  uint64_t range = 1000;
  double scale = 100;
  while (values.size() < count) {
    if (random() % 1500 == 0) {
      range = uint64_t{1} << (random() % (8 * sizeof(T) - 1));
      scale = std::pow(10, random() % 5);
    }
    const auto integer = static_cast<int64_t>((random() % range) - (range / 3));
    values.push_back(random() % 40 == 0 ? exceptions[random() % std::size(exceptions)]
                                        : static_cast<T>(static_cast<double>(integer) / scale));
  }
  return values;
}

template <class ArrowType, class Bits>
void expect_alp_to_decode(const LeafFormat& format) {
  std::mt19937_64 random(5);
  for (const size_t count : {1, 2, 1023, 1024, 1025, 2048, 5000, 60'000}) {
    SCOPED_TRACE(count);
    const auto values = draw_decimals<typename ArrowType::c_type>(count, random);
    const auto encoder = parquet::MakeTypedEncoder<ArrowType>(parquet::Encoding::ALP);
    encoder->Put(values.data(), static_cast<int>(count));
    const auto encoded = encoder->FlushValues();
    Buffer buffer(encoded->size());
    std::memcpy(buffer.data(), encoded->data(), buffer.size());
    const SharedBytes page = share_bytes(std::move(buffer));
    const auto open = [&] {
      return make_page_decoder(format, PageEncoding::Alp, page, count, nullptr);
    };

    std::vector<Bits> all(count);
    open()->read(RowSet::range(0, count), reinterpret_cast<std::byte*>(all.data()));
    ASSERT_EQ(std::memcmp(all.data(), values.data(), count * sizeof(Bits)), 0);
    const auto decoder = open();
    expect_selective_reads(all, random, [&](const RowSet& rows, Bits* out) {
      decoder->read(rows, reinterpret_cast<std::byte*>(out));
    });
    EXPECT_THROW(decoder->read(RowSet::range(std::ssize(all), 1), Buffer(8).data()), Error);
  }
}

TEST(AlpDecoder, ReadsAnySelectionOfWhatArrowEncodes) {
  expect_alp_to_decode<parquet::FloatType, uint32_t>(
      {StoredType::Float, 4, Conversion::None, TypeId::Float32});
  expect_alp_to_decode<parquet::DoubleType, uint64_t>(
      {StoredType::Double, 8, Conversion::None, TypeId::Float64});
}

#else

TEST(AlpDecoder, ReadsAnySelectionOfWhatArrowEncodes) {
  GTEST_SKIP() << "this needs the ALP encoder of Arrow 27";
}

#endif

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

TEST(Levels, FindTheValuesOfAnySlots) {
  std::mt19937_64 random(4);
  BitWriter page;
  std::vector<uint8_t> present;
  while (present.size() < 20'000) {
    const size_t count = random() % (random() % 3 == 0 ? 150 : 4);
    if (random() % 2 == 0) {
      page.varint((2 * count) + 1);
      for (size_t i = 0; i < 8 * count; ++i) {
        page.bits(present.emplace_back(random() % 2), 1);
      }
    } else {
      page.varint(2 * count);
      present.insert(present.end(), count, random() % 2);
      page.bits(present.empty() ? 0 : present.back(), 8);
    }
  }
  present.resize(19'999);
  // The position of each slot's value, or -1.
  std::vector<int64_t> expected;
  int64_t values = 0;
  std::ranges::transform(present, std::back_inserter(expected),
                         [&](uint8_t has_value) { return has_value != 0 ? values++ : -1; });

  DefinitionLevels levels(nullptr);
  levels.decode({PageEncoding::Rle, page.finish().bytes}, 1, present.size());
  EXPECT_EQ(levels.rank(present.size()), values);
  expect_selective_reads(expected, random, [&](const RowSet& slots, int64_t* out) {
    std::vector<uint8_t> validity(slots.size);
    Array<Row> scratch;
    const RowSet positions = levels.find_values(slots, validity.data(), scratch);
    size_t next = 0;
    std::ranges::transform(validity, out,
                           [&](uint8_t valid) { return valid != 0 ? positions[next++] : -1; });
    EXPECT_EQ(next, positions.size);
  });
}

TEST(Spread, AgreesWithAPlainLoop) {
  std::mt19937_64 random(5);
  on_each_target([&] {
    for (size_t round = 0; round < 400; ++round) {
      const size_t width = std::array{1, 4, 8, 16, 4}[round % 5];
      const bool is_codes = round % 5 == 4;
      const uint64_t tenths = random() % 11;
      std::vector<uint8_t> validity(random() % 90);
      Array<uint8_t> values;
      std::vector<uint8_t> expected;
      for (uint8_t& valid : validity) {
        valid = random() % 10 < tenths ? 1 : 0;
        for (size_t i = 0; i < width; ++i) {
          expected.push_back(valid != 0 ? random() : (is_codes ? 7 : 0));
          values.resize(values.size() + valid, expected.back());
        }
      }
      const size_t count = values.size() / width;
      values.resize(expected.size(), 0xEE);
      if (is_codes) {
        spread_codes(reinterpret_cast<uint32_t*>(values.data()), count, validity, 0x07070707);
      } else {
        spread_values(reinterpret_cast<std::byte*>(values.data()), width, count, validity);
      }
      ASSERT_TRUE(std::ranges::equal(values, expected)) << round;
    }
  });
}

TEST(CodeKernels, AgreeWithPlainLoops) {
  std::mt19937_64 random(3);
  on_each_target([&] {
    for (const size_t entries : {1, 31, 32, 33, 128, 129, 256, 257, 512, 513, 4096, 4097, 70'000}) {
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
