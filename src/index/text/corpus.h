// One column of one snapshot as a text search sees it: parts of segments, and exact statistics over
// their live rows. What it learns of a term it keeps for later queries. Thread-safe.

#pragma once

#include <mutex>
#include <unordered_map>

#include "function/search/text_options.h"
#include "index/table_indexes.h"
#include "index/text/posting_cursor.h"

namespace trawl::indexing {

struct CorpusTerm {
  // How many of the best saturations are kept.
  static constexpr size_t best_count = 32;

  // For each of the corpus's segments.
  std::vector<BoundedPostings> lists;
  // The live rows that have it.
  int64_t documents = 0;
  // Falling: that many different live rows have at least these saturations. There may be fewer.
  std::vector<float> best;
  MemoryCharge charge;
};

class Corpus {
 public:
  struct Piece {
    size_t segment = 0;
    Entry first_entry = 0;
    RowRange rows;
  };

  // The parts ascend. It does not keep their segments, which must be held while it is used.
  Corpus(const ColumnIndex& index, std::span<const Part> parts, const QueryContext& context);

  const std::vector<Piece>& pieces() const { return pieces_; }
  const TextSegment& segment(size_t number) const { return *segments_[number].body; }
  const ColumnScoring& scoring() const { return scoring_; }
  int64_t document_count() const { return document_count_; }
  int64_t word_count() const { return word_count_; }

  std::shared_ptr<const CorpusTerm> term(const std::string& word) const;
  // Those that `accepts`, in order.
  std::vector<std::string> words(const std::function<bool(std::string_view)>& accepts) const;
  // The live rows that are not NULL.
  RowBitmap documents(const AccountPtr& account) const;

 private:
  struct Member {
    const TextSegment* body = nullptr;
    std::vector<Piece> pieces;
    // Each entry is a live row, once.
    bool is_whole = false;
  };

  ColumnScoring place(std::span<const Part> parts, Bm25 parameters);
  int64_t count_live(const Member& member, const BoundedPostings& list) const;

  const RowBitmap& deleted_;
  AccountPtr account_;
  std::vector<Piece> pieces_;
  std::vector<Member> segments_;
  int64_t document_count_ = 0;
  int64_t word_count_ = 0;
  ColumnScoring scoring_;

  mutable std::mutex mutex_;
  mutable std::unordered_map<std::string, std::shared_ptr<const CorpusTerm>> terms_;
  mutable size_t term_bytes_ = 0;
};

}  // namespace trawl::indexing
