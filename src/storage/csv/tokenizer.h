// Splits CSV into records and fields.
//
// A quote counts only at the start of a field. A quoted field that is never closed, or has text
// after its closing quote, is torn: its record ends with the line in which the quote opened, and
// the next line starts afresh.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/arena.h"
#include "storage/text/byte_finder.h"

namespace trawl::csv {

struct Dialect {
  char delimiter = ',';
  std::optional<char> quote = '"';
  // Within quotes, makes the next quote or escape plain. A doubled quote is plain in any case.
  std::optional<char> escape;
  // Spaces around a field are not part of it.
  bool trims = false;
};

// A field's text, without the quotes around it.
struct Token {
  uint32_t start;
  uint32_t size : 30;
  uint32_t is_quoted : 1;
  uint32_t has_escapes : 1;
};

enum class RecordState : uint8_t { Whole, UnclosedQuote, TextAfterQuote };

class Tokenizer {
 public:
  // The text lies in a Buffer, and starts with a record.
  Tokenizer(std::string_view text, const Dialect& dialect);

  bool at_end() const { return position_ >= text_.size(); }
  size_t position() const { return position_; }

  // Appends the fields of the next record, which has at least one.
  RecordState read_record(Array<Token>& tokens);

 private:
  std::string_view text_;
  Dialect dialect_;
  text::ByteFinder separators_;
  text::ByteFinder quotes_;
  size_t position_ = 0;
};

// As TextFile::last_boundary(). It looks at the quotes alone.
size_t last_record_end(std::string_view text, const Dialect& dialect);

// The text of a token that has escapes.
std::string_view unescape(std::string_view escaped, const Dialect& dialect, Arena& arena);

}  // namespace trawl::csv
