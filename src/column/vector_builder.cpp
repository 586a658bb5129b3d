#include "column/vector_builder.h"

#include <limits>
#include <utility>

#include "column/gather.h"
#include "column/selection.h"
#include "column/string_prefetch.h"
#include "column/value.h"

namespace trawl {
namespace {

uint32_t checked_offset(size_t elements) {
  if (elements > std::numeric_limits<uint32_t>::max()) {
    throw error(sqlstate::limit_exceeded, "a list column holds over 2^32 elements in one piece");
  }
  return static_cast<uint32_t>(elements);
}

// Appends the elements that `entries` name, and points the entries at the copies.
void copy_elements(std::span<ListEntry> entries, const Vector& elements, VectorBuilder& target) {
  constexpr uint32_t long_list = 32;
  Array<Row> pending;
  for (ListEntry& entry : entries) {
    const size_t offset = target.size() + pending.size();
    checked_offset(offset + entry.length);
    if (entry.length >= long_list) {
      target.append(elements, pending);
      pending.clear();
      target.append(elements, entry.offset, entry.length);
    } else {
      for (uint32_t i = 0; i < entry.length; ++i) {
        pending.push_back(entry.offset + i);
      }
    }
    entry.offset = static_cast<uint32_t>(offset);
  }
  target.append(elements, pending);
}

template <class T>
void clear_null_rows(std::span<T> values, const uint8_t* validity) {
  for (size_t i = 0; validity != nullptr && i < values.size(); ++i) {
    if (validity[i] == 0) {
      values[i] = T();
    }
  }
}

// False, and nothing is appended, unless the value is a list of T with no NULL.
template <class T>
bool append_floats(const Value& value, VectorBuilder& lists) {
  const std::optional<std::span<const T>> floats = value.as_floats<T>();
  if (!floats || value_size(lists.child().type().physical()) != sizeof(T)) {
    return false;
  }
  lists.child().append(Vector::wrap(lists.child().type(), floats->size(), floats->data(), nullptr));
  return true;
}

}  // namespace

VectorBuilder::VectorBuilder(Type type, AccountPtr account)
    : type_(std::move(type)), account_(std::move(account)), values_(account_), validity_(account_) {
  children_.reserve(type_.fields().size());
  for (const Field& field : type_.fields()) {
    children_.emplace_back(field.type, account_);
  }
}

void VectorBuilder::reserve(size_t rows) {
  values_.reserve(rows * value_size(type_.physical()));
}

void VectorBuilder::append(const Vector& source) {
  append(source, 0, source.size());
}

void VectorBuilder::append(const Vector& source, Rows rows) {
  if (rows.empty()) {
    return;
  }
  if (!source.is_flat()) {
    append(source.take(rows));
    return;
  }
  const size_t width = value_size(type_.physical());
  gather(source.values<void>(), width, rows, values_.extend(rows.size() * width));
  if (source.may_have_nulls()) {
    gather(source.validity(), 1, rows, extend_validity(rows.size()));
  }
  if (type_.id() == TypeId::Struct) {
    for (size_t i = 0; i < children_.size(); ++i) {
      children_[i].append(source.child(i), rows);
    }
  }
  adopt_rows(source, rows.size());
}

void VectorBuilder::append(const Vector& source, size_t offset, size_t count) {
  if (count == 0) {
    return;
  }
  if (source.is_dictionary()) {
    append(*source.dictionary(), Rows(source.codes() + offset, count));
    return;
  }
  if (source.is_constant()) {
    append(source.slice(offset, count).flatten());
    return;
  }
  const size_t width = value_size(type_.physical());
  values_.append({source.values<std::byte>() + (offset * width), count * width});
  if (source.may_have_nulls() && count_set(source.validity() + offset, count) < count) {
    std::copy_n(source.validity() + offset, count, extend_validity(count));
  }
  if (type_.id() == TypeId::Struct) {
    for (size_t i = 0; i < children_.size(); ++i) {
      children_[i].append(source.child(i), offset, count);
    }
  }
  adopt_rows(source, count);
}

// The last `count` values were copied from `flat`, and still point into it.
void VectorBuilder::adopt_rows(const Vector& flat, size_t count) {
  check(flat.type().physical() == type_.physical(), "a builder is given its own type");
  const size_t first = size_;
  add_valid_rows(count);
  const uint8_t* validity = validity_.empty() ? nullptr : validity_.data() + first;
  if (type_.physical() == PhysicalType::String) {
    const std::span strings(reinterpret_cast<StringView*>(values_.data()) + first, count);
    clear_null_rows(strings, validity);
    for (size_t i = 0; i < count; ++i) {
      prefetch_string_after(strings.data(), i, count);
      if (!strings[i].is_inline()) {
        strings[i] = copy_string(strings[i], arena());
      }
    }
  } else if (type_.physical() == PhysicalType::List) {
    const std::span entries(reinterpret_cast<ListEntry*>(values_.data()) + first, count);
    clear_null_rows(entries, validity);
    copy_elements(entries, flat.child(), child());
    closed_elements_ = child().size();
  }
}

void VectorBuilder::append_value(const Value& value) {
  if (value.is_null()) {
    append_nulls();
  } else if (type_.physical() == PhysicalType::String) {
    append_string(value.as_string());
  } else if (append_floats<float>(value, *this) || append_floats<double>(value, *this)) {
    close_row();
  } else if (type_.is_nested()) {
    const auto parts = value.children();
    for (size_t i = 0; i < parts.size(); ++i) {
      child(type_.id() == TypeId::Struct ? i : 0).append_value(parts[i]);
    }
    close_row();
  } else {
    visit_scalar_type(type_.physical(), [&]<class T>() { append_scalar(value.as<T>()); });
  }
}

void VectorBuilder::append_nulls(size_t count) {
  if (count == 0) {
    return;
  }
  values_.resize(values_.size() + (count * value_size(type_.physical())), std::byte{0});
  std::fill_n(extend_validity(count), count, 0);
  size_ += count;
  if (type_.id() == TypeId::Struct) {
    for (VectorBuilder& field : children_) {
      field.append_nulls(count);
    }
  }
}

void VectorBuilder::append_string(std::string_view text) {
  if (text.size() > std::numeric_limits<int32_t>::max()) {
    throw error(sqlstate::limit_exceeded, "a string of {} bytes is over the limit of 2 GB",
                text.size());
  }
  const StringView string(text);
  append_scalar(string.is_inline() ? string : copy_string(string, arena()));
}

void VectorBuilder::close_row() {
  if (type_.id() == TypeId::Struct) {
    add_valid_rows(1);
    return;
  }
  const uint32_t end = checked_offset(child().size());
  const auto begin = static_cast<uint32_t>(std::exchange(closed_elements_, end));
  append_scalar(ListEntry{begin, end - begin});
}

Vector VectorBuilder::view() const {
  Vector result = Vector::wrap(type_, size_, values_.data(), nullptr);
  if (!validity_.empty()) {
    result.set_validity(validity_.data(), nullptr);
  }
  result.keep_alive(strings_);
  if (type_.is_nested()) {
    std::vector<Vector> children;
    for (const VectorBuilder& child : children_) {
      children.push_back(child.view());
    }
    result.set_children(std::move(children));
  }
  return result;
}

Vector VectorBuilder::finish() {
  Vector result = Vector::wrap(type_, std::exchange(size_, 0),
                               std::exchange(values_, Array<std::byte>(account_)).release());
  result.set_validity(std::exchange(validity_, Array<uint8_t>(account_)));
  result.keep_alive(std::exchange(strings_, nullptr));
  if (type_.is_nested()) {
    std::vector<Vector> children;
    for (VectorBuilder& child : children_) {
      children.push_back(child.finish());
    }
    result.set_children(std::move(children));
    closed_elements_ = 0;
  }
  return result;
}

uint8_t* VectorBuilder::extend_validity(size_t count) {
  validity_.resize(size_, 1);
  return validity_.extend(count);
}

Arena& VectorBuilder::arena() {
  if (!strings_) {
    strings_ = std::make_shared<Arena>(account_);
  }
  return *strings_;
}

}  // namespace trawl
