// Typed, immutable expressions. Subqueries are none: the binder turns them into joins.

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "column/compare.h"
#include "column/value.h"
#include "function/cast.h"
#include "function/scalar_function.h"

namespace trawl {

// Unique in a whole plan: one node defines a column, and others pass it on or refer to it.
enum class ColumnId : uint32_t {};

// Each kind of expression holds what it needs besides its type and its arguments.
namespace expr {

struct ColumnRef {
  ColumnId id;
  bool operator==(const ColumnRef&) const = default;
};

struct Literal {
  Value value;
  bool operator==(const Literal&) const = default;
};

struct Call {
  const ScalarFunction* function;
  bool operator==(const Call&) const = default;
};

struct Cast {
  CastFailure failure;
  bool operator==(const Cast&) const = default;
};

// Two arguments of one type.
struct Compare {
  CompareOp op;
  bool operator==(const Compare&) const = default;
};

// And and Or have two or more arguments. One that can fail runs only for the rows that those
// before it left undecided.
struct And {
  bool operator==(const And&) const = default;
};

struct Or {
  bool operator==(const Or&) const = default;
};

struct Not {
  bool operator==(const Not&) const = default;
};

struct IsNull {
  bool operator==(const IsNull&) const = default;
};

// Arguments: test, result, test, result, .., and always an ELSE result.
struct Case {
  bool operator==(const Case&) const = default;
};

struct Coalesce {
  bool operator==(const Coalesce&) const = default;
};

// One argument, tested against constants of its type, which may include NULL.
struct InList {
  std::vector<Value> values;
  bool operator==(const InList&) const = default;
};

using Node = std::variant<ColumnRef, Literal, Call, Cast, Compare, And, Or, Not, IsNull, Case,
                          Coalesce, InList>;

}  // namespace expr

// A handle that is cheap to copy. Equality and hash are by structure.
class Expr {
 public:
  // An untyped NULL.
  Expr();
  Expr(expr::Node node, Type type, std::vector<Expr> arguments = {});
  Expr(const Expr& other);
  Expr(Expr&& other) noexcept;
  Expr& operator=(const Expr& other);
  Expr& operator=(Expr&& other) noexcept;
  ~Expr();

  const expr::Node& node() const;
  const Type& type() const;
  const std::vector<Expr>& arguments() const;
  const Expr& argument(size_t index) const { return arguments()[index]; }

  // Null unless the node is of this kind.
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&node());
  }
  template <class Kind>
  bool is() const {
    return as<Kind>() != nullptr;
  }
  // Null unless this is a literal.
  const Value* literal() const;

  // These cover the whole tree, and are computed when it is made.
  bool can_fail() const;
  bool is_volatile() const;
  bool has_columns() const;
  uint64_t hash() const;

  Expr with_arguments(std::vector<Expr> arguments) const;

  bool operator==(const Expr& other) const;
  // True if both are handles to one object, which tells cheaply that a rewrite changed nothing.
  bool is_same(const Expr& other) const { return data_ == other.data_; }

 private:
  struct Data;
  std::shared_ptr<const Data> data_;
};

struct ExprHash {
  size_t operator()(const Expr& expression) const { return expression.hash(); }
};

Expr make_column(ColumnId id, Type type);
Expr make_literal(Value value);
Expr make_boolean(bool value);
// Returns `input` if it has the type already.
Expr make_cast(Expr input, const Type& type, CastFailure failure = CastFailure::Raise);
// Resolves the signature and casts the arguments to it. Throws undefined_function.
Expr make_call(const ScalarFunction& function, std::vector<Expr> arguments);
Expr make_call(std::string_view function, std::vector<Expr> arguments);
Expr make_compare(CompareOp op, Expr left, Expr right);
// These flatten nested ones, and take any number of arguments.
Expr make_and(std::vector<Expr> arguments);
Expr make_or(std::vector<Expr> arguments);
Expr make_not(Expr argument);
Expr make_is_null(Expr argument);
Expr make_is_not_null(Expr argument);
// The results have one type.
Expr make_case(std::vector<Expr> arguments);
Expr make_coalesce(std::vector<Expr> arguments);
Expr make_in_list(Expr argument, std::vector<Value> values);

// For resolving functions. The result points into `expressions`.
std::vector<Argument> describe_arguments(std::span<const Expr> expressions);

}  // namespace trawl
