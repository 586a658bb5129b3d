// Arithmetic on intervals, and their text forms. All follow PostgreSQL.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "column/physical.h"
#include "function/text_scanner.h"
#include "function/wall_clock.h"

namespace trawl {

// An interval with room for intermediate results.
struct WideInterval {
  Int128 months = 0;
  Int128 days = 0;
  Int128 nanoseconds = 0;

  // Both are empty, or throw datetime_overflow, if a part is out of range.
  std::optional<Interval> try_narrow() const;
  Interval narrow() const;
};

// These throw datetime_overflow.
Interval add_intervals(Interval left, Interval right);
Interval negate_interval(Interval interval);
// A fraction of a month becomes days, and a fraction of a day becomes time.
Interval multiply_interval(Interval interval, double factor);
Interval divide_interval(Interval interval, double divisor);

// The part that is neither months nor days, rounded to the unit.
int64_t elapsed_ticks(Interval interval, TimeUnit unit);

// Months and days move the wall clock, and the rest is elapsed time. Throws datetime_overflow.
int64_t add_to_timestamp(const WallClock& clock, int64_t timestamp, Interval interval);

// Writes 1 year 2 mons 3 days 04:05:06.
void append_interval(std::string& out, Interval interval);

// Takes that form, with any units and "ago"; SQL's 1-2 and 3 4:05:06; and ISO 8601's P1Y2M3DT4H.
Converted<Interval> parse_interval(std::string_view text);

}  // namespace trawl
