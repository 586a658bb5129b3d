// Reads a list of primitives, such as an embedding. A row takes a slot per element, or one slot if
// it is NULL or empty, and may go on over several pages. Only the repetition levels tell where rows
// start, so without an offset index every page's are decoded. The rest of a page is decompressed
// only if it holds a wanted row.

#include "storage/parquet/column_reader.h"
#include "storage/parquet/levels.h"
#include "storage/parquet/value_collector.h"

namespace trawl::pq {
namespace {

class ListReader final : public ColumnReader {
 public:
  ListReader(const ReadContext& context, const ChunkLocation& chunk, const Leaf& leaf, Type type)
      : type_(std::move(type)),
        pages_(context, chunk, leaf.max_levels),
        values_(leaf.format, pages_, context.account),
        definitions_(context.account),
        starts_(context.account),
        max_definition_(leaf.max_levels.definition),
        element_level_(max_definition_ - (leaf.is_optional ? 1 : 0)) {}

  Vector read(const RowSet& rows) override {
    values_.expect_values(rows.size * usual_length_);
    entries_.reserve(rows.size);
    for (size_t done = 0; done < rows.size;) {
      const int64_t row = rows[done];
      seek(row);
      size_t count = 1;
      while (done + count < rows.size && rows[done + count] == rows[done + count - 1] + 1 &&
             rows[done + count] < page_end_) {
        ++count;
      }
      append_rows(row - page_begin_, count);
      done += count;
      if (rows[done - 1] + 1 == page_end_) {
        complete_last_row();
      }
    }
    return finish();
  }

 private:
  enum class Need : uint8_t { Likely, Unlikely };

  void seek(int64_t row) {
    if (row < page_end_) {
      return;
    }
    const int64_t unskipped = page_end_;
    page_end_ = pages_.skip_pages(unskipped, row);
    if (page_end_ != unskipped) {
      next_page();
      // Against the format, some writers index pages that start in the middle of a row.
      if (starts_[0] != 0) {
        pages_.distrust_index();
        page_end_ = unskipped;
      }
    }
    while (row >= page_end_) {
      const bool is_far = 2 * (row - page_end_) > std::ssize(starts_);
      next_page(is_far ? Need::Unlikely : Need::Likely);
    }
  }

  void next_page(Need values = Need::Likely) {
    const bool is_first = page_end_ == 0;
    values_.leave_page();
    pages_.next_page();
    const EncodedLevels repetition =
        values == Need::Likely ? pages_.levels().repetition : pages_.peek_repetition();
    find_row_starts(repetition, pages_.header().value_count, starts_);
    expect(!is_first || starts_[0] == 0, "the column starts in the middle of a list");
    page_begin_ = page_end_;
    page_end_ += static_cast<int64_t>(starts_.size()) - 1;
    has_definitions_ = false;
  }

  const DefinitionLevels& definitions() {
    if (!has_definitions_) {
      definitions_.decode(pages_.levels().definition, max_definition_, pages_.header().value_count);
      has_definitions_ = true;
    }
    return definitions_;
  }

  // `first` counts the rows that start in this page.
  void append_rows(size_t first, size_t count) {
    const DefinitionLevels& levels = definitions();
    for (size_t row = first; row < first + count; ++row) {
      const Row slot = starts_[row];
      const uint32_t level = levels.all_have_values() ? max_definition_ : levels.level(slot);
      entries_.push_back({static_cast<uint32_t>(element_count_), 0});
      if (level >= element_level_) {
        add_elements(slot, starts_[row + 1]);
        continue;
      }
      expect(starts_[row + 1] == slot + 1, "an empty list has elements");
      if (level + 1 < element_level_) {
        validity_.resize(entries_.size() - 1, 1);
        validity_.push_back(0);
      }
    }
    append_values(starts_[first], starts_[first + count]);
  }

  void complete_last_row() {
    const int64_t end = page_end_;
    while (page_end_ == end && pages_.has_next_page()) {
      next_page();
      if (starts_[0] > 0) {
        add_elements(0, starts_[0]);
        append_values(0, starts_[0]);
      }
    }
  }

  // Adds the slots to the last row.
  void add_elements(Row begin, Row end) {
    const DefinitionLevels& levels = definitions();
    if (element_count_ + (end - begin) > UINT32_MAX) {
      throw error(sqlstate::limit_exceeded, "a batch of lists has more than 2^32 elements");
    }
    if (!levels.all_have_values() && levels.ranks()[end] - levels.ranks()[begin] < end - begin) {
      element_validity_.resize(element_count_, 1);
      for (Row slot = begin; slot < end; ++slot) {
        expect(levels.level(slot) >= element_level_, "an empty list has elements");
        element_validity_.push_back(levels.level(slot) == max_definition_ ? 1 : 0);
      }
    }
    entries_[entries_.size() - 1].length += end - begin;
    element_count_ += end - begin;
  }

  void append_values(Row begin, Row end) {
    if (!definitions().all_have_values()) {
      begin = definitions_.ranks()[begin];
      end = definitions_.ranks()[end];
    }
    values_.append(RowSet::range(begin, end - begin));
  }

  Vector finish() {
    const size_t size = entries_.size();
    if (!validity_.empty()) {
      validity_.resize(size, 1);
    }
    if (!element_validity_.empty()) {
      element_validity_.resize(element_count_, 1);
    }
    for (size_t i = 0; type_.id() == TypeId::FixedList && i < size; ++i) {
      expect(entries_[i].length == type_.width() || (!validity_.empty() && validity_[i] == 0),
             "a fixed-size list has the wrong length");
    }
    usual_length_ = std::exchange(element_count_, 0) / size;
    Vector lists = Vector::wrap(type_, size, std::exchange(entries_, {}).release());
    lists.set_children({values_.finish(std::exchange(element_validity_, {})).flatten()});
    if (!validity_.empty()) {
      lists.set_validity(std::exchange(validity_, {}));
    }
    return lists;
  }

  Type type_;
  PageReader pages_;
  ValueCollector values_;
  DefinitionLevels definitions_;
  Array<Row> starts_;
  uint32_t max_definition_;
  // A slot at this level or above is an element, one just below is an empty list, and any other
  // is a NULL list.
  uint32_t element_level_;
  bool has_definitions_ = false;
  // The rows that start in the current page.
  int64_t page_begin_ = 0;
  int64_t page_end_ = 0;
  size_t usual_length_ = 0;

  // The rows being read. The two validities reach only as far as their last NULL.
  Array<ListEntry> entries_;
  Array<uint8_t> validity_;
  Array<uint8_t> element_validity_;
  size_t element_count_ = 0;
};

}  // namespace

std::unique_ptr<ColumnReader> make_list_reader(const ReadContext& context,
                                               const ChunkLocation& chunk, const Leaf& leaf,
                                               const Type& type) {
  return std::make_unique<ListReader>(context, chunk, leaf, type);
}

}  // namespace trawl::pq
