#include "function/number_text.h"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

namespace trawl {
namespace {

// sign * whole.fraction * 10^exponent
struct Numeral {
  int sign = 1;
  std::string_view whole;
  std::string_view fraction;
  int64_t exponent = 0;
};

std::optional<Numeral> read_numeral(std::string_view text) {
  TextScanner scanner(trim_spaces(text));
  Numeral numeral;
  numeral.sign = scanner.take_sign();
  numeral.whole = scanner.take_digits();
  numeral.fraction = scanner.accept('.') ? scanner.take_digits() : "";
  if (scanner.accept("e")) {
    const int sign = scanner.take_sign();
    if (!is_digit(scanner.peek())) {
      return std::nullopt;
    }
    numeral.exponent = sign * digits_value(scanner.take_digits());
  }
  const bool has_digits = !numeral.whole.empty() || !numeral.fraction.empty();
  return has_digits && scanner.at_end() ? std::optional(numeral) : std::nullopt;
}

template <class Float>
void append_shortest(std::string& out, Float value) {
  if (!std::isfinite(value)) {
    out += std::isnan(value) ? "NaN" : (value < 0 ? "-Infinity" : "Infinity");
    return;
  }
  constexpr auto fixed_limit =
      static_cast<Float>(powers_of_ten[std::numeric_limits<Float>::digits10]);
  const Float magnitude = std::abs(value);
  const bool fixed = value == 0 || (magnitude >= Float(1e-4) && magnitude < fixed_limit);
  std::array<char, 48> text{};
  const auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  out.append(text.data(), std::to_chars(text.begin(), text.end(), value, format).ptr);
}

template <class Float>
Converted<Float> parse_floating(std::string_view text) {
  text = trim_spaces(text);
  if (text.starts_with('+') && !text.starts_with("+-")) {
    text.remove_prefix(1);
  }
  Float value = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), value);
  if (problem == std::errc::invalid_argument || end != text.end()) {
    return Fault::Malformed;
  }
  if (problem == std::errc::result_out_of_range) {
    return Fault::OutOfRange;
  }
  return value;
}

}  // namespace

void append_decimal(std::string& out, Int128 stored, int scale) {
  std::array<char, 48> text{};
  char* start = text.end();
  UInt128 wide = stored < 0 ? -static_cast<UInt128>(stored) : static_cast<UInt128>(stored);
  for (; wide > UINT64_MAX; wide /= 10) {
    *--start = static_cast<char>('0' + (wide % 10));
  }
  for (auto rest = static_cast<uint64_t>(wide); rest != 0 || text.end() - start <= scale;
       rest /= 10) {
    *--start = static_cast<char>('0' + (rest % 10));
  }
  if (stored < 0) {
    *--start = '-';
  }
  out.append(start, text.end() - scale);
  if (scale > 0) {
    out.append(".").append(text.end() - scale, text.end());
  }
}

void append_padded(std::string& out, int64_t value, size_t width) {
  std::array<char, 20> text{};
  const auto length =
      static_cast<size_t>(std::to_chars(text.begin(), text.end(), value).ptr - text.data());
  out.append(width - std::min(width, length), '0').append(text.data(), length);
}

void append_float(std::string& out, float value) {
  append_shortest(out, value);
}

void append_float(std::string& out, double value) {
  append_shortest(out, value);
}

Converted<Int128> parse_integer(std::string_view text) {
  TextScanner scanner(trim_spaces(text));
  const int sign = scanner.take_sign();
  const std::string_view digits = scanner.take_digits();
  if (digits.empty() || !scanner.at_end()) {
    return Fault::Malformed;
  }
  return digits.size() <= 17 ? Int128{sign * digits_value(digits)} : parse_decimal(text, 0);
}

Converted<Int128> parse_decimal(std::string_view text, int scale) {
  const std::optional<Numeral> numeral = read_numeral(text);
  if (!numeral) {
    return Fault::Malformed;
  }
  const int64_t whole = std::ssize(numeral->whole);
  const int64_t written = whole + std::ssize(numeral->fraction);
  const auto digit = [&](int64_t i) {
    if (i < 0 || i >= written) {
      return 0;
    }
    return (i < whole ? numeral->whole[i] : numeral->fraction[i - whole]) - '0';
  };
  const int64_t kept = whole + numeral->exponent + scale;
  Int128 value = 0;
  for (int64_t i = 0; i < kept && (i < written || value != 0); ++i) {
    if (value >= powers_of_ten[Type::max_precision - 1]) {
      return Fault::OutOfRange;
    }
    value = (value * 10) + digit(i);
  }
  return numeral->sign * (value + (digit(kept) >= 5 ? 1 : 0));
}

Converted<float> parse_float(std::string_view text) {
  return parse_floating<float>(text);
}

Converted<double> parse_double(std::string_view text) {
  return parse_floating<double>(text);
}

std::optional<DecimalDigits> count_digits(std::string_view text) {
  const std::optional<Numeral> numeral = read_numeral(text);
  if (!numeral) {
    return std::nullopt;
  }
  const size_t zeros = std::min(numeral->whole.find_first_not_of('0'), numeral->whole.size());
  return DecimalDigits{
      std::max<int64_t>(std::ssize(numeral->whole.substr(zeros)) + numeral->exponent, 0),
      std::max<int64_t>(std::ssize(numeral->fraction) - numeral->exponent, 0)};
}

Type decimal_type_of(std::string_view text) {
  const DecimalDigits digits = count_digits(text).value_or(DecimalDigits{});
  const int64_t whole = std::min<int64_t>(digits.whole, Type::max_precision);
  const int64_t scale = std::min<int64_t>(digits.scale, Type::max_precision - whole);
  return Type::decimal(std::max(1, static_cast<int>(whole + scale)), static_cast<int>(scale));
}

}  // namespace trawl
