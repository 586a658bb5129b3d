// The types and the numbers of arguments of expressions and aggregate calls.

#include <algorithm>

#include "plan/serialize/validate.h"
#include "plan/serialize/wire.h"

namespace trawl::serial {
namespace {

template <class Function>
bool resolves_to(const Function& function, std::span<const Argument> arguments,
                 const Type& result) {
  try {
    const std::optional<Signature> signature = function.resolve(arguments);
    return signature && signature->result == result &&
           std::ranges::equal(signature->arguments, arguments, {}, {}, &Argument::type);
  } catch (const Error&) {
    return false;
  }
}

template <class Function>
void validate_call(const Function* function, std::span<const Expr> values, const Type& result) {
  require(function != nullptr, "a call has no function");
  std::vector<Argument> arguments = describe_arguments(values);
  // An argument may have been folded to a constant after the call got its type.
  for (size_t kept = arguments.size(); !resolves_to(*function, arguments, result);) {
    while (kept > 0 && arguments[kept - 1].constant == nullptr) {
      --kept;
    }
    if (kept == 0) {
      fail_damaged(fmt::format("a call of {} has the wrong types", function->name));
    }
    arguments[--kept].constant = nullptr;
  }
}

// Whether an expression has the type and the arguments that its kind needs.
class Shape {
 public:
  explicit Shape(const StoredExpr& stored) : type_(stored.type), arguments_(stored.arguments) {}

  bool operator()(const expr::ColumnRef& /*column*/) const { return arguments_.empty(); }
  bool operator()(const expr::Literal& literal) const {
    return arguments_.empty() && literal.value.type() == type_;
  }
  bool operator()(const expr::Call& call) const {
    validate_call(call.function, arguments_, type_);
    return true;
  }
  bool operator()(const expr::Cast& /*cast*/) const {
    return arguments_.size() == 1 && can_cast(arguments_[0].type(), type_, CastContext::Explicit);
  }
  bool operator()(const expr::Compare& /*compare*/) const {
    return is_test_of(2) && all_are(arguments_[0].type());
  }
  bool operator()(const expr::And& /*node*/) const { return is_connective(); }
  bool operator()(const expr::Or& /*node*/) const { return is_connective(); }
  bool operator()(const expr::Not& /*node*/) const { return is_test_of(1) && all_are(type_); }
  bool operator()(const expr::IsNull& /*node*/) const { return is_test_of(1); }
  bool operator()(const expr::Coalesce& /*node*/) const {
    return !arguments_.empty() && all_are(type_);
  }

  bool operator()(const expr::Case& /*node*/) const {
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const bool is_test = i % 2 == 0 && i + 1 < arguments_.size();
      if (arguments_[i].type() != (is_test ? Type(TypeId::Boolean) : type_)) {
        return false;
      }
    }
    return arguments_.size() % 2 == 1;
  }

  bool operator()(const expr::InList& list) const {
    return is_test_of(1) && std::ranges::all_of(list.values, [&](const Value& value) {
             return value.type() == arguments_[0].type();
           });
  }

 private:
  bool is_test_of(size_t count) const {
    return type_.id() == TypeId::Boolean && arguments_.size() == count;
  }
  bool is_connective() const {
    return type_.id() == TypeId::Boolean && arguments_.size() >= 2 && all_are(type_);
  }
  bool all_are(const Type& type) const {
    return std::ranges::all_of(arguments_, [&](const Expr& value) { return value.type() == type; });
  }

  const Type& type_;
  const std::vector<Expr>& arguments_;
};

}  // namespace

void validate_expression(const StoredExpr& expression) {
  require(std::visit(Shape(expression), expression.node),
          "an expression has the wrong type or the wrong arguments");
}

void validate_aggregate_call(const plan::AggregateCall& call) {
  validate_call(call.function, call.arguments, call.column.type);
}

}  // namespace trawl::serial
