#include "function/search/word_counter.h"

#include <algorithm>

namespace trawl {

size_t WordCounter::sketch_of(std::string_view word) {
  const size_t first = static_cast<unsigned char>(word.front());
  const size_t last = static_cast<unsigned char>(word.back());
  return ((first << 7U) + (last << 2U) + (word.size() * 613)) % 4096;
}

void WordCounter::set_query(std::string_view query) {
  if (query == query_) {
    return;
  }
  query_ = query;
  const auto analyzed = analyzer_.words(query);
  std::vector<std::string_view> sorted(analyzed.begin(), analyzed.end());
  std::ranges::sort(sorted);

  words_.clear();
  repeats_.clear();
  sketches_.fill(false);
  for (const std::string_view word : sorted) {
    if (words_.empty() || words_.back() != word) {
      words_.emplace_back(word);
      repeats_.push_back(0);
      sketches_[sketch_of(word)] = true;
    }
    ++repeats_.back();
  }
  found_.clear();
  frequencies_.assign(words_.size(), 0);
}

uint32_t WordCounter::count(std::string_view document) {
  for (const uint32_t word : found_) {
    frequencies_[word] = 0;
  }
  found_.clear();

  const auto words = analyzer_.words(document);
  for (const std::string_view word : words) {
    if (!sketches_[sketch_of(word)]) [[likely]] {
      continue;
    }
    const auto match = std::lower_bound(words_.begin(), words_.end(), word);
    const auto index = static_cast<uint32_t>(match - words_.begin());
    if (match != words_.end() && *match == word && frequencies_[index]++ == 0) {
      found_.push_back(index);
    }
  }
  return static_cast<uint32_t>(words.size());
}

}  // namespace trawl
