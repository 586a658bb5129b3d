#include "function/time_field.h"

#include <utility>

#include "function/calendar.h"
#include "function/text_scanner.h"

namespace trawl {

std::optional<TimeField> find_time_field(std::string_view name) {
  using enum TimeField;
  static constexpr std::pair<TimeField, std::string_view> spellings[] = {
      {Day, "day days d"},
      {Year, "year years y yr yrs"},
      {Month, "month months mon mons"},
      {Hour, "hour hours h hr hrs"},
      {Minute, "minute minutes m min mins"},
      {Second, "second seconds s sec secs"},
      {Week, "week weeks w"},
      {Quarter, "quarter quarters qtr"},
      {Millisecond, "millisecond milliseconds ms msec msecs"},
      {Microsecond, "microsecond microseconds us usec usecs"},
      {Nanosecond, "nanosecond nanoseconds ns"},
      {Decade, "decade decades dec decs"},
      {Century, "century centuries c cent"},
      {Millennium, "millennium millennia millenniums mil mils"},
      {DayOfWeek, "dow dayofweek"},
      {IsoDayOfWeek, "isodow"},
      {DayOfYear, "doy dayofyear"},
      {IsoYear, "isoyear"},
      {Epoch, "epoch"},
      {Offset, "timezone"},
      {OffsetHour, "timezone_hour"},
      {OffsetMinute, "timezone_minute"},
  };
  for (const auto& [field, words] : spellings) {
    for (TextScanner scanner(words); !scanner.at_end(); scanner.skip_spaces()) {
      if (equal_ignoring_case(name, scanner.take_while([](char c) { return c != ' '; }))) {
        return field;
      }
    }
  }
  return std::nullopt;
}

int64_t nanoseconds_in(TimeField field) {
  static constexpr std::array<int64_t, 8> lengths = {1,
                                                     1000,
                                                     1'000'000,
                                                     nanoseconds_per_second,
                                                     nanoseconds_per_minute,
                                                     nanoseconds_per_hour,
                                                     nanoseconds_per_day,
                                                     7 * nanoseconds_per_day};
  return lengths.at(static_cast<size_t>(field));
}

int64_t months_in(TimeField field) {
  static constexpr std::array<int64_t, 6> lengths = {1, 3, 12, 120, 1200, 12'000};
  return lengths.at(static_cast<size_t>(field) - static_cast<size_t>(TimeField::Month));
}

}  // namespace trawl
