#include "function/wall_clock.h"

#include "base/error.h"

namespace trawl {

WallClock::WallClock(const Type& type, const TimeZone& zone)
    : type_(type),
      zone_(type.id() == TypeId::TimestampTz ? zone : TimeZone()),
      // Files may hold dates beyond the limit. They count as infinite.
      limit_(type.id() == TypeId::Date ? date_limit + 1 : infinite_timestamp) {}

WallClock::WallClock(const Type& type, const QueryContext& context)
    : WallClock(type, type.id() == TypeId::TimestampTz ? TimeZone::named(context.timezone)
                                                       : TimeZone()) {}

LocalTime WallClock::shift(LocalTime time, int32_t seconds) {
  const LocalTime moved = split_ticks<1>(time.nanoseconds + (seconds * nanoseconds_per_second));
  return {time.days + moved.days, moved.nanoseconds};
}

std::optional<int64_t> WallClock::try_join(LocalTime time) const {
  if (time.days < -date_limit - 2 || time.days > date_limit + 2) {
    return std::nullopt;
  }
  const int64_t seconds =
      (time.days * seconds_per_day) + (time.nanoseconds / nanoseconds_per_second);
  return try_join(time, zone_.offset_at_local(seconds));
}

std::optional<int64_t> WallClock::try_join(LocalTime time, int32_t offset) const {
  const int64_t ticks =
      type_.unit() == TimeUnit::Microsecond ? time.nanoseconds / 1000 : time.nanoseconds;
  if (type_.id() == TypeId::Time) {
    return ticks;
  }
  const Int128 seconds = (Int128{time.days} * seconds_per_day) - offset;
  const Int128 stored =
      type_.id() == TypeId::Date ? time.days : (seconds * type_.ticks_per_second()) + ticks;
  if (stored >= limit_ || stored <= -limit_) {
    return std::nullopt;
  }
  return static_cast<int64_t>(stored);
}

int64_t WallClock::join(LocalTime time) const {
  return checked(try_join(time).value_or(limit_));
}

int64_t WallClock::checked(Int128 stored) const {
  if (stored >= limit_ || stored <= -limit_) {
    throw_datetime_overflow(type_);
  }
  return static_cast<int64_t>(stored);
}

void throw_datetime_overflow(const Type& type) {
  throw error(sqlstate::datetime_overflow, "{} out of range", type.to_string());
}

}  // namespace trawl
