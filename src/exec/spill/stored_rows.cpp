#include "exec/spill/stored_rows.h"

#include <algorithm>
#include <map>

#include "base/numeric.h"
#include "exec/batch_builder.h"

namespace trawl {
namespace {

constexpr size_t page_bytes = 32 << 10;

}  // namespace

void StoredRows::append(const Batch& rows) {
  if (rows.size == 0) {
    return;
  }
  if (pages_.empty()) {
    std::ranges::transform(rows.columns, std::back_inserter(types_), &Vector::type);
  }
  const size_t pages = std::clamp<size_t>(ceil_divide(rows.byte_size(), page_bytes), 1, rows.size);
  std::vector<Row> cuts = {0};
  for (size_t page = 1; page <= pages; ++page) {
    cuts.push_back(static_cast<Row>(page * rows.size / pages));
    page_ends_.push_back(size_ + cuts.back());
  }
  std::ranges::copy(file_->write(rows, cuts), std::back_inserter(pages_));
  size_ += rows.size;
}

void StoredRows::append(const StoredRows& other) {
  if (pages_.empty()) {
    types_ = other.types_;
  }
  pages_.insert(pages_.end(), other.pages_.begin(), other.pages_.end());
  for (const size_t end : other.page_ends_) {
    page_ends_.push_back(size_ + end);
  }
  size_ += other.size_;
}

Batch StoredRows::take(Rows rows) const {
  if (!file_) {
    return rows_.take(rows);
  }
  const auto [least, greatest] = std::ranges::minmax(rows);
  const size_t count = size_t{greatest} - least + 1;
  if (count > 2 * rows.size() && page_of(least) != page_of(greatest)) {
    return take_scattered(rows);
  }
  Array<Row> within(rows.size());
  std::ranges::transform(rows, within.begin(), [first = least](Row row) { return row - first; });
  return slice(least, count).take(within);
}

Batch StoredRows::slice(size_t first, size_t count) const {
  if (!file_) {
    return rows_.slice(first, count);
  }
  BatchBuilder joined(nullptr);
  for (size_t page = page_of(first); joined.size() < count; ++page) {
    const Batch all = read(page);
    const size_t left = page_ends_[page] - (first + joined.size());
    Batch piece = all.slice(all.size - left, std::min(left, count - joined.size()));
    if (piece.size == count) {
      return piece;
    }
    joined.append(piece);
  }
  return joined.finish();
}

size_t StoredRows::page_of(size_t row) const {
  return static_cast<size_t>(std::ranges::upper_bound(page_ends_, row) - page_ends_.begin());
}

// What is read is a batch in flight, and so is not charged.
Batch StoredRows::read(size_t page) const {
  return file_->read(pages_[page], types_, nullptr);
}

// Reads each page once, and holds one at a time.
Batch StoredRows::take_scattered(Rows rows) const {
  // Indexes into `rows`, by page.
  std::map<size_t, std::vector<Row>> wanted;
  for (Row i = 0; i < rows.size();) {
    const size_t page = page_of(rows[i]);
    const size_t first = page == 0 ? 0 : page_ends_[page - 1];
    std::vector<Row>& indexes = wanted[page];
    for (; i < rows.size() && rows[i] >= first && rows[i] < page_ends_[page]; ++i) {
      indexes.push_back(i);
    }
  }
  BatchBuilder found(nullptr);
  Array<Row> positions(rows.size());
  Array<Row> within;
  for (const auto& [page, indexes] : wanted) {
    const Batch all = read(page);
    within.clear();
    for (const Row i : indexes) {
      positions[i] = static_cast<Row>(found.size() + within.size());
      within.push_back(static_cast<Row>(rows[i] + all.size - page_ends_[page]));
    }
    found.append(all, within);
  }
  return found.finish().take(positions);
}

}  // namespace trawl
