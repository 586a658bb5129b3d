// Reads a list of primitives, such as an embedding. With one leaf and one level of repetition, its
// entries follow from where the rows start, with no look at each slot's levels.

#include "storage/parquet/column_reader.h"
#include "storage/parquet/repeated_pages.h"

namespace trawl::pq {
namespace {

class ListReader final : public ColumnReader {
 public:
  ListReader(const ReadContext& context, const ChunkLocation& chunk, const Leaf& leaf, Type type)
      : type_(std::move(type)),
        pages_(context, chunk, leaf),
        max_definition_(leaf.max_levels.definition),
        element_level_(max_definition_ - (leaf.is_optional ? 1 : 0)) {}

  Vector read(const RowSet& rows) override {
    pages_.values().expect_values(rows.size * usual_length_);
    entries_.reserve(rows.size);
    pages_.visit(
        rows, [&](Rows starts) { add_rows(starts); }, [&](Row end) { add_elements(0, end); });
    return finish();
  }

 private:
  void add_rows(Rows starts) {
    const DefinitionLevels& levels = pages_.definitions();
    for (size_t row = 0; row + 1 < starts.size(); ++row) {
      const Row slot = starts[row];
      const uint32_t level = levels.all_have_values() ? max_definition_ : levels.level(slot);
      entries_.push_back({static_cast<uint32_t>(element_count_), 0});
      if (level >= element_level_) {
        add_elements(slot, starts[row + 1]);
        continue;
      }
      expect(starts[row + 1] == slot + 1, "an empty list has elements");
      if (level + 1 < element_level_) {
        validity_.resize(entries_.size() - 1, 1);
        validity_.push_back(0);
      }
    }
  }

  // Adds the slots to the last row.
  void add_elements(Row begin, Row end) {
    const DefinitionLevels& levels = pages_.definitions();
    pages_.values().admit_elements(element_count_ + (end - begin));
    if (!levels.all_have_values() && levels.rank(end) - levels.rank(begin) < end - begin) {
      element_validity_.resize(element_count_, 1);
      for (Row slot = begin; slot < end; ++slot) {
        expect(levels.level(slot) >= element_level_, "an empty list has elements");
        element_validity_.push_back(levels.level(slot) == max_definition_ ? 1 : 0);
      }
    }
    entries_[entries_.size() - 1].length += end - begin;
    element_count_ += end - begin;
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
    lists.set_children({pages_.values().finish(std::exchange(element_validity_, {})).flatten()});
    if (!validity_.empty()) {
      lists.set_validity(std::exchange(validity_, {}));
    }
    return lists;
  }

  Type type_;
  RepeatedPages pages_;
  uint32_t max_definition_;
  // A slot at this level or above is an element, one just below is an empty list, and any other
  // is a NULL list.
  uint32_t element_level_;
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
