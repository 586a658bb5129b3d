// What the planner is told about failure: it may move only what cannot fail.

#include <gtest/gtest.h>

#include "function/cast.h"

namespace trawl {
namespace {

// Calls a function on a column and then literals.
bool can_fail(std::string_view name, const Type& column, std::vector<Value> literals) {
  std::vector<Argument> arguments = {{column}};
  for (const Value& literal : literals) {
    arguments.push_back({literal.type(), &literal});
  }
  const ScalarFunction& function = *find_scalar_function(name);
  const Signature signature = resolve_call(function, arguments);
  arguments[0].type = signature.arguments[0];
  for (size_t i = 0; i < literals.size(); ++i) {
    arguments[i + 1].type = signature.arguments[i + 1];
    literals[i] = cast_value(literals[i], arguments[i + 1].type, QueryContext());
  }
  return function.can_fail({arguments, signature.result});
}

TEST(CanFail, Arithmetic) {
  EXPECT_FALSE(can_fail("/", TypeId::Int64, {Value::bigint(2)}));
  EXPECT_TRUE(can_fail("/", TypeId::Int64, {Value::bigint(0)}));
  EXPECT_TRUE(can_fail("/", TypeId::Int64, {Value::bigint(-1)}));
  EXPECT_FALSE(can_fail("%", TypeId::Int64, {Value::bigint(-1)}));
  EXPECT_TRUE(can_fail("+", TypeId::Int64, {Value::bigint(1)}));
  EXPECT_FALSE(can_fail("*", Type::decimal(15, 2), {Value::bigint(100)}));
  EXPECT_TRUE(can_fail("*", Type::decimal(38, 2), {Value::bigint(100)}));
  EXPECT_FALSE(can_fail("*", TypeId::Float64, {Value::floating(TypeId::Float64, 0.2)}));
  EXPECT_TRUE(can_fail("*", TypeId::Float64, {Value::bigint(2)}));
}

TEST(CanFail, Text) {
  EXPECT_FALSE(can_fail("like", TypeId::Text, {Value::text("%a\\%")}));
  EXPECT_TRUE(can_fail("like", TypeId::Text, {Value::text("a\\")}));
  EXPECT_FALSE(can_fail("~", TypeId::Text, {Value::text("(a)")}));
  EXPECT_TRUE(can_fail("~", TypeId::Text, {Value::text("(a")}));
  EXPECT_FALSE(can_fail("substring", TypeId::Text, {Value::bigint(1), Value::bigint(2)}));
  EXPECT_TRUE(can_fail("substring", TypeId::Text, {Value::bigint(1), Value::bigint(-2)}));
}

// The extremes of a type are where a cast fails first, and where neighbours merge first.
TEST(CanFail, CastsKeepTheirPromisesAtTheExtremes) {
  using enum TypeId;
  const std::vector<Type> exact = {Int8,
                                   Int16,
                                   Int32,
                                   Int64,
                                   UInt8,
                                   UInt16,
                                   UInt32,
                                   UInt64,
                                   Type::decimal(3, 1),
                                   Type::decimal(2, 0),
                                   Type::decimal(15, 2),
                                   Type::decimal(19, 0),
                                   Type::decimal(38, 0),
                                   Type::decimal(38, 38)};
  std::vector<Type> targets = exact;
  targets.insert(targets.end(), {Float16, Float32, Float64});
  for (const Type& from : exact) {
    for (const Type& to : targets) {
      const auto cast = [&](Int128 stored) {
        return cast_value(Value::integer(from, stored), to, QueryContext(), CastFailure::GiveNull);
      };
      const auto [least, greatest] = from.range();
      SCOPED_TRACE(from.to_string() + " to " + to.to_string());
      EXPECT_TRUE(cast_can_fail(from, to) || !(cast(least).is_null() || cast(greatest).is_null()));
      EXPECT_TRUE(!cast_is_lossless(from, to) ||
                  compare_values(cast(greatest - 1), cast(greatest)) < 0);
    }
  }
}

}  // namespace
}  // namespace trawl
