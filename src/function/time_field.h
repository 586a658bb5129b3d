// The names of units of time, as intervals, extract() and date_trunc() spell them.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace trawl {

enum class TimeField : uint8_t {
  // Lengths of time, from short to long.
  Nanosecond,
  Microsecond,
  Millisecond,
  Second,
  Minute,
  Hour,
  Day,
  Week,
  Month,
  Quarter,
  Year,
  Decade,
  Century,
  Millennium,
  // Fields that can only be extracted.
  DayOfWeek,
  IsoDayOfWeek,
  DayOfYear,
  IsoYear,
  Epoch,
  Offset,
  OffsetHour,
  OffsetMinute,
};

// In any letter case, singular, plural or abbreviated.
std::optional<TimeField> find_time_field(std::string_view name);

// Of a field up to Week.
int64_t nanoseconds_in(TimeField field);
// Of a field from Month to Millennium.
int64_t months_in(TimeField field);

}  // namespace trawl
