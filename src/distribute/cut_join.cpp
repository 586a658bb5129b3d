// Brings the rows of a join's sides together. The first of these that applies is taken:
//
//   broadcast   every task gets all of one side, if that is small, or small beside the other, or
//               a hint asks for it
//   shuffle     both sides go by the hash of the equalities' keys
//   witnesses   the same by the one column of a NOT IN: see Route::HashWithWitnesses
//   copy        as a broadcast, of any size. An OR join comes here, and stays hashed in each task.
//   one task    for a full join with no equality
//
// A side can go to every task only if no output depends on whether its rows match nowhere, or more
// than once. The build side is as the optimizer chose it, whichever side travels.

#include <algorithm>

#include "distribute/cut_plan.h"
#include "distribute/task_counts.h"
#include "optimize/patterns.h"
#include "plan/join_kind.h"
#include "plan/join_strategy.h"

namespace trawl::cluster {
namespace {

bool may_go_everywhere(JoinKind kind, JoinSide side) {
  return !preserves_unmatched(kind, side) && (outputs_pairs(kind) || !outputs_side(kind, side));
}

bool is_broadcast_size(const Piece& piece, const ClusterOptions& options) {
  return options.broadcast_bytes && piece.bytes() <= static_cast<double>(*options.broadcast_bytes);
}

// All of its rows in each task of a spread stage. Small tables are sooner read again than sent.
Piece everywhere(Piece piece, StageList& stages) {
  if (stages.options().broadcast_bytes && piece.is_self_contained &&
      is_repeatable(piece.plan, stages.options())) {
    return piece;
  }
  const Route route = is_broadcast_size(piece, stages.options()) ? Route::Broadcast : Route::Copy;
  return stages.send(std::move(piece), route);
}

class JoinCutter {
 public:
  JoinCutter(const Plan& plan, Piece left, Piece right, StageList& stages)
      : join_(*plan.as<plan::Join>()),
        strategy_(
            choose_join_strategy(join_, plan.input(0).column_set(), plan.input(1).column_set())),
        sides_{std::move(left), std::move(right)},
        stages_(stages) {
    std::erase_if(strategy_.keys, [](const JoinComparison& key) {
      return !is_routable(key.left) || !is_routable(key.right);
    });
  }

  Piece cut() && {
    const Distribution hinted = std::exchange(join_.distribution, Distribution::Any);
    join_.hints = {};
    if (hinted == Distribution::Broadcast) {
      if (may_go_everywhere(join_.kind, join_.build_side)) {
        return broadcast_by_hint(join_.build_side);
      }
      sides_[0].notes.emplace_back("BROADCAST is not followed: the join preserves that side");
    }
    const std::optional<JoinSide> traveller = smallest_traveller();
    if (hinted != Distribution::Shuffle && traveller &&
        (is_broadcast_size(side(*traveller), stages_.options()) || copying_pays(*traveller))) {
      return broadcast(*traveller);
    }
    if (!strategy_.keys.empty() && !has_volatile_guard()) {
      return shuffle();
    }
    if (has_one_member()) {
      return shuffle_with_witnesses();
    }
    return traveller ? broadcast(*traveller)
                     : stages_.in_one_task(join_, std::move(sides_), "a full join has no equality");
  }

 private:
  Piece& side(JoinSide which) { return sides_[which == JoinSide::Left ? 0 : 1]; }

  std::optional<JoinSide> smallest_traveller() {
    const JoinSide smaller =
        sides_[0].bytes() < sides_[1].bytes() ? JoinSide::Left : JoinSide::Right;
    for (const JoinSide which : {smaller, opposite(smaller)}) {
      if (may_go_everywhere(join_.kind, which)) {
        return which;
      }
    }
    return std::nullopt;
  }

  // Whether copies of a side are far less than what a shuffle would move. They also let the join
  // filter the other side's scan.
  bool copying_pays(JoinSide which) {
    constexpr double least_saving = 2;
    const ClusterOptions& options = stages_.options();
    const double copied = side(which).bytes();
    const double staying = side(opposite(which)).bytes();
    const auto tasks =
        static_cast<double>(std::min(tasks_to_receive(staying, options), options.most_partitions));
    return options.broadcast_bytes && copied <= static_cast<double>(options.task_bytes) &&
           side(opposite(which)).is_spread && present_keys(opposite(which)).empty() &&
           copied * tasks * least_saving <= staying;
  }

  Piece broadcast(JoinSide which) {
    if (!side(opposite(which)).is_spread) {
      return stages_.in_one_task(join_, std::move(sides_), "a join's other side is there");
    }
    side(which) = everywhere(std::move(side(which)), stages_);
    return beside_broadcast(which);
  }

  Piece broadcast_by_hint(JoinSide which) {
    side(which) = stages_.send(std::move(side(which)), Route::Broadcast);
    return beside_broadcast(which);
  }

  Piece beside_broadcast(JoinSide which) {
    Piece& staying = side(opposite(which));
    if (staying.reads_frame) {
      staying = stages_.dealt(std::move(staying));
    }
    std::vector<ColumnSet> keys = staying.keys;
    join_.distribution = Distribution::Broadcast;
    Piece joined = StageList::combine(join_, std::move(sides_));
    joined.keys = std::move(keys);
    return joined;
  }

  bool has_volatile_guard() const {
    return std::ranges::any_of(strategy_.left_filters, &Expr::is_volatile) ||
           std::ranges::any_of(strategy_.right_filters, &Expr::is_volatile);
  }

  // A row that fails its side's conditions matches nothing, and may go anywhere.
  Expr guarded(const JoinComparison& key, JoinSide which) const {
    const Expr& value = key.operand(which);
    const std::vector<Expr>& guards = strategy_.filters(which);
    return value.can_fail() && !guards.empty()
               ? make_case({make_and(guards), value, make_literal(Value::null(value.type()))})
               : value;
  }

  // The keys by which a side is partitioned already, in its order. Empty if there are none such.
  std::vector<JoinComparison> present_keys(JoinSide which) {
    std::vector<JoinComparison> keys;
    for (const ColumnSet& columns : side(which).keys) {
      const auto found = std::ranges::find_if(strategy_.keys, [&](const JoinComparison& key) {
        const std::optional<ColumnId> column = as_column(key.operand(which));
        return column && columns.contains(*column);
      });
      if (found == strategy_.keys.end()) {
        return {};
      }
      keys.push_back(*found);
    }
    return keys;
  }

  void partition(JoinSide which, std::span<const JoinComparison> keys, Route route) {
    std::vector<Expr> values;
    for (const JoinComparison& key : keys) {
      values.push_back(guarded(key, which));
    }
    const auto holds = [](const ColumnSet& columns, const Expr& value) {
      const std::optional<ColumnId> column = as_column(value);
      return column && columns.contains(*column);
    };
    if (route != Route::Hash || !std::ranges::equal(side(which).keys, values, holds)) {
      side(which) = stages_.send(std::move(side(which)), route, values);
    }
  }

  Piece shuffle() {
    const JoinSide larger =
        sides_[0].bytes() < sides_[1].bytes() ? JoinSide::Right : JoinSide::Left;
    std::vector<JoinComparison> keys = present_keys(larger);
    keys = keys.empty() ? present_keys(opposite(larger)) : keys;
    keys = keys.empty() ? strategy_.keys : keys;
    partition(JoinSide::Left, keys, Route::Hash);
    partition(JoinSide::Right, keys, Route::Hash);
    return partitioned_join(keys.size());
  }

  bool has_one_member() const {
    const std::vector<JoinComparison>& members = strategy_.members;
    return is_null_aware(join_.kind) && join_.conditions.empty() && members.size() == 1 &&
           strategy_.residual_members.empty() && members[0].op == CompareOp::Equal &&
           is_routable(members[0].expression());
  }

  Piece shuffle_with_witnesses() {
    partition(JoinSide::Left, strategy_.members, Route::Hash);
    partition(JoinSide::Right, strategy_.members, Route::HashWithWitnesses);
    return partitioned_join(1);
  }

  // A padded row's NULL keys lie in any task.
  Piece partitioned_join(size_t key_count) {
    std::vector<ColumnSet> keys;
    for (const JoinSide which : {JoinSide::Left, JoinSide::Right}) {
      if (outputs_side(join_.kind, which) && !pads_side(join_.kind, which)) {
        keys.resize(key_count);
        for (size_t i = 0; i < key_count; ++i) {
          keys[i].insert(side(which).keys[i]);
        }
      }
    }
    join_.distribution = Distribution::Shuffle;
    Piece joined = StageList::combine(join_, std::move(sides_));
    joined.keys = std::move(keys);
    return joined;
  }

  plan::Join join_;
  JoinStrategy strategy_;
  std::vector<Piece> sides_;
  StageList& stages_;
};

}  // namespace

Piece cut_join(const Plan& plan, Piece left, Piece right, StageList& stages) {
  return JoinCutter(plan, std::move(left), std::move(right), stages).cut();
}

// Each task finds a query's nearest among its own candidates. The limit above picks from those.
Piece cut_nearest_join(const Plan& plan, Piece queries, Piece candidates, StageList& stages) {
  Piece& staying = candidates.is_spread ? candidates : queries;
  Piece& traveller = candidates.is_spread ? queries : candidates;
  staying = stages.dealt(std::move(staying));
  traveller = everywhere(std::move(traveller), stages);
  return StageList::combine(plan.node(), {std::move(queries), std::move(candidates)});
}

}  // namespace trawl::cluster
