#include "storage/csv/tokenizer.h"

#include <string>

namespace trawl::csv {
namespace {

using text::ByteFinder;
using text::is_line_break;

ByteFinder find_quotes(std::string_view text, const Dialect& dialect) {
  std::string wanted(1, dialect.quote.value_or('"'));
  if (dialect.escape) {
    wanted += *dialect.escape;
  }
  return {dialect.quote ? text : std::string_view(), wanted};
}

bool is_padding(char byte, const Dialect& dialect) {
  return (byte == ' ' || byte == '\t') && byte != dialect.delimiter;
}

bool ends_field(char byte, const Dialect& dialect) {
  return byte == dialect.delimiter || is_line_break(byte);
}

struct Quoted {
  RecordState state;
  size_t closing_quote = 0;
  // The delimiter or line break after the field.
  size_t end = 0;
  bool has_escapes = false;
};

[[gnu::always_inline]] inline Quoted read_quoted(std::string_view text, size_t opening_quote,
                                                 const ByteFinder& quotes, const Dialect& dialect) {
  bool has_escapes = false;
  size_t position = quotes.next(opening_quote + 1);
  while (position + 1 < text.size() &&
         (text[position] != *dialect.quote || text[position + 1] == *dialect.quote)) {
    has_escapes = true;
    position = quotes.next(position + 2);
  }
  if (position == text.size() || text[position] != *dialect.quote) {
    return {RecordState::UnclosedQuote};
  }
  size_t end = position + 1;
  while (end < text.size() && is_padding(text[end], dialect)) {
    ++end;
  }
  const bool is_whole = end == text.size() || ends_field(text[end], dialect);
  return {is_whole ? RecordState::Whole : RecordState::TextAfterQuote, position, end, has_escapes};
}

Token make_token(size_t start, size_t end, bool is_quoted, bool has_escapes) {
  return {static_cast<uint32_t>(start), static_cast<uint32_t>(end - start), is_quoted, has_escapes};
}

}  // namespace

Tokenizer::Tokenizer(std::string_view text, const Dialect& dialect)
    : text_(text),
      dialect_(dialect),
      separators_(text, std::string{dialect.delimiter, '\n', '\r'}),
      quotes_(find_quotes(text, dialect)) {}

RecordState Tokenizer::read_record(Array<Token>& tokens) {
  const std::string_view text = text_;
  const Dialect dialect = dialect_;
  for (size_t start = position_, end = 0;; start = end + 1) {
    while (dialect.trims && start < text.size() && is_padding(text[start], dialect)) {
      ++start;
    }
    if (start < text.size() && text[start] == dialect.quote) {
      const Quoted quoted = read_quoted(text, start, quotes_, dialect);
      if (quoted.state != RecordState::Whole) {
        position_ = text::next_line(text, start);
        return quoted.state;
      }
      tokens.push_back(make_token(start + 1, quoted.closing_quote, true, quoted.has_escapes));
      end = quoted.end;
    } else {
      end = separators_.next(start);
      size_t last = end;
      while (dialect.trims && last > start && is_padding(text[last - 1], dialect)) {
        --last;
      }
      tokens.push_back(make_token(start, last, false, false));
    }
    if (end == text.size() || text[end] != dialect.delimiter) {
      position_ = text::next_line(text, end);
      return RecordState::Whole;
    }
  }
}

size_t last_record_end(std::string_view text, const Dialect& dialect) {
  if (!dialect.quote) {
    return text::last_line(text);
  }
  const ByteFinder quotes = find_quotes(text, dialect);
  // The stretches between quoted fields.
  struct Gap {
    uint32_t start;
    uint32_t end;
  };
  Array<Gap> gaps;
  size_t gap_start = 0;
  size_t position = quotes.next(0);
  while (position < text.size()) {
    size_t field = position;
    while (dialect.trims && field > 0 && is_padding(text[field - 1], dialect)) {
      --field;
    }
    if (text[position] != *dialect.quote || (field > 0 && !ends_field(text[field - 1], dialect))) {
      position = quotes.next(position + 1);
      continue;
    }
    const Quoted quoted = read_quoted(text, position, quotes, dialect);
    if (quoted.state == RecordState::UnclosedQuote) {
      break;
    }
    if (quoted.state == RecordState::TextAfterQuote) {
      position = quotes.next(text::next_line(text, position));
      continue;
    }
    gaps.push_back({static_cast<uint32_t>(gap_start), static_cast<uint32_t>(position)});
    gap_start = quoted.end;
    position = quotes.next(quoted.end);
  }
  gaps.push_back({static_cast<uint32_t>(gap_start), static_cast<uint32_t>(position)});
  for (size_t i = gaps.size(); i-- > 0;) {
    if (const size_t line =
            text::last_line(text.substr(gaps[i].start, gaps[i].end - gaps[i].start))) {
      return gaps[i].start + line;
    }
  }
  return 0;
}

std::string_view unescape(std::string_view escaped, const Dialect& dialect, Arena& arena) {
  const auto is_special = [&](char byte) {
    return byte == dialect.quote || byte == dialect.escape;
  };
  char* plain = arena.allocate(escaped.size());
  size_t size = 0;
  for (size_t i = 0; i < escaped.size(); ++i) {
    if (is_special(escaped[i]) && i + 1 < escaped.size() && is_special(escaped[i + 1])) {
      ++i;
    }
    plain[size++] = escaped[i];
  }
  return {plain, size};
}

}  // namespace trawl::csv
