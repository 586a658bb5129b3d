#include "python/native/temporal_values.h"

#include <datetime.h>
#include <fmt/core.h>

#include <chrono>

#include "trawl/error.h"

namespace trawl::python {
namespace {

namespace chrono = std::chrono;
using namespace std::chrono_literals;

struct MonthDayNano {
  int32_t months;
  int32_t days;
  int64_t nanoseconds;
};

Error out_of_range(std::string_view python_type) {
  return Error("22008", fmt::format("a value is outside the range of Python's {}", python_type))
      .with_hint("Cast the column to TEXT, or fetch it with to_arrow().");
}

struct Date {
  explicit Date(chrono::days since_1970) {
    const chrono::sys_days point(since_1970);
    if (point < chrono::sys_days(1y / 1 / 1) || point > chrono::sys_days(9999y / 12 / 31)) {
      throw out_of_range("years 1 to 9999");
    }
    const chrono::year_month_day parts(point);
    year = static_cast<int>(parts.year());
    month = static_cast<int>(static_cast<unsigned>(parts.month()));
    day = static_cast<int>(static_cast<unsigned>(parts.day()));
  }

  int year;
  int month;
  int day;
};

struct Clock {
  explicit Clock(chrono::microseconds since_midnight)
      : hour(static_cast<int>(since_midnight / 1h)),
        minute(static_cast<int>(since_midnight % 1h / 1min)),
        second(static_cast<int>(since_midnight % 1min / 1s)),
        microsecond(static_cast<int>(since_midnight % 1s / 1us)) {}

  int hour;
  int minute;
  int second;
  int microsecond;
};

template <typename Unit>
chrono::microseconds microseconds_at(const ArrowArray& array, int64_t index) {
  return chrono::floor<chrono::microseconds>(Unit(slot<int64_t>(array, index)));
}

nb::object date(const ArrowArray& array, int64_t index) {
  const Date parts(chrono::days(slot<int32_t>(array, index)));
  return checked(PyDate_FromDate(parts.year, parts.month, parts.day));
}

template <typename Unit>
nb::object time(const ArrowArray& array, int64_t index) {
  const chrono::microseconds since_midnight = microseconds_at<Unit>(array, index);
  if (since_midnight < 0h || since_midnight >= 24h) {
    throw out_of_range("time");
  }
  const Clock clock(since_midnight);
  return checked(PyTime_FromTime(clock.hour, clock.minute, clock.second, clock.microsecond));
}

// The engine exports a timestamp either without a zone or in UTC.
template <typename Unit>
ValueConverter timestamp_converter(std::string_view zone_name) {
  PyObject* zone = zone_name.empty() ? Py_None : PyDateTime_TimeZone_UTC;
  return [zone](const ArrowArray& array, int64_t index) {
    const chrono::microseconds since_1970 = microseconds_at<Unit>(array, index);
    const Date day(chrono::floor<chrono::days>(since_1970));
    const Clock clock((since_1970 % 24h + 24h) % 24h);
    return checked(PyDateTimeAPI->DateTime_FromDateAndTime(
        day.year, day.month, day.day, clock.hour, clock.minute, clock.second, clock.microsecond,
        zone, PyDateTimeAPI->DateTimeType));
  };
}

// A timedelta has no months. As in psycopg, a year counts as 365 days and a month as 30.
nb::object interval(const ArrowArray& array, int64_t index) {
  constexpr int64_t most_days = 999'000'000;
  const MonthDayNano& value = slot<MonthDayNano>(array, index);
  const chrono::nanoseconds rest(value.nanoseconds);
  const int64_t days =
      int64_t{value.months} / 12 * 365 + int64_t{value.months} % 12 * 30 + value.days + rest / 24h;
  if (std::abs(days) > most_days) {
    throw out_of_range("timedelta");
  }
  return checked(PyDelta_FromDSU(static_cast<int>(days), static_cast<int>(rest % 24h / 1s),
                                 static_cast<int>(rest % 1s / 1us)));
}

}  // namespace

ValueConverter temporal_converter(std::string_view format) {
  if (!PyDateTimeAPI) {
    PyDateTime_IMPORT;
    if (!PyDateTimeAPI) {
      throw nb::python_error();
    }
  }
  if (format.starts_with("tsu:")) {
    return timestamp_converter<chrono::microseconds>(format.substr(4));
  }
  if (format.starts_with("tsn:")) {
    return timestamp_converter<chrono::nanoseconds>(format.substr(4));
  }
  return format == "tdD"   ? date
         : format == "ttu" ? time<chrono::microseconds>
         : format == "ttn" ? time<chrono::nanoseconds>
         : format == "tin" ? interval
                           : nullptr;
}

}  // namespace trawl::python
