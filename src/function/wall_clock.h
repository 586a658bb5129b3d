// Between the stored values of dates, times and timestamps, and what a calendar and a clock show.

#pragma once

#include <optional>

#include "base/query_context.h"
#include "column/type.h"
#include "function/calendar.h"
#include "function/time_zone.h"

namespace trawl {

struct LocalTime {
  int64_t days = 0;         // since 1970-01-01
  int64_t nanoseconds = 0;  // since midnight
};

class WallClock {
 public:
  // The zone matters for TIMESTAMPTZ alone.
  WallClock(const Type& type, const TimeZone& zone);
  WallClock(const Type& type, const QueryContext& context);

  const Type& type() const { return type_; }
  const TimeZone& zone() const { return zone_; }

  // Whether it is the usual kind of timestamp, whose days are all alike.
  bool counts_utc_microseconds() const {
    return (type_.id() == TypeId::Timestamp || type_.id() == TypeId::TimestampTz) &&
           type_.unit() == TimeUnit::Microsecond && zone_.is_utc();
  }

  // The stored value of 'infinity'. No time of day is infinite.
  int64_t infinity() const {
    return type_.id() == TypeId::Date ? infinite_date : infinite_timestamp;
  }
  bool is_infinite(int64_t stored) const { return stored >= limit_ || stored <= -limit_; }

  // The value is finite. A time of day is on day 0.
  LocalTime split(int64_t stored) const {
    if (type_.id() == TypeId::Date) {
      return {stored, 0};
    }
    if (type_.id() == TypeId::Time) {
      return {0, stored * nanoseconds_per_tick()};
    }
    const LocalTime utc =
        type_.unit() == TimeUnit::Microsecond ? split_ticks<1000>(stored) : split_ticks<1>(stored);
    return zone_.is_utc() ? utc : shift(utc, offset_at(stored));
  }

  // Drops what the type does not hold. Empty if out of range. The nanoseconds are not negative,
  // and may run into later days.
  std::optional<int64_t> try_join(LocalTime time) const;
  // The same at a given offset from UTC.
  std::optional<int64_t> try_join(LocalTime time, int32_t offset) const;
  // Throws datetime_overflow.
  int64_t join(LocalTime time) const;
  // Throws datetime_overflow unless this is a finite value of the type.
  int64_t checked(Int128 stored) const;

  int32_t offset_at(int64_t stored) const {
    return zone_.offset_at(floor_divide(stored, type_.ticks_per_second()));
  }
  int64_t nanoseconds_per_tick() const { return type_.unit() == TimeUnit::Microsecond ? 1000 : 1; }

 private:
  template <int64_t tick>
  static LocalTime split_ticks(int64_t ticks) {
    constexpr int64_t per_day = nanoseconds_per_day / tick;
    const int64_t rest = ticks % per_day;
    return {floor_divide(ticks, per_day), (rest < 0 ? rest + per_day : rest) * tick};
  }
  static LocalTime shift(LocalTime time, int32_t seconds);

  Type type_;
  TimeZone zone_;
  int64_t limit_;
};

[[noreturn, gnu::cold]] void throw_datetime_overflow(const Type& type);

}  // namespace trawl
