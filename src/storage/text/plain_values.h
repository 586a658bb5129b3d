// Fast readers of the forms that programs write. Each declines whatever else it meets, which the
// general code in spelling.h then reads.

#pragma once

#include <cstdint>
#include <string_view>

#include "function/calendar.h"
#include "function/text_scanner.h"

namespace trawl::text {

// -12 or 12.50, with at most 18 digits and no needless zero in front.
struct PlainNumber {
  // Whether the point could be one between thousands.
  bool may_be_grouped() const { return scale == 3 && digits <= 6 && magnitude >= 1000; }

  uint64_t magnitude = 0;
  uint32_t digits = 0;
  uint32_t scale = 0;
  bool is_negative = false;
};

inline bool read_plain_number(std::string_view text, PlainNumber& number) {
  const char* next = text.begin();
  number.is_negative = !text.empty() && *next == '-';
  next += number.is_negative ? 1 : 0;
  uint64_t magnitude = 0;
  const auto read_digits = [&] {
    const char* first = next;
    for (; next != text.end() && is_digit(*next); ++next) {
      magnitude = (magnitude * 10) + (*next - '0');
    }
    return static_cast<uint32_t>(next - first);
  };
  const uint32_t whole = read_digits();
  if (whole == 0 || (whole > 1 && *(next - whole) == '0')) {
    return false;
  }
  number.scale = 0;
  if (text.end() - next > 1 && *next == '.') {
    ++next;
    number.scale = read_digits();
  }
  number.magnitude = magnitude;
  number.digits = whole + number.scale;
  return next == text.end() && number.digits <= 18;
}

// 0.30000000000000004: as a plain number, but with at least four digits after the point, however
// many, and at most 15 before it.
inline bool is_long_fraction(std::string_view text) {
  TextScanner scanner(text);
  scanner.accept('-');
  const std::string_view whole = scanner.take_digits(15);
  return (whole.size() == 1 || (!whole.empty() && whole[0] != '0')) && scanner.accept('.') &&
         scanner.take_digits().size() > 3 && scanner.at_end();
}

// Above 99 unless both are digits.
inline int two_digits(const char* text) {
  return is_digit(text[0]) && is_digit(text[1]) ? ((text[0] - '0') * 10) + (text[1] - '0') : 100;
}

// 2024-01-31
inline bool read_plain_date(std::string_view text, int32_t& days) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') {
    return false;
  }
  const int century = two_digits(text.data());
  const int year = two_digits(&text[2]);
  const CivilDate date{(century * 100) + year, two_digits(&text[5]), two_digits(&text[8])};
  if (century > 99 || year > 99 || date.year < 1 || date.month < 1 || date.month > 12 ||
      date.day < 1 || date.day > days_in_month(date.year, date.month)) {
    return false;
  }
  days = static_cast<int32_t>(days_from_civil(date));
  return true;
}

// 2024-01-31T12:30:00, perhaps with up to six more digits, and with Z, +02 or +02:00.
struct PlainTimestamp {
  int64_t microseconds = 0;
  bool has_zone = false;
};

inline bool read_plain_timestamp(std::string_view text, PlainTimestamp& timestamp) {
  int32_t days = 0;
  if (text.size() < 19 || (text[10] != ' ' && text[10] != 'T') || text[13] != ':' ||
      text[16] != ':' || !read_plain_date(text.substr(0, 10), days)) {
    return false;
  }
  const int hour = two_digits(&text[11]);
  const int minute = two_digits(&text[14]);
  const int second = two_digits(&text[17]);
  size_t end = 19;
  int fraction = 0;
  if (end < text.size() && text[end] == '.') {
    int unit = 100'000;
    for (++end; end < text.size() && is_digit(text[end]) && unit > 0; ++end, unit /= 10) {
      fraction += (text[end] - '0') * unit;
    }
  }
  const std::string_view zone = text.substr(end);
  int offset = 0;
  if ((zone.size() == 3 || (zone.size() == 6 && zone[3] == ':')) &&
      (zone[0] == '+' || zone[0] == '-')) {
    const int hours = two_digits(&zone[1]);
    const int minutes = zone.size() == 6 ? two_digits(&zone[4]) : 0;
    if (hours > 15 || minutes > 59) {
      return false;
    }
    offset = (zone[0] == '-' ? -60 : 60) * ((hours * 60) + minutes);
  } else if (!zone.empty() && zone != "Z") {
    return false;
  }
  const int seconds = (hour * 3600) + (minute * 60) + second - offset;
  timestamp = {(((days * seconds_per_day) + seconds) * 1'000'000) + fraction, !zone.empty()};
  return hour < 24 && minute < 60 && second < 60;
}

}  // namespace trawl::text
