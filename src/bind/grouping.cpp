#include "bind/grouping.h"

#include <algorithm>

#include "bind/coercion.h"
#include "bind/select_list.h"

namespace trawl::binding {
namespace {

Expr key_of_output(const Block& block, const Output& output) {
  if (block.needs_aggregate(output.value)) {
    throw error(sqlstate::grouping_error, "aggregate functions are not allowed in GROUP BY")
        .at(output.offset);
  }
  if (block.steps.needs(output.value, DeferredSteps::Kind::Window)) {
    throw error(sqlstate::windowing_error, "window functions are not allowed in GROUP BY")
        .at(output.offset);
  }
  return settle(output.value);
}

// Unlike in ORDER BY, a name means an input column before it means an output.
void add_keys(ExprBinder& binder, const syntax::Expr& key, std::vector<Expr>& keys) {
  if (const auto* row = key.as<syntax::Row>()) {
    for (const syntax::ExprPtr& field : row->fields) {
      add_keys(binder, *field, keys);
    }
    return;
  }
  const auto* name = key.as<syntax::ColumnName>();
  const bool is_input =
      name != nullptr && at_offset(key.offset, [&] {
        return find_column(binder.scope().names.columns, name->parts[0]) != nullptr;
      });
  const Output* output = is_input ? nullptr : find_output_key(binder, key);
  keys.push_back(key_of_output(
      binder.block(), output != nullptr ? *output : Output{"", binder.bind(key), key.offset}));
}

[[noreturn]] void fail_ungrouped(const Block& block, ColumnId column) {
  const auto mention = std::ranges::find_if(block.mentions, [&](const Mention& candidate) {
    return referenced_columns(candidate.value).contains(column);
  });
  if (mention == block.mentions.end()) {
    throw error(sqlstate::grouping_error,
                "an expression must appear in the GROUP BY clause or be used in an aggregate "
                "function");
  }
  throw error(
      sqlstate::grouping_error,
      "column \"{}\" must appear in the GROUP BY clause or be used in an aggregate function",
      mention->name)
      .at(mention->offset);
}

struct KeyRewriter {
  const Block& block;
  std::vector<Assignment> groups;
  ColumnSet input;

  Expr operator()(const Expr& expression) const {
    if (!expression.has_columns() && !expression.is_volatile()) {
      return expression;
    }
    const auto key = std::ranges::find(groups, expression, &Assignment::value);
    if (key != groups.end()) {
      return key->column.reference();
    }
    const auto* column = expression.as<expr::ColumnRef>();
    if (column != nullptr && input.contains(column->id)) {
      fail_ungrouped(block, column->id);
    }
    if (expression.is<expr::And>() || expression.is<expr::Or>()) {
      return rewrite_chain(expression);
    }
    return map_arguments(expression, std::cref(*this));
  }

  // Chains are flat, so a key that is itself an AND or an OR is a run of the operands.
  Expr rewrite_chain(const Expr& chain) const {
    std::vector<Expr> operands = chain.arguments();
    for (const Assignment& key : groups) {
      if (key.value.node() != chain.node()) {
        continue;
      }
      while (const auto run = std::ranges::search(operands, key.value.arguments())) {
        run.front() = key.column.reference();
        operands.erase(run.begin() + 1, run.end());
      }
    }
    std::ranges::transform(operands, operands.begin(), std::cref(*this));
    return chain.with_arguments(std::move(operands));
  }
};

std::string key_name(const Block& block, const Expr& key) {
  for (const Column& column : block.input.columns()) {
    if (key.is<expr::ColumnRef>() && key.as<expr::ColumnRef>()->id == column.id) {
      return column.name;
    }
  }
  const auto output = std::ranges::find(block.outputs, key, &Output::value);
  return output != block.outputs.end() ? output->name : "key";
}

}  // namespace

std::vector<Expr> bind_group_keys(ExprBinder& binder, const syntax::Select& select) {
  Block& block = binder.block();
  block.clause = Clause::GroupBy;
  std::vector<Expr> keys;
  for (const syntax::ExprPtr& key : select.group_by) {
    add_keys(binder, *key, keys);
  }
  for (const Output& output : select.group_by_all ? block.outputs : std::span<const Output>()) {
    if (output.value.has_columns() && !block.needs_aggregate(output.value) &&
        !block.steps.needs(output.value, DeferredSteps::Kind::Window)) {
      keys.push_back(output.value);
    }
  }
  return keys;
}

Grouping group(StatementState& state, Block& block, const std::vector<Expr>& keys) {
  plan::Aggregate aggregate{.calls = block.aggregates};
  for (const Expr& key : keys) {
    if (std::ranges::find(aggregate.groups, key, &Assignment::value) == aggregate.groups.end()) {
      aggregate.groups.push_back({state.make_column(key.type(), key_name(block, key)), key});
    }
  }
  std::vector<Assignment> groups = aggregate.groups;
  const Plan node(std::move(aggregate), {block.input});
  std::vector<Expr> operands;
  for_each_expression(node, [&](const Expr& operand) { operands.push_back(operand); });
  const Plan input = block.steps.attach(block.input, operands);
  return {node.with_inputs({input}), KeyRewriter{block, std::move(groups), input.column_set()}};
}

}  // namespace trawl::binding
