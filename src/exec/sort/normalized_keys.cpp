#include "exec/sort/normalized_keys.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "column/compare.h"
#include "exec/blocks.h"

namespace trawl {
namespace {

constexpr unsigned word_bits = 64;
// A string's word is this many bytes, then how many are left, or one more if it goes on.
constexpr uint32_t string_bytes = 7;

uint64_t low_mask(unsigned bits) {
  return ~uint64_t{0} >> (word_bits - bits);
}

// An unsigned number with the value's order.
template <class T>
auto ordinal(const T& value) {
  constexpr uint64_t sign = uint64_t{1} << 63U;
  if constexpr (std::is_same_v<T, Interval>) {
    return ordinal(value.span());
  } else if constexpr (std::is_same_v<T, Int128>) {
    return static_cast<UInt128>(value) ^ (UInt128{sign} << word_bits);
  } else if constexpr (std::is_floating_point_v<T>) {
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    constexpr Bits top = Bits{1} << ((8 * sizeof(T)) - 1);
    // Adding zero turns -0.0 into 0.0.
    const auto bits = std::bit_cast<Bits>(value + T{0});
    const Bits ordered = (bits & top) != 0 ? ~bits : bits | top;
    return uint64_t{value != value ? ~Bits{0} : ordered};
  } else {
    return static_cast<uint64_t>(int64_t{value}) ^ sign;
  }
}

template <class Visitor>
void visit_number_type(const Vector& column, const Visitor& visit) {
  visit_scalar_type(column.type().physical(), [&]<class T>() {
    if constexpr (!std::is_same_v<T, StringView>) {
      visit(column.values<T>());
    }
  });
}

struct OrdinalRange {
  UInt128 least = ~UInt128{0};
  UInt128 greatest = 0;
};

OrdinalRange find_range(const Vector& column, const QueryContext& context) {
  const Blocks blocks(column.size(), context);
  std::vector<OrdinalRange> ranges(blocks.count());
  blocks.for_each([&](size_t block, size_t first, size_t end) {
    visit_number_type(column, [&](const auto* values) {
      using Ordinal = decltype(ordinal(*values));
      const uint8_t* validity = column.validity();
      Ordinal least = ~Ordinal{0};
      Ordinal greatest = 0;
      for (size_t i = first; i < end; ++i) {
        if (validity == nullptr || validity[i] != 0) {
          least = std::min(least, ordinal(values[i]));
          greatest = std::max(greatest, ordinal(values[i]));
        }
      }
      ranges[block] = {least, greatest};
    });
  });
  OrdinalRange all;
  for (const OrdinalRange& range : ranges) {
    all = {std::min(all.least, range.least), std::max(all.greatest, range.greatest)};
  }
  return all;
}

uint64_t string_word(const StringView& string, uint32_t offset) {
  const uint32_t left = string.size() - offset;
  uint64_t bytes = 0;
  if (left > string_bytes) {
    std::memcpy(&bytes, string.data() + offset, sizeof(bytes));
    return (__builtin_bswap64(bytes) & ~uint64_t{0xff}) | (string_bytes + 1);
  }
  if (offset == 0) {
    // The view itself holds the string, padded with zeros.
    bytes = (string.head() >> 32U) | (string.tail() << 32U);
  } else if (left > 0) {
    std::memcpy(&bytes, string.data() + string.size() - sizeof(bytes), sizeof(bytes));
    bytes >>= 8 * (sizeof(bytes) - left);
  }
  return __builtin_bswap64(bytes) | left;
}

}  // namespace

NormalizedKeys::NormalizedKeys(const Batch& rows, std::span<const SortColumn> columns,
                               const QueryContext& context)
    : context_(context) {
  for (const SortColumn& column : columns) {
    add_column(rows.columns[column.position], column);
  }
}

void NormalizedKeys::add_column(const Vector& column, const SortColumn& order) {
  if (column.may_have_nulls()) {
    add_field({Part::NullBit, &column, 1, order.nulls == NullOrder::Last});
  }
  const bool inverted = order.direction == SortDirection::Descending;
  if (column.type().is_nested()) {
    add_field({Part::Nested, &column, word_bits, inverted});
    return;
  }
  if (column.type().physical() == PhysicalType::String) {
    add_field({Part::String, &column, word_bits, inverted});
    return;
  }
  const auto [least, greatest] = find_range(column, context_);
  if (least >= greatest) {
    return;
  }
  const auto high = static_cast<uint64_t>((greatest - least) >> word_bits);
  const uint64_t low = high != 0 ? ~uint64_t{0} : static_cast<uint64_t>(greatest - least);
  const auto width = [](uint64_t word) { return static_cast<unsigned>(std::bit_width(word)); };
  if (high != 0) {
    add_field({Part::Number, &column, width(high), inverted, least, word_bits});
  }
  add_field({Part::Number, &column, width(low), inverted, least});
}

void NormalizedKeys::add_field(const Field& field) {
  if (field.bits > free_bits_) {
    levels_.emplace_back();
    free_bits_ = word_bits;
  }
  levels_.back().push_back(field);
  free_bits_ -= field.bits;
}

std::optional<WordIndex> NormalizedKeys::first() const {
  return levels_.empty() ? std::nullopt : std::optional(WordIndex{});
}

std::optional<WordIndex> NormalizedKeys::next(WordIndex index, uint64_t word) const {
  const Field& field = levels_[index.level].front();
  if (field.part == Part::String && ((field.inverted ? ~word : word) & 0xffU) > string_bytes) {
    return WordIndex{index.level, index.offset + string_bytes};
  }
  return index.level + 1 < levels_.size() ? std::optional(WordIndex{index.level + 1})
                                          : std::nullopt;
}

bool NormalizedKeys::loads_in_parts(WordIndex index) const {
  return levels_[index.level].front().part != Part::Nested;
}

void NormalizedKeys::load(WordIndex index, std::span<SortEntry> entries) const {
  for (SortEntry& entry : entries) {
    entry.word = 0;
  }
  for (const Field& field : levels_[index.level]) {
    switch (field.part) {
      case Part::NullBit:
        for (SortEntry& entry : entries) {
          const bool is_valid = field.column->validity()[entry.row] != 0;
          entry.word = (entry.word << 1U) | (is_valid != field.inverted ? 1 : 0);
        }
        break;
      case Part::Number:
        load_numbers(field, entries);
        break;
      case Part::String:
        load_strings(field, index.offset, entries);
        break;
      case Part::Nested:
        load_ranks(field, entries);
        break;
    }
  }
}

void NormalizedKeys::load_numbers(const Field& field, std::span<SortEntry> entries) {
  visit_number_type(*field.column, [&](const auto* values) {
    using Ordinal = decltype(ordinal(*values));
    const auto least = static_cast<Ordinal>(field.least);
    const uint64_t flip = field.inverted ? low_mask(field.bits) : 0;
    const uint8_t* validity = field.column->validity();
    const unsigned shift = field.shift;
    // A field of all 64 bits is alone in its word, which is still zero.
    const unsigned room = field.bits % word_bits;
    for (SortEntry& entry : entries) {
      const auto bits = static_cast<uint64_t>((ordinal(values[entry.row]) - least) >> shift);
      const bool is_valid = validity == nullptr || validity[entry.row] != 0;
      entry.word = (entry.word << room) | (is_valid ? bits ^ flip : 0);
    }
  });
}

void NormalizedKeys::load_strings(const Field& field, uint32_t offset,
                                  std::span<SortEntry> entries) {
  const auto* strings = field.column->values<StringView>();
  const uint8_t* validity = field.column->validity();
  const uint64_t flip = field.inverted ? ~uint64_t{0} : 0;
  // The rows are in no order, and each costs two cache misses: its view, then its bytes.
  constexpr size_t stride = 64;
  for (size_t first = 0; first < entries.size(); first += stride) {
    const std::span<SortEntry> part =
        entries.subspan(first, std::min(stride, entries.size() - first));
    for (const SortEntry& entry : part) {
      __builtin_prefetch(strings + entry.row);
    }
    for (const SortEntry& entry : part) {
      __builtin_prefetch(strings[entry.row].data() + offset);
    }
    for (SortEntry& entry : part) {
      const bool is_valid = validity == nullptr || validity[entry.row] != 0;
      entry.word = (is_valid ? string_word(strings[entry.row], offset) : 0) ^ flip;
    }
  }
}

void NormalizedKeys::load_ranks(const Field& field, std::span<SortEntry> entries) const {
  const Vector& column = *field.column;
  uint16_t comparisons = 0;
  const auto before = [&](const SortEntry& a, const SortEntry& b) {
    if (++comparisons == 0) {
      context_.cancellation->check();
    }
    const int order = compare_rows(column, a.row, column, b.row);
    return field.inverted ? order > 0 : order < 0;
  };
  std::stable_sort(entries.begin(), entries.end(), before);
  for (size_t i = 1; i < entries.size(); ++i) {
    entries[i].word = entries[i - 1].word + (before(entries[i - 1], entries[i]) ? 1 : 0);
  }
}

}  // namespace trawl
