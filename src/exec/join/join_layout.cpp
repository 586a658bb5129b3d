#include "exec/join/join_layout.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "plan/join_kind.h"
#include "plan/join_strategy.h"

namespace trawl::join {
namespace {

enum class OnFailure : uint8_t { Raise, GiveNull };

// Gathers the columns that one input must deliver.
class SideBuilder {
 public:
  SideBuilder(const Plan& plan, JoinSide side, const JoinStrategy& strategy)
      : input_(plan.input(side == JoinSide::Left ? 0 : 1)),
        side_(side),
        filters_(strategy.filters(side)),
        // Plans count their ids up from 0. Here one side takes the odd ones, from the top down.
        next_id_(std::numeric_limits<uint32_t>::max() - (side == JoinSide::Left ? 0 : 1)) {}

  ColumnId add_operand(const JoinComparison& comparison, OnFailure on_failure) {
    const Expr& operand = comparison.operand(side_);
    if (!operand.can_fail()) {
      return add(values_, operand);
    }
    if (on_failure == OnFailure::GiveNull) {
      add_columns(referenced_columns(operand));
      return add(tentative_values_, operand);
    }
    if (filters_.empty()) {
      return add(values_, operand);
    }
    const Expr null = make_literal(Value::null(operand.type()));
    return add(values_, make_case({make_and(filters_), operand, null}));
  }

  // Adds those of `columns` that are this input's.
  void add_columns(const ColumnSet& columns) {
    for (const Column& column : input_.columns()) {
      if (columns.contains(column.id)) {
        add(values_, column.reference());
      }
    }
  }

  SideLayout finish(const ColumnSet& output) {
    SideLayout layout{.side = side_};
    add_columns(output);
    if (!filters_.empty()) {
      layout.eligible = add(values_, make_and(filters_));
    }
    const auto place = [&](const std::vector<Entry>& entries, std::vector<Expr>& values) {
      for (const auto& [id, value] : entries) {
        if (output.contains(id)) {
          layout.outputs.push_back(layout.ids.size());
        }
        values.push_back(value);
        layout.ids.push_back(id);
        layout.types.push_back(value.type());
      }
    };
    place(values_, layout.values);
    place(tentative_values_, layout.tentative_values);
    return layout;
  }

 private:
  struct Entry {
    ColumnId id;
    Expr value;
  };

  ColumnId add(std::vector<Entry>& entries, const Expr& value) {
    const auto known = std::ranges::find(entries, value, &Entry::value);
    if (known != entries.end()) {
      return known->id;
    }
    const auto* column = value.as<expr::ColumnRef>();
    const ColumnId id =
        column != nullptr ? column->id : ColumnId{std::exchange(next_id_, next_id_ - 2)};
    entries.push_back({id, value});
    return id;
  }

  const Plan& input_;
  JoinSide side_;
  const std::vector<Expr>& filters_;
  uint32_t next_id_;
  std::vector<Entry> values_;
  std::vector<Entry> tentative_values_;
};

}  // namespace

size_t SideLayout::position_of(ColumnId id) const {
  const auto found = std::ranges::find(ids, id);
  check(found != ids.end(), "a join's input has the columns that its conditions name");
  return static_cast<size_t>(found - ids.begin());
}

JoinLayout lay_out_join(const Plan& plan, const ColumnSet& wanted) {
  const plan::Join& join = *plan.as<plan::Join>();
  const JoinStrategy strategy =
      choose_join_strategy(join, plan.input(0).column_set(), plan.input(1).column_set());
  SideBuilder build(plan, join.build_side, strategy);
  SideBuilder probe(plan, opposite(join.build_side), strategy);

  const auto add = [&](const std::vector<JoinComparison>& comparisons, OnFailure on_failure,
                       std::vector<Comparison>& target) {
    for (const JoinComparison& comparison : comparisons) {
      const CompareOp op =
          join.build_side == JoinSide::Left ? comparison.op : mirror(comparison.op);
      target.push_back({build.add_operand(comparison, on_failure), op,
                        probe.add_operand(comparison, on_failure), comparison.left.type()});
    }
  };
  JoinLayout layout{.kind = join.kind,
                    .residual = strategy.residual,
                    .residual_members = strategy.residual_members};
  add(strategy.keys, OnFailure::Raise, layout.comparisons);
  add(strategy.inequalities, OnFailure::Raise, layout.comparisons);
  add(strategy.members, OnFailure::Raise, layout.members);
  for (const auto& alternative : strategy.alternatives) {
    add(alternative, OnFailure::GiveNull, layout.alternatives.emplace_back());
  }
  if (layout.alternatives.empty()) {
    layout.alternatives.emplace_back();
  }

  ColumnSet tested = referenced_columns(strategy.residual);
  tested.insert(referenced_columns(strategy.residual_members));
  const auto finish = [&](SideBuilder& builder, JoinSide side) {
    builder.add_columns(tested);
    SideLayout result = builder.finish(outputs_side(join.kind, side) ? wanted : ColumnSet());
    for (const size_t position : result.outputs) {
      layout.output.push_back(result.ids[position]);
    }
    return result;
  };
  layout.probe = finish(probe, opposite(join.build_side));
  layout.build = finish(build, join.build_side);
  if (has_mark(join.kind)) {
    layout.output.push_back(join.mark->id);
  }
  return layout;
}

}  // namespace trawl::join
