#include "storage/multifile/type_union.h"

#include <algorithm>

#include "base/names.h"
#include "function/cast.h"

namespace trawl {
namespace {

bool widens_to(const Type& from, const Type& to) {
  // A timestamp may be out of range in nanoseconds, but that is an error and not a silent loss.
  const bool gains_nanoseconds = from.id() == to.id() && to.unit() == TimeUnit::Nanosecond;
  return from == to || gains_nanoseconds || cast_is_lossless(from, to);
}

// The field of `own` that stands for the field `name` of `other`. Letter case is ignored, except
// for a field that `other` has in its exact spelling too.
std::optional<size_t> find_field(std::span<const Field> own, const std::string& name,
                                 std::span<const Field> other) {
  auto found = std::ranges::find(own, name, &Field::name);
  if (found == own.end()) {
    found = std::ranges::find_if(own, [&](const Field& field) {
      return same_name(field.name, name) &&
             std::ranges::find(other, field.name, &Field::name) == other.end();
    });
  }
  return found == own.end() ? std::nullopt : std::optional<size_t>(found - own.begin());
}

std::optional<Type> unite_structs(std::span<const Field> left, std::span<const Field> right) {
  std::vector<Field> fields;
  for (const Field& field : left) {
    fields.push_back({field.name, field.type});
  }
  for (const Field& field : right) {
    const auto match = find_field(left, field.name, right);
    if (!match) {
      fields.push_back({field.name, field.type});
    } else if (const auto type = unite_types(fields[*match].type, field.type)) {
      fields[*match].type = *type;
    } else {
      return std::nullopt;
    }
  }
  return Type::structure(std::move(fields));
}

std::optional<Type> unite_lists(const Type& left, const Type& right) {
  const auto element = unite_types(left.element(), right.element());
  if (!element || left.is_list() != right.is_list()) {
    return std::nullopt;
  }
  if (left.id() == TypeId::Map) {
    return Type::map(element->fields()[0].type, element->fields()[1].type);
  }
  const bool is_fixed = left.id() == TypeId::FixedList && right.id() == TypeId::FixedList &&
                        left.width() == right.width();
  return is_fixed ? Type::fixed_list(*element, left.width()) : Type::list(*element);
}

}  // namespace

std::optional<Type> unite_types(const Type& left, const Type& right) {
  if (left == right || right.id() == TypeId::Null) {
    return left;
  }
  if (left.id() == TypeId::Null) {
    return right;
  }
  if (left.is_nested() || right.is_nested()) {
    if (left.physical() != right.physical()) {
      return std::nullopt;
    }
    return left.id() == TypeId::Struct ? unite_structs(left.fields(), right.fields())
                                       : unite_lists(left, right);
  }
  auto common = common_type(left, right);
  return common && widens_to(left, *common) && widens_to(right, *common) ? common : std::nullopt;
}

Vector widen_vector(const Vector& values, const Type& type, const QueryContext& context) {
  if (values.type() == type) {
    return values;
  }
  if (values.type().id() == TypeId::Null) {
    return Vector::nulls(type, values.size());
  }
  const auto flat = std::make_shared<const Vector>(values.flatten());
  if (!type.is_nested()) {
    const Kernel cast = make_cast_kernel(flat->type(), type, CastFailure::Raise, context);
    return cast({flat.get(), 1}, flat->size());
  }
  std::vector<Vector> children;
  for (const Field& field : type.fields()) {
    const auto stored = type.id() == TypeId::Struct
                            ? find_field(flat->type().fields(), field.name, type.fields())
                            : 0;
    const Vector child = stored ? widen_vector(flat->child(*stored), field.type, context)
                                : Vector::nulls(field.type, flat->size());
    children.push_back(child.flatten());
  }
  Vector result = Vector::wrap(type, flat->size(), flat->values<void>(), flat);
  result.share_validity(*flat);
  result.set_children(std::move(children));
  return result;
}

}  // namespace trawl
