// Regular expressions: PostgreSQL's functions on RE2, which runs in linear time and so has no
// back-references or look-around.

#include <re2/re2.h>

#include <memory>

#include "function/characters.h"
#include "function/library.h"
#include "function/text_scanner.h"
#include "function/work_meter.h"

namespace trawl {
namespace {

// PostgreSQL writes word boundaries as \m, \M and \y, and the end of the text as \Z.
std::string translate_escapes(std::string_view pattern) {
  constexpr std::string_view theirs = "mMyYZ";
  constexpr std::string_view ours = "bbbBz";
  std::string translated(pattern);
  for (size_t i = 0; i + 1 < translated.size(); ++i) {
    if (translated[i] == '\\') {
      const size_t found = theirs.find(translated[++i]);
      translated[i] = found == std::string_view::npos ? translated[i] : ours[found];
    }
  }
  return translated;
}

// Check ok() on the result. Of the flags, only valid ones have an effect.
std::shared_ptr<const RE2> compile(std::string_view pattern, std::string_view flags) {
  const auto last_of = [flags](std::string_view choices) {
    const size_t found = flags.find_last_of(choices);
    return found == std::string_view::npos ? choices.front() : flags[found];
  };
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(last_of("ci") == 'c');
  if (flags.find('q') != std::string_view::npos) {
    options.set_literal(true);
    return std::make_shared<RE2>(re2::StringPiece(pattern), options);
  }
  const bool by_line = last_of("snm") != 's';
  options.set_dot_nl(!by_line);
  // PostgreSQL takes the longest match, unless the pattern has a lazy quantifier.
  options.set_longest_match(std::ranges::none_of(
      std::array{"*?", "+?", "??", "}?"},
      [pattern](const char* lazy) { return pattern.find(lazy) != std::string_view::npos; }));
  return std::make_shared<RE2>((by_line ? "(?m)" : "") + translate_escapes(pattern), options);
}

bool are_valid_flags(std::string_view flags) {
  return flags.find_first_not_of("cgimnqs") == std::string_view::npos;
}

// Finds the matches of a pattern in a text, in turn. It keeps the last pattern compiled.
class Matcher {
 public:
  explicit Matcher(const QueryContext& context) : meter_(context.cancellation) {}

  void start(std::string_view text, std::string_view pattern, std::string_view flags) {
    meter_.add(text.size());
    if (!regex_ || pattern != pattern_ || flags != flags_) {
      set_pattern(pattern, flags);
    }
    text_ = text;
    position_ = 0;
  }

  bool matches_anywhere() const { return RE2::PartialMatch(text_, *regex_); }

  bool next() {
    meter_.add();
    if (position_ > text_.size() ||
        !regex_->Match(text_, position_, text_.size(), RE2::UNANCHORED, groups_.data(),
                       static_cast<int>(groups_.size()))) {
      return false;
    }
    position_ = groups_[0].empty() ? next_character(text_, end()) : end();
    return true;
  }

  // These are of the last match. Group 0 is all of it.
  size_t begin() const { return static_cast<size_t>(groups_[0].data() - text_.data()); }
  size_t end() const { return begin() + groups_[0].size(); }
  std::optional<std::string_view> group(size_t number) const {
    if (number >= groups_.size() || groups_[number].data() == nullptr) {
      return std::nullopt;
    }
    return std::string_view(groups_[number].data(), groups_[number].size());
  }

  size_t group_count() const { return groups_.size() - 1; }
  std::string_view text() const { return text_; }
  bool is_global() const { return flags_.find('g') != std::string::npos; }

 private:
  void set_pattern(std::string_view pattern, std::string_view flags) {
    if (!are_valid_flags(flags)) {
      throw error(sqlstate::invalid_parameter_value, "invalid regular expression flags \"{}\"",
                  flags)
          .with_hint("The flags are c, g, i, m, n, q and s.");
    }
    constexpr size_t steps_to_compile = 4096;
    meter_.add(steps_to_compile);
    std::shared_ptr<const RE2> regex = compile(pattern, flags);
    if (!regex->ok()) {
      throw error(sqlstate::invalid_regular_expression, "invalid regular expression: {}",
                  regex->error());
    }
    regex_ = std::move(regex);
    pattern_ = pattern;
    flags_ = flags;
    groups_.resize(regex_->NumberOfCapturingGroups() + 1);
  }

  WorkMeter meter_;
  std::shared_ptr<const RE2> regex_;
  std::string pattern_;
  std::string flags_;
  std::vector<re2::StringPiece> groups_;
  std::string_view text_;
  size_t position_ = 0;
};

// Appends one row's result, given a matcher that is started on the row's text.
using MatchUser = void (*)(Matcher& matcher, Vectors arguments, size_t row, VectorBuilder& result);

template <bool wanted>
void test_match(Matcher& matcher, Vectors /*arguments*/, size_t /*row*/, VectorBuilder& result) {
  result.append_scalar<uint8_t>(matcher.matches_anywhere() == wanted ? 1 : 0);
}

void append_group(VectorBuilder& result, std::optional<std::string_view> group) {
  if (group) {
    result.append_string(*group);
  } else {
    result.append_nulls();
  }
}

void first_match(Matcher& matcher, Vectors /*arguments*/, size_t /*row*/, VectorBuilder& result) {
  append_group(result, matcher.next() ? matcher.group(0) : std::nullopt);
}

void first_group(Matcher& matcher, Vectors /*arguments*/, size_t /*row*/, VectorBuilder& result) {
  const size_t number = std::min<size_t>(matcher.group_count(), 1);
  append_group(result, matcher.next() ? matcher.group(number) : std::nullopt);
}

void extract_group(Matcher& matcher, Vectors arguments, size_t row, VectorBuilder& result) {
  const int64_t number = arguments.size() > 2 ? value_at<int64_t>(arguments[2], row) : 0;
  result.append_string(matcher.next() ? matcher.group(number).value_or("") : "");
}

void list_groups(Matcher& matcher, Vectors /*arguments*/, size_t /*row*/, VectorBuilder& result) {
  if (!matcher.next()) {
    result.append_nulls();
    return;
  }
  for (size_t i = std::min<size_t>(matcher.group_count(), 1); i <= matcher.group_count(); ++i) {
    append_group(result.child(), matcher.group(i));
  }
  result.close_row();
}

void count_matches(Matcher& matcher, Vectors /*arguments*/, size_t /*row*/, VectorBuilder& result) {
  int32_t count = 0;
  while (matcher.next()) {
    ++count;
  }
  result.append_scalar(count);
}

void append_replacement(std::string& out, std::string_view replacement, const Matcher& matcher) {
  for (TextScanner scanner(replacement); !scanner.at_end();) {
    const char next = scanner.peek(1);
    if (scanner.peek() == '\\' && (next == '&' || (is_digit(next) && next != '0'))) {
      out += matcher.group(next == '&' ? 0 : next - '0').value_or("");
      scanner.take(2);
    } else {
      out += scanner.accept("\\\\") ? "\\" : scanner.take(1);
    }
  }
}

void replace_matches(Matcher& matcher, Vectors arguments, size_t row, VectorBuilder& result) {
  std::string replaced;
  size_t copied = 0;
  for (bool wanted = true; wanted && matcher.next(); wanted = matcher.is_global()) {
    replaced += matcher.text().substr(copied, matcher.begin() - copied);
    append_replacement(replaced, value_at<std::string_view>(arguments[2], row), matcher);
    check_string_size(replaced.size());
    copied = matcher.end();
  }
  result.append_string(replaced.append(matcher.text().substr(copied)));
}

void split_at_matches(Matcher& matcher, Vectors /*arguments*/, size_t /*row*/,
                      VectorBuilder& result) {
  size_t start = 0;
  while (matcher.next()) {
    // An empty match at either end, or just after another match, splits nothing.
    if (matcher.end() > start && matcher.begin() < matcher.text().size()) {
      result.child().append_string(matcher.text().substr(start, matcher.begin() - start));
      start = matcher.end();
    }
  }
  result.child().append_string(matcher.text().substr(start));
  result.close_row();
}

// A function of a text and a pattern, then perhaps more.
struct RegexFunction {
  MatchUser use;
  Type result;
  std::vector<Type> further_arguments;
  size_t required = 2;
  // Where an argument may give flags; else the flags are these.
  size_t flags_argument = SIZE_MAX;
  std::string_view flags;
};

bool regex_can_fail(const RegexFunction& function, const ResolvedCall& call) {
  const Value* pattern = literal_argument(call, 1);
  const Value* given = literal_argument(call, function.flags_argument);
  if (pattern == nullptr || (function.flags_argument < call.arguments.size() && given == nullptr)) {
    return true;
  }
  const std::string_view flags = given != nullptr ? given->as_string() : function.flags;
  return !are_valid_flags(flags) || !compile(pattern->as_string(), flags)->ok();
}

Definition define(const RegexFunction& function) {
  std::vector<Type> parameters = {TypeId::Text, TypeId::Text};
  parameters.insert(parameters.end(), function.further_arguments.begin(),
                    function.further_arguments.end());
  const auto make_kernel = [function](const ResolvedCall&, const QueryContext& context) {
    return builder_kernel(
        function.result, NullHandling::Strict,
        [function, matcher = Matcher(context)](Vectors arguments, size_t row,
                                               VectorBuilder& result) mutable {
          const auto text = [&](size_t i) { return value_at<std::string_view>(arguments[i], row); };
          const size_t flags = function.flags_argument;
          matcher.start(text(0), text(1), flags < arguments.size() ? text(flags) : function.flags);
          function.use(matcher, arguments, row, result);
        });
  };
  return {fixed_signature(parameters, function.result, parameters.size() - function.required),
          make_kernel,
          [function](const ResolvedCall& call) { return regex_can_fail(function, call); }};
}

}  // namespace

void add_regular_expressions(Library& library) {
  using enum TypeId;
  const Type texts = Type::list(Text);
  library.add({"!~", "text !~ pattern", "Whether the pattern matches nowhere."},
              define({test_match<false>, Boolean}));
  library.add({"~", "text ~ pattern", "On text, whether a regular expression matches anywhere."},
              define({test_match<true>, Boolean}));
  library.add({"~*", "text ~* pattern", "Whether the pattern matches anywhere, ignoring case."},
              define({.use = test_match<true>, .result = Boolean, .flags = "i"}));
  library.add({"!~*", "text !~* pattern", "Whether the pattern matches nowhere, ignoring case."},
              define({.use = test_match<false>, .result = Boolean, .flags = "i"}));
  library.add({"regexp_like regexp_matches", "regexp_like(text, pattern [, flags])",
               "Whether the pattern matches anywhere. The flag `i` ignores case, `n` makes `.`, "
               "`^` and `$` heed lines, and `q` takes the pattern literally."},
              define({test_match<true>, Boolean, {Text}, 2, 2}));
  library.add({"regexp_match", "regexp_match(text, pattern [, flags])",
               "A list of the first match's groups, or of the match if it has none."},
              define({list_groups, texts, {Text}, 2, 2}));
  library.add({"regexp_substr", "regexp_substr(text, pattern)", "The first match, or NULL."},
              define({first_match, Text}));
  library.add({"substring", "substring(text FROM pattern)",
               "With a regular expression, the first match or its first group."},
              define({first_group, Text}));
  library.add({"regexp_extract", "regexp_extract(text, pattern [, group])",
               "The first match or one of its groups, or else the empty string."},
              define({extract_group, Text, {Int64}}));
  library.add({"regexp_count", "regexp_count(text, pattern)", "The number of matches."},
              define({count_matches, Int32}));
  library.add({"regexp_replace", "regexp_replace(text, pattern, replacement [, flags])",
               "Replaces the first match, or all with the flag `g`. In the replacement `\\1` to "
               "`\\9` are groups, and `\\&` is the match."},
              define({replace_matches, Text, {Text, Text}, 3, 3}));
  library.add({"regexp_split_to_array", "regexp_split_to_array(text, pattern [, flags])",
               "A list of the parts between matches."},
              define({split_at_matches, texts, {Text}, 2, 2}));
}

}  // namespace trawl
