#include "exec/join/tentative_values.h"

#include "base/error.h"
#include "column/vector_builder.h"
#include "expr/evaluator.h"
#include "expr/rewrite.h"

namespace trawl::join {
namespace {

// Catching an error for each bad row is slow, so the usual failures are turned into NULLs up front.
Expr avoid_common_failure(const Expr& expression) {
  if (expression.is<expr::Cast>()) {
    return make_cast(expression.argument(0), expression.type(), CastFailure::GiveNull);
  }
  const auto* call = expression.as<expr::Call>();
  if (call == nullptr || (call->function->name != "/" && call->function->name != "%")) {
    return expression;
  }
  const Expr& divisor = expression.argument(1);
  const Type& type = divisor.type();
  if (!divisor.is<expr::ColumnRef>() || !type.is_numeric()) {
    return expression;
  }
  const Value zero = type.is_float() ? Value::floating(type, 0) : Value::integer(type, 0);
  const Expr nonzero = make_case({make_compare(CompareOp::NotEqual, divisor, make_literal(zero)),
                                  divisor, make_literal(Value::null(type))});
  return expression.with_arguments({expression.argument(0), nonzero});
}

class TentativeValue {
 public:
  TentativeValue(const Expr& value, Layout layout, const QueryContext& context)
      : type_(value.type()), evaluator_({&value, 1}, layout, context), context_(context) {}

  Vector evaluate(const Batch& input) {
    try {
      return evaluator_.evaluate(input).columns.front();
    } catch (const Error& failure) {
      const std::string_view data_exception_class = sqlstate::data_exception.code.substr(0, 2);
      if (!std::string_view(failure.sqlstate()).starts_with(data_exception_class)) {
        throw;
      }
    }
    if (input.size == 1) {
      return Vector::nulls(type_, 1);
    }
    context_.cancellation->check();
    const size_t half = input.size / 2;
    VectorBuilder halves(type_);
    halves.append(evaluate(input.slice(0, half)));
    halves.append(evaluate(input.slice(half, input.size - half)));
    return halves.finish();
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
      input.columns.push_back(value.evaluate(input));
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
      : ids_(layout.ids), context_(context) {
    ids_.resize(layout.values.size());
    for (const Expr& value : layout.tentative_values) {
      values_.push_back(rewrite_bottom_up(value, avoid_common_failure));
    }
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
