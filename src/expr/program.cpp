#include "expr/program.h"

#include <algorithm>
#include <utility>

#include "base/fallback_account.h"
#include "base/overloaded.h"
#include "column/selection.h"
#include "column/vector_builder.h"
#include "expr/column_set.h"
#include "expr/conditional.h"
#include "expr/in_list.h"

namespace trawl {
namespace {

size_t position_of(ColumnId id, Layout layout) {
  const auto found = std::ranges::find(layout, id);
  check(found != layout.end(), "an expression names only columns of its input");
  return found - layout.begin();
}

Vector invert(std::span<const Vector> arguments, size_t size) {
  const Vector input = arguments[0].flatten();
  Vector result = Vector::allocate(TypeId::Boolean, size);
  std::transform(input.values<uint8_t>(), input.values<uint8_t>() + size,
                 result.mutable_values<uint8_t>(), [](uint8_t value) { return value ^ 1U; });
  result.share_validity(input);
  return result;
}

Vector test_for_null(std::span<const Vector> arguments, size_t size) {
  Vector present = Vector::allocate(TypeId::Boolean, size);
  read_validity(arguments[0], present.mutable_values<uint8_t>());
  return invert({&present, 1}, size);
}

// For the kinds that evaluate all their arguments, for all rows.
Kernel make_kernel(const Expr& expression, const QueryContext& context) {
  return std::visit(
      Overloaded{
          [](const expr::Literal& literal) -> Kernel {
            return [constant = Vector::constant(literal.value, 1)](auto /*none*/, size_t size) {
              return constant.slice(0, size);
            };
          },
          [&](const expr::Call& call) -> Kernel {
            const auto arguments = describe_arguments(expression.arguments());
            return call.function->make_kernel({arguments, expression.type()}, context);
          },
          [&](const expr::Cast& cast) -> Kernel {
            return make_cast_kernel(expression.argument(0).type(), expression.type(), cast.failure,
                                    context);
          },
          [](const expr::Compare& node) -> Kernel {
            return [op = node.op](std::span<const Vector> sides, size_t /*size*/) {
              return compare(op, sides[0], sides[1]);
            };
          },
          [](const expr::Not&) -> Kernel { return invert; },
          [](const expr::IsNull&) -> Kernel { return test_for_null; },
          [&](const expr::InList& list) -> Kernel {
            return make_in_list_kernel(expression.argument(0).type(), list.values);
          },
          [](const auto&) -> Kernel { internal_error("this expression has no kernel"); },
      },
      expression.node());
}

bool is_strict_call(const Expr& expression) {
  const auto* call = expression.as<expr::Call>();
  return call != nullptr && call->function->nulls == NullHandling::Strict;
}

}  // namespace

// A step's values for the entries of the dictionary that its column last had.
struct Program::DictionaryMemo {
  std::unique_ptr<Program> program;
  std::shared_ptr<const Vector> dictionary;
  std::shared_ptr<const Vector> results;
  size_t rows_seen = 0;
  bool raised = false;
};

// A column of the input, a conditional form, or a kernel over the results of earlier steps.
struct Program::Step {
  Expr expression;
  std::unique_ptr<Conditional> conditional;
  std::vector<size_t> arguments;
  // Made at first use, so that a bad constant argument raises only if a row reaches it.
  Kernel kernel;

  // Set if the value depends on one column of the input and on nothing else.
  std::optional<size_t> sole_position;
  DictionaryMemo memo;

  std::optional<Vector> result;
};

Program::Program(std::span<const Expr> expressions, Layout layout, const QueryContext& context)
    : context_(context) {
  steps_.reserve(4);  // enough for a comparison, and steps are costly to move
  for (const Expr& expression : expressions) {
    outputs_.push_back(compile(expression, layout));
  }
  for (const ColumnId id : referenced_columns(expressions)) {
    positions_.push_back(position_of(id, layout));
  }
}

Program::Program(const Expr& expression, Layout layout, const QueryContext& context)
    : Program({&expression, 1}, layout, context) {}

Program::~Program() = default;

size_t Program::compile(const Expr& expression, Layout layout) {
  if (const auto found = step_of_.find(expression); found != step_of_.end()) {
    return found->second;
  }
  Step step{.expression = expression,
            .conditional = make_conditional(expression, layout, context_)};
  if (!step.conditional) {
    for (const Expr& argument : expression.arguments()) {
      step.arguments.push_back(compile(argument, layout));
    }
  }
  if (!expression.is_volatile()) {
    if (const ColumnSet columns = referenced_columns(expression); columns.size() == 1) {
      step.sole_position = position_of(*columns.begin(), layout);
    }
    step_of_.emplace(expression, steps_.size());
  }
  steps_.push_back(std::move(step));
  return steps_.size() - 1;
}

Batch Program::run(const Batch& input) {
  forget_results();
  Batch output{.size = input.size};
  output.columns.reserve(outputs_.size());
  for (const size_t index : outputs_) {
    output.columns.push_back(input.size > 0
                                 ? compute(index, input)
                                 : VectorBuilder(steps_[index].expression.type()).finish());
  }
  forget_results();
  return output;
}

Vector Program::evaluate(const Batch& input) {
  return std::move(run(input).columns.front());
}

Vector Program::evaluate(const Batch& input, Rows rows) {
  if (rows.size() == input.size) {
    return evaluate(input);
  }
  Batch subset{std::vector<Vector>(input.columns.size()), rows.size()};
  for (const size_t position : positions_) {
    subset.columns[position] = input.columns[position].take(rows);
  }
  return evaluate(subset);
}

const Vector& Program::compute(size_t index, const Batch& input) {
  Step& step = steps_[index];
  if (step.expression.is<expr::ColumnRef>()) {
    return input.columns[*step.sole_position];
  }
  if (!step.result) {
    step.result = compute_by_dictionary(step, input);
  }
  if (!step.result) {
    step.result = step.conditional ? step.conditional->evaluate(input) : apply_kernel(step, input);
  }
  return *step.result;
}

Vector Program::apply_kernel(Step& step, const Batch& input) {
  const Expr& expression = step.expression;
  std::vector<Vector> arguments;
  arguments.reserve(step.arguments.size());
  for (const size_t index : step.arguments) {
    const Vector& argument = compute(index, input);
    arguments.push_back(argument.is_dictionary() ? argument.flatten() : argument);
  }
  const auto is_constant_null = [](const Vector& v) { return v.is_constant() && v.is_null(0); };
  if (is_strict_call(expression) && std::ranges::any_of(arguments, is_constant_null)) {
    return Vector::nulls(expression.type(), input.size);
  }
  if (!step.kernel) {
    step.kernel = make_kernel(expression, context_);
  }
  const FallbackAccount fallback(context_.memory);
  if (expression.is_volatile() || !std::ranges::all_of(arguments, &Vector::is_constant)) {
    return step.kernel(arguments, input.size);
  }
  for (Vector& argument : arguments) {
    argument = argument.slice(0, 1);
  }
  return Vector::repeat(step.kernel(arguments, 1), 0, input.size);
}

// Waits until the rows seen with a dictionary have cost about half of what its entries would, so a
// large dictionary that few rows use is never evaluated.
std::optional<Vector> Program::compute_by_dictionary(Step& step, const Batch& input) {
  if (!step.sole_position || !input.columns[*step.sole_position].is_dictionary()) {
    return std::nullopt;
  }
  const Vector& column = input.columns[*step.sole_position];
  DictionaryMemo& memo = step.memo;
  if (memo.dictionary != column.dictionary()) {
    memo = {std::move(memo.program), column.dictionary()};
  }
  memo.rows_seen += input.size;
  const size_t entries = memo.dictionary->size();
  if (!memo.results && !memo.raised && 2 * memo.rows_seen >= entries) {
    if (!memo.program) {
      const ColumnId id = *referenced_columns(step.expression).begin();
      memo.program = std::make_unique<Program>(step.expression, Layout(&id, 1), context_);
    }
    try {
      const Batch all_entries{{*memo.dictionary}, entries};
      memo.results = std::make_shared<const Vector>(memo.program->evaluate(all_entries).flatten());
    } catch (const Error&) {
      // Perhaps no live row has the entry that raised. Only the rows themselves can tell.
      memo.raised = true;
    }
  }
  return memo.results ? std::optional(column.with_dictionary(memo.results)) : std::nullopt;
}

void Program::forget_results() {
  for (Step& step : steps_) {
    step.result.reset();
  }
}

}  // namespace trawl
