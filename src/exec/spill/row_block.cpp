// A block is its number of rows, and then each column. Every piece is padded to 16 bytes, so that
// values are used where they were read to. A column is:
//
//   a flag, and if it is set a validity byte for each row; then for
//   fixed sizes   the values
//   strings       their 32-bit lengths, and their bytes
//   lists         their 32-bit lengths, and the column of their elements
//   structs       the columns of their fields

#include "exec/spill/row_block.h"

#include <numeric>

namespace trawl {
namespace {

size_t padded(size_t size) {
  return (size + 15) / 16 * 16;
}

class BlockWriter {
 public:
  explicit BlockWriter(Array<std::byte>& bytes) : bytes_(bytes) {}

  void put_number(uint64_t number) { *reserve<uint64_t>(1) = number; }

  void put(const Vector& column, size_t first, size_t count) {
    put_number(column.may_have_nulls() ? 1 : 0);
    if (column.may_have_nulls()) {
      std::copy_n(column.validity() + first, count, reserve<uint8_t>(count));
    }
    const PhysicalType physical = column.type().physical();
    if (physical == PhysicalType::String) {
      put_strings({column.values<StringView>() + first, count});
    } else if (physical == PhysicalType::List) {
      put_lists({column.values<ListEntry>() + first, count}, column.child());
    } else if (physical == PhysicalType::Struct) {
      for (const Vector& field : column.children()) {
        put(field, first, count);
      }
    } else {
      const size_t size = value_size(physical);
      std::copy_n(column.values<std::byte>() + (first * size), count * size,
                  reserve<std::byte>(count * size));
    }
  }

 private:
  // Valid until the next call.
  template <class T>
  T* reserve(size_t count) {
    const size_t size = count * sizeof(T);
    std::byte* start = bytes_.extend(padded(size));
    std::fill(start + size, bytes_.end(), std::byte{0});
    return reinterpret_cast<T*>(start);
  }

  void put_strings(std::span<const StringView> strings) {
    auto* lengths = reserve<uint32_t>(strings.size());
    std::ranges::transform(strings, lengths, &StringView::size);
    char* next = reserve<char>(std::accumulate(lengths, lengths + strings.size(), size_t{0}));
    for (const StringView& string : strings) {
      next = std::copy_n(string.data(), string.size(), next);
    }
  }

  void put_lists(std::span<const ListEntry> lists, const Vector& elements) {
    std::ranges::transform(lists, reserve<uint32_t>(lists.size()), &ListEntry::length);
    Array<Row> rows;
    for (const ListEntry& list : lists) {
      Row* added = rows.extend(list.length);
      std::iota(added, added + list.length, list.offset);
    }
    put(elements.take(rows), 0, rows.size());
  }

  Array<std::byte>& bytes_;
};

class BlockReader {
 public:
  BlockReader(Buffer bytes, AccountPtr account)
      : next_(bytes.data()), owner_(std::move(bytes).share()), account_(std::move(account)) {}

  uint64_t get_number() { return *take<uint64_t>(1); }

  Vector get(const Type& type, size_t count) {
    const uint8_t* validity = get_number() != 0 ? take<uint8_t>(count) : nullptr;
    Vector column = get_values(type, count);
    if (validity != nullptr) {
      column.set_validity(validity, owner_);
    }
    return column;
  }

 private:
  template <class T>
  const T* take(size_t count) {
    return reinterpret_cast<const T*>(std::exchange(next_, next_ + padded(count * sizeof(T))));
  }

  Vector get_values(const Type& type, size_t count) {
    if (type.physical() == PhysicalType::String) {
      return get_strings(type, count);
    }
    if (type.physical() == PhysicalType::List) {
      return get_lists(type, count);
    }
    if (type.physical() != PhysicalType::Struct) {
      return Vector::wrap(type, count, take<std::byte>(count * value_size(type.physical())),
                          owner_);
    }
    std::vector<Vector> fields;
    for (const Field& field : type.fields()) {
      fields.push_back(get(field.type, count));
    }
    Vector structs = Vector::allocate(type, count);
    structs.set_children(std::move(fields));
    return structs;
  }

  Vector get_strings(const Type& type, size_t count) {
    const auto* lengths = take<uint32_t>(count);
    const auto* next = take<char>(std::accumulate(lengths, lengths + count, size_t{0}));
    Array<StringView> views(count, account_);
    for (size_t i = 0; i < count; ++i) {
      views[i] = StringView::from_padded(std::exchange(next, next + lengths[i]), lengths[i]);
    }
    Vector strings = Vector::wrap(type, count, std::move(views).release());
    strings.keep_alive(owner_);
    return strings;
  }

  Vector get_lists(const Type& type, size_t count) {
    const auto* lengths = take<uint32_t>(count);
    Array<ListEntry> entries(count, account_);
    uint32_t total = 0;
    for (size_t i = 0; i < count; ++i) {
      entries[i] = {std::exchange(total, total + lengths[i]), lengths[i]};
    }
    Vector lists = Vector::wrap(type, count, std::move(entries).release());
    lists.set_children({get(type.element(), total)});
    return lists;
  }

  const std::byte* next_;
  Owner owner_;
  AccountPtr account_;
};

}  // namespace

void append_block(const Batch& rows, size_t first, size_t count, Array<std::byte>& bytes) {
  BlockWriter writer(bytes);
  writer.put_number(count);
  for (const Vector& column : rows.columns) {
    writer.put(column, first, count);
  }
}

Batch read_block(Buffer bytes, std::span<const Type> types, const AccountPtr& account) {
  BlockReader reader(std::move(bytes), account);
  Batch rows{.size = reader.get_number()};
  for (const Type& type : types) {
    rows.columns.push_back(reader.get(type, rows.size));
  }
  return rows;
}

Buckets sort_into_buckets(std::span<const uint64_t> buckets, size_t count,
                          const AccountPtr& account) {
  Buckets sorted{Array<Row>(buckets.size(), account), std::vector<Row>(count + 1)};
  for (const uint64_t bucket : buckets) {
    ++sorted.starts[bucket + 1];
  }
  std::partial_sum(sorted.starts.begin(), sorted.starts.end(), sorted.starts.begin());
  std::vector<Row> next = sorted.starts;
  for (Row row = 0; row < buckets.size(); ++row) {
    sorted.order[next[buckets[row]]++] = row;
  }
  return sorted;
}

}  // namespace trawl
