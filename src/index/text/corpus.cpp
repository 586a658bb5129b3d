#include "index/text/corpus.h"

#include <algorithm>
#include <utility>

namespace trawl::indexing {
namespace {

constexpr size_t most_term_bytes = 32 << 20;
constexpr size_t term_overhead = 256;

Entry entry_of(const Corpus::Piece& piece, int64_t row) {
  return piece.first_entry + static_cast<Entry>(row - piece.rows.first);
}

int64_t row_of(const Corpus::Piece& piece, Entry entry) {
  return piece.rows.first + (int64_t{entry} - piece.first_entry);
}

}  // namespace

Corpus::Corpus(const ColumnIndex& index, std::span<const Part> parts, const QueryContext& context)
    : deleted_(index.table().deleted_rows(context)),
      account_(index.table().account()),
      scoring_(place(parts, parse_text_options(index.definition().options).bm25)) {}

ColumnScoring Corpus::place(std::span<const Part> parts, Bm25 parameters) {
  std::unordered_map<const TextSegment*, size_t> numbers;
  for (const Part& part : parts) {
    const TextSegment& body = part.segment->body<TextSegment>();
    const auto [number, is_new] = numbers.try_emplace(&body, segments_.size());
    Member& member = is_new ? segments_.emplace_back(Member{&body}) : segments_[number->second];
    const Piece piece{number->second, part.first_entry, part.rows};
    pieces_.push_back(piece);
    member.pieces.push_back(piece);
    const bool is_whole =
        std::cmp_equal(part.rows.count, body.counts().entries) && deleted_.count(part.rows) == 0;
    member.is_whole = is_new && is_whole;
    if (is_whole) {
      document_count_ += static_cast<int64_t>(body.counts().documents);
      word_count_ += static_cast<int64_t>(body.counts().words);
      continue;
    }
    for (Entry entry = part.first_entry; entry < part.end_entry(); ++entry) {
      if (!body.is_null(entry) && !deleted_.contains(part.row_of(entry))) {
        ++document_count_;
        word_count_ += body.length(entry);
      }
    }
  }
  return {parameters, document_count_, word_count_};
}

int64_t Corpus::count_live(const Member& member, const BoundedPostings& list) const {
  if (member.is_whole || list.postings.count == 0) {
    return list.postings.count;
  }
  int64_t count = 0;
  PostingCursor cursor;
  for (const Piece& piece : member.pieces) {
    const Entry end = entry_of(piece, piece.rows.end());
    cursor.open(list);
    for (Entry next = piece.first_entry; next < end && cursor.seek(next) < end;
         next = cursor.block_last() + 1) {
      for (const Entry* entry = cursor.block().entries() + cursor.index(); *entry < end; ++entry) {
        count += deleted_.contains(row_of(piece, *entry)) ? 0 : 1;
      }
    }
  }
  return count;
}

std::shared_ptr<const CorpusTerm> Corpus::term(const std::string& word) const {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = terms_.find(word); found != terms_.end()) {
      return found->second;
    }
  }
  const auto term = std::make_shared<CorpusTerm>();
  size_t bytes = term_overhead + word.size();
  for (const Member& member : segments_) {
    const BoundedPostings& list =
        term->lists.emplace_back(member.body->find(word), *member.body, scoring_);
    term->documents += count_live(member, list);
    bytes += term_overhead + (list.bounds.size() * (sizeof(float) + sizeof(Entry)));
    // Some entry of each block reaches its bound.
    if (member.is_whole) {
      term->best.insert(term->best.end(), list.bounds.begin(), list.bounds.end() - 1);
    }
  }
  std::vector<float> best(std::min(term->best.size(), CorpusTerm::best_count));
  std::ranges::partial_sort_copy(term->best, best, std::greater());
  term->best = std::move(best);
  term->charge = MemoryCharge(account_);
  term->charge.resize(bytes);

  const std::scoped_lock lock(mutex_);
  term_bytes_ += bytes;
  if (term_bytes_ > std::min(most_term_bytes, account_->limit() / 32)) {
    terms_.clear();
    term_bytes_ = bytes;
  }
  return terms_.try_emplace(word, term).first->second;
}

std::vector<std::string> Corpus::words(const std::function<bool(std::string_view)>& accepts) const {
  std::vector<std::string> words;
  for (const Member& member : segments_) {
    member.body->for_each_term("", [&](std::string_view word, const Postings&) {
      if (accepts(word)) {
        words.emplace_back(word);
      }
      return true;
    });
  }
  std::ranges::sort(words);
  words.erase(std::ranges::unique(words).begin(), words.end());
  return words;
}

RowBitmap Corpus::documents(const AccountPtr& account) const {
  RowBitmap rows(account);
  RowBitmap nulls(account);
  for (const Piece& piece : pieces_) {
    rows.add(piece.rows);
    const TextSegment& body = segment(piece.segment);
    const bool has_nulls = body.counts().documents < body.counts().entries;
    for (int64_t row = piece.rows.first; has_nulls && row < piece.rows.end(); ++row) {
      if (body.is_null(entry_of(piece, row))) {
        nulls.add(row);
      }
    }
  }
  rows -= nulls;
  return rows -= deleted_;
}

}  // namespace trawl::indexing
