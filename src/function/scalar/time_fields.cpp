// Taking dates, times and intervals apart: extract, date_part, date_trunc and date_bin.

#include <array>

#include "function/cast.h"
#include "function/decimal.h"
#include "function/library.h"
#include "function/time_field.h"
#include "function/wall_clock.h"

namespace trawl {
namespace {

bool can_extract(TimeField field, TypeId type) {
  using enum TimeField;
  if (type == TypeId::Time) {
    return field <= Hour || field == Epoch;
  }
  if (type == TypeId::Interval) {
    return (field <= Millennium && field != Week) || field == Epoch;
  }
  return field < Offset || type == TypeId::TimestampTz;
}

bool can_truncate(TimeField field, TypeId type) {
  return field <= TimeField::Millennium && (field != TimeField::Week || type != TypeId::Interval);
}

using FieldTest = bool (*)(TimeField, TypeId);

TimeField field_named(std::string_view name, const Type& type, FieldTest is_allowed) {
  const std::optional<TimeField> field = find_time_field(name);
  if (!field || (is_allowed == can_truncate && *field > TimeField::Millennium)) {
    throw error(sqlstate::invalid_parameter_value, "unit \"{}\" not recognized for type {}", name,
                type.to_string());
  }
  if (!is_allowed(*field, type.id())) {
    throw error(sqlstate::feature_not_supported, "unit \"{}\" not supported for type {}", name,
                type.to_string());
  }
  return *field;
}

template <FieldTest is_allowed>
bool field_may_be_invalid(const ResolvedCall& call) {
  const Value* name = literal_argument(call, 0);
  const std::optional<TimeField> field = name ? find_time_field(name->as_string()) : std::nullopt;
  return !field || !is_allowed(*field, call.arguments[1].type.id());
}

// From a kernel of one argument for each field, one whose first argument names the field.
Kernel field_kernel(const ResolvedCall& call, FieldTest is_allowed,
                    std::function<Kernel(TimeField)> make) {
  const auto kernel_for = [is_allowed, make = std::move(make), name = std::string(),
                           kernel = Kernel()](Vectors arguments, size_t row) mutable -> Kernel& {
    if (const auto wanted = value_at<std::string_view>(arguments[0], row);
        !kernel || wanted != name) {
      kernel = make(field_named(wanted, arguments[1].type(), is_allowed));
      name = wanted;
    }
    return kernel;
  };
  return [kernel_for = kernel_for, type = call.result](Vectors arguments, size_t size) mutable {
    if (arguments[0].is_constant() && !arguments[0].is_null(0) && !arguments[1].may_have_nulls()) {
      return kernel_for(arguments, 0)(arguments.subspan(1), size);
    }
    VectorBuilder result(type);
    for (size_t row = 0; row < size; ++row) {
      if (arguments[0].is_null(row) || arguments[1].is_null(row)) {
        result.append_nulls();
        continue;
      }
      const size_t count = arguments[0].is_constant() ? size - row : 1;
      result.append(kernel_for(arguments, row)(std::array{arguments[1].slice(row, count)}, count));
      row += count - 1;
    }
    return result.finish();
  };
}

// `compute` takes the clock and a finite stored value.
template <class Result, class Compute>
Kernel clock_kernel(const Type& result, const WallClock& clock, Compute compute) {
  const auto for_type = [&]<class T>(T) {
    return row_kernel(result, [clock, compute](T stored) -> std::optional<Result> {
      return clock.is_infinite(stored) ? std::nullopt
                                       : std::optional<Result>(compute(clock, stored));
    });
  };
  return clock.type().id() == TypeId::Date ? for_type(int32_t{}) : for_type(int64_t{});
}

// There is no year 0, and the first century and millennium start with year 1.
int64_t era_count(int64_t year, int64_t length) {
  return year > 0 ? ceil_divide(year, length) : -ceil_divide(1 - year, length);
}

// Seconds and shorter fields are in ticks.
int64_t field_of(TimeField field, const WallClock& clock, int64_t stored) {
  const LocalTime time = clock.split(stored);
  switch (field) {
    case TimeField::Nanosecond:
    case TimeField::Microsecond:
    case TimeField::Millisecond:
    case TimeField::Second:
      return time.nanoseconds % nanoseconds_per_minute / clock.nanoseconds_per_tick();
    case TimeField::Minute:
      return time.nanoseconds / nanoseconds_per_minute % 60;
    case TimeField::Hour:
      return time.nanoseconds / nanoseconds_per_hour;
    case TimeField::Day:
      return civil_from_days(time.days).day;
    case TimeField::Week:
      return iso_week(time.days);
    case TimeField::Month:
      return civil_from_days(time.days).month;
    case TimeField::Quarter:
      return (civil_from_days(time.days).month + 2) / 3;
    case TimeField::Year:
    case TimeField::Century:
    case TimeField::Millennium:
      return era_count(civil_from_days(time.days).year, months_in(field) / 12);
    case TimeField::Decade:
      return floor_divide<int64_t>(civil_from_days(time.days).year, 10);
    case TimeField::DayOfWeek:
      return day_of_week(time.days);
    case TimeField::IsoDayOfWeek:
      return day_of_week(time.days - 1) + 1;
    case TimeField::DayOfYear:
      return day_of_year(time.days);
    case TimeField::IsoYear:
      return era_count(iso_year(time.days), 1);
    case TimeField::Epoch:
      return clock.type().id() == TypeId::Date ? stored * seconds_per_day : stored;
    case TimeField::Offset:
      return clock.offset_at(stored);
    case TimeField::OffsetHour:
      return clock.offset_at(stored) / 3600;
    case TimeField::OffsetMinute:
      return clock.offset_at(stored) / 60 % 60;
  }
  unreachable();
}

// Seconds and shorter fields are in nanoseconds.
Int128 field_of(TimeField field, Interval interval) {
  if (field == TimeField::Epoch) {
    // A year has 365.25 days, and another month 30.
    const Int128 hours = (Int128{interval.months / 12} * 8766) +
                         (((interval.months % 12 * 30) + Int128{interval.days}) * 24);
    return (hours * nanoseconds_per_hour) + interval.nanoseconds;
  }
  if (field >= TimeField::Month) {
    const int64_t count =
        (field < TimeField::Year ? interval.months % 12 : interval.months) / months_in(field);
    return count + (field == TimeField::Quarter ? 1 : 0);
  }
  if (field >= TimeField::Hour) {
    return field == TimeField::Day ? interval.days : interval.nanoseconds / nanoseconds_per_hour;
  }
  return field == TimeField::Minute ? interval.nanoseconds / nanoseconds_per_minute % 60
                                    : interval.nanoseconds % nanoseconds_per_minute;
}

int fraction_digits(TimeField field, int digits_of_second) {
  if (field == TimeField::Epoch) {
    return digits_of_second;
  }
  return field <= TimeField::Second ? digits_of_second - 9 + (3 * static_cast<int>(field)) : 0;
}

// The type of a field's value. As in PostgreSQL, an interval's seconds have six decimals.
Type field_type(TimeField field, const Type& source) {
  const int digits = source.unit() == TimeUnit::Nanosecond ? 9 : 6;
  if (field == TimeField::Epoch) {
    return source.id() == TypeId::Date ? capped_decimal(15, 0) : capped_decimal(17, digits);
  }
  if (field == TimeField::Day && source.id() == TypeId::Interval) {
    return capped_decimal(whole_digits(TypeId::Int32), 0);
  }
  return capped_decimal(field <= TimeField::Second ? 11 : 9,
                        std::max(0, fraction_digits(field, digits)));
}

Kernel interval_field_kernel(TimeField field, const Type& result) {
  const int64_t divisor = fraction_digits(field, 9) > 0 ? 1000 : 1;
  return visit_integer_type(result, [&]<class T>() {
    return row_kernel(result, [field, divisor](Interval interval) {
      return static_cast<T>(field_of(field, interval) / divisor);
    });
  });
}

Kernel extraction_kernel(TimeField field, const Type& source, const QueryContext& context) {
  const Type result = field_type(field, source);
  if (source.id() == TypeId::Interval) {
    return interval_field_kernel(field, result);
  }
  const WallClock clock(source, context);
  if (field == TimeField::Year) {
    return clock_kernel<int64_t>(result, clock, [](const WallClock& on, int64_t stored) {
      return era_count(civil_from_days(on.split(stored).days).year, 1);
    });
  }
  const int64_t factor = field == TimeField::Nanosecond ? clock.nanoseconds_per_tick() : 1;
  const auto compute = [field, factor](const WallClock& on, int64_t stored) {
    return field_of(field, on, stored) * factor;
  };
  return result.physical() == PhysicalType::Int64 ? clock_kernel<int64_t>(result, clock, compute)
                                                  : clock_kernel<Int128>(result, clock, compute);
}

Kernel extract_as(TimeField field, const Type& source, const Type& result,
                  const QueryContext& context) {
  return [extract = extraction_kernel(field, source, context),
          cast = make_cast_kernel(field_type(field, source), result, CastFailure::Raise, context)](
             Vectors arguments, size_t size) {
    return cast(std::array{extract(arguments, size)}, size);
  };
}

Kernel make_extract(const ResolvedCall& call, const QueryContext& context) {
  return field_kernel(call, can_extract,
                      [source = call.arguments[1].type, result = call.result, &context](
                          TimeField field) { return extract_as(field, source, result, context); });
}

std::optional<Signature> resolve_date_part(Arguments arguments) {
  if (arguments.size() != 2 || !can_cast(arguments[0].type, TypeId::Text, CastContext::Implicit)) {
    return std::nullopt;
  }
  const Type source = is_untyped(arguments[1].type) ? TypeId::Timestamp : arguments[1].type;
  if (source.id() < TypeId::Date || source.id() > TypeId::Interval) {
    return std::nullopt;
  }
  return Signature{{TypeId::Text, source}, TypeId::Float64};
}

std::optional<Signature> resolve_extract(Arguments arguments) {
  std::optional<Signature> signature = resolve_date_part(arguments);
  if (const Value* name = signature ? literal_argument({arguments, Type()}, 0) : nullptr) {
    const Type& source = signature->arguments[1];
    signature->result = field_type(field_named(name->as_string(), source, can_extract), source);
  }
  return signature;
}

// year(x) and its like.
Definition shorthand(TimeField field) {
  const auto resolve = [field](Arguments arguments) -> std::optional<Signature> {
    const std::optional<Signature> full =
        arguments.size() == 1 ? resolve_date_part(std::array{Argument{TypeId::Text}, arguments[0]})
                              : std::nullopt;
    if (!full || !can_extract(field, full->arguments[1].id())) {
      return std::nullopt;
    }
    return Signature{{full->arguments[1]}, TypeId::Int64};
  };
  return {resolve, [field](const ResolvedCall& call, const QueryContext& context) {
            return extract_as(field, call.arguments[0].type, call.result, context);
          }};
}

int64_t first_day_of(TimeField field, int64_t days) {
  if (field <= TimeField::Week) {
    return field == TimeField::Week ? monday_of_week(days) : days;
  }
  const CivilDate date = civil_from_days(days);
  if (field <= TimeField::Year) {
    const auto months = static_cast<int>(months_in(field));
    return days_from_civil({date.year, ((date.month - 1) / months * months) + 1, 1});
  }
  const int64_t years = months_in(field) / 12;
  const int64_t first = field == TimeField::Decade ? 0 : 1;
  return days_from_civil({(floor_divide(date.year - first, years) * years) + first, 1, 1});
}

// For microseconds in UTC. A constant unit spares each row a division.
template <int64_t seconds>
Kernel plain_truncation_kernel(const WallClock& clock) {
  return row_kernel(clock.type(), [](int64_t stored) {
    constexpr int64_t unit = seconds * 1'000'000;
    const Int128 start = Int128{floor_divide(stored, unit)} * unit;
    return stored >= infinite_timestamp || stored <= -infinite_timestamp
               ? stored
               : static_cast<int64_t>(std::max<Int128>(start, -infinite_timestamp));
  });
}

Kernel truncation_kernel(TimeField field, const WallClock& clock) {
  if (clock.counts_utc_microseconds()) {
    if (field == TimeField::Day) {
      return plain_truncation_kernel<seconds_per_day>(clock);
    }
    if (field == TimeField::Hour) {
      return plain_truncation_kernel<3600>(clock);
    }
    if (field == TimeField::Minute) {
      return plain_truncation_kernel<60>(clock);
    }
  }
  const int64_t unit = nanoseconds_in(std::min(field, TimeField::Day));
  return row_kernel(clock.type(), [field, clock, unit](int64_t stored) {
    if (clock.is_infinite(stored)) {
      return stored;
    }
    const LocalTime time = clock.split(stored);
    // Short units keep the offset, which tells the two passes of a repeated hour apart.
    const std::optional<int64_t> start =
        field >= TimeField::Day
            ? clock.try_join({first_day_of(field, time.days), 0})
            : clock.try_join({time.days, time.nanoseconds / unit * unit}, clock.offset_at(stored));
    return start.value_or(-infinite_timestamp);
  });
}

Interval truncate_interval(TimeField field, Interval interval) {
  if (field >= TimeField::Month) {
    return {static_cast<int32_t>(interval.months / months_in(field) * months_in(field))};
  }
  const int64_t unit = nanoseconds_in(field);
  return {interval.months, interval.days,
          field == TimeField::Day ? 0 : interval.nanoseconds / unit * unit};
}

Kernel make_date_trunc(const ResolvedCall& call, const QueryContext& context) {
  return field_kernel(
      call, can_truncate, [clock = WallClock(call.result, context)](TimeField field) {
        if (clock.type().id() != TypeId::Interval) {
          return truncation_kernel(field, clock);
        }
        return row_kernel(clock.type(),
                          [field](Interval x) { return truncate_interval(field, x); });
      });
}

Kernel make_date_bin(const ResolvedCall& call, const QueryContext& /*context*/) {
  const WallClock clock(call.result, TimeZone());
  return row_kernel(call.result, [clock](Interval stride, int64_t stored, int64_t origin) {
    if (stride.months != 0) {
      throw error(sqlstate::feature_not_supported, "the stride of date_bin cannot hold months");
    }
    const Int128 ticks = stride.span() / clock.nanoseconds_per_tick();
    if (ticks <= 0) {
      throw error(sqlstate::datetime_overflow, "stride must be greater than zero");
    }
    return clock.is_infinite(stored)
               ? stored
               : clock.checked(origin + (floor_divide(Int128{stored} - origin, ticks) * ticks));
  });
}

}  // namespace

void add_time_fields(Library& library) {
  using enum TypeId;
  library.add({"extract", "extract(field FROM x)",
               "A field of a date, time, timestamp or interval, as a DECIMAL: `millennium`, "
               "`century`, `decade`, `year`, `quarter`, `month`, `week`, `day`, `hour`, `minute`, "
               "`second`, `milliseconds`, `microseconds`, `nanoseconds`, `dow`, `isodow`, `doy`, "
               "`isoyear`, `epoch`, `timezone`, `timezone_hour` or `timezone_minute`. NULL for "
               "an infinite value."},
              Definition{resolve_extract, make_extract, field_may_be_invalid<can_extract>});
  library.add({"date_part", "date_part(field, x)", "The same as a DOUBLE."},
              Definition{resolve_date_part, make_extract, field_may_be_invalid<can_extract>});
  library.add({"year", "year(x)", "The year, as a BIGINT."}, shorthand(TimeField::Year));
  library.add({"quarter", "quarter(x)", "The quarter, from 1."}, shorthand(TimeField::Quarter));
  library.add({"month", "month(x)", "The month, from 1."}, shorthand(TimeField::Month));
  library.add({"week", "week(x)", "The ISO week."}, shorthand(TimeField::Week));
  library.add({"day", "day(x)", "The day of the month."}, shorthand(TimeField::Day));
  library.add({"hour", "hour(x)", "The hour."}, shorthand(TimeField::Hour));
  library.add({"minute", "minute(x)", "The minute."}, shorthand(TimeField::Minute));
  const FailureTest bad_unit = field_may_be_invalid<can_truncate>;
  library.add({"date_trunc", "date_trunc(unit, x)",
               "A timestamp or an interval without what is finer than the unit. A date gives a "
               "TIMESTAMP."},
              {{{Text, Timestamp}, Timestamp, make_date_trunc, bad_unit},
               {{Text, TimestampTz}, TimestampTz, make_date_trunc, bad_unit},
               {{Text, Interval}, Interval, make_date_trunc, bad_unit}});
  library.add({"date_bin", "date_bin(stride, timestamp, origin)",
               "The start of the stride, counted from the origin, that holds the timestamp."},
              {{{Interval, Timestamp, Timestamp}, Timestamp, make_date_bin, may_fail},
               {{Interval, TimestampTz, TimestampTz}, TimestampTz, make_date_bin, may_fail}});
}

}  // namespace trawl
