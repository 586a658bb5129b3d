// Counts a query's words in documents, with no index.

#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "function/search/analyzer.h"

namespace trawl {

// It belongs to one thread.
class WordCounter {
 public:
  // The query is plain words, never syntax. Setting the same one again costs a comparison.
  void set_query(std::string_view query);

  // The query's distinct words are numbered in sorted order.
  size_t word_count() const { return words_.size(); }
  // How often the query has a word.
  uint32_t repeats(size_t word) const { return repeats_[word]; }

  // Returns the document's length in words.
  uint32_t count(std::string_view document);
  // Of the last document: the query words that it has, and how often it has one.
  std::span<const uint32_t> found_words() const { return found_; }
  uint32_t frequency(size_t word) const { return frequencies_[word]; }

 private:
  static size_t sketch_of(std::string_view word);

  Analyzer analyzer_;
  std::string query_;
  std::vector<std::string> words_;
  std::vector<uint32_t> repeats_;
  // True for the sketches of the query's words. It turns away nearly all others.
  std::array<bool, 4096> sketches_{};

  std::vector<uint32_t> found_;
  std::vector<uint32_t> frequencies_;
};

}  // namespace trawl
