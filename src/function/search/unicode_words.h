// The default analyzer's rules for text that is not ASCII.

#pragma once

#include <unicode/brkiter.h>
#include <unicode/normalizer2.h>
#include <unicode/unistr.h>

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/buffer.h"

namespace trawl {

class UnicodeWords {
 public:
  UnicodeWords();

  // The words stay valid until forget_words(). Bytes that are not UTF-8 separate words.
  void append_words(std::string_view text, Array<std::string_view>& words);
  void forget_words();

 private:
  using Words = std::vector<std::string>;
  struct TextHash {
    using is_transparent = void;
    size_t operator()(std::string_view text) const;
  };

  Words analyze(std::string_view text);
  icu::UnicodeString fold(const icu::UnicodeString& letters) const;
  void segment(const icu::UnicodeString& folded, Words& words);

  const icu::Normalizer2* case_folder_ = nullptr;
  const icu::Normalizer2* decomposer_ = nullptr;
  const icu::Normalizer2* composer_ = nullptr;
  std::unique_ptr<icu::BreakIterator> breaker_;

  // Words recur, and ICU costs many times what a look-up does.
  std::unordered_map<std::string, Words, TextHash, std::equal_to<>> analyzed_;
  size_t analyzed_bytes_ = 0;
};

}  // namespace trawl
