// + - * and / on dates, times, timestamps and intervals.

#include <array>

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

template <int sign>
Kernel make_add_interval(const ResolvedCall& call, const QueryContext& context) {
  const WallClock clock(call.result, context);
  return row_kernel(call.result, [clock](int64_t timestamp, Interval interval) {
    return add_to_timestamp(clock, timestamp, sign > 0 ? interval : negate_interval(interval));
  });
}

template <int sign>
Kernel make_add_to_time(const ResolvedCall& call, const QueryContext& /*context*/) {
  return row_kernel(call.result, [type = call.result](int64_t time, Interval interval) {
    const int64_t day = seconds_per_day * type.ticks_per_second();
    return ((time % day) + (sign * (elapsed_ticks(interval, type.unit()) % day)) + day) % day;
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
