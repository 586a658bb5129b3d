#include "function/search/text_options.h"

#include <fmt/format.h>
#include <libstemmer.h>
#include <unicode/uvernum.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.h"
#include "base/names.h"

namespace trawl {
namespace {

constexpr std::array<std::string_view, 4> tokenizer_names{"default", "whitespace", "ngram", "raw"};
constexpr uint32_t longest_gram = 16;

constexpr std::string_view word_separators = ", \t\r\n";
// Those that Lucene drops.
constexpr std::string_view english_stop_words =
    "a an and are as at be but by for if in into is it no not of on or such that the their then "
    "there these they this to was will with";

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  for (size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const size_t end = text.find_first_of(separators, start);
    parts.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return parts;
}

Error bad_value(std::string_view name, std::string_view expected, std::string_view value) {
  return error(sqlstate::invalid_parameter_value, "{} must be {}, not \"{}\"", name, expected,
               value);
}

template <class Number>
Number read_number(std::string_view name, std::string_view value, Number least, Number most) {
  Number number{};
  const auto [end, failure] = std::from_chars(value.begin(), value.end(), number);
  const bool is_within = number >= least && number <= most;
  if (failure != std::errc() || end != value.end() || !is_within) {
    throw bad_value(name, fmt::format("a number from {} to {}", least, most), value);
  }
  return number;
}

Tokenizer read_tokenizer(std::string_view value) {
  const auto* found = std::ranges::find(tokenizer_names, fold_name(value));
  if (found == tokenizer_names.end()) {
    throw bad_value("tokenizer", "default, whitespace, ngram or raw", value);
  }
  return static_cast<Tokenizer>(found - tokenizer_names.begin());
}

std::string read_stemmer(std::string_view value) {
  std::string wanted = fold_name(value);
  std::vector<std::string_view> known;
  for (const char** name = sb_stemmer_list(); *name != nullptr; ++name) {
    known.emplace_back(*name);
  }
  if (wanted != "none" && std::ranges::count(known, wanted) == 0) {
    throw bad_value("stemmer", "a language", value)
        .with_hint(fmt::format("The languages are {}.", fmt::join(known, ", ")));
  }
  return wanted == "none" ? "" : wanted;
}

std::vector<std::string> distinct_words(std::string_view list) {
  std::vector<std::string> words = split(list, word_separators);
  std::ranges::sort(words);
  words.erase(std::ranges::unique(words).begin(), words.end());
  return words;
}

const std::vector<std::string>& english_words() {
  static const std::vector<std::string> words = distinct_words(english_stop_words);
  return words;
}

std::vector<std::string> read_stop_words(std::string_view value) {
  if (same_name(value, "none")) {
    return {};
  }
  if (same_name(value, "english")) {
    return english_words();
  }
  if (!value.empty() && value.find_first_of(word_separators) == std::string_view::npos) {
    throw bad_value("stopwords", "english, none or a list of words", value)
        .with_hint("Write a list as 'der, die, das', and a single word with a comma after it.");
  }
  return distinct_words(value);
}

bool read_boolean(std::string_view name, std::string_view value) {
  const std::string word = fold_name(value);
  const bool is_true = word == "true" || word == "on" || word == "yes" || word == "1";
  if (!is_true && word != "false" && word != "off" && word != "no" && word != "0") {
    throw bad_value(name, "true or false", value);
  }
  return is_true;
}

void read_option(const std::string& name, const std::string& value, TextOptions& options) {
  if (name == "tokenizer") {
    options.tokenizer = read_tokenizer(value);
  } else if (name == "min_gram") {
    options.min_gram = read_number<uint32_t>(name, value, 1, longest_gram);
  } else if (name == "max_gram") {
    options.max_gram = read_number<uint32_t>(name, value, 1, longest_gram);
  } else if (name == "stemmer") {
    options.stemmer = read_stemmer(value);
  } else if (name == "stopwords") {
    options.stop_words = read_stop_words(value);
  } else if (name == "fold_accents") {
    options.folds_accents = read_boolean(name, value);
  } else if (name == "k1") {
    options.bm25.k1 = read_number<double>(name, value, 0, 1000);
  } else if (name == "b") {
    options.bm25.b = read_number<double>(name, value, 0, 1);
  } else {
    throw error(sqlstate::invalid_parameter_value, "a bm25 index has no option \"{}\"", name)
        .with_hint(
            "Its options are tokenizer, min_gram, max_gram, stemmer, stopwords, "
            "fold_accents, k1 and b.");
  }
}

}  // namespace

TextOptions read_text_options(std::span<const std::pair<std::string, std::string>> written) {
  TextOptions options;
  for (const auto& [name, value] : written) {
    read_option(name, value, options);
  }
  const auto is_given = [&](std::string_view name) {
    return std::ranges::any_of(written, [&](const auto& option) { return option.first == name; });
  };
  if (!is_given("max_gram")) {
    options.max_gram = std::max(options.max_gram, options.min_gram);
  } else if (!is_given("min_gram")) {
    options.min_gram = std::min(options.max_gram, options.min_gram);
  }
  const bool has_words =
      options.tokenizer == Tokenizer::Default || options.tokenizer == Tokenizer::Whitespace;
  if (options.min_gram > options.max_gram) {
    throw error(sqlstate::invalid_parameter_value, "min_gram cannot be above max_gram");
  }
  if (options.tokenizer != Tokenizer::Ngram && (is_given("min_gram") || is_given("max_gram"))) {
    throw error(sqlstate::invalid_parameter_value, "min_gram and max_gram need tokenizer = ngram");
  }
  if (!has_words && (!options.stemmer.empty() || !options.stop_words.empty())) {
    throw error(sqlstate::invalid_parameter_value,
                "stemmer and stopwords need the default or the whitespace tokenizer");
  }
  return options;
}

std::string to_string(const TextOptions& options) {
  std::vector<std::string> parts;
  const auto add_if = [&](bool differs, std::string_view name, const auto& value) {
    if (differs) {
      parts.push_back(fmt::format("{}={}", name, value));
    }
  };
  add_if(options.tokenizer != Tokenizer::Default, "tokenizer",
         tokenizer_names.at(static_cast<size_t>(options.tokenizer)));
  add_if(options.tokenizer == Tokenizer::Ngram, "min_gram", options.min_gram);
  add_if(options.tokenizer == Tokenizer::Ngram, "max_gram", options.max_gram);
  add_if(!options.stemmer.empty(), "stemmer", options.stemmer);
  if (!options.stop_words.empty()) {
    parts.push_back(options.stop_words == english_words()
                        ? "stopwords=english"
                        : fmt::format("stopwords={},", fmt::join(options.stop_words, ",")));
  }
  add_if(!options.folds_accents, "fold_accents", "false");
  add_if(options.bm25.k1 != Bm25().k1, "k1", options.bm25.k1);
  add_if(options.bm25.b != Bm25().b, "b", options.bm25.b);
  return fmt::format("{}", fmt::join(parts, " "));
}

TextOptions parse_text_options(std::string_view spelled) {
  std::vector<std::pair<std::string, std::string>> written;
  for (const std::string& part : split(spelled, " ")) {
    const size_t sign = part.find('=');
    if (sign == std::string::npos) {
      throw bad_value("an analyzer's option", "name=value", part)
          .with_hint("Write them as 'stemmer=english stopwords=english', with no other spaces.");
    }
    written.emplace_back(part.substr(0, sign), part.substr(sign + 1));
  }
  return read_text_options(written);
}

std::string analyzer_version(const TextOptions& options) {
  return fmt::format("analyzer 1, ICU {}{}", U_ICU_VERSION,
                     options.stemmer.empty() ? "" : ", Snowball " TRAWL_SNOWBALL_VERSION);
}

}  // namespace trawl
