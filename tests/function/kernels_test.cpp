// The fast routines against plain ones, on seeded random input.

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "function/calendar.h"
#include "function/distance.h"
#include "function/like_pattern.h"
#include "function/substring_search.h"

namespace trawl {
namespace {

using Characters = std::vector<std::string>;

Characters draw(std::mt19937& random, const Characters& alphabet, size_t longest) {
  Characters drawn(random() % (longest + 1));
  for (std::string& character : drawn) {
    character = alphabet[random() % alphabet.size()];
  }
  return drawn;
}

std::string join(const Characters& characters) {
  std::string text;
  for (const std::string& character : characters) {
    text += character;
  }
  return text;
}

bool plain_like(std::span<const std::string> text, std::span<const std::string> pattern) {
  if (pattern.empty()) {
    return text.empty();
  }
  if (pattern[0] == "%") {
    return plain_like(text, pattern.subspan(1)) ||
           (!text.empty() && plain_like(text.subspan(1), pattern));
  }
  return !text.empty() && (pattern[0] == "_" || pattern[0] == text[0]) &&
         plain_like(text.subspan(1), pattern.subspan(1));
}

TEST(SubstringSearch, AgreesWithFind) {
  std::mt19937 random(1);
  for (int round = 0; round < 20'000; ++round) {
    const std::string text = join(draw(random, {"a", "b", "c"}, 70));
    const std::string needle = join(draw(random, {"a", "b", "c"}, 6));
    ASSERT_EQ(find_substring(text, needle), text.find(needle)) << needle << " in " << text;
  }
}

TEST(LikePattern, AgreesWithBacktracking) {
  std::mt19937 random(2);
  for (int round = 0; round < 30'000; ++round) {
    const Characters text = draw(random, {"a", "b", "é"}, round % 2 == 0 ? 6 : 24);
    const Characters pattern = draw(random, {"a", "b", "é", "_", "%", "%"}, 7);
    const std::string joined = join(text);
    const std::optional<LikePattern> compiled = LikePattern::compile(join(pattern), "");
    ASSERT_EQ(compiled && compiled->matches(StringView(joined)), plain_like(text, pattern))
        << joined << " LIKE " << join(pattern);
  }
}

TEST(Calendar, AgreesWithCountingDays) {
  for (const int64_t start : {-int64_t{date_limit}, int64_t{-800'000}, int64_t{-70'000}}) {
    CivilDate expected = civil_from_days(start);
    for (int64_t days = start; days < start + days_per_era; ++days) {
      const CivilDate date = civil_from_days(days);
      ASSERT_TRUE(date.year == expected.year && date.month == expected.month &&
                  date.day == expected.day && days_from_civil(date) == days)
          << days;
      if (++expected.day > days_in_month(expected.year, expected.month)) {
        expected = {expected.year + (expected.month / 12), (expected.month % 12) + 1, 1};
      }
    }
  }
  EXPECT_EQ(days_from_civil({1970, 1, 1}), 0);
}

template <class T>
void expect_plain_distances(size_t dimensions, double magnitude, double tolerance) {
  std::mt19937 random(dimensions);
  std::uniform_real_distribution<double> element(0, magnitude);
  std::vector<T> a(dimensions);
  std::vector<T> b(dimensions);
  double squares = 0;
  double steps = 0;
  double dot = 0;
  double a_norm = 0;
  double b_norm = 0;
  for (size_t i = 0; i < dimensions; ++i) {
    const double x = a[i] = static_cast<T>(element(random));
    const double y = b[i] = static_cast<T>(element(random));
    squares += (x - y) * (x - y);
    steps += std::abs(x - y);
    dot += x * y;
    a_norm += x * x;
    b_norm += y * y;
  }
  const auto measure = [&](Metric metric) {
    return distance(metric, a.data(), b.data(), dimensions);
  };
  EXPECT_NEAR(measure(Metric::Euclidean) / std::sqrt(squares), 1, tolerance) << dimensions;
  EXPECT_NEAR(measure(Metric::Taxicab) / steps, 1, tolerance) << dimensions;
  EXPECT_NEAR(measure(Metric::NegativeDot) / dot, -1, tolerance) << dimensions;
  EXPECT_NEAR(measure(Metric::Cosine), 1 - (dot / std::sqrt(a_norm * b_norm)), tolerance);
}

TEST(Distance, AgreesWithAPlainLoopAtAnyLengthAndMagnitude) {
  for (const size_t dimensions : {1, 3, 16, 31, 32, 33, 100, 384, 1537}) {
    for (const double magnitude : {1.0, 1e30, 1e-30}) {
      expect_plain_distances<float>(dimensions, magnitude, 1e-6);
      expect_plain_distances<double>(dimensions, magnitude, 1e-13);
    }
  }
}

}  // namespace
}  // namespace trawl
