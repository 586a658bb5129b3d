// A column's values for a run of rows.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "column/physical.h"
#include "column/type.h"

namespace trawl {

class Value;

// A position in a vector or a batch.
using Row = uint32_t;
using Rows = std::span<const Row>;

// Keeps memory alive.
using Owner = std::shared_ptr<const void>;

enum class Encoding : uint8_t {
  Flat,        // row i is values[i]
  Constant,    // every row is values[0]
  Dictionary,  // row i is row codes[i] of a flat vector, which also holds the NULLs
};

// Copies share their memory, so only whoever allocated a vector writes to it, before sharing it.
//
// Validity is a byte per row, 1 or 0, which loops combine and gather faster than bits. The value
// under a NULL means nothing but is safe to read: a string view or list entry is a real one.
// The children of nested vectors are flat. Memory may be foreign: do not read past its end.
class Vector {
 public:
  Vector();
  Vector(const Vector& other);
  Vector(Vector&& other) noexcept;
  Vector& operator=(const Vector& other);
  Vector& operator=(Vector&& other) noexcept;
  ~Vector();

  // A flat vector with uninitialized values and no NULLs. A nested one still needs its children.
  static Vector allocate(Type type, size_t size);
  // A flat vector over existing values, aligned for their type.
  static Vector wrap(Type type, size_t size, const void* values, const Owner& owner);
  static Vector wrap(Type type, size_t size, Buffer values);
  static Vector constant(const Value& value, size_t size);
  // A constant vector of row `row` of `source`.
  static Vector repeat(const Vector& source, Row row, size_t size);
  // A constant NULL.
  static Vector nulls(const Type& type, size_t size);
  // Batches that share one `dictionary` object let consumers compute once per entry. It may hold
  // duplicates, and entries that no row uses.
  static Vector with_codes(std::shared_ptr<const Vector> dictionary, Array<Row> codes);
  // The rows of this dictionary vector, looked up in another dictionary of the same size.
  Vector with_dictionary(std::shared_ptr<const Vector> dictionary) const;

  const Type& type() const { return type_; }
  size_t size() const { return size_; }
  Encoding encoding() const { return encoding_; }
  bool is_flat() const { return encoding_ == Encoding::Flat; }
  bool is_constant() const { return encoding_ == Encoding::Constant; }
  bool is_dictionary() const { return encoding_ == Encoding::Dictionary; }

  // Of a flat or constant vector. validity() is null where no row is NULL.
  template <class T>
  const T* values() const {
    return static_cast<const T*>(values_.get());
  }
  const uint8_t* validity() const { return validity_.get(); }
  // The elements of a list, or the fields of a struct. A NULL struct's fields mean nothing.
  const Vector& child(size_t index = 0) const { return (*children_)[index]; }
  std::span<const Vector> children() const;

  // Of a dictionary vector.
  const Row* codes() const { return values<Row>(); }
  const std::shared_ptr<const Vector>& dictionary() const { return dictionary_; }

  // For any encoding: row i is at base().values()[base_row(i)], and likewise its validity.
  const Vector& base() const { return is_dictionary() ? *dictionary_ : *this; }
  Row base_row(size_t row) const {
    if (is_flat()) {
      return static_cast<Row>(row);
    }
    return is_constant() ? 0 : codes()[row];
  }
  bool may_have_nulls() const { return base().validity() != nullptr; }
  bool is_null(size_t row) const {
    return may_have_nulls() && base().validity()[base_row(row)] == 0;
  }
  Value value(size_t row) const;

  // These share strings, list elements and dictionaries with this vector. slice() copies nothing.
  Vector flatten() const;
  Vector take(Rows rows) const;
  Vector slice(size_t offset, size_t size) const;
  // The same bytes under another type of the same physical type. Not for nested types.
  Vector relabel(Type type) const;

  // The memory that the rows use, with their strings and elements but without a dictionary.
  size_t byte_size() const;

  // For filling a new vector.
  template <class T>
  T* mutable_values() {
    return const_cast<T*>(values<T>());
  }
  // Gives the vector a validity of its own, equal to the present one.
  uint8_t* mutable_validity();
  void set_validity(Array<uint8_t> validity);
  void set_validity(const uint8_t* validity, const Owner& owner) { validity_ = {owner, validity}; }
  // Shares the validity of a flat vector of the same size.
  void share_validity(const Vector& other) { validity_ = other.validity_; }
  void set_children(std::vector<Vector> children);
  // Keeps alive what the string views point into. A vector may have several owners.
  void keep_alive(Owner strings);
  // The owner to keep alive for string views copied from this vector, in any encoding.
  const Owner& strings() const { return base().strings_; }

 private:
  Type type_;
  size_t size_ = 0;
  Encoding encoding_ = Encoding::Flat;
  std::shared_ptr<const void> values_;
  std::shared_ptr<const uint8_t> validity_;
  Owner strings_;
  std::shared_ptr<const std::vector<Vector>> children_;
  std::shared_ptr<const Vector> dictionary_;
};

// Rows passed between operators. It carries no selection: every row is live.
struct Batch {
  std::vector<Vector> columns;
  // Also the size of each column. There may be rows but no columns.
  size_t size = 0;

  Batch take(Rows rows) const;
  Batch slice(size_t offset, size_t count) const;
  size_t byte_size() const;
};

}  // namespace trawl
