// The one exception type that Trawl throws.

#pragma once

#include <cstddef>
#include <exception>
#include <optional>
#include <string>
#include <string_view>

#include "trawl/export.h"

namespace trawl {

class TRAWL_API Error : public std::exception {
 public:
  Error(std::string_view sqlstate, std::string message);

  // The message, then the place in the SQL with a caret and the hint, where there are any.
  const char* what() const noexcept override { return report_.c_str(); }

  // PostgreSQL's five-character code for this kind of error.
  const std::string& sqlstate() const { return sqlstate_; }
  const std::string& message() const { return message_; }
  // What to do about it. May be empty.
  const std::string& hint() const { return hint_; }
  // The byte offset of the cause in the SQL text.
  std::optional<size_t> position() const { return position_; }

  Error with_hint(std::string hint) const;
  // Keeps a position that is already known, since the innermost one is the most precise.
  Error at(size_t position) const;
  // Quotes the line of `sql` that holds position().
  Error in_sql(std::string_view sql) const;

 private:
  void compose_report();

  std::string sqlstate_;
  std::string message_;
  std::string hint_;
  std::optional<size_t> position_;
  std::string excerpt_;
  std::string report_;
};

}  // namespace trawl
