#include "base/error.h"

#include <algorithm>
#include <utility>

namespace trawl {
namespace {

bool starts_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U;
}

// LINE 2: SELECT nme FROM t
//                ^
std::string excerpt_around(std::string_view sql, size_t position) {
  constexpr size_t context = 60;
  position = std::min(position, sql.size());
  const std::string_view before = sql.substr(0, position);
  const size_t line_begin = before.find_last_of('\n') + 1;
  const size_t line_end = std::min(sql.find_first_of("\r\n", position), sql.size());

  size_t begin = position - std::min(position - line_begin, context);
  size_t end = std::min(line_end, position + context);
  while (begin < position && !starts_character(sql[begin])) {
    ++begin;
  }
  while (end < line_end && !starts_character(sql[end])) {
    ++end;
  }

  std::string line = fmt::format("LINE {}: {}", std::ranges::count(before, '\n') + 1,
                                 begin > line_begin ? "..." : "");
  const size_t caret = line.size() + std::ranges::count_if(before.substr(begin), starts_character);
  line += sql.substr(begin, end - begin);
  std::ranges::replace(line, '\t', ' ');
  return fmt::format("{}{}\n{}^", line, end < line_end ? "..." : "", std::string(caret, ' '));
}

}  // namespace

Error::Error(std::string_view sqlstate, std::string message)
    : sqlstate_(sqlstate), message_(std::move(message)), report_(message_) {}

Error Error::with_hint(std::string hint) const {
  Error result = *this;
  result.hint_ = std::move(hint);
  result.compose_report();
  return result;
}

Error Error::at(size_t position) const {
  Error result = *this;
  result.position_ = position_.value_or(position);
  return result;
}

Error Error::in_sql(std::string_view sql) const {
  Error result = *this;
  if (position_ && excerpt_.empty()) {
    result.excerpt_ = excerpt_around(sql, *position_);
    result.compose_report();
  }
  return result;
}

void Error::compose_report() {
  report_ = message_;
  if (!excerpt_.empty()) {
    report_ += "\n" + excerpt_;
  }
  if (!hint_.empty()) {
    report_ += "\nHINT: " + hint_;
  }
}

Error format_error(SqlState state, fmt::string_view format, fmt::format_args args) {
  return {state.code, fmt::vformat(format, args)};
}

void internal_error(std::string_view what, std::source_location where) {
  const std::string_view file = where.file_name();
  throw error(sqlstate::internal_error, "internal error: {} ({}:{})", what,
              file.substr(file.find_last_of('/') + 1), where.line())
      .with_hint("This is a bug in Trawl. Please report it with the query.");
}

void unreachable(std::source_location where) {
  internal_error("unreachable code was reached", where);
}

}  // namespace trawl
