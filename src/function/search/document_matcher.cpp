#include "function/search/document_matcher.h"

namespace trawl {
namespace {

size_t sketch_of(std::string_view word) {
  const size_t first = static_cast<unsigned char>(word.front());
  const size_t last = static_cast<unsigned char>(word.back());
  return ((first << 7U) + (last << 2U) + (word.size() * 613)) % 4096;
}

}  // namespace

bool DocumentMatcher::set_query(const QueryText& query, size_t column_count) {
  if (text_ == query.text) {
    return false;
  }
  text_.reset();
  meter_.add(query.text.size());
  query_ = analyze_query(query.form(), column_count);
  columns_.clear();
  for (const TextOptions& options : query_.columns) {
    columns_.push_back({Analyzer(options)});
  }
  for (uint32_t term = 0; term < query_.terms.size(); ++term) {
    Column& column = columns_[query_.terms[term].column];
    column.terms.push_back(term);
    column.sketches[sketch_of(query_.terms[term].word)] = true;
  }
  for (Column& column : columns_) {
    std::ranges::sort(column.terms, {},
                      [&](uint32_t term) { return std::string_view(query_.terms[term].word); });
  }
  for (size_t leaf = 0; leaf < query_.leaves.size(); ++leaf) {
    if (query_.leaves[leaf].terms.empty()) {
      columns_[query_.leaves[leaf].column].open_leaves.push_back(leaf);
    }
  }
  positions_.assign(query_.terms.size(), {});
  near_words_.assign(query_.leaves.size(), {});
  text_ = query.text;
  return true;
}

void DocumentMatcher::read(size_t column, const Vector& documents, size_t row) {
  meter_.add(query_.leaves.size());  // for evaluating them afterwards
  Column& own = columns_[column];
  for (const uint32_t term : own.found_terms) {
    positions_[term].clear();
  }
  for (const size_t leaf : own.open_leaves) {
    near_words_[leaf].clear();
  }
  own.found_terms.clear();
  own.length = 0;
  if (!documents.is_null(row)) {
    own.analyzer.for_each_text(
        documents, row, [&](const Words& words, uint32_t first) { add_words(own, words, first); });
  }
}

void DocumentMatcher::add_words(Column& column, const Words& words, uint32_t first_position) {
  meter_.add(words.size());
  column.length += words.size();
  const auto word_of = [&](uint32_t term) { return std::string_view(query_.terms[term].word); };
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words.texts[i];
    if (!column.sketches[sketch_of(word)]) [[likely]] {
      continue;
    }
    const auto term = std::ranges::lower_bound(column.terms, word, {}, word_of);
    if (term != column.terms.end() && word_of(*term) == word) {
      if (positions_[*term].empty()) {
        column.found_terms.push_back(*term);
      }
      positions_[*term].push_back(first_position + words.position(i));
    }
  }
  for (const size_t leaf : column.open_leaves) {
    meter_.add(words.size());
    for (const std::string_view word : words.texts) {
      if (const std::optional<double> closeness = query_.leaves[leaf].closeness(word)) {
        ++near_words_[leaf]
              .try_emplace(std::string(word), NearWord{*closeness})
              .first->second.frequency;
      }
    }
  }
}

double DocumentMatcher::frequency(const QueryLeaf& leaf) const {
  if (leaf.kind == QueryLeaf::Kind::Term) {
    return static_cast<double>(positions_[leaf.terms[0]].size());
  }
  if (std::ranges::any_of(leaf.terms, [&](uint32_t term) { return positions_[term].empty(); })) {
    return 0;
  }
  std::vector<std::span<const uint32_t>> lists;
  lists.reserve(leaf.terms.size());
  for (const uint32_t term : leaf.terms) {
    lists.emplace_back(positions_[term]);
  }
  return phrase_frequency(leaf, lists);
}

bool DocumentMatcher::matches() const {
  const auto score_leaf = [&](size_t number) {
    const QueryLeaf& leaf = query_.leaves[number];
    const bool occurs = leaf.terms.empty() ? !near_words_[number].empty() : frequency(leaf) > 0;
    return occurs ? std::optional(0.0) : std::nullopt;
  };
  return evaluate(query_.root, score_leaf).has_value();
}

}  // namespace trawl
