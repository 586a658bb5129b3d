#include "column/vector.h"

#include <utility>

#include "column/gather.h"
#include "column/value.h"
#include "column/vector_builder.h"

namespace trawl {
namespace {

// The deleter of an Owner that stands for several.
struct OwnerList {
  std::vector<Owner> owners;
  void operator()(const void* /*unused*/) { owners.clear(); }
};

bool same_owner(const Owner& a, const Owner& b) {
  return !a.owner_before(b) && !b.owner_before(a);
}

template <class Transform>
std::shared_ptr<const std::vector<Vector>> map_fields(const Vector& source,
                                                      const Transform& transform) {
  std::vector<Vector> fields;
  fields.reserve(source.children().size());
  for (const Vector& field : source.children()) {
    fields.push_back(transform(field));
  }
  return std::make_shared<const std::vector<Vector>>(std::move(fields));
}

std::shared_ptr<std::byte> gathered(const void* source, size_t width, Rows rows) {
  Buffer result(rows.size() * width);
  gather(source, width, rows, result.data());
  return std::move(result).share();
}

size_t long_string_bytes(std::span<const StringView> strings) {
  size_t bytes = 0;
  for (const StringView& string : strings) {
    bytes += string.is_inline() ? 0 : string.size();
  }
  return bytes;
}

// Many vectors may share one child, so this weighs as many elements as the entries use.
size_t element_bytes(std::span<const ListEntry> entries, const Vector& elements) {
  size_t count = 0;
  size_t first = elements.size();
  for (const ListEntry& entry : entries) {
    count += entry.length;
    first = entry.length > 0 ? std::min<size_t>(first, entry.offset) : first;
  }
  const size_t sampled = std::min(count, elements.size() - first);
  return sampled == 0 ? 0
                      : ceil_divide(elements.slice(first, sampled).byte_size(), sampled) * count;
}

template <class T>
Value floats_at(const Vector& lists, ListEntry entry) {
  const T* first = lists.child().values<T>() + entry.offset;
  return Value::floats(lists.type(), std::vector<T>(first, first + entry.length));
}

}  // namespace

Vector::Vector() = default;
Vector::Vector(const Vector& other) = default;
Vector::Vector(Vector&& other) noexcept = default;
Vector& Vector::operator=(const Vector& other) = default;
Vector& Vector::operator=(Vector&& other) noexcept = default;
Vector::~Vector() = default;

Vector Vector::allocate(Type type, size_t size) {
  Buffer values(size * value_size(type.physical()));
  return wrap(std::move(type), size, std::move(values));
}

Vector Vector::wrap(Type type, size_t size, const void* values, const Owner& owner) {
  Vector result;
  result.type_ = std::move(type);
  result.size_ = size;
  result.values_ = {owner, values};
  return result;
}

Vector Vector::wrap(Type type, size_t size, Buffer values) {
  Vector result;
  result.type_ = std::move(type);
  result.size_ = size;
  result.values_ = std::move(values).share();
  return result;
}

Vector Vector::constant(const Value& value, size_t size) {
  VectorBuilder builder(value.type());
  builder.append_value(value);
  return repeat(builder.finish(), 0, size);
}

Vector Vector::repeat(const Vector& source, Row row, size_t size) {
  Vector result = source.is_constant() ? source : source.base().slice(source.base_row(row), 1);
  if (!source.is_null(row)) {
    result.validity_ = nullptr;
  }
  result.encoding_ = Encoding::Constant;
  result.size_ = size;
  return result;
}

Vector Vector::nulls(const Type& type, size_t size) {
  return constant(Value::null(type), size);
}

Vector Vector::with_codes(std::shared_ptr<const Vector> dictionary, Array<Row> codes) {
  check(dictionary->is_flat(), "a dictionary is flat");
  const size_t size = codes.size();
  Vector result = wrap(dictionary->type(), size, std::move(codes).release());
  result.encoding_ = Encoding::Dictionary;
  result.dictionary_ = std::move(dictionary);
  return result;
}

Vector Vector::with_dictionary(std::shared_ptr<const Vector> dictionary) const {
  check(is_dictionary() && dictionary->is_flat(), "codes look up a flat dictionary");
  Vector result = wrap(dictionary->type(), size_, values_.get(), values_);
  result.encoding_ = Encoding::Dictionary;
  result.dictionary_ = std::move(dictionary);
  return result;
}

std::span<const Vector> Vector::children() const {
  return children_ ? std::span<const Vector>(*children_) : std::span<const Vector>();
}

Value Vector::value(size_t row) const {
  if (is_null(row)) {
    return Value::null(type_);
  }
  const Vector& flat = base();
  const Row at = base_row(row);
  if (!type_.is_nested()) {
    return visit_scalar_type(type_.physical(), [&]<class T>() {
      const T& stored = flat.values<T>()[at];
      if constexpr (std::is_same_v<T, StringView>) {
        return Value::string(type_, std::string(stored.text()));
      } else if constexpr (std::is_same_v<T, Interval>) {
        return Value::interval(stored);
      } else if constexpr (std::is_floating_point_v<T>) {
        return Value::floating(type_, stored);
      } else {
        return Value::integer(type_, stored);
      }
    });
  }
  std::vector<Value> parts;
  if (type_.physical() == PhysicalType::Struct) {
    for (const Vector& field : flat.children()) {
      parts.push_back(field.value(at));
    }
  } else {
    const ListEntry entry = flat.values<ListEntry>()[at];
    if (type_.element().is_float() && !flat.child().may_have_nulls()) {
      return type_.element().physical() == PhysicalType::Float ? floats_at<float>(flat, entry)
                                                               : floats_at<double>(flat, entry);
    }
    for (size_t i = 0; i < entry.length; ++i) {
      parts.push_back(flat.child().value(entry.offset + i));
    }
  }
  return Value::nested(type_, std::move(parts));
}

Vector Vector::flatten() const {
  switch (encoding_) {
    case Encoding::Flat:
      return *this;
    case Encoding::Dictionary:
      return dictionary_->take({codes(), size_});
    case Encoding::Constant: {
      Vector result = allocate(type_, size_);
      broadcast(values_.get(), value_size(type_.physical()), size_, result.mutable_values<void>());
      if (is_null(0)) {
        std::memset(result.mutable_validity(), 0, size_);
      }
      result.strings_ = strings_;
      const auto stretch = [&](const Vector& field) { return repeat(field, 0, size_).flatten(); };
      result.children_ = type_.id() == TypeId::Struct ? map_fields(*this, stretch) : children_;
      return result;
    }
  }
  unreachable();
}

Vector Vector::take(Rows rows) const {
  Vector result = *this;
  result.size_ = rows.size();
  if (is_constant()) {
    return result;
  }
  const size_t width = is_dictionary() ? sizeof(Row) : value_size(type_.physical());
  result.values_ = gathered(values_.get(), width, rows);
  if (validity_) {
    result.validity_ = std::reinterpret_pointer_cast<uint8_t>(gathered(validity(), 1, rows));
  }
  if (is_flat() && type_.id() == TypeId::Struct) {
    result.children_ = map_fields(*this, [&](const Vector& field) { return field.take(rows); });
  }
  return result;
}

Vector Vector::slice(size_t offset, size_t size) const {
  Vector result = *this;
  result.size_ = size;
  if (is_constant()) {
    return result;
  }
  const size_t width = is_dictionary() ? sizeof(Row) : value_size(type_.physical());
  result.values_ = {values_, values<std::byte>() + (offset * width)};
  if (validity_) {
    result.validity_ = {validity_, validity() + offset};
  }
  if (is_flat() && type_.id() == TypeId::Struct) {
    result.children_ =
        map_fields(*this, [&](const Vector& field) { return field.slice(offset, size); });
  }
  return result;
}

Vector Vector::relabel(Type type) const {
  check(type.physical() == type_.physical(), "relabelling keeps the physical type");
  if (is_dictionary()) {
    return with_dictionary(std::make_shared<const Vector>(dictionary_->relabel(std::move(type))));
  }
  Vector result = *this;
  result.type_ = std::move(type);
  return result;
}

size_t Vector::byte_size() const {
  if (is_dictionary()) {
    return size_ * sizeof(Row);
  }
  const size_t rows = is_constant() ? 1 : size_;
  size_t bytes = rows * (value_size(type_.physical()) + (validity_ ? 1 : 0));
  if (type_.physical() == PhysicalType::String) {
    bytes += long_string_bytes({values<StringView>(), rows});
  } else if (type_.physical() == PhysicalType::List) {
    bytes += element_bytes({values<ListEntry>(), rows}, child());
  } else {
    for (const Vector& field : children()) {
      bytes += field.byte_size();
    }
  }
  return bytes;
}

uint8_t* Vector::mutable_validity() {
  const size_t rows = is_constant() ? 1 : size_;
  Array<uint8_t> own(rows);
  if (validity_) {
    std::copy_n(validity(), rows, own.data());
  } else {
    std::fill_n(own.data(), rows, 1);
  }
  uint8_t* bytes = own.data();
  set_validity(std::move(own));
  return bytes;
}

void Vector::set_validity(Array<uint8_t> validity) {
  validity_ = validity.empty()
                  ? nullptr
                  : std::reinterpret_pointer_cast<uint8_t>(std::move(validity).release().share());
}

void Vector::set_children(std::vector<Vector> children) {
  for (Vector& child : children) {
    if (!child.is_flat()) {
      child = child.flatten();
    }
  }
  children_ = std::make_shared<const std::vector<Vector>>(std::move(children));
}

void Vector::keep_alive(Owner strings) {
  if (strings.use_count() == 0 || same_owner(strings, strings_)) {
    return;
  }
  if (strings_.use_count() == 0) {
    strings_ = std::move(strings);
  } else if (auto* list = std::get_deleter<OwnerList>(strings_);
             list && strings_.use_count() == 1) {
    if (!same_owner(strings, list->owners.back())) {
      list->owners.push_back(std::move(strings));
    }
  } else {
    strings_ = Owner(strings_.get(), OwnerList{{strings_, std::move(strings)}});
  }
}

Batch Batch::take(Rows rows) const {
  Batch result{.size = rows.size()};
  result.columns.reserve(columns.size());
  for (const Vector& column : columns) {
    result.columns.push_back(column.take(rows));
  }
  return result;
}

Batch Batch::slice(size_t offset, size_t count) const {
  Batch result{.size = count};
  result.columns.reserve(columns.size());
  for (const Vector& column : columns) {
    result.columns.push_back(column.slice(offset, count));
  }
  return result;
}

size_t Batch::byte_size() const {
  size_t bytes = 0;
  for (const Vector& column : columns) {
    bytes += column.byte_size();
  }
  return bytes;
}

}  // namespace trawl
