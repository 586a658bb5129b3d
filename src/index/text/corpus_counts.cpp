#include "index/text/corpus_counts.h"

#include <algorithm>
#include <set>

#include "function/search/text_query.h"
#include "index/text/open_corpus.h"

namespace trawl::indexing {

std::optional<Value> count_in_index(const ColumnIndex& index, const Value& query, size_t number,
                                    const QueryContext& context) {
  const TextQuery analyzed = analyze_query(form_of(query), 1);
  // Plain words have the same terms in every column.
  const size_t column = std::min(number, analyzed.columns.size() - 1);
  if (to_string(analyzed.columns[column]) != index.definition().options ||
      std::ranges::count(analyzed.leaves, QueryLeaf::Kind::Fuzzy, &QueryLeaf::kind) > 0) {
    return std::nullopt;
  }
  std::set<std::string, std::less<>> words;
  for (const QueryTerm& term : analyzed.terms) {
    if (term.column == column) {
      words.insert(term.word);
    }
  }
  const auto is_sought = [&](std::string_view word) { return words.contains(word); };
  const HeldCorpus held = open_corpus(index, UncoveredRows::Search, is_sought, context);
  const Corpus& corpus = *held.corpus;

  std::vector<Value> counts;
  if (corpus.document_count() > 0) {
    counts = {Value::bigint(corpus.document_count()), Value::bigint(corpus.word_count())};
    for (const std::string& word : words) {
      counts.push_back(Value::bigint(corpus.term(word)->documents));
    }
  }
  return Value::nested(Type::list(TypeId::Int64), std::move(counts));
}

}  // namespace trawl::indexing
