// Matches and scores documents by reading them, with no index.

#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/query_context.h"
#include "function/search/analyzer.h"
#include "function/search/text_query.h"
#include "function/work_meter.h"

namespace trawl {

// It belongs to one thread.
class DocumentMatcher {
 public:
  // What one column of the present document has of the query.
  struct Column {
    Analyzer analyzer;
    // Places in TextQuery::terms, in the order of their words.
    std::vector<uint32_t> terms;
    // Its Prefix and Fuzzy leaves.
    std::vector<size_t> open_leaves;
    // True for the sketches of the terms' words. It turns away nearly all others.
    std::array<bool, 4096> sketches{};
    uint32_t length = 0;
    std::vector<uint32_t> found_terms;
  };
  struct NearWord {
    double closeness = 0;
    uint32_t frequency = 0;
  };
  using NearWords = std::map<std::string, NearWord, std::less<>>;

  explicit DocumentMatcher(const QueryContext& context) : meter_(context.cancellation) {}

  // Setting the same one again costs a comparison, and returns false.
  bool set_query(const QueryText& query, size_t column_count);
  const TextQuery& query() const { return query_; }

  // The row may be NULL.
  void read(size_t column, const Vector& documents, size_t row);

  const Column& column(size_t number) const { return columns_[number]; }
  Analyzer& analyzer(size_t column) { return columns_[column].analyzer; }
  std::span<const uint32_t> positions(uint32_t term) const { return positions_[term]; }
  const NearWords& near_words(size_t leaf) const { return near_words_[leaf]; }
  // Of a Term or a Phrase.
  double frequency(const QueryLeaf& leaf) const;

  bool matches() const;

 private:
  void add_words(Column& column, const Words& words, uint32_t first_position);

  WorkMeter meter_;
  std::optional<std::string> text_;
  TextQuery query_;
  std::vector<Column> columns_;
  std::vector<std::vector<uint32_t>> positions_;
  std::vector<NearWords> near_words_;
};

}  // namespace trawl
