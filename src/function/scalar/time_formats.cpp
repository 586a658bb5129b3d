// to_char, to_date and to_timestamp, with PostgreSQL's templates.

#include <array>
#include <map>

#include "function/datetime_text.h"
#include "function/library.h"
#include "function/number_text.h"

namespace trawl {
namespace {

enum class Part : uint8_t {
  Year,
  YearOfCentury,
  IsoYear,
  Quarter,
  Month,
  MonthName,
  Week,
  IsoWeek,
  DayOfYear,
  Day,
  Weekday,
  IsoWeekday,
  DayName,
  Hour,
  HourOfTwelve,
  Meridiem,
  Minute,
  Second,
  Fraction,
  Offset,
};

struct Keyword {
  std::string_view spelling;
  Part part;
  size_t width;
};

// A keyword comes before those that it starts with.
constexpr Keyword keywords[] = {
    {"YYYY", Part::Year, 4},   {"YY", Part::YearOfCentury, 2},  {"IYYY", Part::IsoYear, 4},
    {"IW", Part::IsoWeek, 2},  {"ID", Part::IsoWeekday, 1},     {"Q", Part::Quarter, 1},
    {"MM", Part::Month, 2},    {"MONTH", Part::MonthName, 9},   {"MON", Part::MonthName, 3},
    {"WW", Part::Week, 2},     {"DDD", Part::DayOfYear, 3},     {"DD", Part::Day, 2},
    {"DAY", Part::DayName, 9}, {"DY", Part::DayName, 3},        {"D", Part::Weekday, 1},
    {"HH24", Part::Hour, 2},   {"HH12", Part::HourOfTwelve, 2}, {"HH", Part::HourOfTwelve, 2},
    {"AM", Part::Meridiem, 2}, {"PM", Part::Meridiem, 2},       {"MI", Part::Minute, 2},
    {"SS", Part::Second, 2},   {"MS", Part::Fraction, 3},       {"US", Part::Fraction, 6},
    {"OF", Part::Offset, 0},
};

// A keyword as it was written, or literal text.
struct Token {
  const Keyword* keyword = nullptr;
  std::string_view text;
  bool padded = true;
};

Token next_token(TextScanner& format) {
  if (format.accept('"')) {
    const std::string_view quoted = format.take_while([](char c) { return c != '"'; });
    format.accept('"');
    return {.text = quoted};
  }
  const bool padded = !format.accept("FM");
  const std::string_view rest = format.rest();
  for (const Keyword& keyword : keywords) {
    if (format.accept(keyword.spelling)) {
      return {&keyword, rest.substr(0, keyword.spelling.size()), padded};
    }
  }
  return {.text = format.take(1)};
}

// In the letter case of the keyword.
void append_name(std::string& out, std::string_view name, const Token& token) {
  name = name.substr(0, token.keyword->width);
  for (size_t i = 0; i < name.size(); ++i) {
    const char model = token.text[std::min<size_t>(i, 1)];
    out += model == ascii_upper(model) ? ascii_upper(name[i]) : ascii_lower(name[i]);
  }
  out.append(token.padded ? token.keyword->width - name.size() : 0, ' ');
}

void append_part(std::string& out, const Token& token, LocalTime time, int32_t offset) {
  const CivilDate date = civil_from_days(time.days);
  const int64_t year = date.year > 0 ? date.year : 1 - date.year;
  const int64_t hour = time.nanoseconds / nanoseconds_per_hour;
  const size_t width = token.keyword->width;
  const auto number = [&](int64_t value) { append_padded(out, value, token.padded ? width : 0); };
  switch (token.keyword->part) {
    case Part::Year:
      return number(year);
    case Part::YearOfCentury:
      return number(year % 100);
    case Part::IsoYear:
      return number(iso_year(time.days) > 0 ? iso_year(time.days) : 1 - iso_year(time.days));
    case Part::Quarter:
      return number((date.month + 2) / 3);
    case Part::Month:
      return number(date.month);
    case Part::MonthName:
      return append_name(out, month_names[date.month - 1], token);
    case Part::Week:
      return number((day_of_year(time.days) + 6) / 7);
    case Part::IsoWeek:
      return number(iso_week(time.days));
    case Part::DayOfYear:
      return number(day_of_year(time.days));
    case Part::Day:
      return number(date.day);
    case Part::Weekday:
      return number(day_of_week(time.days) + 1);
    case Part::IsoWeekday:
      return number(day_of_week(time.days - 1) + 1);
    case Part::DayName:
      return append_name(out, day_names[day_of_week(time.days)], token);
    case Part::Hour:
      return number(hour);
    case Part::HourOfTwelve:
      return number(((hour + 11) % 12) + 1);
    case Part::Meridiem:
      return append_name(out, hour < 12 ? "AM" : "PM", token);
    case Part::Minute:
      return number(time.nanoseconds / nanoseconds_per_minute % 60);
    case Part::Second:
      return number(time.nanoseconds / nanoseconds_per_second % 60);
    case Part::Fraction:
      return append_padded(
          out, time.nanoseconds % nanoseconds_per_second / (width == 3 ? 1'000'000 : 1000), width);
    case Part::Offset:
      return append_utc_offset(out, offset);
  }
}

Kernel make_to_char(const ResolvedCall& call, const QueryContext& context) {
  const WallClock clock(call.arguments[0].type, context);
  return row_kernel(call.result, [clock](int64_t stored, std::string_view text) {
    std::optional<std::string> out;
    if (clock.is_infinite(stored) || text.empty()) {
      return out;
    }
    const LocalTime time = clock.split(stored);
    const int32_t offset = clock.offset_at(stored);
    out.emplace();
    for (TextScanner format(text); !format.at_end();) {
      if (const Token token = next_token(format); token.keyword != nullptr) {
        append_part(*out, token, time, offset);
      } else {
        *out += token.text;
      }
    }
    return out;
  });
}

// The text of each part that a value gives.
using Parts = std::map<Part, std::string_view>;

bool is_separator(char c) {
  return !is_digit(c) && !is_letter(c);
}

std::string_view read_part(TextScanner& input, const Keyword& keyword) {
  const Part part = keyword.part;
  if (part == Part::Offset) {
    return input.take_while([](char c) { return !is_space(c); });
  }
  const bool is_name = part == Part::MonthName || part == Part::DayName || part == Part::Meridiem;
  return is_name ? input.take_while(is_letter, keyword.width) : input.take_digits(keyword.width);
}

// Any separator in the format matches any in the input. Parts missing at the end are left out.
Parts read_parts(std::string_view text, std::string_view format_text) {
  Parts parts;
  TextScanner input(text);
  for (TextScanner format(format_text); !format.at_end() && !input.at_end();) {
    const Token token = next_token(format);
    if (token.keyword == nullptr) {
      const bool separates = std::ranges::all_of(token.text, is_separator);
      input.take_while([separates](char c) { return !separates || is_separator(c); },
                       token.text.size());
      continue;
    }
    const Part part = token.keyword->part;
    if (part == Part::IsoYear || part == Part::IsoWeek || part == Part::Week ||
        part == Part::DayOfYear) {
      throw error(sqlstate::feature_not_supported, "\"{}\" is not supported for input", token.text);
    }
    input.skip_spaces();
    if ((parts[part] = read_part(input, *token.keyword)).empty()) {
      throw error(sqlstate::invalid_datetime_format, "invalid value \"{}\" for \"{}\"",
                  input.rest(), token.text);
    }
  }
  return parts;
}

// Puts the parts in the order that a cast reads.
std::string to_standard_text(const Parts& parts) {
  const auto part = [&](Part wanted, std::string_view otherwise) {
    const auto found = parts.find(wanted);
    return found == parts.end() ? otherwise : found->second;
  };
  int64_t year = digits_value(part(Part::Year, "1"));
  if (parts.contains(Part::YearOfCentury)) {
    year = 1970 + ((digits_value(parts.at(Part::YearOfCentury)) + 30) % 100);
  }
  return fmt::format(
      "{:04}-{}-{} {}:{}:{}.{} {} {}", year, part(Part::MonthName, part(Part::Month, "1")),
      part(Part::Day, "1"), part(Part::Hour, part(Part::HourOfTwelve, "0")),
      part(Part::Minute, "0"), part(Part::Second, "0"), part(Part::Fraction, "0"),
      part(Part::Meridiem, parts.contains(Part::HourOfTwelve) ? "AM" : ""), part(Part::Offset, ""));
}

template <class T>
Kernel make_parser(const ResolvedCall& call, const QueryContext& context) {
  const WallClock clock(call.result, context);
  return row_kernel(call.result, [clock](std::string_view text, std::string_view format) {
    const Converted<int64_t> parsed =
        parse_datetime(to_standard_text(read_parts(text, format)), clock);
    if (parsed.fault) {
      throw error(parsed.fault == Fault::Malformed ? sqlstate::invalid_datetime_format
                                                   : sqlstate::datetime_overflow,
                  "\"{}\" is not a valid {} in the format \"{}\"", text, clock.type().to_string(),
                  format);
    }
    return static_cast<T>(parsed.value);
  });
}

}  // namespace

void add_time_formats(Library& library) {
  using enum TypeId;
  library.add({"to_char", "to_char(timestamp, format)",
               "A date or a time as text. The format may hold `YYYY`, `YY`, `IYYY`, `Q`, `MM`, "
               "`Month`, `Mon`, `WW`, `IW`, `DDD`, `DD`, `D`, `ID`, `Day`, `Dy`, `HH24`, `HH12`, "
               "`AM`, `MI`, `SS`, `MS`, `US`, `OF`, `FM` before one to drop its padding, and text "
               "in double quotes."},
              {{{TimestampTz, Text}, Text, make_to_char},
               {{Timestamp, Text}, Text, make_to_char},
               {{Time, Text}, Text, make_to_char}});
  library.add({"to_date", "to_date(text, format)", "Reads a date in such a format."},
              {{{Text, Text}, Date, make_parser<int32_t>, may_fail}});
  library.add({"to_timestamp", "to_timestamp(text, format)", "With a format, reads one from text."},
              {{{Text, Text}, TimestampTz, make_parser<int64_t>, may_fail}});
}

}  // namespace trawl
