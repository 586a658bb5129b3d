// Casts among dates, times, timestamps and intervals. They keep what the wall clock shows.

#include "function/cast/conversions.h"
#include "function/wall_clock.h"

namespace trawl {
namespace {

template <class From, class To>
Kernel clock_kernel(const Conversion& conversion, const WallClock& from, const WallClock& to) {
  const bool can_fail = cast_can_fail(conversion.from, conversion.to);
  return converting_kernel<From>(conversion, [=](From stored) -> Converted<To> {
    if (!from.is_infinite(stored)) {
      if (const std::optional<int64_t> joined = to.try_join(from.split(stored))) {
        return static_cast<To>(*joined);
      }
      if (can_fail) {
        return Fault::OutOfRange;
      }
    }
    // Also for the few hours that a change of zone pushes off the end of the range.
    return static_cast<To>(stored < 0 ? -to.infinity() : to.infinity());
  });
}

Kernel time_of_day_kernel(const WallClock& from, const WallClock& to) {
  return row_kernel(to.type(), [from, to](int64_t stored) {
    return from.is_infinite(stored) ? std::nullopt : to.try_join(from.split(stored), 0);
  });
}

int64_t date_to_timestamp(int32_t days) {
  if (days > date_limit || days < -date_limit) {
    return days < 0 ? -infinite_timestamp : infinite_timestamp;
  }
  return days * (seconds_per_day * 1'000'000);
}

int32_t timestamp_to_date(int64_t microseconds) {
  const int64_t days = floor_divide(microseconds, seconds_per_day * 1'000'000);
  if (microseconds == infinite_timestamp || days < -date_limit) {
    return days < 0 ? -infinite_date : infinite_date;
  }
  return static_cast<int32_t>(days);
}

}  // namespace

Kernel make_temporal_cast(const Conversion& conversion, const QueryContext& context) {
  const TypeId source = conversion.from.id();
  const TypeId target = conversion.to.id();
  // A change of unit alone must not pass through local time, which repeats an hour each year.
  const auto clock_for = [&](const Type& type) {
    return source == target ? WallClock(type, TimeZone()) : WallClock(type, context);
  };
  const WallClock from = clock_for(conversion.from);
  const WallClock to = clock_for(conversion.to);
  if (target == TypeId::Interval) {
    return row_kernel(conversion.to, [from](int64_t time) {
      return Interval{.nanoseconds = from.split(time).nanoseconds};
    });
  }
  if (source == TypeId::Interval) {
    return row_kernel(conversion.to, [to](Interval interval) {
      const int64_t rest = interval.nanoseconds % nanoseconds_per_day;
      return to.join({0, rest < 0 ? rest + nanoseconds_per_day : rest});
    });
  }
  if (target == TypeId::Time) {
    return time_of_day_kernel(from, to);
  }
  if (source == TypeId::Date && to.zone().is_utc() && to.nanoseconds_per_tick() == 1000) {
    return row_kernel(conversion.to, [](int32_t days) { return date_to_timestamp(days); });
  }
  if (source == TypeId::Date) {
    return clock_kernel<int32_t, int64_t>(conversion, from, to);
  }
  if (target == TypeId::Date && from.counts_utc_microseconds()) {
    return row_kernel(conversion.to, [](int64_t stored) { return timestamp_to_date(stored); });
  }
  if (target == TypeId::Date) {
    return clock_kernel<int64_t, int32_t>(conversion, from, to);
  }
  if (from.zone().is_utc() && to.zone().is_utc() &&
      conversion.from.unit() == conversion.to.unit()) {
    return [to](Vectors arguments, size_t) { return arguments[0].relabel(to.type()); };
  }
  return clock_kernel<int64_t, int64_t>(conversion, from, to);
}

}  // namespace trawl
