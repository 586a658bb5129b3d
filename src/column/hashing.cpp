#include "column/hashing.h"

#include "column/gather.h"
#include "column/string_prefetch.h"

namespace trawl {
namespace {

void hash_lists(const Vector& lists, uint64_t* hashes) {
  Array<uint64_t> element_hashes;
  for (size_t row = 0; row < lists.size(); ++row) {
    const ListEntry entry = lists.values<ListEntry>()[row];
    const Vector elements = lists.child().slice(entry.offset, entry.length);
    element_hashes.resize(entry.length);
    hash_rows({&elements, 1}, entry.length, element_hashes.data());
    hashes[row] = hash_word(entry.length);
    for (const uint64_t hash : element_hashes) {
      hashes[row] = combine_hashes(hashes[row], hash);
    }
  }
}

void hash_flat(const Vector& column, uint64_t* hashes) {
  const size_t size = column.size();
  if (column.type().physical() == PhysicalType::List) {
    hash_lists(column, hashes);
  } else if (column.type().physical() == PhysicalType::Struct) {
    hash_rows(column.children(), size, hashes);
  } else {
    visit_scalar_type(column.type().physical(), [&]<class T>() {
      const T* __restrict values = column.values<T>();
      uint64_t* __restrict result = hashes;
      for (size_t i = 0, count = size; i < count; ++i) {
        if constexpr (std::is_same_v<T, StringView>) {
          prefetch_string_after(values, i, count);
        }
        result[i] = hash_value(values[i]);
      }
    });
  }
  if (const uint8_t* validity = column.validity()) {
    for (size_t i = 0; i < size; ++i) {
      hashes[i] = validity[i] != 0 ? hashes[i] : null_hash;
    }
  }
}

void hash_column(const Vector& column, size_t size, uint64_t* hashes) {
  if (column.is_constant()) {
    uint64_t hash = 0;
    hash_flat(column.slice(0, 1).flatten(), &hash);
    std::fill_n(hashes, size, hash);
  } else if (column.is_dictionary() && column.base().size() < size) {
    Array<uint64_t> entry_hashes(column.base().size());
    hash_flat(column.base(), entry_hashes.data());
    gather(entry_hashes.data(), sizeof(uint64_t), {column.codes(), size}, hashes);
  } else {
    hash_flat(column.slice(0, size).flatten(), hashes);
  }
}

}  // namespace

void hash_rows(std::span<const Vector> columns, size_t size, uint64_t* hashes) {
  if (columns.empty()) {
    std::fill_n(hashes, size, null_hash);
    return;
  }
  hash_column(columns.front(), size, hashes);
  Array<uint64_t> next(columns.size() > 1 ? size : 0);
  for (const Vector& column : columns.subspan(1)) {
    hash_column(column, size, next.data());
    for (size_t i = 0; i < size; ++i) {
      hashes[i] = combine_hashes(hashes[i], next[i]);
    }
  }
}

}  // namespace trawl
