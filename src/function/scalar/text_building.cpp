// Functions that make new text. Growing past the limit on a string's size is, like running out of
// memory, not counted as a way to fail unless an argument gives the size.

#include "function/characters.h"
#include "function/letter_case.h"
#include "function/library.h"
#include "function/substring_search.h"

namespace trawl {
namespace {

using std::string_view;

KernelFactory changing_case(LetterCase to) {
  return [to](const ResolvedCall&, const QueryContext&) {
    return [to](Vectors arguments, size_t size) {
      Output output(TypeId::Text, arguments, size);
      const Input<string_view> input(arguments[0]);
      std::string changed;
      output.for_each_row([&](size_t row) {
        change_case(input[row], to, changed);
        output.set(row, changed);
      });
      return output.finish();
    };
  };
}

// Skips the parts that are NULL. A row is NULL if one of `required` is.
Vector join_parts(const Type& type, Vectors required, const Vector* separator, Vectors parts,
                  size_t size) {
  Output output(type, required, size);
  std::string joined;
  output.for_each_row([&](size_t row) {
    joined.clear();
    bool first = true;
    for (const Vector& part : parts) {
      if (!part.is_null(row)) {
        if (!std::exchange(first, false) && separator != nullptr) {
          joined += value_at<string_view>(*separator, row);
        }
        joined += value_at<string_view>(part, row);
      }
    }
    output.set(row, joined);
  });
  return output.finish();
}

Vector concatenate_two(Vectors arguments, size_t size) {
  return join_parts(arguments[0].type(), arguments, nullptr, arguments, size);
}

Vector concatenate(Vectors arguments, size_t size) {
  return join_parts(TypeId::Text, {}, nullptr, arguments, size);
}

Vector concatenate_with_separator(Vectors arguments, size_t size) {
  return join_parts(TypeId::Text, arguments.first(1), arguments.data(), arguments.subspan(1), size);
}

// One side is a string, and the other may be anything but a list.
std::optional<Signature> resolve_operator(Arguments arguments) {
  if (arguments.size() != 2 || arguments[0].type.is_list() || arguments[1].type.is_list()) {
    return std::nullopt;
  }
  const auto is_text = [](const Argument& x) {
    return x.type == TypeId::Text || is_untyped(x.type);
  };
  const bool binary = common_argument_type(arguments) == Type(TypeId::Binary);
  if (!binary && std::ranges::none_of(arguments, is_text)) {
    return std::nullopt;
  }
  const Type type = binary ? TypeId::Binary : TypeId::Text;
  return Signature{{type, type}, type};
}

template <size_t least>
std::optional<Signature> resolve_all_as_text(Arguments arguments) {
  if (arguments.size() < least) {
    return std::nullopt;
  }
  return Signature{std::vector<Type>(arguments.size(), TypeId::Text), TypeId::Text};
}

Definition concatenation(Resolver resolve, Kernel kernel) {
  return {std::move(resolve), stateless(std::move(kernel)), never_fails, NullHandling::Custom};
}

std::string replace(string_view text, string_view from, string_view to) {
  std::string result;
  for (size_t found = 0; !from.empty() && (found = find_substring(text, from)) != string_view::npos;
       text.remove_prefix(found + from.size())) {
    check_string_size(result.append(text.substr(0, found)).append(to).size());
  }
  return result.append(text);
}

std::string translate(string_view text, string_view from, string_view to) {
  std::string result;
  for (; !text.empty(); text = skip_characters(text, 1)) {
    const string_view character = first_characters(text, 1);
    const size_t found = from.find(character);
    result +=
        found == string_view::npos
            ? character
            : first_characters(skip_characters(to, count_characters(from.substr(0, found))), 1);
  }
  return result;
}

std::string reverse(string_view text) {
  std::string result(text);
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    end = next_character(text, start);
    text.copy(result.data() + text.size() - end, end - start, start);
  }
  return result;
}

std::string repeat(string_view text, int64_t count) {
  const auto times = static_cast<size_t>(text.empty() ? 0 : std::max<int64_t>(count, 0));
  check_string_size(UInt128{text.size()} * times);
  std::string result;
  result.reserve(text.size() * times);
  for (size_t i = 0; i < times; ++i) {
    result += text;
  }
  return result;
}

enum class Side : uint8_t { Left, Right };

template <Side side>
std::string pad(string_view text, int64_t length, string_view fill) {
  const auto wanted = static_cast<size_t>(std::max<int64_t>(length, 0));
  text = first_characters(text, wanted);
  const size_t missing = wanted - std::min(wanted, count_characters(text));
  const size_t unit = std::max<size_t>(count_characters(fill), 1);
  std::string padding = repeat(fill, static_cast<int64_t>(missing / unit));
  padding += first_characters(fill, missing % unit);
  return side == Side::Left ? padding.append(text) : padding.insert(0, text);
}

template <Side side>
Definition padding() {
  using enum TypeId;
  const auto with_spaces = [](string_view text, int64_t length) {
    return pad<side>(text, length, " ");
  };
  return overloaded({{{Text, Int64}, Text, per_row(+with_spaces), may_fail},
                     {{Text, Int64, Text}, Text, per_row(pad<side>), may_fail}});
}

std::string overlay(string_view text, string_view part, int32_t start, int32_t count) {
  if (start < 1) {
    throw error(sqlstate::substring_error, "overlay must start at position 1 or later");
  }
  return std::string(first_characters(text, start - 1))
      .append(part)
      .append(skip_characters(text, std::max<int64_t>(int64_t{start} - 1 + count, 0)));
}

std::string overlay_own_length(string_view text, string_view part, int32_t start) {
  return overlay(text, part, start, static_cast<int32_t>(count_characters(part)));
}

std::string character_of(int64_t code_point) {
  if (code_point < 1 || code_point > 0x10ffff || (code_point >= 0xd800 && code_point < 0xe000)) {
    throw error(sqlstate::limit_exceeded, "{} is not the code point of a character", code_point);
  }
  std::string text;
  append_code_point(text, static_cast<int32_t>(code_point));
  return text;
}

}  // namespace

void add_text_building(Library& library) {
  using enum TypeId;
  library.add({"||", "text || x; binary || binary", "Joins two strings, or gives NULL if one is."},
              concatenation(resolve_operator, concatenate_two));
  library.add({"concat", "concat(x, ..)", "Joins the values as text, skipping NULLs."},
              concatenation(resolve_all_as_text<1>, concatenate));
  library.add({"concat_ws", "concat_ws(separator, x, ..)", "The same with a separator."},
              concatenation(resolve_all_as_text<2>, concatenate_with_separator));
  library.add({"lower", "lower(text)", "In lower case."},
              {{{Text}, Text, changing_case(LetterCase::Lower)}});
  library.add({"upper", "upper(text)", "In upper case."},
              {{{Text}, Text, changing_case(LetterCase::Upper)}});
  library.add({"initcap", "initcap(text)", "With a capital at the start of each word alone."},
              {{{Text}, Text, changing_case(LetterCase::Title)}});
  library.add({"replace", "replace(text, from, to)", "Replaces each occurrence."},
              {{{Text, Text, Text}, Text, per_row(replace)}});
  library.add({"translate", "translate(text, from, to)",
               "Replaces each character of `from` with its counterpart in `to`, or drops it."},
              {{{Text, Text, Text}, Text, per_row(translate)}});
  library.add({"reverse", "reverse(text)", "The characters backwards."},
              {{{Text}, Text, per_row(reverse)}});
  library.add({"repeat", "repeat(text, count)", "The text that many times."},
              {{{Text, Int64}, Text, per_row(repeat), may_fail}});
  library.add({"lpad", "lpad(text, length [, fill])", "Pads on the left, or cuts, to a length."},
              padding<Side::Left>());
  library.add({"rpad", "rpad(text, length [, fill])", "Pads on the right, or cuts, to a length."},
              padding<Side::Right>());
  library.add({"overlay", "overlay(text PLACING part FROM start [FOR count])",
               "Replaces a range of characters."},
              {{{Text, Text, Int32}, Text, per_row(overlay_own_length), may_fail},
               {{Text, Text, Int32, Int32}, Text, per_row(overlay), may_fail}});
  library.add({"chr", "chr(integer)", "The character with this code point."},
              {{{Int64}, Text, per_row(character_of), may_fail}});
}

}  // namespace trawl
