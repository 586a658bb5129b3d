// Functions that measure text, search it, or return a part of it. Parts are views, not copies.

#include "function/characters.h"
#include "function/letter_case.h"
#include "function/library.h"
#include "function/substring_search.h"

namespace trawl {
namespace {

using std::string_view;

constexpr size_t not_found = string_view::npos;

// The positions from `start`, counted from 1, that lie in a string: how many to skip and to keep.
std::pair<size_t, size_t> clip_range(int64_t start, int64_t count) {
  if (count < 0) {
    throw error(sqlstate::substring_error, "negative substring length not allowed");
  }
  if (start >= 1) {
    return {start - 1, count};
  }
  return {0, start + count > 1 ? start + count - 1 : 0};
}

string_view substring(string_view text, int64_t start, int64_t count) {
  const auto [skipped, kept] = clip_range(start, count);
  return first_characters(skip_characters(text, skipped), kept);
}

string_view substring_from(string_view text, int64_t start) {
  return skip_characters(text, std::max<int64_t>(start, 1) - 1);
}

string_view bytes_from(string_view bytes, int64_t start) {
  return bytes.substr(std::clamp<int64_t>(start, 1, std::ssize(bytes) + 1) - 1);
}

string_view byte_range(string_view bytes, int64_t start, int64_t count) {
  return bytes_from(bytes, start).substr(0, clip_range(start, count).second);
}

Kernel make_substring(const ResolvedCall& call, const QueryContext& /*context*/) {
  return row_kernel(call.result, [](string_view text, int64_t start, int64_t count) {
    return substring(text, start, count);
  });
}

bool count_may_be_negative(const ResolvedCall& call) {
  const Value* count = literal_argument(call, 2);
  return count == nullptr || count->as_integer() < 0;
}

// A negative count stands for all but that many.
size_t resolve_count(string_view text, int64_t count) {
  return count >= 0 ? count
                    : std::max<int64_t>(0, static_cast<int64_t>(count_characters(text)) + count);
}

string_view left(string_view text, int64_t count) {
  return first_characters(text, resolve_count(text, count));
}

string_view right(string_view text, int64_t count) {
  const size_t length = count_characters(text);
  return skip_characters(text, length - std::min(length, resolve_count(text, count)));
}

string_view trim_start(string_view text, string_view characters) {
  while (!text.empty() && characters.find(first_characters(text, 1)) != not_found) {
    text = skip_characters(text, 1);
  }
  return text;
}

string_view trim_end(string_view text, string_view characters) {
  while (!text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && is_continuation_byte(text[last])) {
      --last;
    }
    if (characters.find(text.substr(last)) == not_found) {
      break;
    }
    text = text.substr(0, last);
  }
  return text;
}

string_view trim_both(string_view text, string_view characters) {
  return trim_end(trim_start(text, characters), characters);
}

template <string_view (*trim)(string_view, string_view)>
Definition trimming() {
  using enum TypeId;
  return overloaded({{{Text}, Text, per_row(+[](string_view text) { return trim(text, " "); })},
                     {{Text, Text}, Text, per_row(trim)}});
}

size_t find_delimiter(string_view text, string_view delimiter) {
  return delimiter.empty() ? not_found : find_substring(text, delimiter);
}

string_view split_part(string_view text, string_view delimiter, int64_t number) {
  if (number == 0) {
    throw error(sqlstate::invalid_parameter_value, "field position must not be zero");
  }
  const auto skip_part = [delimiter](string_view& rest) {
    const size_t found = find_delimiter(rest, delimiter);
    rest.remove_prefix(found == not_found ? rest.size() : found + delimiter.size());
    return found != not_found;
  };
  if (number < 0) {
    number += 2;
    for (string_view rest = text; skip_part(rest);) {
      ++number;
    }
  }
  while (number > 1 && skip_part(text)) {
    --number;
  }
  return text.substr(0, number == 1 ? find_delimiter(text, delimiter) : 0);
}

bool number_may_be_zero(const ResolvedCall& call) {
  const Value* number = literal_argument(call, 2);
  return number == nullptr || number->as_integer() == 0;
}

// A NULL delimiter splits into characters. The third argument is the text that stands for NULL.
void split_to_list(Vectors arguments, size_t row, VectorBuilder& result) {
  if (arguments[0].is_null(row)) {
    result.append_nulls();
    return;
  }
  const auto text = [&](size_t i) { return value_at<string_view>(arguments[i], row); };
  const bool by_character = arguments[1].is_null(row);
  const bool has_null_text = arguments.size() > 2 && !arguments[2].is_null(row);
  string_view rest = text(0);
  for (bool more = !rest.empty(); more;) {
    const size_t end = by_character ? next_character(rest, 0) : find_delimiter(rest, text(1));
    if (has_null_text && rest.substr(0, end) == text(2)) {
      result.child().append_nulls();
    } else {
      result.child().append_string(rest.substr(0, end));
    }
    more = end < rest.size();
    rest.remove_prefix(more ? end + (by_character ? 0 : text(1).size()) : 0);
  }
  result.close_row();
}

int32_t position(string_view text, string_view part) {
  const size_t found = find_substring(text, part);
  return found == not_found ? 0 : static_cast<int32_t>(count_characters(text.substr(0, found))) + 1;
}

int32_t character_length(string_view text) {
  return static_cast<int32_t>(count_characters(text));
}

int32_t byte_length(string_view bytes) {
  return static_cast<int32_t>(bytes.size());
}

int32_t first_code_point(string_view text) {
  size_t start = 0;
  return text.empty() ? 0 : read_code_point(text, start);
}

void add_measures(Library& library) {
  using enum TypeId;
  library.add(
      {"length char_length character_length len", "length(text); length(binary)",
       "The number of characters or bytes."},
      {{{Text}, Int32, per_row(character_length)}, {{Binary}, Int32, per_row(byte_length)}});
  library.add(
      {"octet_length strlen", "octet_length(text); octet_length(binary)", "The number of bytes."},
      {{{Text}, Int32, per_row(byte_length)}, {{Binary}, Int32, per_row(byte_length)}});
  library.add({"ascii unicode", "ascii(text)", "The code point of the first character, or 0."},
              {{{Text}, Int32, per_row(first_code_point)}});
  library.add({"position strpos instr", "position(part IN text); strpos(text, part)",
               "Where the part first occurs, counted from 1, or 0."},
              {{{Text, Text}, Int32, per_row(position)}});
  const auto add_test = [&](const Manual& manual, bool (*test)(string_view, string_view)) {
    library.add(manual, {{{Text, Text}, Boolean, per_row(test)}});
  };
  add_test({"starts_with ^@", "starts_with(text, prefix)", "Whether the text starts so."},
           [](string_view text, string_view prefix) { return text.starts_with(prefix); });
  add_test({"ends_with", "ends_with(text, suffix)", "Whether the text ends so."},
           [](string_view text, string_view suffix) { return text.ends_with(suffix); });
  add_test(
      {"contains", "contains(text, part)", "Whether the part occurs in the text."},
      [](string_view text, string_view part) { return find_substring(text, part) != not_found; });
}

}  // namespace

void add_text_parts(Library& library) {
  using enum TypeId;
  add_measures(library);
  Definition by_position =
      overloaded({{{Text, Int64}, Text, per_row(substring_from)},
                  {{Text, Int64, Int64}, Text, make_substring, count_may_be_negative},
                  {{Binary, Int64}, Binary, per_row(bytes_from)},
                  {{Binary, Int64, Int64}, Binary, per_row(byte_range), count_may_be_negative}});
  library.add({"substr", "substr(text, start [, count])",
               "The characters, or a binary's bytes, from a position counted from 1."},
              by_position);
  // Here a quoted literal alone after a text is a regular expression.
  by_position.resolve = [resolve = by_position.resolve](Arguments arguments) {
    const bool is_pattern = arguments.size() == 2 && arguments[0].type.id() != Binary &&
                            arguments[1].type.id() == Unknown;
    return is_pattern ? std::nullopt : resolve(arguments);
  };
  library.add({"substring", "substring(text, start [, count])", "As `substr`."}, by_position);
  library.add({"left", "left(text, count)", "The first characters; if negative, all but the last."},
              {{{Text, Int64}, Text, per_row(left)}});
  library.add(
      {"right", "right(text, count)", "The last characters; if negative, all but the first."},
      {{{Text, Int64}, Text, per_row(right)}});
  library.add({"btrim trim", "trim(text [, characters])",
               "Removes spaces, or the given characters, from both ends."},
              trimming<trim_both>());
  library.add({"ltrim", "ltrim(text [, characters])", "Trims the start."}, trimming<trim_start>());
  library.add({"rtrim", "rtrim(text [, characters])", "Trims the end."}, trimming<trim_end>());
  library.add({"split_part", "split_part(text, delimiter, n)",
               "The nth part, counted from the end if n is negative."},
              {{{Text, Text, Int64}, Text, per_row(split_part), number_may_be_zero}});
  library.add({"string_to_array string_split", "string_to_array(text, delimiter [, null_text])",
               "A list of the parts, or of the characters if the delimiter is NULL."},
              Definition{fixed_signature({Text, Text, Text}, Type::list(Text), 1),
                         built_by_row(split_to_list, NullHandling::Custom), never_fails,
                         NullHandling::Custom});
}

}  // namespace trawl
