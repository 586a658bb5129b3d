#include "exec/join/join_layout.h"

#include <algorithm>
#include <limits>

#include "base/error.h"
#include "plan/join_kind.h"
#include "plan/join_strategy.h"

namespace trawl::join {
namespace {

enum class OnFailure : uint8_t { Raise, Flag };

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
    if (operand.can_fail() && on_failure == OnFailure::Flag) {
      add_columns(referenced_columns(operand));
      return add(tentative_values_, operand);
    }
    return add(values_, guarded(operand, filters_));
  }

  // For a tentative operand.
  ColumnId failure_flag(const JoinComparison& comparison) {
    return add(failure_flags_, comparison.operand(side_));
  }

  ColumnId add_true() { return add(values_, make_boolean(true)); }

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
    const auto place = [&](ColumnId id, const Type& type) {
      if (output.contains(id)) {
        layout.outputs.push_back(layout.ids.size());
      }
      layout.ids.push_back(id);
      layout.types.push_back(type);
    };
    for (const auto& [id, value] : values_) {
      layout.values.push_back(value);
      place(id, value.type());
    }
    for (const auto& [id, value] : tentative_values_) {
      layout.tentative_values.push_back(value);
      place(id, value.type());
      place(add(failure_flags_, value), TypeId::Boolean);
    }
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
  std::vector<Entry> failure_flags_;
};

// Turns comparisons of expressions into comparisons of the two sides' columns.
class ComparisonBuilder {
 public:
  ComparisonBuilder(SideBuilder& build, SideBuilder& probe, JoinSide build_side)
      : build_(build), probe_(probe), build_side_(build_side) {}

  void add(std::span<const JoinComparison> comparisons, OnFailure on_failure,
           std::vector<Comparison>& target) {
    for (const JoinComparison& comparison : comparisons) {
      const CompareOp op = build_side_ == JoinSide::Left ? comparison.op : mirror(comparison.op);
      target.push_back({build_.add_operand(comparison, on_failure), op,
                        probe_.add_operand(comparison, on_failure), comparison.left.type()});
    }
  }

  // The stand-ins come last, so that the others need not tell their pairs from those of a stand-in.
  std::vector<Alternative> alternatives(std::span<const std::vector<JoinComparison>> written) {
    std::vector<Alternative> all(std::max<size_t>(written.size(), 1));
    for (size_t i = 0; i < written.size(); ++i) {
      add(written[i], OnFailure::Flag, all[i].comparisons);
      for (size_t failed = 0; failed < written[i].size(); ++failed) {
        for (const JoinSide side : {JoinSide::Left, JoinSide::Right}) {
          if (written[i][failed].operand(side).can_fail()) {
            all.push_back(stand_in(written[i], failed, side));
          }
        }
      }
    }
    return all;
  }

 private:
  // For the pairs in which this comparison is the last one that cannot be computed.
  Alternative stand_in(std::span<const JoinComparison> comparisons, size_t failed, JoinSide side) {
    const bool in_build = side == build_side_;
    const ColumnId flag = (in_build ? build_ : probe_).failure_flag(comparisons[failed]);
    Alternative alternative{.failure = Alternative::Failure{side, flag}};
    for (size_t i = 0; i < comparisons.size(); ++i) {
      if (i > failed || !comparisons[i].expression().can_fail()) {
        add(comparisons.subspan(i, 1), OnFailure::Flag, alternative.comparisons);
      }
    }
    alternative.comparisons.push_back({in_build ? flag : build_.add_true(), CompareOp::Equal,
                                       in_build ? probe_.add_true() : flag, TypeId::Boolean});
    return alternative;
  }

  SideBuilder& build_;
  SideBuilder& probe_;
  JoinSide build_side_;
};

}  // namespace

size_t SideLayout::position_of(ColumnId id) const {
  const auto found = std::ranges::find(ids, id);
  check(found != ids.end(), "a join's input has the columns that its conditions name");
  return static_cast<size_t>(found - ids.begin());
}

Expr guarded(const Expr& operand, const std::vector<Expr>& filters) {
  if (!operand.can_fail() || filters.empty()) {
    return operand;
  }
  return make_case({make_and(filters), operand, make_literal(Value::null(operand.type()))});
}

ColumnSet columns_named_by(const Plan& plan) {
  ColumnSet named;
  for_each_expression(plan, [&](const Expr& value) { named.insert(referenced_columns(value)); });
  return named;
}

JoinLayout lay_out_join(const Plan& plan, const ColumnSet& wanted) {
  const plan::Join& join = *plan.as<plan::Join>();
  const JoinStrategy strategy =
      choose_join_strategy(join, plan.input(0).column_set(), plan.input(1).column_set());
  SideBuilder build(plan, join.build_side, strategy);
  SideBuilder probe(plan, opposite(join.build_side), strategy);

  JoinLayout layout{.kind = join.kind,
                    .residual = strategy.residual,
                    .residual_members = strategy.residual_members};
  ComparisonBuilder comparisons(build, probe, join.build_side);
  comparisons.add(strategy.keys, OnFailure::Raise, layout.comparisons);
  comparisons.add(strategy.inequalities, OnFailure::Raise, layout.comparisons);
  comparisons.add(strategy.members, OnFailure::Raise, layout.members);
  layout.alternatives = comparisons.alternatives(strategy.alternatives);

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
  build.add_columns(columns_named_by(plan));
  layout.build = finish(build, join.build_side);
  if (has_mark(join.kind)) {
    layout.output.push_back(join.mark->id);
  }
  return layout;
}

}  // namespace trawl::join
