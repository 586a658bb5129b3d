// The present time, and making dates, times and intervals from other values.

#include <cmath>

#include "function/cast.h"
#include "function/interval.h"
#include "function/library.h"
#include "function/wall_clock.h"

namespace trawl {
namespace {

Kernel make_present(const ResolvedCall& call, const QueryContext& context) {
  const Value now = Value::integer(TypeId::TimestampTz, context.start_time);
  return constant_kernel(cast_value(now, call.result, context));
}

// As in PostgreSQL, an offset given as text is POSIX's, which counts westwards.
TimeZone zone_for_conversion(std::string_view name) {
  const TimeZone zone = TimeZone::named(name);
  return is_letter(name.front()) ? zone : TimeZone(-zone.offset_at(0));
}

int64_t change_zone(int64_t stored, const WallClock& from, const WallClock& to) {
  return from.is_infinite(stored) ? stored : to.join(from.split(stored));
}

Kernel make_at_named_zone(const ResolvedCall& call, const QueryContext& /*context*/) {
  return row_kernel(call.result,
                    [from = WallClock(call.arguments[1].type, TimeZone()),
                     to = WallClock(call.result, TimeZone()),
                     known = std::string("UTC")](std::string_view name, int64_t stored) mutable {
                      if (name != known) {
                        const TimeZone zone = zone_for_conversion(name);
                        from = WallClock(from.type(), zone);
                        to = WallClock(to.type(), zone);
                        known = name;
                      }
                      return change_zone(stored, from, to);
                    });
}

Kernel make_at_offset(const ResolvedCall& call, const QueryContext& /*context*/) {
  return row_kernel(call.result, [from = call.arguments[1].type, to = call.result](Interval offset,
                                                                                   int64_t stored) {
    if (offset.months != 0 || offset.days != 0 || offset.nanoseconds / nanoseconds_per_day != 0) {
      throw error(sqlstate::invalid_parameter_value, "a time zone offset must be less than a day");
    }
    const TimeZone zone(static_cast<int32_t>(offset.nanoseconds / nanoseconds_per_second));
    return change_zone(stored, WallClock(from, zone), WallClock(to, zone));
  });
}

int32_t make_date(int32_t year, int32_t month, int32_t day) {
  const int64_t astronomical = year < 0 ? year + 1 : year;
  if (year == 0 || month < 1 || month > 12 || day < 1 || day > days_in_month(astronomical, month)) {
    throw error(sqlstate::datetime_overflow, "date field value out of range: {}-{:02}-{:02}", year,
                month, day);
  }
  const int64_t days = days_from_civil({astronomical, month, day});
  if (std::abs(days) > date_limit) {
    throw_datetime_overflow(TypeId::Date);
  }
  return static_cast<int32_t>(days);
}

int64_t make_time(int32_t hour, int32_t minute, double second) {
  const double seconds = (hour * 3600.0) + (minute * 60.0) + second;
  if (hour < 0 || minute < 0 || minute > 59 || !(second >= 0 && second <= 60) ||
      seconds > seconds_per_day) {
    throw error(sqlstate::datetime_overflow, "time field value out of range: {}:{:02}:{}", hour,
                minute, second);
  }
  return (((hour * 60) + minute) * int64_t{60'000'000}) + std::llrint(second * 1e6);
}

Kernel make_timestamp_kernel(const ResolvedCall& call, const QueryContext& context) {
  const WallClock clock(call.result, context);
  return row_kernel(call.result, [clock](int32_t year, int32_t month, int32_t day, int32_t hour,
                                         int32_t minute, double second) {
    return clock.join({make_date(year, month, day), make_time(hour, minute, second) * 1000});
  });
}

int64_t from_epoch_seconds(double seconds) {
  if (std::isinf(seconds)) {
    return seconds < 0 ? -infinite_timestamp : infinite_timestamp;
  }
  if (!(std::abs(seconds) < date_limit * double{seconds_per_day})) {
    throw_datetime_overflow(TypeId::TimestampTz);
  }
  const double whole = std::floor(seconds);
  return (static_cast<int64_t>(whole) * 1'000'000) + std::llrint((seconds - whole) * 1e6);
}

// Subtracts field by field, borrowing days from the month of the earlier one.
Interval age_between(LocalTime earlier, LocalTime later) {
  const CivilDate from = civil_from_days(earlier.days);
  const CivilDate to = civil_from_days(later.days);
  WideInterval age{((to.year - from.year) * 12) + to.month - from.month, to.day - from.day,
                   later.nanoseconds - earlier.nanoseconds};
  if (age.nanoseconds < 0) {
    age.nanoseconds += nanoseconds_per_day;
    --age.days;
  }
  if (age.days < 0) {
    age.days += days_in_month(from.year, from.month);
    --age.months;
  }
  return age.narrow();
}

Kernel make_age(const ResolvedCall& call, const QueryContext& context) {
  const WallClock clock(call.arguments[0].type, context);
  return row_kernel(call.result, [clock](int64_t left, int64_t right) {
    const Interval age = age_between(clock.split(clock.checked(std::min(left, right))),
                                     clock.split(clock.checked(std::max(left, right))));
    return left < right ? negate_interval(age) : age;
  });
}

Interval justify(Interval interval) {
  constexpr Int128 month = Int128{30} * nanoseconds_per_day;
  const Int128 span = interval.span();
  return WideInterval{span / month, span % month / nanoseconds_per_day, span % nanoseconds_per_day}
      .narrow();
}

Kernel make_is_finite(const ResolvedCall& call, const QueryContext& /*context*/) {
  return row_kernel(call.result, [clock = WallClock(call.arguments[0].type, TimeZone())](
                                     int64_t stored) { return !clock.is_infinite(stored); });
}

}  // namespace

void add_time_construction(Library& library) {
  using enum TypeId;
  library.add({"now current_timestamp statement_timestamp transaction_timestamp", "now()",
               "When the statement began, as a TIMESTAMPTZ."},
              {{{}, TimestampTz, make_present}});
  library.add({"current_date", "current_date", "The date of now() in the session's time zone."},
              {{{}, Date, make_present}});
  library.add({"localtimestamp", "localtimestamp", "Likewise its date and time."},
              {{{}, Timestamp, make_present}});
  library.add({"localtime current_time", "localtime", "Likewise its time of day."},
              {{{}, Time, make_present}});
  library.add(
      {"timezone", "x AT TIME ZONE zone; timezone(zone, x)",
       "A TIMESTAMPTZ as the zone's local time, or such a time as a TIMESTAMPTZ. As in "
       "PostgreSQL, `INTERVAL '2 hours'` lies east of Greenwich, but the text `'+02'` west."},
      {{{Text, TimestampTz}, Timestamp, make_at_named_zone, may_fail},
       {{Text, Timestamp}, TimestampTz, make_at_named_zone, may_fail},
       {{Interval, TimestampTz}, Timestamp, make_at_offset, may_fail},
       {{Interval, Timestamp}, TimestampTz, make_at_offset, may_fail}});
  library.add({"make_date", "make_date(year, month, day)", "A date."},
              {{{Int32, Int32, Int32}, Date, per_row(make_date), may_fail}});
  library.add({"make_time", "make_time(hour, minute, second)", "A time of day."},
              {{{Int32, Int32, Float64}, Time, per_row(make_time), may_fail}});
  const auto fields = {Int32, Int32, Int32, Int32, Int32, Float64};
  library.add(
      {"make_timestamp", "make_timestamp(year, month, day, hour, minute, second)", "A TIMESTAMP."},
      {{fields, Timestamp, make_timestamp_kernel, may_fail}});
  library.add({"make_timestamptz", "make_timestamptz(year, month, day, hour, minute, second)",
               "A TIMESTAMPTZ, in the session's time zone."},
              {{fields, TimestampTz, make_timestamp_kernel, may_fail}});
  library.add({"to_timestamp", "to_timestamp(seconds)", "The TIMESTAMPTZ that long after 1970."},
              {{{Float64}, TimestampTz, per_row(from_epoch_seconds), may_fail}});
  library.add({"age", "age(timestamp, timestamp)", "The difference in years, months and days."},
              {{{Timestamp, Timestamp}, Interval, make_age, may_fail},
               {{TimestampTz, TimestampTz}, Interval, make_age, may_fail}});
  library.add({"justify_interval", "justify_interval(interval)",
               "Turns each 24 hours into a day, and each 30 days into a month."},
              {{{Interval}, Interval, per_row(justify), may_fail}});
  library.add({"isfinite", "isfinite(timestamp)", ""},
              {{{Timestamp}, Boolean, make_is_finite}, {{TimestampTz}, Boolean, make_is_finite}});
}

}  // namespace trawl
