#include "bind/window_frame.h"

#include <cmath>

#include "bind/coercion.h"
#include "expr/evaluator.h"

namespace trawl::binding {
namespace {

constexpr SqlState invalid_frame_distance{"22013"};

// Of the given type, if there is one.
Expr bind_distance(ExprBinder& binder, const syntax::Expr& written, std::optional<Type> type) {
  Expr distance = binder.bind(written);
  if (distance.has_columns() || distance.is_volatile()) {
    throw error(sqlstate::invalid_column_reference, "a frame's distance must be a constant");
  }
  if (type) {
    distance = require_type(std::move(distance), *type, "a frame", binder.query());
  }
  const Value value = evaluate_constant(distance, binder.query());
  if (value.is_null()) {
    throw error(sqlstate::null_not_allowed, "a frame's distance must not be NULL");
  }
  if (!value.type().is_numeric() && value.type() != TypeId::Interval) {
    throw error(sqlstate::datatype_mismatch, "a frame's distance cannot be {}",
                value.type().to_string());
  }
  const Expr zero = convert(make_literal(Value::text("0")), value.type(), binder.query());
  if (compare_values(value, evaluate_constant(zero, binder.query())) < 0 ||
      (value.type().is_float() && std::isnan(value.as_double()))) {
    throw error(invalid_frame_distance, "a frame's distance must not be negative or NaN");
  }
  return make_literal(value);
}

// The boundary at an infinite distance. Arithmetic would make it NaN for an infinite key, and only
// a key that is NaN has that boundary.
Expr infinite_boundary(const Expr& key, double infinity) {
  const auto number = [](double value) {
    return make_literal(Value::floating(TypeId::Float64, value));
  };
  return make_case({make_compare(CompareOp::NotEqual, key, number(NAN)), number(infinity), key});
}

// The key, and the boundary. Exact numbers are widened first, so that no boundary overflows.
std::vector<Expr> bind_range(ExprBinder& binder, const syntax::FrameBound& bound,
                             std::span<const SortKey> order) {
  if (order.size() != 1) {
    throw error(sqlstate::windowing_error, "RANGE with a distance needs exactly one ORDER BY key");
  }
  Expr key = order[0].value;
  const Type type = key.type();
  const bool is_temporal = type.id() == TypeId::Date || type.id() == TypeId::Timestamp ||
                           type.id() == TypeId::TimestampTz || type.id() == TypeId::Interval;
  if ((!type.is_numeric() && !is_temporal) || key.is_volatile()) {
    throw error(sqlstate::feature_not_supported, "RANGE with a distance cannot order by {}",
                key.is_volatile() ? "a volatile value" : type.to_string());
  }
  std::optional<Type> wanted;
  if (is_temporal || type.is_float()) {
    wanted = is_temporal ? TypeId::Interval : TypeId::Float64;
  } else if (const Type given = binder.bind(*bound.distance).type(); is_untyped(given)) {
    wanted = type;
  }
  const Expr distance = bind_distance(binder, *bound.distance, wanted);
  if (type.is_integer()) {
    const bool is_small =
        type.physical() == PhysicalType::Int32 && distance.type() == TypeId::Int32;
    key = make_cast(key, is_small ? Type(TypeId::Int64) : Type::decimal(20, 0));
  }
  const bool is_less = (bound.kind == syntax::FrameBound::Kind::Preceding) ==
                       (order[0].direction == SortDirection::Ascending);
  if (type.is_float() && std::isinf(distance.literal()->as_double())) {
    key = make_cast(key, TypeId::Float64);
    return {key, infinite_boundary(key, is_less ? -INFINITY : INFINITY)};
  }
  std::vector<Expr> arguments{key, binder.call(is_less ? "-" : "+", {key, distance})};
  unify(arguments, "RANGE", binder.query());
  return arguments;
}

plan::FrameBound bind_bound(ExprBinder& binder, const syntax::FrameBound& bound,
                            syntax::Frame::Unit unit, std::span<const SortKey> order) {
  plan::FrameBound result{static_cast<plan::FrameEdge>(bound.kind)};
  if (bound.distance) {
    result.arguments = at_offset(bound.distance->offset, [&] {
      return unit == syntax::Frame::Unit::Range
                 ? bind_range(binder, bound, order)
                 : std::vector{bind_distance(binder, *bound.distance, TypeId::Int64)};
    });
  }
  return result;
}

}  // namespace

// The syntax tree and the plan list their enumerators in one order.
plan::Frame bind_frame(ExprBinder& binder, const syntax::Frame& frame,
                       std::span<const SortKey> order) {
  if (frame.unit == syntax::Frame::Unit::Groups && order.empty()) {
    throw error(sqlstate::windowing_error, "a GROUPS frame needs an ORDER BY").at(frame.offset);
  }
  return {static_cast<plan::FrameUnit>(frame.unit),
          bind_bound(binder, frame.start, frame.unit, order),
          bind_bound(binder, frame.end, frame.unit, order),
          static_cast<plan::FrameExclusion>(frame.exclusion)};
}

}  // namespace trawl::binding
