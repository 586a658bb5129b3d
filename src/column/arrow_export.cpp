#include "column/arrow_export.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <numeric>

#include "column/arrow_handle.h"

namespace trawl {
namespace {

// Makes export_batch() try again with fewer rows.
struct OffsetOverflow : std::exception {};

Buffer pack_bits(const uint8_t* bytes, size_t count) {
  Buffer bits(ceil_divide<size_t>(count, 8));
  for (size_t i = 0; i < count; i += 8) {
    uint64_t word = 0;
    if (i + 8 <= count) {
      std::memcpy(&word, bytes + i, 8);
    } else {
      std::memcpy(&word, bytes + i, count - i);
    }
    // The product gathers the low bit of each byte in its top byte.
    bits.data()[i / 8] =
        static_cast<std::byte>(((word & 0x0101010101010101U) * 0x0102040810204080U) >> 56U);
  }
  return bits;
}

// One node of an exported array, and the owner of its memory. A consumer may release each apart.
class ExportedArray {
 public:
  static ArrowHandle<ArrowArray> of_vector(const Vector& vector) {
    auto node = std::make_unique<ExportedArray>(vector.size());
    node->source_ = vector.flatten();
    if (vector.type().id() == TypeId::Null) {
      node->null_count_ = vector.size();
    } else {
      node->add_validity();
      node->add_values();
    }
    return publish(std::move(node));
  }

  static ArrowHandle<ArrowArray> of_batch(const Batch& batch) {
    auto node = std::make_unique<ExportedArray>(batch.size);
    node->add_shared(nullptr);
    node->add_children(batch.columns);
    return publish(std::move(node));
  }

  explicit ExportedArray(size_t size) : size_(size) {}

 private:
  static ArrowHandle<ArrowArray> publish(std::unique_ptr<ExportedArray> node) {
    for (ArrowHandle<ArrowArray>& child : node->children_) {
      node->child_pointers_.push_back(child.get());
    }
    ArrowArray array{.length = static_cast<int64_t>(node->size_),
                     .null_count = static_cast<int64_t>(node->null_count_),
                     .n_buffers = static_cast<int64_t>(node->buffer_count_),
                     .n_children = static_cast<int64_t>(node->children_.size()),
                     .buffers = node->buffers_.data(),
                     .children = node->child_pointers_.data(),
                     .release = release};
    array.private_data = node.release();
    return ArrowHandle<ArrowArray>(&array);
  }

  static void release(ArrowArray* array) {
    delete static_cast<ExportedArray*>(array->private_data);
    array->release = nullptr;
  }

  bool is_valid(size_t row) const { return null_count_ == 0 || source_.validity()[row] != 0; }

  void add_shared(const void* buffer) { buffers_[buffer_count_++] = buffer; }

  void add_owned(Buffer buffer) {
    owned_[buffer_count_] = std::move(buffer);
    add_shared(owned_[buffer_count_].data());
  }

  // Never null, since some consumers read through the pointer of an empty buffer.
  template <class T>
  T* add_uninitialized(size_t count) {
    Buffer buffer(std::max<size_t>(count, 1) * sizeof(T));
    auto* values = reinterpret_cast<T*>(buffer.data());
    add_owned(std::move(buffer));
    return values;
  }

  void add_children(std::span<const Vector> children) {
    for (const Vector& child : children) {
      children_.push_back(of_vector(child));
    }
  }

  void add_validity() {
    const uint8_t* validity = source_.validity();
    null_count_ = validity == nullptr ? 0 : std::count(validity, validity + size_, 0);
    if (null_count_ == 0) {
      add_shared(nullptr);
    } else {
      add_owned(pack_bits(validity, size_));
    }
  }

  template <class From, class To, class Convert>
  void add_converted(const Convert& convert) {
    const From* values = source_.values<From>();
    std::transform(values, values + size_, add_uninitialized<To>(size_), convert);
  }

  template <class From, class To>
  void add_resized() {
    add_converted<From, To>([](From value) { return static_cast<To>(value); });
  }

  void add_values() {
    switch (source_.type().id()) {
      case TypeId::Null:
      case TypeId::Boolean:
        return add_owned(pack_bits(source_.values<uint8_t>(), size_));
      case TypeId::Int8:
      case TypeId::UInt8:
        return add_resized<int32_t, uint8_t>();
      case TypeId::Int16:
      case TypeId::UInt16:
        return add_resized<int32_t, uint16_t>();
      case TypeId::UInt32:
        return add_resized<int64_t, uint32_t>();
      case TypeId::UInt64:
        return add_resized<Int128, uint64_t>();
      case TypeId::Float16:
        return add_converted<float, uint16_t>(float_to_half);
      case TypeId::Decimal:
        return source_.type().physical() == PhysicalType::Int64
                   ? add_resized<int64_t, Int128>()
                   : add_shared(source_.values<void>());
      case TypeId::Int32:
      case TypeId::Int64:
      case TypeId::Float32:
      case TypeId::Float64:
      case TypeId::Date:
      case TypeId::Time:
      case TypeId::Timestamp:
      case TypeId::TimestampTz:
      case TypeId::Interval:
        return add_shared(source_.values<void>());
      case TypeId::Uuid:
        return add_converted<Int128, std::array<uint64_t, 2>>([](UInt128 stored) {
          const uint64_t high = static_cast<uint64_t>(stored >> 64U) ^ (uint64_t{1} << 63U);
          return std::array{__builtin_bswap64(high), __builtin_bswap64(stored)};
        });
      case TypeId::Unknown:
      case TypeId::Text:
      case TypeId::Binary:
        return add_strings();
      case TypeId::List:
      case TypeId::Map:
        return add_lists();
      case TypeId::FixedList:
        return add_elements(size_ * source_.type().width(), source_.type().width());
      case TypeId::Struct:
        return add_children(source_.children());
    }
  }

  // Returns the last offset.
  template <class Length>
  size_t add_offsets(const Length& length_of) {
    auto* offsets = add_uninitialized<int32_t>(size_ + 1);
    size_t total = 0;
    offsets[0] = 0;
    for (size_t row = 0; row < size_; ++row) {
      total += is_valid(row) ? length_of(row) : 0;
      offsets[row + 1] = static_cast<int32_t>(total);
    }
    if (total > std::numeric_limits<int32_t>::max()) {
      throw OffsetOverflow();
    }
    return total;
  }

  void add_strings() {
    const auto* strings = source_.values<StringView>();
    char* out =
        add_uninitialized<char>(add_offsets([&](size_t row) { return strings[row].size(); }));
    for (size_t row = 0; row < size_; ++row) {
      const StringView& string = strings[row];
      if (!is_valid(row)) {
        continue;
      }
      // A copy of fixed size needs no call, and the buffer's padding takes the excess.
      if (string.is_inline()) {
        std::memcpy(out, string.data(), StringView::inline_capacity);
      } else {
        std::memcpy(out, string.data(), string.size());
      }
      out += string.size();
    }
    source_ = Vector();
  }

  void add_lists() {
    const auto* entries = source_.values<ListEntry>();
    add_elements(add_offsets([&](size_t row) { return entries[row].length; }), 0);
  }

  // Arrow wants the elements in row order, and `null_length` of them for a NULL list.
  void add_elements(size_t total, uint32_t null_length) {
    if (total > std::numeric_limits<Row>::max()) {
      throw OffsetOverflow();
    }
    const auto* entries = source_.values<ListEntry>();
    const Vector& elements = source_.child();
    if (total == 0 || null_count_ == size_) {
      children_.push_back(of_vector(Vector::nulls(elements.type(), total)));
    } else if (is_consecutive(entries)) {
      children_.push_back(of_vector(elements.slice(entries[0].offset, total)));
    } else {
      Array<Row> rows;
      rows.reserve(total);
      for (size_t row = 0; row < size_; ++row) {
        const uint32_t length = is_valid(row) ? entries[row].length : null_length;
        Row* positions = rows.extend(length);
        std::iota(positions, positions + length, is_valid(row) ? entries[row].offset : 0);
      }
      children_.push_back(of_vector(elements.take(rows.first(total))));
    }
    source_ = Vector();
  }

  bool is_consecutive(const ListEntry* entries) const {
    const auto has_gap = [](ListEntry a, ListEntry b) { return a.offset + a.length != b.offset; };
    return null_count_ == 0 &&
           std::adjacent_find(entries, entries + size_, has_gap) == entries + size_;
  }

  size_t size_;
  size_t null_count_ = 0;
  Vector source_;
  size_t buffer_count_ = 0;
  std::array<const void*, 3> buffers_{};
  std::array<Buffer, 3> owned_;
  std::vector<ArrowHandle<ArrowArray>> children_;
  std::vector<ArrowArray*> child_pointers_;
};

}  // namespace

size_t export_batch(const Batch& batch, ArrowArray* out) {
  try {
    ExportedArray::of_batch(batch).move_to(out);
    return batch.size;
  } catch (const OffsetOverflow&) {
    if (batch.size <= 1) {
      throw error(sqlstate::limit_exceeded, "a value is too large for Arrow's limit of 2 GB");
    }
    return export_batch(batch.slice(0, batch.size / 2), out);
  }
}

}  // namespace trawl
