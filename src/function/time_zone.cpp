#include "function/time_zone.h"

#include <unicode/basictz.h>
#include <unicode/strenum.h>

#include <map>
#include <mutex>
#include <string>

#include "base/error.h"
#include "base/names.h"

namespace trawl {

struct TimeZone::Rules {
  std::unique_ptr<icu::BasicTimeZone> zone;
};

namespace {

struct Abbreviation {
  std::string_view name;
  int hours;
};

// These stand for one offset all year. ICU would take some of them for regions.
constexpr Abbreviation abbreviations[] = {
    {"UTC", 0},  {"GMT", 0},   {"Z", 0},     {"EST", -5},  {"EDT", -4},  {"CST", -6},
    {"CDT", -5}, {"MST", -7},  {"MDT", -6},  {"PST", -8},  {"PDT", -7},  {"AST", -4},
    {"ADT", -3}, {"AKST", -9}, {"AKDT", -8}, {"HST", -10}, {"WET", 0},   {"BST", 1},
    {"CET", 1},  {"CEST", 2},  {"EET", 2},   {"EEST", 3},  {"MSK", 3},   {"HKT", 8},
    {"JST", 9},  {"KST", 9},   {"AEST", 10}, {"AEDT", 11}, {"NZST", 12}, {"NZDT", 13},
};

std::optional<int32_t> find_fixed_offset(std::string_view name) {
  for (const Abbreviation& abbreviation : abbreviations) {
    if (equal_ignoring_case(name, abbreviation.name)) {
      return abbreviation.hours * 3600;
    }
  }
  TextScanner scanner(name);
  const int direction = scanner.accept("utc") || scanner.accept("gmt") ? -1 : 1;
  const std::optional<int32_t> offset = read_utc_offset(scanner);
  return offset && scanner.at_end() ? std::optional(direction * *offset) : std::nullopt;
}

// ICU's identifiers, by their lower-case spelling.
std::map<std::string, std::string> list_zones() {
  std::map<std::string, std::string> zones;
  UErrorCode status = U_ZERO_ERROR;
  const std::unique_ptr<icu::StringEnumeration> ids(icu::TimeZone::createEnumeration(status));
  check(U_SUCCESS(status) != 0, "ICU lists its time zones");
  while (const char* id = ids->next(nullptr, status)) {
    // Java's three-letter names are ambiguous: IST is in India, Israel or Ireland.
    if (std::string_view(id).size() != 3) {
      zones.emplace(fold_name(id), id);
    }
  }
  return zones;
}

}  // namespace

std::optional<TimeZone> TimeZone::find(std::string_view name) {
  if (const std::optional<int32_t> offset = find_fixed_offset(name)) {
    return TimeZone(*offset);
  }
  static const std::map<std::string, std::string> ids = list_zones();
  const auto id = ids.find(fold_name(name));
  if (id == ids.end()) {
    return std::nullopt;
  }
  static std::mutex mutex;
  static std::map<std::string_view, std::shared_ptr<const Rules>> loaded;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<const Rules>& rules = loaded[id->second];
  if (!rules) {
    icu::TimeZone* zone = icu::TimeZone::createTimeZone(icu::UnicodeString::fromUTF8(id->second));
    rules = std::make_shared<Rules>(
        Rules{std::unique_ptr<icu::BasicTimeZone>(dynamic_cast<icu::BasicTimeZone*>(zone))});
  }
  TimeZone zone;
  zone.rules_ = rules;
  return zone;
}

TimeZone TimeZone::named(std::string_view name) {
  std::optional<TimeZone> zone = find(name);
  if (!zone) {
    throw error(sqlstate::invalid_parameter_value, "time zone \"{}\" not recognized", name)
        .with_hint("Use a name such as 'Europe/Paris', or an offset such as '+02:00'.");
  }
  return std::move(*zone);
}

int32_t TimeZone::look_up_utc(int64_t seconds) const {
  int32_t standard = 0;
  int32_t daylight = 0;
  UErrorCode status = U_ZERO_ERROR;
  rules_->zone->getOffset(static_cast<double>(seconds) * 1000, 0, standard, daylight, status);
  return (standard + daylight) / 1000;
}

int32_t TimeZone::look_up_local(int64_t seconds) const {
  int32_t standard = 0;
  int32_t daylight = 0;
  UErrorCode status = U_ZERO_ERROR;
  rules_->zone->getOffsetFromLocal(static_cast<double>(seconds) * 1000, UCAL_TZ_LOCAL_FORMER,
                                   UCAL_TZ_LOCAL_LATTER, standard, daylight, status);
  return (standard + daylight) / 1000;
}

std::optional<int32_t> read_utc_offset(TextScanner& scanner) {
  const int sign = scanner.take_sign();
  const std::string_view digits = scanner.take_digits(4);
  int64_t hours = digits_value(digits);
  int64_t minutes = 0;
  int64_t seconds = 0;
  if (digits.size() > 2) {
    minutes = hours % 100;
    hours /= 100;
  } else if (scanner.accept(':')) {
    minutes = digits_value(scanner.take_digits(2));
    seconds = scanner.accept(':') ? digits_value(scanner.take_digits(2)) : 0;
  }
  if (digits.empty() || hours > 15 || minutes > 59 || seconds > 59) {
    return std::nullopt;
  }
  return static_cast<int32_t>(sign * ((hours * 3600) + (minutes * 60) + seconds));
}

}  // namespace trawl
