#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/buffer.h"
#include "column/vector.h"

namespace trawl {

// Copies a long string into `arena`.
inline StringView copy_string(const StringView& string, Arena& arena) {
  if (string.is_inline()) {
    return string;
  }
  char* copy = arena.allocate(string.size());
  std::memcpy(copy, string.data(), string.size());
  return {copy, string.size()};
}

// Grows a flat vector of any type. It copies strings and list elements, so the result keeps none
// of its sources alive, and all of it stays charged to the account for as long as it lives.
class VectorBuilder {
 public:
  explicit VectorBuilder(Type type, AccountPtr account = nullptr);

  const Type& type() const { return type_; }
  size_t size() const { return size_; }
  void reserve(size_t rows);

  // The source has this builder's type, and any encoding.
  void append(const Vector& source);
  void append(const Vector& source, Rows rows);
  void append(const Vector& source, size_t offset, size_t count);
  void append_value(const Value& value);
  void append_nulls(size_t count = 1);
  void append_string(std::string_view text);
  // For a fixed-size physical type T.
  template <class T>
  void append_scalar(T value) {
    std::memcpy(values_.extend(sizeof(T)), &value, sizeof(T));
    add_valid_rows(1);
  }

  // To add a list or a struct: append its elements or fields to child(), then call close_row().
  VectorBuilder& child(size_t index = 0) { return children_[index]; }
  void close_row();

  // The rows so far, without a copy. Valid until the builder next changes.
  Vector view() const;
  // Leaves the builder empty and usable.
  Vector finish();

 private:
  void add_valid_rows(size_t count) {
    size_ += count;
    if (!validity_.empty()) {
      validity_.resize(size_, 1);
    }
  }
  uint8_t* extend_validity(size_t count);
  void adopt_rows(const Vector& flat, size_t count);
  Arena& arena();

  Type type_;
  AccountPtr account_;
  size_t size_ = 0;
  Array<std::byte> values_;
  // Empty until a row may be NULL.
  Array<uint8_t> validity_;
  std::shared_ptr<Arena> strings_;
  std::vector<VectorBuilder> children_;
  size_t closed_elements_ = 0;
};

}  // namespace trawl
