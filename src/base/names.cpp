#include "base/names.h"

#include <fmt/core.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace trawl {
namespace {

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

char fold_ascii(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

// Insertions, deletions, substitutions and swaps of neighbours each count one.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> previous(b.size() + 1);
  std::vector<size_t> current(b.size() + 1);
  std::iota(current.begin(), current.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(current);
    current[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t substituted = previous[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      current[j] = std::min({substituted, previous[j] + 1, current[j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        current[j] = std::min(current[j], older[j - 2] + 1);
      }
    }
  }
  return current.back();
}

}  // namespace

std::string fold_name(std::string_view name) {
  std::string folded;
  if (is_ascii(name)) {
    folded.resize(name.size());
    std::ranges::transform(name, folded.begin(), fold_ascii);
  } else {
    icu::UnicodeString::fromUTF8(name).foldCase().toUTF8String(folded);
  }
  return folded;
}

bool same_name(std::string_view left, std::string_view right) {
  if (std::ranges::equal(left, right, {}, fold_ascii, fold_ascii)) {
    return true;
  }
  return !(is_ascii(left) && is_ascii(right)) && fold_name(left) == fold_name(right);
}

std::string suggest_name(std::string_view misspelled, std::span<const std::string> candidates) {
  constexpr size_t longest_compared = 128;
  const std::string wanted = fold_name(misspelled.substr(0, longest_compared));
  const std::string* best = nullptr;
  size_t best_distance = std::min((wanted.size() / 3) + 2, wanted.size());
  for (const std::string& candidate : candidates) {
    const size_t distance = edit_distance(wanted, fold_name(candidate.substr(0, longest_compared)));
    if (distance < best_distance) {
      best = &candidate;
      best_distance = distance;
    }
  }
  return best != nullptr ? fmt::format("Did you mean \"{}\"?", *best) : std::string();
}

}  // namespace trawl
