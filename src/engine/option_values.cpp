#include "engine/option_values.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "base/error.h"
#include "base/names.h"

namespace trawl {
namespace {

struct Unit {
  std::string_view name;
  int64_t size;
};

// Values are shown in the first unit that divides them.
constexpr Unit size_units[] = {{"TB", 1L << 40},  {"GB", 1L << 30},
                               {"MB", 1L << 20},  {"kB", 1L << 10},
                               {"B", 1},          {"TiB", 1L << 40},
                               {"GiB", 1L << 30}, {"MiB", 1L << 20},
                               {"KiB", 1L << 10}, {"T", 1L << 40},
                               {"G", 1L << 30},   {"M", 1L << 20},
                               {"K", 1L << 10},   {"", 1}};

constexpr int64_t second = 1'000'000'000;
constexpr Unit duration_units[] = {{"d", 86'400 * second},
                                   {"h", 3'600 * second},
                                   {"min", 60 * second},
                                   {"s", second},
                                   {"ms", 1'000'000},
                                   {"us", 1'000},
                                   {"ns", 1},
                                   {"", 1'000'000}};

std::string_view trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

Error expected(std::string_view what, std::string_view text) {
  return error(sqlstate::invalid_parameter_value, "expected {}, not \"{}\"", what, text);
}

std::optional<int64_t> parse_quantity(std::string_view text, std::span<const Unit> units) {
  text = trim(text);
  double number = 0;
  const auto [stop, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string_view name = trim(text.substr(stop - text.data()));
  const auto unit =
      std::ranges::find_if(units, [&](const Unit& known) { return same_name(known.name, name); });
  if (failure != std::errc() || unit == units.end()) {
    return std::nullopt;
  }
  // The bound leaves room to add the quantity to a clock's reading.
  const double quantity = std::round(number * static_cast<double>(unit->size));
  return number >= 0 && quantity <= 0x1p62 ? std::optional<int64_t>(quantity) : std::nullopt;
}

std::string format_quantity(int64_t quantity, std::span<const Unit> units) {
  if (quantity == 0) {
    return "0";
  }
  const Unit& unit =
      *std::ranges::find_if(units, [&](const Unit& known) { return quantity % known.size == 0; });
  return fmt::format("{}{}", quantity / unit.size, unit.name);
}

}  // namespace

bool parse_boolean(std::string_view text) {
  const std::string word = fold_name(trim(text));
  if (word == "true" || word == "on" || word == "yes" || word == "1") {
    return true;
  }
  if (word == "false" || word == "off" || word == "no" || word == "0") {
    return false;
  }
  throw expected("true or false", text);
}

int64_t parse_integer(std::string_view text, int64_t least, int64_t greatest) {
  const std::string_view digits = trim(text);
  const char* end = digits.data() + digits.size();
  int64_t number = 0;
  const auto [stop, failure] = std::from_chars(digits.data(), end, number);
  if (failure != std::errc() || stop != end || number < least || number > greatest) {
    throw expected(fmt::format("an integer from {} to {}", least, greatest), text);
  }
  return number;
}

std::vector<std::string> parse_words(std::string_view text) {
  std::vector<std::string> words;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(',', start), text.size());
    if (const std::string_view word = trim(text.substr(start, end - start)); !word.empty()) {
      words.push_back(fold_name(word));
    }
    start = end + 1;
  }
  return words;
}

size_t parse_size(std::string_view text) {
  if (const std::optional<int64_t> bytes = parse_quantity(text, size_units)) {
    return *bytes;
  }
  throw expected("a size such as '200MB'", text);
}

std::string format_size(size_t bytes) {
  return format_quantity(static_cast<int64_t>(bytes), size_units);
}

int64_t parse_duration(std::string_view text) {
  if (const std::optional<int64_t> nanoseconds = parse_quantity(text, duration_units)) {
    return *nanoseconds;
  }
  throw expected("a duration such as '500ms' or '2min'", text);
}

std::string format_duration(int64_t nanoseconds) {
  return format_quantity(nanoseconds, duration_units);
}

}  // namespace trawl
