// TimescaleDB's time_bucket.

#include "function/library.h"
#include "function/wall_clock.h"

namespace trawl {
namespace {

constexpr int64_t first_of_2000 = days_from_civil({2000, 1, 1});
// A Monday, so that buckets of weeks start on one.
constexpr int64_t default_origin_day = first_of_2000 + 2;

int64_t month_number(int64_t days) {
  const CivilDate date = civil_from_days(days);
  return (12 * date.year) + date.month - 1;
}

LocalTime bucket_of_months(int64_t months, LocalTime time, LocalTime origin) {
  const int64_t first = month_number(origin.days);
  const int64_t start = first + (floor_divide(month_number(time.days) - first, months) * months);
  const auto year = floor_divide<int64_t>(start, 12);
  return {days_from_civil({year, static_cast<int>(start - (12 * year)) + 1, 1})};
}

LocalTime bucket_of_span(Int128 span, LocalTime time, LocalTime origin) {
  const auto instant = [](LocalTime of) {
    return (Int128{of.days} * nanoseconds_per_day) + of.nanoseconds;
  };
  const Int128 start =
      instant(origin) + (floor_divide(instant(time) - instant(origin), span) * span);
  const Int128 days = floor_divide(start, Int128{nanoseconds_per_day});
  return {static_cast<int64_t>(days), static_cast<int64_t>(start - (days * nanoseconds_per_day))};
}

int64_t bucket_of(const WallClock& clock, Interval width, int64_t stored, LocalTime origin) {
  Interval rest = width;
  rest.months = 0;
  if (width.months != 0 && rest.span() != 0) {
    throw error(sqlstate::feature_not_supported, "a bucket cannot mix months with days or hours");
  }
  if (width.span() <= 0) {
    throw error(sqlstate::invalid_parameter_value, "a bucket must be wider than zero");
  }
  if (clock.is_infinite(stored)) {
    return stored;
  }
  return clock.join(width.months != 0 ? bucket_of_months(width.months, clock.split(stored), origin)
                                      : bucket_of_span(width.span(), clock.split(stored), origin));
}

template <class T>
Kernel make_time_bucket(const ResolvedCall& call, const QueryContext& /*context*/) {
  const WallClock clock(call.result, TimeZone());
  if (call.arguments.size() == 2) {
    return row_kernel(call.result, [clock](Interval width, T stored) {
      return static_cast<T>(bucket_of(clock, width, stored, {default_origin_day}));
    });
  }
  return row_kernel(call.result, [clock](Interval width, T stored, T origin) {
    return static_cast<T>(bucket_of(clock, width, stored, clock.split(clock.checked(origin))));
  });
}

}  // namespace

void add_time_bucket(Library& library) {
  using enum TypeId;
  library.add(
      {"time_bucket", "time_bucket(width, date or timestamp [, origin])",
       "The start of the bucket that holds it, in UTC. Buckets count from the origin, "
       "2000-01-03 by default, and those of months from the start of its month."},
      {{{Interval, Date}, Date, make_time_bucket<int32_t>, may_fail},
       {{Interval, Date, Date}, Date, make_time_bucket<int32_t>, may_fail},
       {{Interval, Timestamp}, Timestamp, make_time_bucket<int64_t>, may_fail},
       {{Interval, Timestamp, Timestamp}, Timestamp, make_time_bucket<int64_t>, may_fail},
       {{Interval, TimestampTz}, TimestampTz, make_time_bucket<int64_t>, may_fail},
       {{Interval, TimestampTz, TimestampTz}, TimestampTz, make_time_bucket<int64_t>, may_fail}});
}

}  // namespace trawl
