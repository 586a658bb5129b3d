#include "bind/coercion.h"

#include "base/error.h"
#include "bind/number_literal.h"
#include "expr/evaluator.h"

namespace trawl::binding {
namespace {

Type widen(const Type& left, const Type& right, std::string_view use) {
  const std::optional<Type> common = common_type(left, right);
  if (!common) {
    throw error(sqlstate::datatype_mismatch, "{} types {} and {} cannot be matched", use,
                left.to_string(), right.to_string());
  }
  return *common;
}

}  // namespace

Expr convert(Expr value, const Type& to, const QueryContext& context) {
  if (to.id() == TypeId::Unknown) {
    return convert(std::move(value), TypeId::Text, context);
  }
  const Value* literal = value.literal();
  if (value.type() == to || literal == nullptr) {
    return make_cast(std::move(value), to);
  }
  if (literal->is_null()) {
    return make_literal(Value::null(to));
  }
  if (value.type().id() == TypeId::Unknown) {
    Value text = Value::text(literal->as_string());
    return make_literal(to.id() == TypeId::Text ? std::move(text) : cast_value(text, to, context));
  }
  Value converted = cast_value(*literal, to, context, CastFailure::GiveNull);
  return converted.is_null() ? make_cast(std::move(value), to) : make_literal(std::move(converted));
}

Expr settle(Expr value) {
  if (value.type().id() != TypeId::Unknown) {
    return value;
  }
  return make_literal(Value::text(value.literal()->as_string()));
}

Expr require_type(Expr value, const Type& type, std::string_view use, const QueryContext& context) {
  if (!is_untyped(value.type()) && value.type() != type &&
      !(value.type().is_numeric() && type.is_numeric())) {
    throw error(sqlstate::datatype_mismatch, "argument of {} must be type {}, not type {}", use,
                type.to_string(), value.type().to_string());
  }
  return convert(std::move(value), type, context);
}

Type unified_type(std::span<const Expr> values, std::string_view use, const QueryContext& context) {
  Type type;
  for (const Expr& value : values) {
    if (!is_untyped(value.type()) && value.type() != type) {
      type = widen(type, value.type(), use);
    }
  }
  for (const Expr& value : values) {
    if (value.type().id() != TypeId::Unknown) {
      continue;
    }
    if (type.id() == TypeId::Null) {
      return TypeId::Text;
    }
    if (type.id() == TypeId::Decimal) {
      type = widen(type, read_beside(value, type, context).type(), use);
    }
  }
  return type;
}

void unify(std::span<Expr> values, std::string_view use, const QueryContext& context) {
  const Type type = unified_type(values, use, context);
  for (Expr& value : values) {
    value = convert(std::move(value), type, context);
  }
}

Expr read_beside(Expr value, const Type& other, const QueryContext& context) {
  if (value.type().id() != TypeId::Unknown || other.id() != TypeId::Decimal) {
    return value;
  }
  std::optional<Value> number = read_number(value.literal()->as_string(), context);
  return number ? make_literal(std::move(*number)) : value;
}

void convert_arguments(std::span<Expr> arguments, const Signature& signature,
                       const QueryContext& context) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = convert(std::move(arguments[i]), signature.arguments[i], context);
  }
}

Expr fold(Expr value, const QueryContext& context) {
  if (value.literal() != nullptr || value.has_columns() || value.is_volatile()) {
    return value;
  }
  try {
    return make_literal(evaluate_constant(value, context));
  } catch (const Error& failure) {
    if (!failure.sqlstate().starts_with("22")) {
      throw;
    }
    return value;
  }
}

}  // namespace trawl::binding
