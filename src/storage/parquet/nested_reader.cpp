// A node below d lists has an entry for each slot that repeats at level d or less, and is defined
// at least up to an element of the innermost of those lists. For a list of optional structs:
//
//   rows          NULL   []   [NULL, {a: NULL}, {a: 7}]
//   repetition    0      0     0     1          1
//   definition    0      1     2     3          4
//   the list      NULL   []   three elements
//   the struct                 NULL  present    present
//   a                          NULL  NULL       7
//
// So the fields of a NULL struct have entries too, as a Vector needs them to.

#include "storage/parquet/nested_reader.h"

#include <cstring>
#include <utility>

#include "storage/parquet/repeated_pages.h"

namespace trawl::pq {
namespace {

// Which slots are entries of a node.
struct Position {
  uint32_t depth = 0;
  uint32_t least_definition = 0;

  bool has_entry(const SlotLevels& levels, size_t slot) const {
    return levels.repetition.empty() ||
           (levels.repetition[slot] <= depth && levels.definition[slot] >= least_definition);
  }
};

bool has_zero(const uint8_t* validity, size_t size) {
  return validity != nullptr && size > 0 && std::memchr(validity, 0, size) != nullptr;
}

void set_validity_if_needed(Vector& vector, Array<uint8_t> validity) {
  if (has_zero(validity.data(), validity.size())) {
    vector.set_validity(std::move(validity));
  }
}

void check_times_of_day(const Vector& times) {
  const int64_t day = 86'400 * times.type().ticks_per_second();
  const auto* ticks = times.values<int64_t>();
  for (size_t i = 0; i < times.size(); ++i) {
    if (!times.is_null(i) && (ticks[i] < 0 || ticks[i] > day)) {
      throw error(sqlstate::datetime_overflow, "a time of day is out of range");
    }
  }
}

Vector read_child(NodeReader& reader, const RowSet& rows, SlotLevels* levels) {
  Vector child = reader.read_entries(rows, levels).flatten();
  if (child.type().id() == TypeId::Time) {
    check_times_of_day(child);
  }
  return child;
}

class RepeatedLeafReader final : public NodeReader {
 public:
  RepeatedLeafReader(const ReadContext& context, const ChunkLocation& chunk, const Leaf& leaf,
                     Position position)
      : pages_(context, chunk, leaf),
        least_definition_(position.least_definition),
        max_definition_(leaf.max_levels.definition) {}

  Vector read_entries(const RowSet& rows, SlotLevels* levels) override {
    pages_.values().expect_values(rows.size * usual_length_);
    pages_.visit(
        rows, [&](Rows starts) { add_slots(starts.front(), starts.back(), levels); },
        [&](Row end) { add_slots(0, end, levels); });
    if (!validity_.empty()) {
      validity_.resize(entry_count_, 1);
    }
    usual_length_ = std::exchange(entry_count_, 0) / rows.size;
    return pages_.values().finish(std::exchange(validity_, {}));
  }

 private:
  void add_slots(Row begin, Row end, SlotLevels* levels) {
    const DefinitionLevels& definitions = pages_.definitions();
    pages_.values().admit_elements(entry_count_ + (end - begin));
    if (levels != nullptr) {
      pages_.repetition().append_to(levels->repetition, begin, end);
      definitions.append_to(levels->definition, RowSet::range(begin, end - begin));
    }
    if (definitions.all_have_values()) {
      entry_count_ += end - begin;
      return;
    }
    validity_.resize(entry_count_, 1);
    uint8_t* valid = validity_.extend(end - begin);
    size_t count = 0;
    for (Row slot = begin; slot < end; ++slot) {
      const uint32_t level = definitions.level(slot);
      valid[count] = level == max_definition_ ? 1 : 0;
      count += level >= least_definition_ ? 1 : 0;
    }
    entry_count_ += count;
    validity_.resize(entry_count_);
  }

  RepeatedPages pages_;
  uint32_t least_definition_;
  uint32_t max_definition_;
  size_t usual_length_ = 0;

  // Of the rows being read. Entries beyond the end of the validity are not NULL.
  size_t entry_count_ = 0;
  Array<uint8_t> validity_;
};

class StructReader final : public NodeReader {
 public:
  StructReader(const ColumnNode& node, Position position,
               std::vector<std::unique_ptr<NodeReader>> fields, AccountPtr account)
      : node_(node),
        position_(position),
        fields_(std::move(fields)),
        account_(std::move(account)) {}

  Vector read_entries(const RowSet& rows, SlotLevels* levels) override {
    SlotLevels own(account_);
    if (levels == nullptr && node_.is_optional) {
      levels = &own;
    }
    std::vector<Vector> fields;
    for (size_t i = 0; i < fields_.size(); ++i) {
      fields.push_back(read_child(*fields_[i], rows, i == 0 ? levels : nullptr));
      expect(fields[i].size() == fields[0].size(), "the fields of a struct differ in length");
    }
    Vector result = Vector::allocate(node_.type, fields[0].size());
    result.set_children(std::move(fields));
    if (node_.is_optional) {
      set_validity_if_needed(result, find_validity(*levels));
    }
    return result;
  }

 private:
  Array<uint8_t> find_validity(const SlotLevels& levels) const {
    Array<uint8_t> validity(levels.definition.size());
    size_t count = 0;
    for (size_t slot = 0; slot < levels.definition.size(); ++slot) {
      validity[count] = levels.definition[slot] >= node_.definition ? 1 : 0;
      count += position_.has_entry(levels, slot) ? 1 : 0;
    }
    validity.resize(count);
    return validity;
  }

  const ColumnNode& node_;
  Position position_;
  std::vector<std::unique_ptr<NodeReader>> fields_;
  AccountPtr account_;
};

// For a list, a fixed-size list or a map.
class SequenceReader final : public NodeReader {
 public:
  SequenceReader(const ColumnNode& node, Position position, std::unique_ptr<NodeReader> elements,
                 AccountPtr account)
      : node_(node),
        position_(position),
        elements_(std::move(elements)),
        account_(std::move(account)) {}

  Vector read_entries(const RowSet& rows, SlotLevels* levels) override {
    SlotLevels own(account_);
    if (levels == nullptr) {
      levels = &own;
    }
    Vector elements = read_child(*elements_, rows, levels);
    expect(
        node_.type.id() != TypeId::Map || !has_zero(elements.child(0).validity(), elements.size()),
        "a map has a NULL key");
    Vector lists = find_lists(*levels);
    lists.set_children({std::move(elements)});
    return lists;
  }

 private:
  Vector find_lists(const SlotLevels& levels) const {
    Array<ListEntry> entries;
    Array<uint8_t> validity;
    uint32_t element_count = 0;
    for (size_t slot = 0; slot < levels.definition.size(); ++slot) {
      const uint32_t definition = levels.definition[slot];
      if (position_.has_entry(levels, slot)) {
        const uint32_t length = definition > node_.definition ? 1 : 0;
        entries.push_back({element_count, length});
        validity.push_back(definition >= node_.definition ? 1 : 0);
        element_count += length;
      } else if (levels.repetition[slot] == position_.depth + 1) {
        expect(definition > node_.definition && !entries.empty() &&
                   entries[entries.size() - 1].length > 0,
               "an empty list has elements");
        ++entries[entries.size() - 1].length;
        ++element_count;
      }
    }
    const size_t size = entries.size();
    for (size_t i = 0; node_.type.id() == TypeId::FixedList && i < size; ++i) {
      expect(entries[i].length == node_.type.width() || validity[i] == 0,
             "a fixed-size list has the wrong length");
    }
    Vector lists = Vector::wrap(node_.type, size, std::move(entries).release());
    set_validity_if_needed(lists, std::move(validity));
    return lists;
  }

  const ColumnNode& node_;
  Position position_;
  std::unique_ptr<NodeReader> elements_;
  AccountPtr account_;
};

struct Opener {
  const ReadContext& context;
  const Footer& footer;
  size_t row_group;

  std::unique_ptr<NodeReader> open(const ColumnNode& node, Position position) const {
    if (node.leaf) {
      const ChunkLocation chunk = footer.locate_chunk(row_group, node.leaf->index);
      if (position.depth == 0) {
        return make_flat_reader(context, chunk, *node.leaf);
      }
      return std::make_unique<RepeatedLeafReader>(context, chunk, *node.leaf, position);
    }
    if (node.type.id() != TypeId::Struct) {
      auto elements = open(node.children[0], {position.depth + 1, node.definition + 1});
      return std::make_unique<SequenceReader>(node, position, std::move(elements), context.account);
    }
    std::vector<std::unique_ptr<NodeReader>> fields;
    fields.reserve(node.children.size());
    for (const ColumnNode& field : node.children) {
      fields.push_back(open(field, position));
    }
    return std::make_unique<StructReader>(node, position, std::move(fields), context.account);
  }
};

}  // namespace

std::unique_ptr<ColumnReader> make_nested_reader(const ReadContext& context, const Footer& footer,
                                                 size_t row_group, const ColumnNode& root) {
  return Opener{context, footer, row_group}.open(root, {});
}

}  // namespace trawl::pq
