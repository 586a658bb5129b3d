// Calls with OVER: rankings, aggregates, and the functions that pick another row's value.

#include <algorithm>

#include "base/names.h"
#include "bind/coercion.h"
#include "bind/expr_binder.h"
#include "bind/window_frame.h"

namespace trawl::binding {
namespace {

std::optional<plan::Ranking> find_ranking(std::string_view name) {
  static constexpr std::pair<std::string_view, plan::Ranking> rankings[] = {
      {"row_number", plan::Ranking::RowNumber}, {"rank", plan::Ranking::Rank},
      {"dense_rank", plan::Ranking::DenseRank}, {"percent_rank", plan::Ranking::PercentRank},
      {"cume_dist", plan::Ranking::CumeDist},   {"ntile", plan::Ranking::Ntile},
  };
  for (const auto& [spelling, ranking] : rankings) {
    if (spelling == name) {
      return ranking;
    }
  }
  return std::nullopt;
}

struct PickFunction {
  std::string_view name;
  plan::Pick pick;
  std::string_view usage;
  size_t least_arguments = 1;
  size_t most_arguments = 1;
};

const PickFunction* find_pick(std::string_view name) {
  static constexpr PickFunction picks[] = {
      {"lag", plan::Pick::Lag, "value [, distance [, default]]", 1, 3},
      {"lead", plan::Pick::Lead, "value [, distance [, default]]", 1, 3},
      {"first_value", plan::Pick::First, "value"},
      {"last_value", plan::Pick::Last, "value"},
      {"nth_value", plan::Pick::Nth, "value, n", 2, 2},
  };
  const auto* found = std::ranges::find(picks, name, &PickFunction::name);
  return found != std::end(picks) ? found : nullptr;
}

Expr bind_window_operand(ExprBinder& binder, const syntax::Expr& expression) {
  Expr value = binder.bind(expression);
  if (binder.block().steps.needs(value, DeferredSteps::Kind::Window)) {
    throw error(sqlstate::windowing_error, "window function calls cannot be nested")
        .at(expression.offset);
  }
  return value;
}

struct BoundWindow : plan::Window {
  std::optional<plan::Frame> frame;
};

// `named` holds the windows that `window` may build on.
BoundWindow bind_window(ExprBinder& binder, const syntax::Window& window,
                        std::span<const syntax::NamedWindow> named) {
  const StatementState::Recursion recursion(binder.state());
  BoundWindow bound;
  if (window.base) {
    const syntax::Name& name = *window.base;
    const auto base = std::ranges::find_if(named, [&](const syntax::NamedWindow& other) {
      return same_name(other.name.text, name.text);
    });
    if (base == named.end()) {
      throw error(sqlstate::undefined_object, "window \"{}\" does not exist", name.text)
          .at(name.offset);
    }
    bound = bind_window(binder, base->window, named.first(base - named.begin()));
    if (!window.partition_by.empty() || (!window.order_by.empty() && !bound.order.empty())) {
      throw error(sqlstate::windowing_error, "cannot override the {} clause of window \"{}\"",
                  window.partition_by.empty() ? "ORDER BY" : "PARTITION BY", name.text)
          .at(name.offset);
    }
    if (bound.frame && (window.frame || !window.order_by.empty())) {
      throw error(sqlstate::windowing_error, "cannot build on window \"{}\", which has a frame",
                  name.text)
          .at(name.offset);
    }
  }
  for (const syntax::ExprPtr& key : window.partition_by) {
    bound.partition.push_back(settle(bind_window_operand(binder, *key)));
  }
  for (const syntax::OrderKey& key : window.order_by) {
    bound.order.push_back(make_sort_key(bind_window_operand(binder, *key.expr), key));
  }
  if (window.frame) {
    bound.frame = bind_frame(binder, *window.frame, bound.order);
  }
  return bound;
}

void check_placement(const Block& block) {
  if (block.inside_aggregate) {
    throw error(sqlstate::grouping_error, "aggregate calls cannot contain window function calls");
  }
  if (!follows_grouping(block.clause) || block.clause == Clause::Having) {
    throw error(sqlstate::windowing_error, "window functions are not allowed in {}",
                to_string(block.clause))
        .with_hint(block.clause == Clause::Where ? "To filter on one, use QUALIFY." : "");
  }
}

std::vector<Expr> bind_operands(ExprBinder& binder, const syntax::Call& call) {
  std::vector<Expr> operands;
  for (const syntax::Argument& argument : call.arguments) {
    operands.push_back(bind_window_operand(binder, *argument.value));
  }
  return operands;
}

void require_usage(const syntax::Call& call, size_t least, size_t most, std::string_view usage) {
  if (call.arguments.size() < least || call.arguments.size() > most || call.star || call.distinct ||
      call.filter || !call.order_by.empty()) {
    throw error(sqlstate::undefined_function, "{0} is called as {0}({1}) OVER (..)", call.name,
                usage);
  }
}

plan::WindowCall bind_ranking(ExprBinder& binder, const syntax::Call& call, plan::Ranking ranking) {
  const size_t count = ranking == plan::Ranking::Ntile ? 1 : 0;
  require_usage(call, count, count, count == 1 ? "buckets" : "");
  const bool fraction = ranking == plan::Ranking::PercentRank || ranking == plan::Ranking::CumeDist;
  plan::WindowCall bound{
      binder.state().make_column(fraction ? TypeId::Float64 : TypeId::Int64, call.name), ranking};
  for (const Expr& operand : bind_operands(binder, call)) {
    bound.arguments.push_back(require_type(operand, TypeId::Int64, call.name, binder.query()));
  }
  return bound;
}

plan::WindowPick bind_pick(ExprBinder& binder, const syntax::Call& call,
                           const PickFunction& function, const plan::Frame& frame) {
  require_usage(call, function.least_arguments, function.most_arguments, function.usage);
  std::vector<Expr> arguments = bind_operands(binder, call);
  if (arguments.size() > 1) {
    arguments[1] = require_type(arguments[1], TypeId::Int64, call.name, binder.query());
  }
  if (arguments.size() > 2) {
    std::swap(arguments[1], arguments[2]);
    unify(std::span(arguments).first(2), call.name, binder.query());
    std::swap(arguments[1], arguments[2]);
  }
  arguments[0] = settle(arguments[0]);
  const bool is_shift = function.pick == plan::Pick::Lag || function.pick == plan::Pick::Lead;
  return {binder.state().make_column(arguments[0].type(), call.name), function.pick, arguments,
          is_shift ? plan::Frame{plan::FrameUnit::Rows} : frame,
          call.ignores_nulls ? plan::NullTreatment::Ignore : plan::NullTreatment::Respect};
}

// True for the first row with each value among those that pass the filter. That stands for DISTINCT
// in a frame that starts with the partition and holds all peers of each of its rows.
Expr is_first_of_value(ExprBinder& binder, const plan::AggregateCall& call,
                       const BoundWindow& window) {
  const plan::Frame frame = window.frame.value_or(plan::Frame());
  if (frame.start.edge != plan::FrameEdge::UnboundedPreceding ||
      frame.exclusion != plan::FrameExclusion::None ||
      (frame.unit == plan::FrameUnit::Rows &&
       frame.end.edge != plan::FrameEdge::UnboundedFollowing)) {
    throw error(
        sqlstate::feature_not_supported,
        "DISTINCT needs a frame that is the partition, or a RANGE or GROUPS from its start");
  }
  plan::Window by_value{
      window.partition, window.order, {{binder.state().make_column(TypeId::Int64, "row_number")}}};
  const Expr passes = call.filter.value_or(make_boolean(true));
  by_value.partition.push_back(passes);
  for (const Expr& argument : call.arguments) {
    by_value.partition.push_back(
        make_case({passes, argument, make_literal(Value::null(argument.type()))}));
  }
  return make_and(
      {passes, make_compare(CompareOp::Equal, binder.block().steps.add_window_call(by_value),
                            make_literal(Value::bigint(1)))});
}

plan::WindowAggregate bind_aggregate(ExprBinder& binder, const syntax::Call& call,
                                     const AggregateFunction& function, const BoundWindow& window) {
  if (!call.order_by.empty()) {
    throw error(sqlstate::feature_not_supported,
                "an aggregate with OVER takes no ORDER BY of its own")
        .with_hint("It sees the rows in the order of its window.");
  }
  if (call.arguments.empty() && !call.star) {
    throw error(sqlstate::wrong_object_type, "{} needs an argument", call.name);
  }
  plan::AggregateCall bound =
      make_aggregate_call(binder.state(), function, bind_operands(binder, call));
  if (call.filter) {
    bound.filter = require_type(bind_window_operand(binder, *call.filter), TypeId::Boolean,
                                "FILTER", binder.query());
  }
  if (call.distinct) {
    bound.filter = is_first_of_value(binder, bound, window);
  }
  return {std::move(bound), window.frame.value_or(plan::Frame())};
}

}  // namespace

bool is_window_function(std::string_view name) {
  return find_ranking(name) || find_pick(name) != nullptr;
}

Expr bind_window_call(ExprBinder& outer, const syntax::Call& call) {
  const PickFunction* pick = find_pick(call.name);
  const AggregateFunction* aggregate = find_aggregate_function(call.name);
  if (call.ignores_nulls && pick == nullptr) {
    throw error(sqlstate::wrong_object_type, "{} takes no IGNORE NULLS", call.name);
  }
  if (!is_window_function(call.name) && aggregate == nullptr) {
    throw error(find_scalar_function(call.name) != nullptr ? sqlstate::wrong_object_type
                                                           : sqlstate::undefined_function,
                "{} is neither a window function nor an aggregate, so it takes no OVER", call.name);
  }
  if (!call.over) {
    throw error(sqlstate::wrong_object_type, "window function {} requires an OVER clause",
                call.name);
  }
  check_placement(outer.block());
  ExprBinder binder(outer.state(), outer.scope());  // a window sees all rows, whatever guards it
  BoundWindow window = bind_window(binder, *call.over, binder.block().windows);
  if (const std::optional<plan::Ranking> ranking = find_ranking(call.name)) {
    window.calls.push_back(bind_ranking(binder, call, *ranking));
  } else if (pick != nullptr) {
    window.picks.push_back(bind_pick(binder, call, *pick, window.frame.value_or(plan::Frame())));
  } else {
    window.aggregates.push_back(bind_aggregate(binder, call, *aggregate, window));
  }
  return binder.block().steps.add_window_call(window);
}

}  // namespace trawl::binding
