#include "expr/expr.h"

#include <algorithm>
#include <utility>

#include "base/overloaded.h"
#include "column/hashing.h"

namespace trawl {
namespace {

uint64_t hash_of(const Value& value) {
  if (value.is_null() || value.type().is_nested()) {
    return null_hash;
  }
  return visit_scalar_type(value.type().physical(),
                           [&]<class T>() { return hash_value(value.as<T>()); });
}

uint64_t hash_of(const expr::Node& node) {
  const uint64_t own = std::visit(
      Overloaded{
          [](const expr::ColumnRef& column) -> uint64_t {
            return static_cast<uint64_t>(column.id);
          },
          [](const expr::Literal& literal) -> uint64_t { return hash_of(literal.value); },
          [](const expr::Call& call) -> uint64_t { return hash_bytes(call.function->name); },
          [](const expr::Compare& compare) -> uint64_t {
            return static_cast<uint64_t>(compare.op);
          },
          [](const auto&) -> uint64_t { return 0; },
      },
      node);
  return combine_hashes(node.index(), hash_word(own));
}

bool node_can_fail(const expr::Node& node, const Type& type, std::span<const Expr> arguments) {
  if (const auto* call = std::get_if<expr::Call>(&node)) {
    return call->function->can_fail({describe_arguments(arguments), type});
  }
  const auto* cast = std::get_if<expr::Cast>(&node);
  return cast != nullptr && cast->failure == CastFailure::Raise &&
         cast_can_fail(arguments.front().type(), type);
}

template <class Connective>
Expr connect(std::vector<Expr> arguments, bool neutral) {
  std::vector<Expr> flat;
  for (Expr& argument : arguments) {
    if (argument.is<Connective>()) {
      flat.insert(flat.end(), argument.arguments().begin(), argument.arguments().end());
    } else {
      flat.push_back(std::move(argument));
    }
  }
  if (flat.size() <= 1) {
    return flat.empty() ? make_boolean(neutral) : flat.front();
  }
  return {Connective{}, TypeId::Boolean, std::move(flat)};
}

// A literal that has no type yet, or whose type only widens, takes the new type at once. That lets
// a function see its constant arguments when it says whether it can fail.
Expr make_argument(Expr argument, const Type& type) {
  const Value* value = argument.literal();
  if (value == nullptr || argument.type() == type) {
    return make_cast(std::move(argument), type);
  }
  if (value->is_null()) {
    return make_literal(Value::null(type));
  }
  const bool is_text = argument.type().id() == TypeId::Unknown && type.id() == TypeId::Text;
  const bool widens =
      argument.type().is_numeric() && type.is_numeric() && !cast_can_fail(argument.type(), type);
  if (is_text || widens) {
    static const QueryContext context;
    return make_literal(cast_value(*value, type, context));
  }
  return make_cast(std::move(argument), type);
}

}  // namespace

struct Expr::Data {
  expr::Node node;
  Type type;
  std::vector<Expr> arguments;
  uint64_t hash = 0;
  bool can_fail = false;
  bool is_volatile = false;
  bool has_columns = false;
};

Expr::Expr() {
  static const Expr null = make_literal(Value());
  data_ = null.data_;
}

Expr::Expr(expr::Node node, Type type, std::vector<Expr> arguments) {
  auto data = std::make_shared<Data>();
  const auto* call = std::get_if<expr::Call>(&node);
  data->hash = hash_of(node);
  data->can_fail = node_can_fail(node, type, arguments);
  data->is_volatile = call != nullptr && call->function->volatility == Volatility::Volatile;
  data->has_columns = std::holds_alternative<expr::ColumnRef>(node);
  for (const Expr& argument : arguments) {
    data->hash = combine_hashes(data->hash, argument.hash());
    data->can_fail |= argument.can_fail();
    data->is_volatile |= argument.is_volatile();
    data->has_columns |= argument.has_columns();
  }
  data->node = std::move(node);
  data->type = std::move(type);
  data->arguments = std::move(arguments);
  data_ = std::move(data);
}

Expr::Expr(const Expr& other) = default;
Expr::Expr(Expr&& other) noexcept = default;
Expr& Expr::operator=(const Expr& other) = default;
Expr& Expr::operator=(Expr&& other) noexcept = default;
Expr::~Expr() = default;

const expr::Node& Expr::node() const {
  return data_->node;
}
const Type& Expr::type() const {
  return data_->type;
}
const std::vector<Expr>& Expr::arguments() const {
  return data_->arguments;
}
bool Expr::can_fail() const {
  return data_->can_fail;
}
bool Expr::is_volatile() const {
  return data_->is_volatile;
}
bool Expr::has_columns() const {
  return data_->has_columns;
}
uint64_t Expr::hash() const {
  return data_->hash;
}

const Value* Expr::literal() const {
  const auto* literal = as<expr::Literal>();
  return literal != nullptr ? &literal->value : nullptr;
}

Expr Expr::with_arguments(std::vector<Expr> arguments) const {
  return {node(), type(), std::move(arguments)};
}

bool Expr::operator==(const Expr& other) const {
  return is_same(other) || (hash() == other.hash() && node() == other.node() &&
                            type() == other.type() && arguments() == other.arguments());
}

Expr make_column(ColumnId id, Type type) {
  return {expr::ColumnRef{id}, std::move(type)};
}

Expr make_literal(Value value) {
  Type type = value.type();
  return {expr::Literal{std::move(value)}, std::move(type)};
}

Expr make_boolean(bool value) {
  return make_literal(Value::boolean(value));
}

Expr make_cast(Expr input, const Type& type, CastFailure failure) {
  return input.type() == type ? input : Expr(expr::Cast{failure}, type, {std::move(input)});
}

Expr make_call(const ScalarFunction& function, std::vector<Expr> arguments) {
  Signature signature = resolve_call(function, describe_arguments(arguments));
  for (size_t i = 0; i < arguments.size(); ++i) {
    arguments[i] = make_argument(std::move(arguments[i]), signature.arguments[i]);
  }
  return {expr::Call{&function}, std::move(signature.result), std::move(arguments)};
}

Expr make_call(std::string_view function, std::vector<Expr> arguments) {
  const ScalarFunction* found = find_scalar_function(function);
  if (found == nullptr) {
    throw error(sqlstate::undefined_function, "function {} does not exist", function);
  }
  return make_call(*found, std::move(arguments));
}

Expr make_compare(CompareOp op, Expr left, Expr right) {
  check(left.type() == right.type(), "the sides of a comparison have one type");
  return {expr::Compare{op}, TypeId::Boolean, {std::move(left), std::move(right)}};
}

Expr make_and(std::vector<Expr> arguments) {
  return connect<expr::And>(std::move(arguments), true);
}

Expr make_or(std::vector<Expr> arguments) {
  return connect<expr::Or>(std::move(arguments), false);
}

Expr make_not(Expr argument) {
  return {expr::Not{}, TypeId::Boolean, {std::move(argument)}};
}

Expr make_is_null(Expr argument) {
  return {expr::IsNull{}, TypeId::Boolean, {std::move(argument)}};
}

Expr make_is_not_null(Expr argument) {
  return make_not(make_is_null(std::move(argument)));
}

Expr make_case(std::vector<Expr> arguments) {
  check(arguments.size() % 2 == 1, "a CASE ends with its ELSE");
  if (arguments.size() == 1) {
    return arguments.front();
  }
  Type type = arguments.back().type();
  return {expr::Case{}, std::move(type), std::move(arguments)};
}

Expr make_coalesce(std::vector<Expr> arguments) {
  if (arguments.size() == 1) {
    return arguments.front();
  }
  Type type = arguments.back().type();
  return {expr::Coalesce{}, std::move(type), std::move(arguments)};
}

Expr make_in_list(Expr argument, std::vector<Value> values) {
  return {expr::InList{std::move(values)}, TypeId::Boolean, {std::move(argument)}};
}

std::vector<Argument> describe_arguments(std::span<const Expr> expressions) {
  std::vector<Argument> arguments;
  arguments.reserve(expressions.size());
  for (const Expr& expression : expressions) {
    arguments.push_back({expression.type(), expression.literal()});
  }
  return arguments;
}

}  // namespace trawl
