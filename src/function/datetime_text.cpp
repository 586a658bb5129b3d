#include "function/datetime_text.h"

#include <cstdlib>

#include "function/number_text.h"

namespace trawl {
namespace {

struct Fields {
  int64_t year = 1970;
  int64_t month = 1;
  int64_t day = 1;
  int64_t hour = 0;
  int64_t minute = 0;
  int64_t second = 0;
  int64_t nanosecond = 0;
  bool before_christ = false;
  std::optional<TimeZone> zone;
};

bool read_number(TextScanner& scanner, int64_t& number) {
  const std::string_view digits = scanner.take_digits();
  number = digits_value(digits);
  return !digits.empty();
}

bool read_year(TextScanner& scanner, int64_t& year) {
  return is_digit(scanner.peek(1)) && is_digit(scanner.peek(2)) && read_number(scanner, year);
}

bool read_month(TextScanner& scanner, int64_t& month) {
  if (is_digit(scanner.peek())) {
    return read_number(scanner, month);
  }
  const std::string_view word = scanner.take_while(is_letter);
  const auto* name = std::ranges::find_if(month_names, [word](std::string_view name) {
    return equal_ignoring_case(word, name) || equal_ignoring_case(word, name.substr(0, 3));
  });
  month = name - month_names.begin() + 1;
  return name != month_names.end();
}

bool read_date(TextScanner& scanner, Fields& fields) {
  const auto separator = [&] {
    const auto separates = [](char c) { return std::string_view(" -/.,").find(c) != SIZE_MAX; };
    return !scanner.take_while(separates, 2).empty();
  };
  const size_t digits = TextScanner(scanner).take_digits().size();
  if (digits == 8) {
    fields.year = digits_value(scanner.take(4));
    fields.month = digits_value(scanner.take(2));
    fields.day = digits_value(scanner.take(2));
    return true;
  }
  if (digits == 0) {
    return read_month(scanner, fields.month) && separator() && read_number(scanner, fields.day) &&
           separator() && read_year(scanner, fields.year);
  }
  if (digits <= 2) {
    return read_number(scanner, fields.day) && separator() && is_letter(scanner.peek()) &&
           read_month(scanner, fields.month) && separator() && read_year(scanner, fields.year);
  }
  return read_year(scanner, fields.year) && separator() && read_month(scanner, fields.month) &&
         separator() && read_number(scanner, fields.day);
}

bool read_time(TextScanner& scanner, Fields& fields) {
  if (TextScanner(scanner).take_digits().size() == 6) {
    fields.hour = digits_value(scanner.take(2));
    fields.minute = digits_value(scanner.take(2));
    fields.second = digits_value(scanner.take(2));
  } else if (!read_number(scanner, fields.hour) || !scanner.accept(':') ||
             !read_number(scanner, fields.minute) ||
             (scanner.accept(':') && !read_number(scanner, fields.second))) {
    return false;
  }
  if (scanner.accept('.')) {
    fields.nanosecond = fraction_to_nanoseconds(scanner.take_digits());
  }
  return true;
}

bool read_suffixes(TextScanner& scanner, Fields& fields) {
  for (scanner.skip_spaces(); !scanner.at_end(); scanner.skip_spaces()) {
    const std::string_view word = scanner.take_while([](char c) { return !is_space(c); });
    const bool afternoon = equal_ignoring_case(word, "pm");
    if (afternoon || equal_ignoring_case(word, "am")) {
      fields.hour = fields.hour > 12 ? INT32_MAX : (fields.hour % 12) + (afternoon ? 12 : 0);
    } else if (equal_ignoring_case(word, "bc")) {
      fields.before_christ = true;
    } else if (!equal_ignoring_case(word, "ad")) {
      if (fields.zone || is_digit(word.front())) {
        return false;
      }
      fields.zone = TimeZone::find(word);
      if (!fields.zone) {
        return false;
      }
    }
  }
  return true;
}

std::optional<Fields> read_fields(std::string_view text, TypeId type) {
  TextScanner scanner(text);
  Fields fields;
  const bool time_alone = type == TypeId::Time &&
                          (scanner.peek(1) == ':' || scanner.peek(2) == ':' || text.size() == 6);
  if (!time_alone && !read_date(scanner, fields)) {
    return std::nullopt;
  }
  scanner.skip_spaces();
  if (ascii_lower(scanner.peek()) == 't' && is_digit(scanner.peek(1))) {
    scanner.take(1);
  }
  if ((type == TypeId::Time || is_digit(scanner.peek())) && !read_time(scanner, fields)) {
    return std::nullopt;
  }
  return read_suffixes(scanner, fields) ? std::optional(std::move(fields)) : std::nullopt;
}

std::optional<LocalTime> to_local_time(const Fields& fields, int64_t tick) {
  const int64_t year = fields.before_christ ? 1 - fields.year : fields.year;
  const auto month = static_cast<int>(std::min<int64_t>(fields.month, 13));
  if (fields.year < 1 || fields.year > INT32_MAX || month < 1 || month > 12 || fields.day < 1 ||
      fields.day > days_in_month(year, month) || fields.hour > 24 || fields.minute > 59 ||
      fields.second > 60) {
    return std::nullopt;
  }
  const int64_t nanoseconds =
      (fields.hour * nanoseconds_per_hour) + (fields.minute * nanoseconds_per_minute) +
      (fields.second * nanoseconds_per_second) + ((fields.nanosecond + (tick / 2)) / tick * tick);
  if (nanoseconds > nanoseconds_per_day) {
    return std::nullopt;
  }
  return LocalTime{days_from_civil({year, month, static_cast<int>(fields.day)}), nanoseconds};
}

}  // namespace

void append_utc_offset(std::string& out, int32_t offset) {
  out += offset < 0 ? '-' : '+';
  offset = std::abs(offset);
  append_padded(out, offset / 3600, 2);
  if (offset % 3600 != 0) {
    append_padded(out += ':', offset / 60 % 60, 2);
  }
  if (offset % 60 != 0) {
    append_padded(out += ':', offset % 60, 2);
  }
}

void append_clock_time(std::string& out, uint64_t nanoseconds) {
  const auto seconds = static_cast<int64_t>(nanoseconds / nanoseconds_per_second);
  append_padded(out, seconds / 3600, 2);
  append_padded(out += ':', seconds / 60 % 60, 2);
  append_padded(out += ':', seconds % 60, 2);
  if (const auto fraction = static_cast<int64_t>(nanoseconds % nanoseconds_per_second)) {
    append_padded(out += '.', fraction, 9);
    out.resize(out.find_last_not_of('0') + 1);
  }
}

int64_t fraction_to_nanoseconds(std::string_view digits) {
  digits = digits.substr(0, 10);
  return ((digits_value(digits) * static_cast<int64_t>(powers_of_ten[10 - digits.size()])) + 5) /
         10;
}

void append_datetime(std::string& out, int64_t stored, const WallClock& clock) {
  if (clock.is_infinite(stored)) {
    out += stored < 0 ? "-infinity" : "infinity";
    return;
  }
  const TypeId type = clock.type().id();
  const LocalTime time = clock.split(stored);
  if (type == TypeId::Time) {
    append_clock_time(out, time.nanoseconds);
    return;
  }
  const CivilDate date = civil_from_days(time.days);
  append_padded(out, date.year > 0 ? date.year : 1 - date.year, 4);
  append_padded(out += '-', date.month, 2);
  append_padded(out += '-', date.day, 2);
  if (type != TypeId::Date) {
    append_clock_time(out += ' ', time.nanoseconds);
  }
  if (type == TypeId::TimestampTz) {
    append_utc_offset(out, clock.offset_at(stored));
  }
  if (date.year <= 0) {
    out += " BC";
  }
}

Converted<int64_t> parse_datetime(std::string_view text, const WallClock& clock) {
  text = trim_spaces(text);
  const Type& type = clock.type();
  if (type.id() != TypeId::Time && !text.empty() && !is_digit(text.front())) {
    if (equal_ignoring_case(text, "epoch")) {
      return int64_t{0};
    }
    TextScanner scanner(text);
    const int sign = scanner.take_sign();
    if (equal_ignoring_case(scanner.rest(), "infinity")) {
      return sign * clock.infinity();
    }
  }
  const std::optional<Fields> fields = read_fields(text, type.id());
  if (!fields) {
    return Fault::Malformed;
  }
  const std::optional<LocalTime> time = to_local_time(*fields, clock.nanoseconds_per_tick());
  if (!time) {
    return Fault::OutOfRange;
  }
  const std::optional<int64_t> stored =
      fields->zone ? WallClock(type, *fields->zone).try_join(*time) : clock.try_join(*time);
  return stored ? Converted(*stored) : Fault::OutOfRange;
}

}  // namespace trawl
