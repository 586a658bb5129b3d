// + - * and / on dates, times, timestamps and intervals.

#include <array>

#include "function/decimal.h"
#include "function/interval.h"
#include "function/library.h"
#include "function/wall_clock.h"

namespace trawl {
namespace {

// Of a commutative operation, for its operands the other way round.
KernelFactory swapped(KernelFactory factory) {
  return [factory = std::move(factory)](const ResolvedCall& call, const QueryContext& context) {
    const std::array arguments = {call.arguments[1], call.arguments[0]};
    return [kernel = factory({arguments, call.result}, context)](Vectors operands, size_t size) {
      return kernel(std::array{operands[1], operands[0]}, size);
    };
  };
}

bool is_finite_date(Int128 days) {
  return days >= -date_limit && days <= date_limit;
}

template <int sign>
int32_t add_days(int32_t date, int64_t days) {
  if (!is_finite_date(date)) {
    return date;
  }
  const Int128 sum = date + (sign * Int128{days});
  if (!is_finite_date(sum)) {
    throw_datetime_overflow(TypeId::Date);
  }
  return static_cast<int32_t>(sum);
}

[[noreturn]] void throw_infinite_difference() {
  throw error(sqlstate::datetime_overflow, "cannot subtract infinite dates or timestamps");
}

int32_t subtract_dates(int32_t left, int32_t right) {
  if (!is_finite_date(left) || !is_finite_date(right)) {
    throw_infinite_difference();
  }
  return left - right;
}

// The day of the month is kept, unless the month is too short for it.
int64_t add_months(int64_t days, int64_t months) {
  const CivilDate date = civil_from_days(days);
  const int64_t total = (date.year * 12) + date.month - 1 + months;
  const int64_t year = floor_divide<int64_t>(total, 12);
  const auto month = static_cast<int>(total - (year * 12)) + 1;
  return days_from_civil({year, month, std::min(date.day, days_in_month(year, month))});
}

int64_t ticks_of(Interval interval, const Type& type) {
  return type.unit() == TimeUnit::Nanosecond ? interval.nanoseconds
                                             : divide_rounding<int64_t>(interval.nanoseconds, 1000);
}

// Months and days move the wall clock, and the rest is elapsed time.
template <int sign>
Kernel make_add_interval(const ResolvedCall& call, const QueryContext& context) {
  const WallClock clock(call.result, context);
  return row_kernel(call.result, [clock](int64_t timestamp, Interval interval) {
    if (clock.is_infinite(timestamp)) {
      return timestamp;
    }
    if (interval.months != 0) {
      const LocalTime time = clock.split(timestamp);
      timestamp =
          clock.join({add_months(time.days, sign * int64_t{interval.months}), time.nanoseconds});
    }
    if (interval.days != 0) {
      const LocalTime time = clock.split(timestamp);
      timestamp = clock.join({time.days + (sign * int64_t{interval.days}), time.nanoseconds});
    }
    return clock.checked(timestamp + (sign * Int128{ticks_of(interval, clock.type())}));
  });
}

template <int sign>
Kernel make_add_to_time(const ResolvedCall& call, const QueryContext& /*context*/) {
  return row_kernel(call.result, [type = call.result](int64_t time, Interval interval) {
    const int64_t day = seconds_per_day * type.ticks_per_second();
    return ((time % day) + (sign * (ticks_of(interval, type) % day)) + day) % day;
  });
}

Kernel make_date_plus_time(const ResolvedCall& call, const QueryContext& context) {
  const WallClock clock(call.result, context);
  return row_kernel(call.result, [clock](int32_t date, int64_t time) {
    if (!is_finite_date(date)) {
      return date < 0 ? -infinite_timestamp : infinite_timestamp;
    }
    return clock.join({date, time * clock.nanoseconds_per_tick()});
  });
}

// Whole days of 24 hours between timestamps are given as days.
Kernel make_difference(const ResolvedCall& call, const QueryContext& /*context*/) {
  const WallClock clock(call.arguments[0].type, TimeZone());
  return row_kernel(call.result, [clock](int64_t left, int64_t right) {
    if (clock.is_infinite(left) || clock.is_infinite(right)) {
      throw_infinite_difference();
    }
    const Int128 elapsed = (Int128{left} - right) * clock.nanoseconds_per_tick();
    const Int128 days = clock.type().id() == TypeId::Time ? 0 : elapsed / nanoseconds_per_day;
    return WideInterval{0, days, elapsed - (days * nanoseconds_per_day)}.narrow();
  });
}

Interval subtract_intervals(Interval left, Interval right) {
  return add_intervals(left, negate_interval(right));
}

void add_additions(Library& library) {
  using enum TypeId;
  library.add(
      {"+", "date + days; date + time; timestamp + interval; time + interval; interval + interval",
       "Months and days are added on the calendar, in the session's time zone for a TIMESTAMPTZ."},
      {{{Interval, Interval}, Interval, per_row(add_intervals), may_fail},
       {{Date, Int64}, Date, per_row(add_days<1>), may_fail},
       {{Int64, Date}, Date, swapped(per_row(add_days<1>)), may_fail},
       {{Timestamp, Interval}, Timestamp, make_add_interval<1>, may_fail},
       {{Interval, Timestamp}, Timestamp, swapped(make_add_interval<1>), may_fail},
       {{TimestampTz, Interval}, TimestampTz, make_add_interval<1>, may_fail},
       {{Interval, TimestampTz}, TimestampTz, swapped(make_add_interval<1>), may_fail},
       {{Time, Interval}, Time, make_add_to_time<1>},
       {{Interval, Time}, Time, swapped(make_add_to_time<1>)},
       {{Date, Time}, Timestamp, make_date_plus_time, may_fail},
       {{Time, Date}, Timestamp, swapped(make_date_plus_time), may_fail}});
}

void add_subtractions(Library& library) {
  using enum TypeId;
  library.add({"-", "date - date; date - days; timestamp - timestamp; timestamp - interval",
               "Dates differ by a number of days, and times and timestamps by an interval."},
              {{{Date, Date}, Int32, per_row(subtract_dates), may_fail},
               {{Timestamp, Timestamp}, Interval, make_difference, may_fail},
               {{TimestampTz, TimestampTz}, Interval, make_difference, may_fail},
               {{Time, Time}, Interval, make_difference},
               {{Interval, Interval}, Interval, per_row(subtract_intervals), may_fail},
               {{Date, Int64}, Date, per_row(add_days<-1>), may_fail},
               {{Timestamp, Interval}, Timestamp, make_add_interval<-1>, may_fail},
               {{TimestampTz, Interval}, TimestampTz, make_add_interval<-1>, may_fail},
               {{Time, Interval}, Time, make_add_to_time<-1>},
               {{Interval}, Interval, per_row(negate_interval), may_fail}});
}

}  // namespace

void add_temporal_arithmetic(Library& library) {
  using enum TypeId;
  add_additions(library);
  add_subtractions(library);
  library.add({"*", "interval * number", ""},
              {{{Interval, Float64}, Interval, per_row(multiply_interval), may_fail},
               {{Float64, Interval}, Interval, swapped(per_row(multiply_interval)), may_fail}});
  library.add({"/", "interval / number", ""},
              {{{Interval, Float64}, Interval, per_row(divide_interval), may_fail}});
}

}  // namespace trawl
