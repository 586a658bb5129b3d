#include "storage/parquet/repeated_pages.h"

namespace trawl::pq {

RepeatedPages::RepeatedPages(const ReadContext& context, const ChunkLocation& chunk,
                             const Leaf& leaf)
    : max_levels_(leaf.max_levels),
      pages_(context, chunk, leaf.max_levels),
      values_(leaf.format, pages_, context.account),
      repetition_(context.account),
      definitions_(context.account) {}

// Of the next page, on the guess that it has at least half as many rows as this one.
RepeatedPages::Need RepeatedPages::need_for(int64_t row) const {
  return 2 * (row - page_end_) > page_end_ - page_begin_ ? Need::Unlikely : Need::Likely;
}

// A range of rows is mostly followed by the next.
RepeatedPages::Need RepeatedPages::need_after(const RowSet& rows, size_t done) const {
  if (done < rows.size) {
    return need_for(rows[done]);
  }
  return rows.is_range() && rows.size > 1 ? Need::Likely : Need::Unlikely;
}

Rows RepeatedPages::seek_adjacent(const RowSet& rows) {
  const int64_t first = rows.front();
  seek(first);
  const size_t most = std::min<size_t>(rows.size, page_end_ - first);
  size_t count = rows.is_range() ? most : 1;
  while (count < most && rows[count] == rows[count - 1] + 1) {
    ++count;
  }
  return repetition_.row_starts().subspan(first - page_begin_, count + 1);
}

void RepeatedPages::seek(int64_t row) {
  if (row < page_end_) {
    return;
  }
  const int64_t unskipped = page_end_;
  page_end_ = pages_.skip_pages(unskipped, row);
  if (page_end_ != unskipped) {
    next_page(Need::Likely);
    // Against the format, some writers index pages that start in the middle of a row.
    if (repetition_.row_starts().front() != 0) {
      pages_.distrust_index();
      page_begin_ = unskipped;
      page_end_ = unskipped;
    }
  }
  while (row >= page_end_) {
    next_page(need_for(row));
  }
}

void RepeatedPages::next_page(Need need) {
  values_.leave_page();
  pages_.next_page();
  repetition_.decode(need == Need::Likely ? pages_.levels().repetition : pages_.peek_repetition(),
                     max_levels_.repetition, pages_.header().value_count);
  const Rows starts = repetition_.row_starts();
  expect(page_end_ > 0 || starts.front() == 0, "the column starts in the middle of a list");
  page_begin_ = page_end_;
  page_end_ += std::ssize(starts) - 1;
  has_definitions_ = false;
}

void RepeatedPages::decode_definitions() {
  definitions_.decode(pages_.levels().definition, max_levels_.definition,
                      pages_.header().value_count);
  has_definitions_ = true;
}

void RepeatedPages::append_values(Row begin, Row end) {
  if (!definitions().all_have_values()) {
    begin = definitions_.rank(begin);
    end = definitions_.rank(end);
  }
  values_.append(RowSet::range(begin, end - begin));
}

}  // namespace trawl::pq
