#include "index/text/resolved_query.h"

namespace trawl::indexing {
namespace {

// A search keeps a cursor on each term.
constexpr size_t near_word_bytes = sizeof(PostingCursor) + 256;

bool is_sought(const TextQuery& query, size_t column, std::string_view word) {
  return std::ranges::any_of(
             query.terms,
             [&](const QueryTerm& term) { return term.column == column && term.word == word; }) ||
         std::ranges::any_of(query.leaves, [&](const QueryLeaf& leaf) {
           return leaf.column == column && leaf.terms.empty() && leaf.closeness(word);
         });
}

// Bits are gathered for each word of the bitmap, since a common term sets many.
void add_block(const Entry* entries, Entry end, int64_t shift, RowBitmap& rows) {
  while (*entries < end) {
    const int64_t word = (*entries + shift) / 64;
    const auto word_end = static_cast<Entry>(std::min<int64_t>(end, ((word + 1) * 64) - shift));
    uint64_t bits = 0;
    for (; *entries < word_end; ++entries) {
      bits |= uint64_t{1} << (static_cast<uint64_t>(*entries + shift) % 64);
    }
    rows.add_word(word, bits);
  }
}

void add_prefix_rows(const Corpus& corpus, const std::string& prefix, RowBitmap& rows,
                     const QueryContext& context) {
  PostingBlock block;
  for (const Corpus::Piece& piece : corpus.pieces()) {
    const auto end = static_cast<Entry>(piece.first_entry + piece.rows.count);
    corpus.segment(piece.segment)
        .for_each_term(prefix, [&](std::string_view word, const Postings& postings) {
          context.cancellation->check();
          for (uint32_t number = 0; word.starts_with(prefix) && number < postings.block_count();
               ++number) {
            block.load(postings, number);
            const Entry* first = std::lower_bound(block.entries(), block.entries() + block.size(),
                                                  piece.first_entry);
            add_block(first, end, piece.rows.first - piece.first_entry, rows);
          }
          return word.starts_with(prefix);
        });
  }
}

}  // namespace

ResolvedQuery::ResolvedQuery(const TextQuery& analyzed, std::span<const ColumnIndex* const> indexes,
                             UncoveredRows uncovered, const QueryContext& context)
    : query(analyzed),
      deleted(indexes.front()->table().deleted_rows(context)),
      context(context),
      expansion_(context.memory) {
  for (size_t column = 0; column < indexes.size(); ++column) {
    const auto is_wanted = [this, column](std::string_view word) {
      return is_sought(query, column, word);
    };
    corpora.push_back(open_corpus(*indexes[column], uncovered, is_wanted, context));
  }
  terms.reserve(query.terms.size());
  for (const QueryTerm& term : query.terms) {
    terms.push_back({term.column, corpus(term.column).term(term.word)});
  }
  leaves.reserve(query.leaves.size());
  for (const QueryLeaf& leaf : query.leaves) {
    leaves.push_back(resolve(leaf));
  }
  cut_slices();
}

ResolvedQuery::Leaf ResolvedQuery::resolve(const QueryLeaf& leaf) {
  const Corpus& own = corpus(leaf.column);
  Leaf resolved{.terms = leaf.terms, .rows = RowBitmap(context.memory)};
  for (const uint32_t term : leaf.terms) {
    resolved.rarity += own.scoring().inverse_frequency(terms[term].postings->documents);
  }
  if (leaf.kind == QueryLeaf::Kind::Prefix) {
    add_prefix_rows(own, leaf.word, resolved.rows, context);
  }
  if (leaf.kind == QueryLeaf::Kind::Fuzzy) {
    context.cancellation->check();
    int64_t commonest = 0;
    for (const std::string& word :
         own.words([&](std::string_view other) { return leaf.closeness(other).has_value(); })) {
      context.cancellation->check();
      expansion_.grow(near_word_bytes);
      resolved.terms.push_back(static_cast<uint32_t>(terms.size()));
      resolved.closeness.push_back(leaf.closeness(word).value_or(0));
      terms.push_back({leaf.column, own.term(word)});
      commonest = std::max(commonest, terms.back().postings->documents);
    }
    resolved.rarity = own.scoring().inverse_frequency(commonest);
  }
  return resolved;
}

void ResolvedQuery::cut_slices() {
  std::vector<size_t> next(corpora.size());
  for (int64_t row = 0;;) {
    Slice slice{{row, INT64_MAX - row}};
    int64_t first = row;
    for (size_t column = 0; column < corpora.size(); ++column) {
      const std::vector<Corpus::Piece>& pieces = corpus(column).pieces();
      while (next[column] < pieces.size() && pieces[next[column]].rows.end() <= row) {
        ++next[column];
      }
      if (next[column] == pieces.size()) {
        return;
      }
      const Corpus::Piece& piece = pieces[next[column]];
      first = std::max(first, piece.rows.first);
      slice.rows.count = std::min(slice.rows.count, piece.rows.end() - row);
      slice.places.push_back(
          {piece.segment, static_cast<Entry>(piece.first_entry + (row - piece.rows.first))});
    }
    if (first > row) {
      row = first;
    } else {
      row = slice.rows.end();
      slices.push_back(std::move(slice));
    }
  }
}

void ResolvedQuery::add_rows(const Term& term, RowBitmap& rows) const {
  PostingCursor cursor;
  for (const Slice& slice : slices) {
    context.cancellation->check();
    const auto [segment, first] = slice.places[term.column];
    const auto end = static_cast<Entry>(first + slice.rows.count);
    cursor.open(term.postings->lists[segment]);
    for (Entry next = first; next < end && cursor.seek(next) < end;
         next = cursor.block_last() + 1) {
      add_block(cursor.block().entries() + cursor.index(), end, slice.rows.first - first, rows);
    }
  }
}

}  // namespace trawl::indexing
