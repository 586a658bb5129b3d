#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "function/text_scanner.h"

namespace trawl {

// Offsets are seconds east of Greenwich. A zone with one offset, such as UTC, never calls ICU.
class TimeZone {
 public:
  explicit TimeZone(int32_t fixed_offset = 0) : fixed_offset_(fixed_offset) {}

  // An IANA name in any letter case, a common abbreviation, an ISO offset such as +05:30, or a
  // POSIX one such as UTC+3, which lies west of Greenwich.
  static std::optional<TimeZone> find(std::string_view name);
  // Throws invalid_parameter_value.
  static TimeZone named(std::string_view name);

  bool is_utc() const { return !rules_ && fixed_offset_ == 0; }

  int32_t offset_at(int64_t utc_seconds) const {
    return rules_ ? look_up_utc(utc_seconds) : fixed_offset_;
  }
  // As in PostgreSQL, a skipped time has the offset from before the change, and a repeated time
  // the one from after it.
  int32_t offset_at_local(int64_t local_seconds) const {
    return rules_ ? look_up_local(local_seconds) : fixed_offset_;
  }

 private:
  struct Rules;

  int32_t look_up_utc(int64_t seconds) const;
  int32_t look_up_local(int64_t seconds) const;

  int32_t fixed_offset_;
  std::shared_ptr<const Rules> rules_;
};

// Reads +5, -0800, +05:30 or +05:30:15.
std::optional<int32_t> read_utc_offset(TextScanner& scanner);

}  // namespace trawl
