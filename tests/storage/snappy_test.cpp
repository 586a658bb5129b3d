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

struct Stream {
  std::string compressed;
  std::string text;
};

// Valid elements that the library's compressor never writes: copies of one byte or of kind 3, from
// beyond 64 KB or from the very start, and lengths in more bytes than they need.
Stream make_elements(std::mt19937& random, size_t size) {
  std::string elements;
  std::string text;
  const auto put = [&](size_t number, size_t bytes) {
    for (size_t i = 0; i < bytes; ++i) {
      elements += static_cast<char>(number >> (8 * i));
    }
  };
  const size_t longest = size_t{1} << (random() % 7);
  const size_t nearest = 1 + (random() % 2 * (random() % 70));
  const size_t spread = size_t{1} << (random() % 18);
  const size_t rarity = size_t{1} << (random() % 12);
  while (text.size() < size) {
    const size_t length = 1 + (random() % longest);
    const bool is_wide = random() % rarity == 0;
    if (text.empty() || random() % 3 == 0) {
      const size_t extra = is_wide || length > 60 ? 1 + (random() % 4) : 0;
      put((extra > 0 ? 59 + extra : length - 1) << 2U, 1);
      put(length - 1, extra);
      for (size_t i = 0; i < length; ++i) {
        text += static_cast<char>(random());
        elements += text.back();
      }
      continue;
    }
    const size_t distance = std::min(
        {nearest + (random() % spread), text.size(), is_wide ? SIZE_MAX : size_t{UINT16_MAX}});
    if (!is_wide && length >= 4 && length < 12 && distance < 2048 && random() % 2 == 0) {
      put(1 | ((length - 4) << 2U) | (distance >> 8U << 5U), 1);
      put(distance, 1);
    } else {
      put((is_wide ? 3 : 2) | ((length - 1) << 2U), 1);
      put(distance, is_wide ? 4 : 2);
    }
    for (size_t i = 0; i < length; ++i) {
      text += text[text.size() - distance];
    }
  }
  std::string head;
  size_t rest = text.size();
  for (; rest >= 0x80; rest >>= 7U) {
    head += static_cast<char>(rest | 0x80U);
  }
  return {head + static_cast<char>(rest) + elements, text};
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

TEST_P(Snappy, DecodesElementsThatOnlyOtherCompressorsWrite) {
  std::mt19937 random(2);
  for (int round = 0; round < 3000; ++round) {
    const auto [compressed, text] =
        make_elements(random, round % 30 == 0 ? 150'000 : 1 + (random() % 9000));
    ASSERT_TRUE(inflate(compressed, text.size(), GetParam()) == text) << round;
  }
}

}  // namespace
}  // namespace trawl::pq
