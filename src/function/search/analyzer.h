// Text to words, for documents and queries alike.

#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "base/buffer.h"

namespace trawl {

class UnicodeWords;

// The default analyzer. A word is a run of letters and digits, with case and accents folded.
// Scripts written without spaces are segmented by dictionary. It belongs to one thread.
class Analyzer {
 public:
  Analyzer();
  Analyzer(Analyzer&& other) noexcept;
  Analyzer& operator=(Analyzer&& other) noexcept;
  ~Analyzer();

  // The words in order, none empty. Valid until the next call.
  std::span<const std::string_view> words(std::string_view text);

 private:
  void refine_runs();

  Array<char> lowered_;
  Array<uint32_t> edges_;
  Array<std::string_view> runs_;
  Array<std::string_view> refined_;
  // Made for the first text that is not ASCII.
  std::unique_ptr<UnicodeWords> unicode_;
};

}  // namespace trawl
