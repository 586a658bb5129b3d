#include "bind/grouping.h"

#include <algorithm>

#include "bind/call_form.h"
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

using Sets = std::vector<GroupingSet>;

// ROLLUP, CUBE or GROUPING SETS. Null for any other item of GROUP BY.
const syntax::Call* as_sets(const syntax::Expr& item) {
  const auto* call = item.as<syntax::Call>();
  const bool makes_sets = call != nullptr && (call->name == "grouping sets" ||
                                              call->name == "rollup" || call->name == "cube");
  return makes_sets ? call : nullptr;
}

// The first column that stands for `value`, and else `value`.
Expr as_key(const Expr& value, std::span<const Assignment> stand_ins) {
  const auto found = std::ranges::find(stand_ins, settle(value), &Assignment::value);
  return found != stand_ins.end() ? found->column.reference() : value;
}

class KeyBinder {
 public:
  KeyBinder(ExprBinder& binder, std::span<const syntax::ExprPtr> items)
      : binder_(binder), has_sets_(std::ranges::any_of(items, [](const syntax::ExprPtr& item) {
          return as_sets(*item) != nullptr;
        })) {}

  // Each of `sets` with each of `others`.
  static Sets cross(const Sets& sets, const Sets& others) {
    require_few(sets.size() * others.size());
    Sets all;
    for (const GroupingSet& set : sets) {
      for (const GroupingSet& other : others) {
        all.push_back(set);
        all.back().insert(all.back().end(), other.begin(), other.end());
      }
    }
    return all;
  }

  Sets bind(const syntax::Expr& item) {
    const syntax::Call* call = as_sets(item);
    if (call == nullptr) {
      return {bind_set(item)};
    }
    at_offset(item.offset, [&] { require_plain_call(*call); });
    const std::string& name = call->name;
    Sets sets(name == "grouping sets" ? 0 : 1);
    for (const syntax::Argument& argument : call->arguments) {
      if (name == "cube") {
        sets = cross(sets, {bind_set(*argument.value), {}});
      } else if (name == "rollup") {
        sets.insert(sets.begin(), cross({sets.front()}, {bind_set(*argument.value)})[0]);
      } else {
        std::ranges::move(bind(*argument.value), std::back_inserter(sets));
      }
      require_few(sets.size());
    }
    return sets;
  }

  // As in PostgreSQL, a key is an item of the select list: `named`, or else the first that equals
  // it. Equal items are one key only where that cannot show.
  size_t place_of(const Expr& value, const Output* named) {
    const std::vector<Output>& outputs = binder_.block().outputs;
    Key key{value};
    if (has_sets_ || value.is_volatile()) {
      key.output = named != nullptr
                       ? named - outputs.data()
                       : std::ranges::find(outputs, value, &Output::value) - outputs.begin();
    }
    const size_t place = std::ranges::find(keys_, key) - keys_.begin();
    if (place == keys_.size()) {
      keys_.push_back(key);
    }
    return place;
  }

  // Keys with one value get a column each. The first in GROUP BY is what that value means in
  // grouping(), and the first in the select list what it means anywhere else.
  GroupKeys finish(Sets sets) && {
    Block& block = binder_.block();
    GroupKeys result{.sets = std::move(sets), .stand_ins = std::move(constants_)};
    for (const Key& key : keys_) {
      if (std::ranges::count(keys_, key.value, &Key::value) == 1 ||
          key.output >= block.outputs.size()) {
        result.keys.push_back(key.value);
        continue;
      }
      Output& output = block.outputs[key.output];
      const Assignment copy{binder_.state().make_column(key.value.type(), output.name), key.value};
      output.value = block.steps.add_value(copy);
      result.keys.push_back(output.value);
      if (*std::ranges::find(keys_, key.value, &Key::value) == key) {
        result.stand_ins.push_back(copy);
      }
      if (std::ranges::none_of(keys_, [&](const Key& other) {
            return other.output < key.output && other.value == key.value;
          })) {
        result.first_copies.push_back(copy);
      }
    }
    return result;
  }

 private:
  struct Key {
    Expr value;
    size_t output = 0;
    bool operator==(const Key&) const = default;
  };

  static void require_few(size_t sets) {
    constexpr size_t most_sets = 4096;
    if (sets > most_sets) {
      throw error(sqlstate::statement_too_complex, "GROUP BY has more than {} grouping sets",
                  most_sets);
    }
  }

  // Unlike in ORDER BY, a name means an input column before it means an output.
  GroupingSet bind_set(const syntax::Expr& key) {
    if (const auto* row = key.as<syntax::Row>()) {
      GroupingSet set;
      for (const syntax::ExprPtr& field : row->fields) {
        std::ranges::copy(bind_set(*field), std::back_inserter(set));
      }
      return set;
    }
    const auto* name = key.as<syntax::ColumnName>();
    const bool is_input =
        name != nullptr && at_offset(key.offset, [&] {
          return find_column(binder_.scope().names.columns, name->parts[0]) != nullptr;
        });
    const Output* output = is_input ? nullptr : find_output_key(binder_, key);
    const Expr value = key_of_output(
        binder_.block(), output != nullptr ? *output : Output{"", binder_.bind(key), key.offset});
    const bool is_constant = !value.has_columns() && !value.is_volatile();
    return {place_of(has_sets_ && is_constant ? name_constant(value, output) : value, output)};
  }

  // A key is NULL in the rows of the sets that lack it, but an equal constant elsewhere in the
  // query is not. So a constant key gets a column, which replaces the one output that it means:
  // `named`, or else the first that equals it.
  Expr name_constant(const Expr& constant, const Output* named) {
    Block& block = binder_.block();
    if (const Expr known = as_key(constant, constants_); named == nullptr && known != constant) {
      return known;
    }
    constants_.push_back({binder_.state().make_column(constant.type(), "key"), constant});
    const Expr column = block.steps.add_value(constants_.back());
    const auto meant = std::ranges::find_if(block.outputs, [&](const Output& output) {
      return named != nullptr ? &output == named : settle(output.value) == constant;
    });
    if (meant != block.outputs.end()) {
      meant->value = column;
    }
    return column;
  }

  ExprBinder& binder_;
  bool has_sets_;
  std::vector<Key> keys_;
  std::vector<Assignment> constants_;
};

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

GroupKeys bind_group_keys(ExprBinder& binder, const syntax::Select& select) {
  Block& block = binder.block();
  block.clause = Clause::GroupBy;
  KeyBinder keys(binder, select.group_by);
  Sets sets(1);
  for (const syntax::ExprPtr& item : select.group_by) {
    sets = KeyBinder::cross(sets, keys.bind(*item));
  }
  for (const Output& output : select.group_by_all ? block.outputs : std::span<const Output>()) {
    if (output.value.has_columns() && !block.needs_aggregate(output.value) &&
        !block.steps.needs(output.value, DeferredSteps::Kind::Window)) {
      sets[0].push_back(keys.place_of(output.value, &output));
    }
  }
  return std::move(keys).finish(std::move(sets));
}

Expr bind_grouping_call(ExprBinder& binder, const syntax::Call& call, size_t offset) {
  Block& block = binder.block();
  if (!follows_grouping(block.clause) || block.inside_aggregate) {
    throw error(sqlstate::grouping_error, "grouping() is not allowed in {}",
                block.inside_aggregate ? "an aggregate" : to_string(block.clause));
  }
  require_plain_call(call);
  constexpr size_t most_arguments = 31;
  if (call.arguments.empty() || call.arguments.size() > most_arguments) {
    throw error(sqlstate::undefined_function, "grouping() takes 1 to {} keys", most_arguments);
  }
  std::vector<Expr> arguments = bind_arguments(binder, call);
  auto known = std::ranges::find(block.groupings, arguments, &GroupingCall::arguments);
  if (known == block.groupings.end()) {
    known = block.groupings.insert(known, {binder.state().make_column(TypeId::Int32, "grouping"),
                                           std::move(arguments), offset});
  }
  return known->column.reference();
}

Grouping group(StatementState& state, Block& block, const GroupKeys& keys) {
  plan::Aggregate aggregate{.calls = block.aggregates};
  for (const Expr& key : keys.keys) {
    aggregate.groups.push_back({state.make_column(key.type(), key_name(block, key)), key});
  }
  std::vector<Assignment> groups = aggregate.groups;
  for (const Assignment& copy : keys.first_copies) {
    const auto key =
        std::ranges::find(aggregate.groups, copy.column.reference(), &Assignment::value);
    groups.push_back({key->column, copy.value});
  }
  const Plan node(std::move(aggregate), {block.input});
  std::vector<Expr> operands;
  for_each_expression(node, [&](const Expr& operand) { operands.push_back(operand); });
  const Plan input = block.steps.attach(block.input, operands);
  std::vector<GroupingCall> calls = block.groupings;
  for (GroupingCall& call : calls) {
    for (Expr& argument : call.arguments) {
      argument = as_key(argument, keys.stand_ins);
    }
  }
  return {aggregate_by_sets(state, node.with_inputs({input}), keys.sets, calls),
          KeyRewriter{block, std::move(groups), input.column_set()}};
}

}  // namespace trawl::binding
