#include "column/arrow_import.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <ranges>

#include "column/arrow_handle.h"
#include "column/vector_builder.h"

namespace trawl {
namespace {

using Kind = ArrowLayout::Kind;

// Arrow only recommends alignment.
template <class T>
T load(const void* buffer, size_t index) {
  T value;
  std::memcpy(static_cast<void*>(&value), static_cast<const char*>(buffer) + (index * sizeof(T)),
              sizeof(T));
  return value;
}

// An offset, a size or a run end.
int64_t load_position(const void* buffer, uint32_t width, size_t index) {
  if (width == 4) {
    return load<int32_t>(buffer, index);
  }
  return width == 8 ? load<int64_t>(buffer, index) : load<int16_t>(buffer, index);
}

Array<uint8_t> unpack_bits(const void* bits, size_t first, size_t count) {
  Array<uint8_t> bytes(count);
  uint8_t* out = bytes.data();
  const auto* source = static_cast<const uint8_t*>(bits);
  const auto bit = [&](size_t i) { return (source[(first + i) / 8] >> ((first + i) % 8)) & 1U; };
  size_t i = 0;
  for (; i < count && (first + i) % 8 != 0; ++i) {
    out[i] = bit(i);
  }
  for (; i + 8 <= count; i += 8) {
    // Byte k keeps bit k of its copy, and the addition carries that to the byte's top.
    const uint64_t kept = (source[(first + i) / 8] * 0x0101010101010101U) & 0x8040201008040201U;
    const uint64_t spread = ((kept + 0x7f7f7f7f7f7f7f7fU) >> 7U) & 0x0101010101010101U;
    std::memcpy(out + i, &spread, 8);
  }
  for (; i < count; ++i) {
    out[i] = bit(i);
  }
  return bytes;
}

bool may_have_nulls(const ArrowArray& array) {
  return array.null_count != 0 && array.n_buffers > 0 && array.buffers[0] != nullptr;
}

Error malformed(const ArrowLayout& layout, std::string_view fault) {
  return error(sqlstate::data_corrupted, "the Arrow array \"{}\" is malformed: {}",
               layout.field.name, fault);
}

// Converts a range of an array whose type is not nested.
struct ScalarReader {
  const ArrowLayout& layout;
  const ArrowArray& array;
  const Owner& owner;
  size_t first;
  size_t count;
  const uint8_t* validity;

  const Type& type() const { return layout.field.type; }
  bool is_valid(size_t row) const { return validity == nullptr || validity[row] != 0; }

  [[noreturn]] void out_of_range() const {
    throw error(type().is_numeric() ? sqlstate::numeric_out_of_range : sqlstate::datetime_overflow,
                "a value of the Arrow array \"{}\" is out of range for {}", layout.field.name,
                type().to_string());
  }

  template <class To, class Make>
  Vector generate(const Make& make) const {
    Vector result = Vector::allocate(type(), count);
    To* out = result.mutable_values<To>();
    for (size_t row = 0, size = count; row < size; ++row) {
      out[row] = make(row);
    }
    return result;
  }

  template <class From, class To>
  Vector widen() const {
    const char* values = static_cast<const char*>(array.buffers[1]) + (first * sizeof(From));
    if (std::is_same_v<From, To> && reinterpret_cast<uintptr_t>(values) % alignof(To) == 0) {
      return Vector::wrap(type(), count, values, owner);
    }
    return generate<To>([values](size_t row) { return To{load<From>(values, row)}; });
  }

  // For conversions that can fail, which must not see what lies under a NULL.
  template <class From, class To, class Convert>
  Vector convert(const Convert& function) const {
    return generate<To>([&](size_t row) {
      return is_valid(row) ? static_cast<To>(function(load<From>(array.buffers[1], first + row)))
                           : To{};
    });
  }

  std::pair<Int128, Int128> stored_range() const {
    if (type().id() == TypeId::Decimal) {
      return type().range();
    }
    if (type().id() == TypeId::Time) {
      return {0, 86'400 * type().ticks_per_second()};
    }
    return {std::numeric_limits<int64_t>::min(), std::numeric_limits<int64_t>::max()};
  }

  template <class To>
  Vector rescale() const {
    const Int128 least = stored_range().first / layout.factor;
    const Int128 greatest = stored_range().second / layout.factor;
    const auto scale = [&](Int128 value) {
      if (value < least || value > greatest) {
        out_of_range();
      }
      return static_cast<To>(value) * static_cast<To>(layout.factor);
    };
    if (layout.width == 4) {
      return convert<int32_t, To>(scale);
    }
    if (layout.width == 8) {
      return convert<int64_t, To>(scale);
    }
    if (layout.width == 16) {
      return convert<Int128, To>(scale);
    }
    return convert<std::array<Int128, 2>, To>([&](const std::array<Int128, 2>& halves) {
      if (halves[1] != (halves[0] < 0 ? -1 : 0)) {
        out_of_range();
      }
      return scale(halves[0]);
    });
  }

  Vector read_signed() const {
    if (type().id() == TypeId::Decimal || type().id() == TypeId::Time || layout.factor != 1) {
      return type().physical() == PhysicalType::Int64 ? rescale<int64_t>() : rescale<Int128>();
    }
    if (layout.width < 4) {
      return layout.width == 1 ? widen<int8_t, int32_t>() : widen<int16_t, int32_t>();
    }
    return layout.width == 4 ? widen<int32_t, int32_t>() : widen<int64_t, int64_t>();
  }

  Vector read_unsigned() const {
    if (layout.width < 4) {
      return layout.width == 1 ? widen<uint8_t, int32_t>() : widen<uint16_t, int32_t>();
    }
    return layout.width == 4 ? widen<uint32_t, int64_t>() : widen<uint64_t, Int128>();
  }

  Vector read_floats() const {
    if (layout.width == 2) {
      return convert<uint16_t, float>(half_to_float);
    }
    return layout.width == 4 ? widen<float, float>() : widen<double, double>();
  }

  int32_t to_days(Int128 days) const {
    if (days != static_cast<int32_t>(days)) {
      out_of_range();
    }
    return static_cast<int32_t>(days);
  }

  Vector read_millisecond_dates() const {
    return convert<int64_t, int32_t>(
        [&](int64_t ticks) { return to_days(floor_divide<int64_t>(ticks, 86'400'000)); });
  }

  // Days are not all of one length, so they are used only for what nanoseconds cannot hold.
  Vector read_durations() const {
    return convert<int64_t, Interval>([&](int64_t ticks) {
      const Int128 total = ticks * layout.factor;
      const int32_t days =
          total == static_cast<int64_t>(total) ? 0 : to_days(total / Interval::nanoseconds_per_day);
      return Interval{0, days,
                      static_cast<int64_t>(total - (Int128{days} * Interval::nanoseconds_per_day))};
    });
  }

  Vector read_intervals() const {
    if (layout.width == 4) {
      return convert<int32_t, Interval>([](int32_t months) { return Interval{months}; });
    }
    if (layout.width == 8) {
      return convert<std::array<int32_t, 2>, Interval>([](const std::array<int32_t, 2>& parts) {
        return Interval{0, parts[0], int64_t{parts[1]} * 1'000'000};
      });
    }
    return widen<Interval, Interval>();
  }

  Vector read_uuids() const {
    return convert<std::array<uint64_t, 2>, Int128>([](const std::array<uint64_t, 2>& words) {
      const uint64_t high = __builtin_bswap64(words[0]) ^ (uint64_t{1} << 63U);
      return (UInt128{high} << 64U) | __builtin_bswap64(words[1]);
    });
  }

  template <class Make>
  Vector generate_strings(const Make& make) const {
    Vector result = generate<StringView>(make);
    result.keep_alive(owner);
    return result;
  }

  template <class Offset>
  Vector read_bytes() const {
    const void* offsets = array.buffers[1];
    const auto* bytes = static_cast<const char*>(array.buffers[2]);
    const int64_t last_padded =
        load<Offset>(offsets, first + count) - int64_t{StringView::inline_capacity};
    return generate_strings([&](size_t row) {
      const int64_t begin = load<Offset>(offsets, first + row);
      const int64_t size = load<Offset>(offsets, first + row + 1) - begin;
      if (size < 0 || size > std::numeric_limits<int32_t>::max()) [[unlikely]] {
        throw error(sqlstate::limit_exceeded, "the Arrow array \"{}\" has a value of {} bytes",
                    layout.field.name, size);
      }
      return begin <= last_padded ? StringView::from_padded(bytes + begin, size)
                                  : StringView(bytes + begin, size);
    });
  }

  // A view is a size and twelve bytes, or a size, a prefix, a buffer's number and an offset in it.
  Vector read_byte_views() const {
    return generate_strings([&](size_t row) {
      const char* view = static_cast<const char*>(array.buffers[1]) + (16 * (first + row));
      const uint32_t size = is_valid(row) ? load<uint32_t>(view, 0) : 0;
      if (size <= StringView::inline_capacity) {
        return StringView::from_padded(view + 4, size);
      }
      const auto* bytes = static_cast<const char*>(array.buffers[2 + load<int32_t>(view, 2)]);
      return StringView::from_padded(bytes + load<int32_t>(view, 3), size);
    });
  }

  Vector read_fixed_bytes() const {
    const auto* bytes = static_cast<const char*>(array.buffers[1]);
    return generate_strings([&](size_t row) {
      return StringView(bytes + ((first + row) * layout.width), layout.width);
    });
  }
};

// The positions of a list's first element and of the one past its last.
std::pair<int64_t, int64_t> list_bounds(const ArrowLayout& layout, const ArrowArray& array,
                                        size_t position) {
  if (layout.kind == Kind::FixedList) {
    const size_t width = layout.field.type.width();
    return {position * width, (position + 1) * width};
  }
  const int64_t begin = load_position(array.buffers[1], layout.width, position);
  return {begin, layout.kind == Kind::ListViews
                     ? begin + load_position(array.buffers[2], layout.width, position)
                     : load_position(array.buffers[1], layout.width, position + 1)};
}

Vector make_struct(const Type& type, size_t size, std::vector<Vector> fields) {
  Vector result = Vector::allocate(type, size);
  result.set_children(std::move(fields));
  return result;
}

}  // namespace

ArrowColumn::ArrowColumn(const ArrowLayout& layout, const ArrowArray& array, Owner owner)
    : layout_(&layout), array_(&array), owner_(std::move(owner)) {
  if (layout.kind != Kind::Dictionary) {
    if (static_cast<size_t>(array.n_children) != layout.children.size()) {
      throw malformed(layout, "its children are not those of its schema");
    }
    for (size_t i = 0; i < layout.children.size(); ++i) {
      children_.emplace_back(layout.children[i], *array.children[i], owner_);
    }
    return;
  }
  if (array.dictionary == nullptr) {
    throw malformed(layout, "it has no dictionary");
  }
  children_.emplace_back(layout.children[0], array, owner_);
  Vector values = ArrowColumn(layout.children[1], *array.dictionary, owner_)
                      .read(0, array.dictionary->length)
                      .flatten();
  if (may_have_nulls(array)) {
    VectorBuilder extended(values.type());
    extended.append(values);
    extended.append_nulls();
    values = extended.finish();
  }
  dictionary_ = std::make_shared<const Vector>(std::move(values));
}

Vector ArrowColumn::read(size_t offset, size_t count) const {
  const Type& type = layout_->field.type;
  if (count == 0) {
    return VectorBuilder(type).finish();
  }
  if (offset + count > static_cast<size_t>(array_->length)) {
    throw malformed(*layout_, "it is shorter than its parent needs");
  }
  const size_t first = array_->offset + offset;
  Array<uint8_t> validity;
  if (may_have_nulls(*array_) && layout_->kind != Kind::Dictionary) {
    validity = unpack_bits(array_->buffers[0], first, count);
  }
  const uint8_t* valid = validity.empty() ? nullptr : validity.data();
  const ScalarReader scalars{*layout_, *array_, owner_, first, count, valid};
  Vector result = [&] {
    switch (layout_->kind) {
      case Kind::Null:
        return Vector::nulls(type, count).flatten();
      case Kind::Bits:
        return Vector::wrap(type, count, unpack_bits(array_->buffers[1], first, count).release());
      case Kind::Signed:
        return scalars.read_signed();
      case Kind::Unsigned:
        return scalars.read_unsigned();
      case Kind::Float:
        return scalars.read_floats();
      case Kind::MillisecondDate:
        return scalars.read_millisecond_dates();
      case Kind::Duration:
        return scalars.read_durations();
      case Kind::Interval:
        return scalars.read_intervals();
      case Kind::Uuid:
        return scalars.read_uuids();
      case Kind::Bytes:
        return layout_->width == 4 ? scalars.read_bytes<int32_t>() : scalars.read_bytes<int64_t>();
      case Kind::ByteViews:
        return scalars.read_byte_views();
      case Kind::FixedBytes:
        return scalars.read_fixed_bytes();
      case Kind::List:
      case Kind::ListViews:
      case Kind::FixedList:
        return read_lists(first, count, valid);
      case Kind::Struct:
        return read_struct(first, count);
      case Kind::Dictionary:
        return read_dictionary(first, count);
      case Kind::RunEnds:
        return read_runs(first, count);
    }
    unreachable();
  }();
  if (valid != nullptr && std::memchr(valid, 0, count) != nullptr) {
    result.set_validity(std::move(validity));
  }
  return result;
}

Vector ArrowColumn::read_dictionary(size_t first, size_t count) const {
  const Vector indices = children_[0].read(first - array_->offset, count);
  const int64_t entries = array_->dictionary->length;
  const uint8_t* validity = indices.validity();
  Array<Row> codes(count);
  const auto narrow = [&](const auto* values) {
    bool outside = false;
    for (size_t row = 0; row < count; ++row) {
      const bool is_valid = validity == nullptr || validity[row] != 0;
      outside |= is_valid && (values[row] < 0 || values[row] >= entries);
      codes[row] = static_cast<Row>(is_valid ? values[row] : entries);
    }
    if (outside) {
      throw malformed(*layout_, "an index is outside its dictionary");
    }
  };
  if (indices.type().physical() == PhysicalType::Int32) {
    narrow(indices.values<int32_t>());
  } else if (indices.type().physical() == PhysicalType::Int64) {
    narrow(indices.values<int64_t>());
  } else {
    narrow(indices.values<Int128>());
  }
  return Vector::with_codes(dictionary_, std::move(codes));
}

Vector ArrowColumn::read_runs(size_t first, size_t count) const {
  const ArrowArray& ends = *array_->children[0];
  const auto run_count = static_cast<size_t>(ends.length);
  const auto end_of = [&](size_t run) {
    return static_cast<size_t>(
        load_position(ends.buffers[1], layout_->children[0].width, ends.offset + run));
  };
  if (run_count == 0 || end_of(run_count - 1) < first + count) {
    throw malformed(*layout_, "its runs end early");
  }
  const size_t first_run = *std::ranges::partition_point(
      std::views::iota(size_t{0}, run_count), [&](size_t run) { return end_of(run) <= first; });
  Array<Row> rows(count);
  size_t run = first_run;
  for (size_t row = 0; row < count; ++row) {
    while (end_of(run) <= first + row) {
      ++run;
    }
    rows[row] = static_cast<Row>(run - first_run);
  }
  return children_[1].read(first_run, run + 1 - first_run).take(rows.first(count)).flatten();
}

Vector ArrowColumn::read_lists(size_t first, size_t count, const uint8_t* validity) const {
  // Only the elements between these are converted. Views may lie in any order.
  int64_t lowest = std::numeric_limits<int64_t>::max();
  int64_t highest = 0;
  const auto bounds = [&](size_t row) {
    return validity == nullptr || validity[row] != 0 ? list_bounds(*layout_, *array_, first + row)
                                                     : std::pair<int64_t, int64_t>();
  };
  for (size_t row = 0; row < count; ++row) {
    const auto [begin, end] = bounds(row);
    if (begin < 0 || end < begin) {
      throw malformed(*layout_, "a list ends before it begins");
    }
    lowest = begin < end ? std::min(lowest, begin) : lowest;
    highest = begin < end ? std::max(highest, end) : highest;
  }
  lowest = std::min(lowest, highest);

  Vector result = Vector::allocate(layout_->field.type, count);
  result.set_children({read_elements(lowest, highest)});
  auto* entries = result.mutable_values<ListEntry>();
  for (size_t row = 0; row < count; ++row) {
    const auto [begin, end] = bounds(row);
    entries[row] = {static_cast<uint32_t>(begin < end ? begin - lowest : 0),
                    static_cast<uint32_t>(end - begin)};
  }
  return result;
}

Vector ArrowColumn::read_elements(int64_t begin, int64_t end) const {
  if (end - begin > std::numeric_limits<Row>::max()) {
    throw error(sqlstate::limit_exceeded, "the lists of the Arrow array \"{}\" are too long",
                layout_->field.name);
  }
  Vector elements = children_[0].read(begin, end - begin).flatten();
  const Type& type = layout_->field.type;
  if (type.id() != TypeId::Map) {
    return elements;
  }
  // The producer may have other names for the key and the value.
  return make_struct(type.element(), elements.size(), {elements.child(0), elements.child(1)});
}

Vector ArrowColumn::read_struct(size_t first, size_t count) const {
  std::vector<Vector> fields;
  for (const ArrowColumn& child : children_) {
    fields.push_back(child.read(first, count).flatten());
  }
  return make_struct(layout_->field.type, count, std::move(fields));
}

}  // namespace trawl
