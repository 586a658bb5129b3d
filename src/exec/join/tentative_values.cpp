#include "exec/join/tentative_values.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "column/vector_builder.h"
#include "expr/evaluator.h"

namespace trawl::join {
namespace {

// `operation`, changed to give NULL for a bad cast or a zero divisor, if it is one that has those.
std::optional<Expr> with_null_for_failure(const Expr& operation) {
  if (const auto* cast = operation.as<expr::Cast>()) {
    const Expr& input = operation.argument(0);
    if (cast->failure == CastFailure::Raise && cast_can_fail(input.type(), operation.type())) {
      return make_cast(input, operation.type(), CastFailure::GiveNull);
    }
  }
  const auto* call = operation.as<expr::Call>();
  if (call == nullptr || (call->function->name != "/" && call->function->name != "%")) {
    return std::nullopt;
  }
  const Expr& divisor = operation.argument(1);
  const Type& type = divisor.type();
  if (!divisor.is<expr::ColumnRef>() || !type.is_numeric()) {
    return std::nullopt;
  }
  const Value zero = type.is_float() ? Value::floating(type, 0) : Value::integer(type, 0);
  const Expr nonzero = make_case({make_compare(CompareOp::NotEqual, divisor, make_literal(zero)),
                                  divisor, make_literal(Value::null(type))});
  return operation.with_arguments({operation.argument(0), nonzero});
}

// Catching an error for each bad row is slow, so the usual failures are tested for instead. Adds
// those tests to `failures`. An argument that only some rows evaluate is left as it is.
Expr avoid_common_failures(const Expr& expression, std::vector<Expr>& failures) {
  if (!expression.can_fail()) {
    return expression;
  }
  const bool is_conditional = expression.is<expr::Case>() || expression.is<expr::Coalesce>() ||
                              expression.is<expr::And>() || expression.is<expr::Or>();
  std::vector<Expr> arguments = expression.arguments();
  for (Expr& argument : std::span(arguments).first(is_conditional ? 1 : arguments.size())) {
    argument = avoid_common_failures(argument, failures);
  }
  const Expr operation = expression.with_arguments(arguments);
  const std::optional<Expr> lenient = with_null_for_failure(operation);
  if (lenient) {
    std::vector<Expr> signs{make_is_null(*lenient)};
    std::ranges::transform(arguments, std::back_inserter(signs), make_is_not_null);
    failures.push_back(make_and(std::move(signs)));
  }
  return lenient.value_or(operation);
}

// The value and its flag.
std::array<Expr, 2> with_flag(const Expr& value) {
  std::vector<Expr> failures;
  Expr lenient = avoid_common_failures(value, failures);
  return {std::move(lenient), make_or(std::move(failures))};
}

class TentativeValue {
 public:
  TentativeValue(const Expr& value, Layout layout, const QueryContext& context)
      : type_(value.type()), evaluator_(with_flag(value), layout, context), context_(context) {}

  // The value and its flag.
  std::vector<Vector> evaluate(const Batch& input) {
    try {
      return evaluator_.evaluate(input).columns;
    } catch (const Error& failure) {
      const std::string_view data_exception_class = sqlstate::data_exception.code.substr(0, 2);
      if (!std::string_view(failure.sqlstate()).starts_with(data_exception_class)) {
        throw;
      }
    }
    if (input.size == 1) {
      return {Vector::nulls(type_, 1), Vector::constant(Value::boolean(true), 1)};
    }
    context_.cancellation->check();
    const size_t half = input.size / 2;
    std::vector<Vector> columns = evaluate(input.slice(0, half));
    const std::vector<Vector> rest = evaluate(input.slice(half, input.size - half));
    for (size_t i = 0; i < columns.size(); ++i) {
      VectorBuilder whole(columns[i].type());
      whole.append(columns[i]);
      whole.append(rest[i]);
      columns[i] = whole.finish();
    }
    return columns;
  }

 private:
  Type type_;
  Evaluator evaluator_;
  const QueryContext& context_;
};

class TentativeState final : public OperatorState {
 public:
  explicit TentativeState(std::vector<TentativeValue> values) : values_(std::move(values)) {}

  void push(Batch input) override {
    for (TentativeValue& value : values_) {
      std::ranges::move(value.evaluate(input), std::back_inserter(input.columns));
    }
    output_ = std::move(input);
  }
  std::optional<Batch> pull() override { return std::exchange(output_, std::nullopt); }

 private:
  std::vector<TentativeValue> values_;
  std::optional<Batch> output_;
};

class TentativeValues final : public Operator {
 public:
  TentativeValues(const SideLayout& layout, const QueryContext& context)
      : ids_(layout.ids), values_(layout.tentative_values), context_(context) {
    ids_.resize(layout.values.size());
  }

  std::unique_ptr<OperatorState> open() override {
    std::vector<TentativeValue> values;
    values.reserve(values_.size());
    for (const Expr& value : values_) {
      values.emplace_back(value, ids_, context_);
    }
    return std::make_unique<TentativeState>(std::move(values));
  }

 private:
  std::vector<ColumnId> ids_;
  std::vector<Expr> values_;
  const QueryContext& context_;
};

}  // namespace

void add_tentative_values(Stream& stream, const SideLayout& layout, const QueryContext& context) {
  if (!layout.tentative_values.empty()) {
    stream.add_operator(std::make_shared<TentativeValues>(layout, context));
  }
}

}  // namespace trawl::join
