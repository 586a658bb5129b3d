// Reads a column with one slot per row. A page's header, or the offset index, tells which rows it
// holds, so a page without a wanted row is passed over unread.

#include "plan/table_source.h"
#include "storage/parquet/column_reader.h"
#include "storage/parquet/levels.h"
#include "storage/parquet/value_collector.h"

namespace trawl::pq {
namespace {

class FlatReader final : public NodeReader {
 public:
  FlatReader(const ReadContext& context, const ChunkLocation& chunk, const Leaf& leaf)
      : pages_(context, chunk, leaf.max_levels),
        values_(leaf.format, pages_, context.account),
        definitions_(context.account),
        max_definition_(leaf.max_levels.definition) {}

  Vector read_entries(const RowSet& rows, SlotLevels* levels) override {
    values_.expect_values(rows.size);
    Array<uint8_t> validity;
    for (size_t done = 0; done < rows.size;) {
      const RowSet rest = rows.slice(done, rows.size - done);
      seek(rest.front());
      const RowSet slots = rest.slice(0, rest.count_below(page_end_)).relative_to(page_begin_);
      if (levels != nullptr) {
        definitions_.append_to(levels->definition, slots);
      }
      if (definitions_.all_have_values()) {
        values_.append(slots);
      } else {
        if (validity.empty()) {
          validity.assign(rows.size, 1);
        }
        Array<Row> scratch;
        values_.append(definitions_.find_values(slots, validity.data() + done, scratch));
      }
      done += slots.size;
    }
    return values_.finish(std::move(validity));
  }

  std::shared_ptr<const Vector> dictionary(const ValueRange& range) override {
    pages_.find_dictionary();
    if (pages_.dictionary_size().value_or(0) == 0) {
      return nullptr;
    }
    return range.may_have_nulls ? values_.dictionary_with_null() : values_.dictionary();
  }

 private:
  void seek(int64_t row) {
    if (row < page_end_) {
      return;
    }
    values_.leave_page();
    page_end_ = pages_.skip_pages(page_end_, row);
    while (row >= page_end_) {
      pages_.next_page();
      page_begin_ = page_end_;
      page_end_ += pages_.header().value_count;
    }
    definitions_.decode(pages_.levels().definition, max_definition_, pages_.header().value_count);
  }

  PageReader pages_;
  ValueCollector values_;
  DefinitionLevels definitions_;
  uint32_t max_definition_;
  // The rows of the current page.
  int64_t page_begin_ = 0;
  int64_t page_end_ = 0;
};

}  // namespace

std::unique_ptr<NodeReader> make_flat_reader(const ReadContext& context, const ChunkLocation& chunk,
                                             const Leaf& leaf) {
  return std::make_unique<FlatReader>(context, chunk, leaf);
}

}  // namespace trawl::pq
