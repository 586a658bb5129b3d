// The proleptic Gregorian calendar. Years are astronomical: 0 is 1 BC.

#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/numeric.h"

namespace trawl {

inline constexpr int64_t seconds_per_day = 86'400;
inline constexpr int64_t nanoseconds_per_second = 1'000'000'000;
inline constexpr int64_t nanoseconds_per_minute = 60 * nanoseconds_per_second;
inline constexpr int64_t nanoseconds_per_hour = 60 * nanoseconds_per_minute;
inline constexpr int64_t nanoseconds_per_day = 24 * nanoseconds_per_hour;

// Dates lie within this many days of 1970, so that each is also a timestamp in microseconds.
inline constexpr int32_t date_limit = INT64_MAX / (seconds_per_day * 1'000'000);

// 'infinity' is stored as these, and '-infinity' as their negations.
inline constexpr int32_t infinite_date = INT32_MAX;
inline constexpr int64_t infinite_timestamp = INT64_MAX;

inline constexpr std::array<std::string_view, 12> month_names = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
inline constexpr std::array<std::string_view, 7> day_names = {
    "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

struct CivilDate {
  int64_t year = 1970;
  int month = 1;
  int day = 1;
};

constexpr bool is_leap_year(int64_t year) {
  return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

constexpr int days_in_month(int64_t year, int month) {
  if (month == 2) {
    return is_leap_year(year) ? 29 : 28;
  }
  return 30 + ((month + (month / 8)) % 2);
}

// Both conversions count years from March, which puts the leap day last.
inline constexpr int64_t days_per_era = 146'097;  // 400 years
inline constexpr int64_t days_from_march_of_year_zero = 719'468;

// The Euclidean affine functions of Neri and Schneider, for any 32-bit number of days.
constexpr CivilDate civil_from_days(int64_t days) {
  constexpr int64_t eras_ahead = 14'700;  // keeps the arithmetic unsigned
  const auto shifted =
      static_cast<uint64_t>(days + days_from_march_of_year_zero + (eras_ahead * days_per_era));
  const uint64_t century = ((4 * shifted) + 3) / days_per_era;
  const uint32_t quarter_days = static_cast<uint32_t>(((4 * shifted) + 3) % days_per_era) | 3U;
  const uint32_t day_of_year = quarter_days % 1461 / 4;
  const uint32_t month_and_day = (2141 * day_of_year) + 197'913;
  const int next_year = day_of_year >= 306 ? 1 : 0;
  return {static_cast<int64_t>((100 * century) + (quarter_days / 1461)) - (400 * eras_ahead) +
              next_year,
          static_cast<int>(month_and_day >> 16U) - (12 * next_year),
          static_cast<int>((month_and_day & 0xffffU) / 2141) + 1};
}

constexpr int64_t days_from_civil(CivilDate date) {
  const int64_t year = date.year - (date.month <= 2 ? 1 : 0);
  const int64_t era = floor_divide<int64_t>(year, 400);
  const int64_t year_of_era = year - (era * 400);
  const int day_of_year = (((153 * ((date.month + 9) % 12)) + 2) / 5) + date.day - 1;
  return (era * days_per_era) + (year_of_era * 365) + (year_of_era / 4) - (year_of_era / 100) +
         day_of_year - days_from_march_of_year_zero;
}

// Sunday is 0.
constexpr int day_of_week(int64_t days) {
  return static_cast<int>(days + 4 - (7 * floor_divide<int64_t>(days + 4, 7)));
}

constexpr int64_t monday_of_week(int64_t days) {
  return days - day_of_week(days - 1);
}

// From 1.
constexpr int64_t day_of_year(int64_t days) {
  return days - days_from_civil({civil_from_days(days).year, 1, 1}) + 1;
}

// An ISO week belongs to the year that its Thursday is in.
constexpr int64_t iso_year(int64_t days) {
  return civil_from_days(monday_of_week(days) + 3).year;
}

constexpr int64_t iso_week(int64_t days) {
  return (day_of_year(monday_of_week(days) + 3) + 6) / 7;
}

}  // namespace trawl
