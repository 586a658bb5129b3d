// Calls of the ranking functions. None of them depends on the window's frame.

#include <algorithm>

#include "base/names.h"
#include "bind/coercion.h"
#include "bind/expr_binder.h"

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

Expr bind_window_operand(ExprBinder& binder, const syntax::Expr& expression) {
  Expr value = binder.bind(expression);
  if (binder.block().steps.needs(value, DeferredSteps::Kind::Window)) {
    throw error(sqlstate::windowing_error, "window function calls cannot be nested")
        .at(expression.offset);
  }
  return value;
}

// `named` holds the windows that `window` may build on.
plan::Window bind_window(ExprBinder& binder, const syntax::Window& window,
                         std::span<const syntax::NamedWindow> named) {
  const StatementState::Recursion recursion(binder.state());
  plan::Window bound;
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
  }
  for (const syntax::ExprPtr& key : window.partition_by) {
    bound.partition.push_back(settle(bind_window_operand(binder, *key)));
  }
  for (const syntax::OrderKey& key : window.order_by) {
    bound.order.push_back(make_sort_key(bind_window_operand(binder, *key.expr), key));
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

}  // namespace

bool is_window_function(std::string_view name) {
  return find_ranking(name).has_value();
}

Expr bind_window_call(ExprBinder& outer, const syntax::Call& call) {
  const std::optional<plan::Ranking> ranking = find_ranking(call.name);
  if (!ranking) {
    throw error(sqlstate::feature_not_supported, "{} is not supported as a window function",
                call.name)
        .with_hint("These are: row_number, rank, dense_rank, percent_rank, cume_dist and ntile.");
  }
  if (!call.over) {
    throw error(sqlstate::wrong_object_type, "window function {} requires an OVER clause",
                call.name);
  }
  check_placement(outer.block());
  const size_t count = ranking == plan::Ranking::Ntile ? 1 : 0;
  if (call.arguments.size() != count || call.distinct || call.filter || !call.order_by.empty()) {
    throw error(sqlstate::undefined_function, "{0} is called as {0}({1}) OVER (..)", call.name,
                count == 1 ? "buckets" : "");
  }
  ExprBinder binder(outer.state(), outer.scope());  // a window sees all rows, whatever guards it
  plan::Window window = bind_window(binder, *call.over, binder.block().windows);
  const bool fraction = ranking == plan::Ranking::PercentRank || ranking == plan::Ranking::CumeDist;
  plan::WindowCall& bound = window.calls.emplace_back(plan::WindowCall{
      binder.state().make_column(fraction ? TypeId::Float64 : TypeId::Int64, call.name), *ranking});
  for (const syntax::Argument& argument : call.arguments) {
    bound.arguments.push_back(require_type(bind_window_operand(binder, *argument.value),
                                           TypeId::Int64, call.name, binder.query()));
  }
  return binder.block().steps.add_window_call(std::move(window));
}

}  // namespace trawl::binding
