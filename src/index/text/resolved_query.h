// A query whose words have been looked up in its columns' corpora. Immutable.

#pragma once

#include "function/search/text_query.h"
#include "index/text/open_corpus.h"

namespace trawl::indexing {

struct ResolvedQuery {
  struct Term {
    size_t column = 0;
    std::shared_ptr<const CorpusTerm> postings;
  };

  struct Leaf {
    // Places in `terms`: a phrase's words, or the words that a fuzzy leaf stands for.
    std::vector<uint32_t> terms;
    // Of a fuzzy leaf's terms.
    std::vector<double> closeness;
    double rarity = 0;
    // Of a prefix leaf: its rows, deleted ones perhaps among them.
    RowBitmap rows;
  };

  // Consecutive rows that lie in one piece of each corpus.
  struct Slice {
    struct Place {
      size_t segment = 0;
      Entry first_entry = 0;
    };

    RowRange rows;
    std::vector<Place> places;
  };

  // `analyzed` outlives it.
  ResolvedQuery(const TextQuery& analyzed, std::span<const ColumnIndex* const> indexes,
                UncoveredRows uncovered, const QueryContext& context);

  const Corpus& corpus(size_t column) const { return *corpora[column].corpus; }
  // The rows that have a term, deleted ones too.
  void add_rows(const Term& term, RowBitmap& rows) const;

  const TextQuery& query;
  std::vector<HeldCorpus> corpora;
  // They begin with those of `query`.
  std::vector<Term> terms;
  std::vector<Leaf> leaves;
  // Ascending. Rows that one of the corpora lacks are in none.
  std::vector<Slice> slices;
  const RowBitmap& deleted;
  const QueryContext& context;

 private:
  Leaf resolve(const QueryLeaf& leaf);
  void cut_slices();

  // For the words that fuzzy leaves stand for.
  MemoryCharge expansion_;
};

}  // namespace trawl::indexing
