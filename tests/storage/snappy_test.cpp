#include "storage/parquet/snappy.h"

#include <gtest/gtest.h>
#include <snappy.h>

#include <optional>
#include <random>
#include <string>

namespace trawl::pq {
namespace {

// Stretches of noise, short periods, far repeats and small integers, which make every element.
std::string make_input(std::mt19937& random, size_t size) {
  std::string text = "x";
  while (text.size() < size) {
    const size_t length = 1 + (random() % (random() % 8 == 0 ? 400 : 12));
    const size_t distance = 1 + (random() % std::min<size_t>(text.size(), 1U << (random() % 17)));
    const unsigned kind = random() % 3;
    for (size_t i = 0; i < length; ++i) {
      const bool is_noise = kind == 0 || (kind == 1 && i % 8 < 2);
      text += is_noise ? static_cast<char>(random()) : text[text.size() - distance];
    }
  }
  return text;
}

std::optional<std::string> inflate(const std::string& compressed, size_t size,
                                   SnappyDecoder decoder) {
  Buffer input(compressed.size());
  compressed.copy(reinterpret_cast<char*>(input.data()), compressed.size());
  Buffer output(size);
  try {
    if (inflate_snappy({input.data(), input.size()}, {output.data(), size}, decoder)) {
      return std::string(reinterpret_cast<const char*>(output.data()), size);
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

// Little-endian words that are small, or ascend slowly, or repeat.
std::string make_numbers(std::mt19937& random, size_t size) {
  const size_t width = 1 + (random() % 40);
  const uint64_t range = uint64_t{1} << (random() % 30);
  const bool ascends = random() % 2 == 0;
  std::string text;
  for (uint64_t value = 0; text.size() < size;) {
    value = (ascends ? value : 0) + (random() % range);
    for (size_t i = 0; i < width; ++i) {
      text += static_cast<char>(i < sizeof(value) ? value >> (8 * i) : 0);
    }
  }
  return text;
}

class Snappy : public testing::TestWithParam<SnappyDecoder> {
 protected:
  void SetUp() override {
    if (GetParam() > best_snappy_decoder()) {
      GTEST_SKIP() << "this processor lacks the instructions";
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Decoders, Snappy,
                         testing::Values(SnappyDecoder::Library, SnappyDecoder::Avx2,
                                         SnappyDecoder::Avx512));

TEST_P(Snappy, AgreesWithTheLibraryOnValidAndDamagedInput) {
  std::mt19937 random(1);
  for (int round = 0; round < 160; ++round) {
    const auto make = round % 2 == 0 ? make_input : make_numbers;
    const std::string text = make(random, round % 40 < 2 ? 150'000 : random() % 9000);
    std::string compressed;
    snappy::Compress(text.data(), text.size(), &compressed);
    ASSERT_EQ(inflate(compressed, text.size(), GetParam()), text);
    for (int trial = 0; trial < 100; ++trial) {
      std::string damaged = compressed;
      damaged[random() % damaged.size()] = static_cast<char>(random());
      damaged.resize(trial % 10 == 0 ? random() % damaged.size() : damaged.size());
      std::optional<std::string> expected;
      size_t size = 0;
      if (snappy::GetUncompressedLength(damaged.data(), damaged.size(), &size) &&
          size == text.size() &&
          !snappy::Uncompress(damaged.data(), damaged.size(), &expected.emplace())) {
        expected.reset();
      }
      ASSERT_EQ(inflate(damaged, text.size(), GetParam()), expected) << round << " " << trial;
    }
  }
}

}  // namespace
}  // namespace trawl::pq
