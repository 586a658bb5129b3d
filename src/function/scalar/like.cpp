// LIKE and ILIKE.

#include "function/characters.h"
#include "function/letter_case.h"
#include "function/library.h"
#include "function/like_pattern.h"

namespace trawl {
namespace {

constexpr std::string_view default_escape = "\\";

enum class Casing : uint8_t { Exact, Ignored };
enum class Wanted : uint8_t { Match, Mismatch };

class LikeKernel {
 public:
  LikeKernel(Casing casing, Wanted wanted) : casing_(casing), wanted_(wanted) {}

  Vector operator()(Vectors arguments, size_t size) {
    Output output(TypeId::Boolean, arguments, size);
    const Input<StringView> texts(arguments[0]);
    const bool varies = !std::ranges::all_of(arguments.subspan(1), &Vector::is_constant);
    const bool wants_match = wanted_ == Wanted::Match;
    const LikePattern* pattern = nullptr;
    output.for_each_row([&](size_t row) {
      if (pattern == nullptr || varies) {
        pattern = &pattern_for(arguments, row);
      }
      const bool matches = casing_ == Casing::Exact ? pattern->matches(texts[row])
                                                    : pattern->matches(lower(texts[row].text()));
      output.set(row, matches == wants_match);
    });
    return output.finish();
  }

 private:
  std::string_view lower(std::string_view text) {
    change_case(text, LetterCase::Lower, lowered_);
    return lowered_;
  }

  const LikePattern& pattern_for(Vectors arguments, size_t row) {
    const auto source = value_at<std::string_view>(arguments[1], row);
    const auto escape =
        arguments.size() > 2 ? value_at<std::string_view>(arguments[2], row) : default_escape;
    if (pattern_ && source == source_ && escape == escape_) {
      return *pattern_;
    }
    if (count_characters(escape) > 1) {
      throw error(sqlstate::invalid_escape_sequence, "the ESCAPE string must be one character");
    }
    source_ = source;
    escape_ = escape;
    pattern_ = compile(source, escape);
    if (!pattern_) {
      throw error(sqlstate::invalid_escape_sequence,
                  "a LIKE pattern must not end with the escape character");
    }
    return *pattern_;
  }

  std::optional<LikePattern> compile(std::string_view source, std::string_view escape) {
    if (casing_ == Casing::Exact) {
      return LikePattern::compile(source, escape);
    }
    // The escape itself heeds case, so it becomes a backslash before the pattern is lowered.
    std::string standard;
    for (bool escaped = false; !source.empty();) {
      const std::string_view character = source.substr(0, next_character(source, 0));
      source.remove_prefix(character.size());
      const bool escapes = !escaped && character == escape;
      standard += escapes || (!escaped && character == default_escape) ? default_escape : "";
      standard += escapes ? "" : character;
      escaped = escapes;
    }
    return LikePattern::compile(lower(standard), default_escape);
  }

  Casing casing_;
  Wanted wanted_;
  std::optional<LikePattern> pattern_;
  std::string source_;
  std::string escape_;
  std::string lowered_;
};

bool like_can_fail(const ResolvedCall& call) {
  const Value* pattern = literal_argument(call, 1);
  const Value* given_escape = literal_argument(call, 2);
  if (pattern == nullptr || (call.arguments.size() > 2 && given_escape == nullptr)) {
    return true;
  }
  const std::string_view escape = given_escape ? given_escape->as_string() : default_escape;
  return count_characters(escape) > 1 || !LikePattern::compile(pattern->as_string(), escape);
}

Definition like(Casing casing, Wanted wanted) {
  using enum TypeId;
  const KernelFactory factory = [=](const ResolvedCall&, const QueryContext&) {
    return LikeKernel(casing, wanted);
  };
  return overloaded({{{Text, Text}, Boolean, factory, like_can_fail},
                     {{Text, Text, Text}, Boolean, factory, like_can_fail}});
}

}  // namespace

void add_like(Library& library) {
  library.add({"like ~~", "text LIKE pattern [ESCAPE character]",
               "Whether the whole text matches. `%` stands for any characters and `_` for one, "
               "unless the escape, by default a backslash, precedes it."},
              like(Casing::Exact, Wanted::Match));
  library.add({"ilike ~~*", "text ILIKE pattern [ESCAPE character]", "LIKE, ignoring case."},
              like(Casing::Ignored, Wanted::Match));
  library.add({"!~~", "text !~~ pattern", "NOT LIKE."}, like(Casing::Exact, Wanted::Mismatch));
  library.add({"!~~*", "text !~~* pattern", "NOT ILIKE."}, like(Casing::Ignored, Wanted::Mismatch));
}

}  // namespace trawl
