// The steps that are clauses of a SELECT: filter, select, agg, order_by, limit and alias.

#include <algorithm>

#include "bind/query.h"
#include "bind/select_list.h"
#include "bind/text_search.h"
#include "engine/frame/step.h"

namespace trawl::frame {
namespace {

using binding::Clause;

// Whether the rows come from a sort, in its order.
bool is_in_order(const Plan& plan) {
  const bool keeps_order = plan.is<plan::Project>() || plan.is<plan::Filter>() ||
                           plan.is<plan::Limit>() || plan.is<plan::Unnest>() ||
                           plan.is<plan::With>();
  return plan.is<plan::Sort>() || (keeps_order && is_in_order(plan.inputs().back()));
}

// Makes their present order one that can be restored, by the column that it returns.
Column number_rows(binding::StatementState& state, StepRows& rows) {
  Column number = state.make_column(TypeId::Int64, "position");
  rows.plan = Plan(plan::Window{.calls = {{number}}}, {std::move(rows.plan)});
  rows.order = {{number.reference()}};
  return number;
}

// `plan` in the order of a column that its projections drop. Empty if an aggregate does.
std::optional<Plan> in_order_of(const Column& number, const Plan& plan) {
  const Plan numbered = rewrite_bottom_up(plan, [&](const Plan& node) {
    const auto* project = node.as<plan::Project>();
    if (project == nullptr || !node.input().column_set().contains(number.id) ||
        node.column_set().contains(number.id)) {
      return node;
    }
    plan::Project wider = *project;
    wider.columns.push_back(pass_on(number));
    return node.with_node(std::move(wider));
  });
  if (!numbered.column_set().contains(number.id)) {
    return std::nullopt;
  }
  return make_selection(Plan(plan::Sort{{{number.reference()}}}, {numbered}), plan.columns());
}

class FilterStep final : public Step {
 public:
  FilterStep(StepPtr input, ConditionPtr condition)
      : Step({std::move(input)}), condition_(std::move(condition)) {}

  StepRows apply(Binding& binding, std::vector<StepRows> inputs) const override {
    condition_->apply(binding, inputs[0]);
    return std::move(inputs[0]);
  }

  ConditionPtr condition() const override { return condition_; }
  StepPtr merged_with_input() const override { return inputs()[0]->followed_by(condition_); }

 private:
  ConditionPtr condition_;
};

class SelectStep final : public Step {
 public:
  // It aggregates if there is a `key_count`.
  SelectStep(StepPtr input, const binding::Names& names, std::span<const Expression> items,
             std::optional<size_t> key_count, const Parameters& parameters)
      : Step({std::move(input)}) {
    if (items.empty()) {
      throw error(sqlstate::syntax_error, "{} needs at least one expression",
                  key_count ? "agg" : "select");
    }
    syntax::Select select;
    for (auto& [key, alias] : text_.parse(items, StepText::Form::SelectItem, names, parameters)) {
      if (select.items.size() < key_count.value_or(0)) {
        select.group_by.push_back(group_key(*key.expr, select.items.size() + 1));
      }
      select.items.push_back({std::move(key.expr), std::move(alias)});
    }
    if (key_count == 0) {
      select.group_by.push_back(syntax::make_expr(syntax::Row{}, 0));
    }
    query_ = syntax::make_query(std::move(select), 0);
  }

  StepRows apply(Binding& binding, std::vector<StepRows> inputs) const override {
    StepRows& rows = inputs[0];
    if (std::get<syntax::Select>(query_->body).group_by.empty()) {
      sort_if_due(rows);
    }
    const auto select_from = [&](StepRows& input) {
      const binding::Scope around{.input = &input};
      return text_.bind(
          binding, [&] { return binding::bind_query(binding.state(), *query_, &around).plan; });
    };
    std::optional<StepRows> ordered = is_in_order(rows.plan) ? std::optional(rows) : std::nullopt;
    Plan plan = select_from(rows);
    // A window or a subquery keeps no order.
    if (ordered && !is_in_order(plan)) {
      const Column number = number_rows(binding.state(), *ordered);
      plan = in_order_of(number, select_from(*ordered)).value_or(plan);
    }
    return name_rows(plan, rows.names.tables.size() == 1 ? rows.names.tables[0].name : "");
  }

 private:
  static syntax::ExprPtr group_key(const syntax::Expr& item, size_t position) {
    if (item.as<syntax::Star>() != nullptr) {
      throw error(sqlstate::syntax_error, "* cannot be a key of group_by");
    }
    return syntax::make_expr(
        syntax::Literal{syntax::Literal::Kind::Number, std::to_string(position)}, item.offset);
  }

  StepText text_;
  syntax::QueryPtr query_;
};

class OrderStep final : public Step {
 public:
  OrderStep(StepPtr input, const binding::Names& names, std::span<const Expression> keys,
            const Parameters& parameters)
      : Step({std::move(input)}) {
    if (keys.empty()) {
      throw error(sqlstate::syntax_error, "order_by needs at least one key");
    }
    for (auto& parsed : text_.parse(keys, StepText::Form::OrderKey, names, parameters)) {
      keys_.push_back(std::move(parsed.key));
    }
  }

  StepRows apply(Binding& binding, std::vector<StepRows> inputs) const override {
    StepRows& rows = inputs[0];
    RowsBlock step(binding.state(), rows, Clause::OrderBy);
    binding::Block& block = step.block();
    const std::vector<Expr> values = text_.bind(binding, [&] { return bind_keys(step); });
    const std::vector<Expr> ties = binding::search_tie_breakers(binding.state(), block, values);
    block.input = block.steps.attach(std::move(block.input), values);
    step.finish();

    std::vector<SortKey> order;
    order.reserve(values.size());
    for (const Expr& value : values) {
      order.push_back(binding::make_sort_key(value, keys_[order.size()]));
    }
    set_order(binding.state(), rows, std::move(order), ties);
    return std::move(rows);
  }

 private:
  std::vector<Expr> bind_keys(RowsBlock& step) const {
    for (binding::NamedColumn& column : visible_columns(step.names())) {
      step.block().outputs.push_back({std::move(column.name), std::move(column.value)});
    }
    std::vector<Expr> values;
    for (const syntax::OrderKey& key : keys_) {
      const binding::Output* output = binding::find_output_key(step.binder(), *key.expr);
      values.push_back(output != nullptr ? output->value : step.binder().bind_value(*key.expr));
      if (!step.block().aggregates.empty()) {
        throw error(sqlstate::grouping_error, "aggregate functions are not allowed in order_by")
            .with_hint("Name the aggregate in agg, and order by that name.")
            .at(key.expr->offset);
      }
    }
    return values;
  }

  StepText text_;
  std::vector<syntax::OrderKey> keys_;
};

class LimitStep final : public Step {
 public:
  LimitStep(StepPtr input, const plan::Limit& limit) : Step({std::move(input)}), limit_(limit) {
    if (limit.count.value_or(0) > INT64_MAX || limit.offset > INT64_MAX) {
      throw error(sqlstate::numeric_out_of_range, "a limit and an offset must fit a BIGINT");
    }
  }

  StepRows apply(Binding& /*binding*/, std::vector<StepRows> inputs) const override {
    apply_limit(inputs[0], limit_);
    return std::move(inputs[0]);
  }

  StepPtr merged_with_input() const override { return inputs()[0]->followed_by(limit_); }

 private:
  plan::Limit limit_;
};

class AliasStep final : public Step {
 public:
  AliasStep(StepPtr input, std::string name) : Step({std::move(input)}), name_(std::move(name)) {
    if (name_.empty()) {
      throw error(sqlstate::invalid_parameter_value, "an alias cannot be empty");
    }
  }

  StepRows apply(Binding& /*binding*/, std::vector<StepRows> inputs) const override {
    StepRows& rows = inputs[0];
    rows.names.tables = {{name_, rows.names.columns}};
    return std::move(rows);
  }

 private:
  std::string name_;
};

}  // namespace

Condition::Condition(const Expression& expression, const binding::Names& names,
                     const Parameters& parameters)
    : tree(std::move(
          text.parse({&expression, 1}, StepText::Form::Value, names, parameters)[0].key.expr)) {}

void Condition::apply(Binding& binding, StepRows& rows) const {
  std::optional<StepRows> unkeyed =
      rows.order.empty() && is_in_order(rows.plan) ? std::optional(rows) : std::nullopt;
  RowsBlock step(binding.state(), rows, Clause::Where);
  text.bind(binding, [&] {
    binding::apply_where(step.binder(), step.binder().bind_conjuncts(*tree, "filter"));
  });
  // A subquery or a score is a join, which keeps no order.
  if (step.block().steps.size() > 0 || !step.block().scores.empty()) {
    rows.is_sorted = false;
  }
  step.finish();
  if (unkeyed && !is_in_order(rows.plan)) {
    rows = std::move(*unkeyed);
    number_rows(binding.state(), rows);
    apply(binding, rows);
  }
}

void apply_limit(StepRows& rows, const plan::Limit& limit) {
  sort_if_due(rows);
  rows.plan = Plan(limit, {std::move(rows.plan)});
}

StepPtr filter_step(StepPtr input, ConditionPtr condition) {
  return std::make_shared<FilterStep>(std::move(input), std::move(condition));
}

StepPtr select_step(StepPtr input, const binding::Names& names, std::span<const Expression> items,
                    const Parameters& parameters) {
  return std::make_shared<SelectStep>(std::move(input), names, items, std::nullopt, parameters);
}

StepPtr aggregate_step(StepPtr input, const binding::Names& names,
                       std::span<const Expression> items, size_t key_count,
                       const Parameters& parameters) {
  return std::make_shared<SelectStep>(std::move(input), names, items, key_count, parameters);
}

StepPtr order_step(StepPtr input, const binding::Names& names, std::span<const Expression> keys,
                   const Parameters& parameters) {
  return std::make_shared<OrderStep>(std::move(input), names, keys, parameters);
}

StepPtr limit_step(StepPtr input, const plan::Limit& limit) {
  return std::make_shared<LimitStep>(std::move(input), limit);
}

StepPtr alias_step(StepPtr input, std::string name) {
  return std::make_shared<AliasStep>(std::move(input), std::move(name));
}

}  // namespace trawl::frame
