#include "function/interval.h"

#include <cmath>

#include "function/datetime_text.h"
#include "function/decimal.h"
#include "function/kernel.h"
#include "function/number_text.h"
#include "function/time_field.h"

namespace trawl {
namespace {

double round_to_millionths(double value) {
  return std::rint(value * 1e6) / 1e6;
}

template <class Scale>
Interval scale_interval(Interval interval, Scale scale) {
  // An interval of whole microseconds stays one, as it does in PostgreSQL.
  const int64_t tick = interval.nanoseconds % 1000 == 0 ? 1000 : 1;
  const int64_t whole_ticks = interval.nanoseconds / tick;
  const double months = scale(interval.months);
  const double days = scale(interval.days);
  const double ticks = scale(static_cast<double>(whole_ticks));
  if (!(std::abs(months) + std::abs(days) + std::abs(ticks) < 1e20)) {
    throw_datetime_overflow(TypeId::Interval);
  }
  const double month_days = round_to_millionths((months - std::trunc(months)) * 30);
  const double seconds = round_to_millionths(
      (days - std::trunc(days) + month_days - std::trunc(month_days)) * seconds_per_day);
  const double carried_days = std::trunc(seconds / seconds_per_day);
  const double spilled = (seconds - (carried_days * seconds_per_day)) * (tick == 1 ? 1e9 : 1e6);
  return WideInterval{static_cast<Int128>(months),
                      static_cast<Int128>(std::trunc(days) + std::trunc(month_days) + carried_days),
                      static_cast<Int128>(std::rint(ticks + spilled)) * tick}
      .narrow();
}

// The day of the month is kept, unless the month is too short for it.
int64_t add_months(int64_t days, int64_t months) {
  const CivilDate date = civil_from_days(days);
  const int64_t total = (date.year * 12) + date.month - 1 + months;
  const int64_t year = floor_divide<int64_t>(total, 12);
  const auto month = static_cast<int>(total - (year * 12)) + 1;
  return days_from_civil({year, month, std::min(date.day, days_in_month(year, month))});
}

// A number of some unit, in billionths.
void add_quantity(WideInterval& sum, Int128 billionths, TimeField unit) {
  constexpr Int128 billion = nanoseconds_per_second;
  if (unit >= TimeField::Year) {
    sum.months += static_cast<Int128>(
        std::rint(static_cast<long double>(billionths * months_in(unit)) / 1e9L));
  } else if (unit >= TimeField::Month) {
    const Int128 months = billionths * months_in(unit);
    sum.months += months / billion;
    add_quantity(sum, months % billion * 30, TimeField::Day);
  } else if (unit >= TimeField::Day) {
    const Int128 days = billionths * (unit == TimeField::Week ? 7 : 1);
    sum.days += days / billion;
    sum.nanoseconds += days % billion * seconds_per_day;
  } else {
    sum.nanoseconds += (billionths / billion * nanoseconds_in(unit)) +
                       (billionths % billion * nanoseconds_in(unit) / billion);
  }
}

// An unsigned number, in billionths.
std::optional<Int128> read_quantity(TextScanner& scanner) {
  const std::string_view whole = scanner.take_digits();
  const std::string_view fraction = scanner.accept('.') ? scanner.take_digits() : "";
  if (whole.empty() && fraction.empty()) {
    return std::nullopt;
  }
  return (Int128{digits_value(whole)} * nanoseconds_per_second) + fraction_to_nanoseconds(fraction);
}

std::optional<Fault> read_iso_interval(TextScanner& scanner, WideInterval& sum) {
  using enum TimeField;
  constexpr std::array date_units = {Year, Month, Week, Day};
  constexpr std::array time_units = {Hour, Minute, Second};
  bool in_time = false;
  do {
    in_time = scanner.accept("t") || in_time;
    const int sign = scanner.take_sign();
    const std::optional<Int128> quantity = read_quantity(scanner);
    const size_t unit =
        std::string_view(in_time ? "HMS" : "YMWD").find(ascii_upper(scanner.peek()));
    if (!quantity || unit == std::string_view::npos) {
      return Fault::Malformed;
    }
    scanner.take(1);
    add_quantity(sum, sign * *quantity, in_time ? time_units.at(unit) : date_units.at(unit));
  } while (!scanner.at_end());
  return std::nullopt;
}

// What follows the first colon of 4:05, 4:05:06.7 or 5:06.7.
std::optional<Fault> read_clock_part(TextScanner& scanner, int sign, Int128 first,
                                     WideInterval& sum) {
  constexpr Int128 sixty = 60 * nanoseconds_per_second;
  const std::optional<Int128> second = read_quantity(scanner);
  const bool has_third = scanner.accept(':');
  const std::optional<Int128> third = has_third ? read_quantity(scanner) : 0;
  if (!second || !third) {
    return Fault::Malformed;
  }
  if (*second >= sixty || *third > sixty) {
    return Fault::OutOfRange;
  }
  const bool has_hours = has_third || *second % nanoseconds_per_second == 0;
  sum.nanoseconds += sign * ((((first * 60) + *second) * (has_hours ? 60 : 1)) + *third);
  return std::nullopt;
}

std::optional<Fault> read_interval_part(TextScanner& scanner, WideInterval& sum) {
  const int sign = scanner.take_sign();
  scanner.skip_spaces();
  const std::optional<Int128> quantity = read_quantity(scanner);
  if (!quantity) {
    return Fault::Malformed;
  }
  if (scanner.accept(':')) {
    return read_clock_part(scanner, sign, *quantity, sum);
  }
  if (is_digit(scanner.peek(1)) && scanner.accept('-')) {
    const int64_t months = digits_value(scanner.take_digits());
    sum.months += sign * ((*quantity / nanoseconds_per_second * 12) + months);
    return months < 12 ? std::nullopt : std::optional(Fault::OutOfRange);
  }
  scanner.skip_spaces();
  std::optional<TimeField> unit = TimeField::Second;
  if (is_letter(scanner.peek())) {
    unit = find_time_field(scanner.take_while(is_letter));
  } else if (!scanner.at_end()) {
    // A bare number is days only before a time.
    TextScanner ahead = scanner;
    ahead.take_sign();
    ahead.take_digits();
    unit = ahead.accept(':') ? std::optional(TimeField::Day) : std::nullopt;
  }
  if (!unit || *unit > TimeField::Millennium) {
    return Fault::Malformed;
  }
  add_quantity(sum, sign * *quantity, *unit);
  return std::nullopt;
}

std::optional<Fault> read_verbose_interval(TextScanner& scanner, WideInterval& sum) {
  scanner.accept('@');
  scanner.skip_spaces();
  do {
    if (const std::optional<Fault> fault = read_interval_part(scanner, sum)) {
      return fault;
    }
    scanner.accept(',');
    scanner.skip_spaces();
    if (equal_ignoring_case(scanner.rest(), "ago")) {
      sum = {-sum.months, -sum.days, -sum.nanoseconds};
      break;
    }
  } while (!scanner.at_end());
  return std::nullopt;
}

}  // namespace

std::optional<Interval> WideInterval::try_narrow() const {
  const Interval narrowed{static_cast<int32_t>(months), static_cast<int32_t>(days),
                          static_cast<int64_t>(nanoseconds)};
  const bool fits =
      narrowed.months == months && narrowed.days == days && narrowed.nanoseconds == nanoseconds;
  return fits ? std::optional(narrowed) : std::nullopt;
}

Interval WideInterval::narrow() const {
  const std::optional<Interval> narrowed = try_narrow();
  if (!narrowed) {
    throw_datetime_overflow(TypeId::Interval);
  }
  return *narrowed;
}

Interval add_intervals(Interval left, Interval right) {
  return WideInterval{Int128{left.months} + right.months, Int128{left.days} + right.days,
                      Int128{left.nanoseconds} + right.nanoseconds}
      .narrow();
}

Interval negate_interval(Interval interval) {
  return WideInterval{-Int128{interval.months}, -Int128{interval.days},
                      -Int128{interval.nanoseconds}}
      .narrow();
}

Interval multiply_interval(Interval interval, double factor) {
  return scale_interval(interval, [factor](double part) { return part * factor; });
}

Interval divide_interval(Interval interval, double divisor) {
  if (divisor == 0) {
    throw_division_by_zero();
  }
  return scale_interval(interval, [divisor](double part) { return part / divisor; });
}

int64_t elapsed_ticks(Interval interval, TimeUnit unit) {
  return unit == TimeUnit::Nanosecond ? interval.nanoseconds
                                      : divide_rounding<int64_t>(interval.nanoseconds, 1000);
}

int64_t add_to_timestamp(const WallClock& clock, int64_t timestamp, Interval interval) {
  if (clock.is_infinite(timestamp)) {
    return timestamp;
  }
  if (interval.months != 0) {
    const LocalTime time = clock.split(timestamp);
    timestamp = clock.join({add_months(time.days, interval.months), time.nanoseconds});
  }
  if (interval.days != 0) {
    const LocalTime time = clock.split(timestamp);
    timestamp = clock.join({time.days + interval.days, time.nanoseconds});
  }
  return clock.checked(Int128{timestamp} + elapsed_ticks(interval, clock.type().unit()));
}

void append_interval(std::string& out, Interval interval) {
  const size_t start = out.size();
  bool after_negative = false;
  const auto begin_part = [&](int64_t value) {
    out += out.size() > start ? " " : "";
    out += after_negative && value > 0 ? "+" : "";
    after_negative = value < 0;
  };
  const auto append_part = [&](int64_t value, std::string_view unit) {
    if (value != 0) {
      begin_part(value);
      append_decimal(out, value);
      out.append(" ").append(unit).append(value == 1 ? "" : "s");
    }
  };
  append_part(interval.months / 12, "year");
  append_part(interval.months % 12, "mon");
  append_part(interval.days, "day");
  if (interval.nanoseconds != 0 || out.size() == start) {
    begin_part(interval.nanoseconds);
    const auto bits = static_cast<uint64_t>(interval.nanoseconds);
    append_clock_time(out += after_negative ? "-" : "", after_negative ? -bits : bits);
  }
}

Converted<Interval> parse_interval(std::string_view text) {
  // The bound keeps the sums within 128 bits, and no sensible interval comes near it.
  constexpr size_t longest = 256;
  TextScanner scanner(trim_spaces(text));
  if (scanner.rest().size() > longest) {
    return Fault::Malformed;
  }
  WideInterval sum;
  if (const std::optional<Fault> fault = scanner.accept("p")
                                             ? read_iso_interval(scanner, sum)
                                             : read_verbose_interval(scanner, sum)) {
    return *fault;
  }
  const std::optional<Interval> interval = sum.try_narrow();
  return interval ? Converted(*interval) : Fault::OutOfRange;
}

}  // namespace trawl
