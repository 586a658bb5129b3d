// Drops the columns that nothing above uses, and with them the work that computes them.
//
//   Aggregate sum(x)                             Aggregate sum(x)
//     Project x, z := f(y)                =>       Project x
//       Scan t (k, x, y)  filter: k > 0              Scan t (x)  filter: k > 0
//
// Does not drop a group key or a list that is unnested, which decide how many rows there are, nor
// a join unless it is sure to output each row of the side in use once.

#include <algorithm>
#include <map>

#include "optimize/patterns.h"
#include "optimize/rules.h"
#include "optimize/uniqueness.h"

namespace trawl {
namespace {

template <class Definition>
void keep_needed(std::vector<Definition>& definitions, const ColumnSet& needed) {
  std::erase_if(definitions, [&](const Definition& definition) {
    return !needed.contains(definition.column.id);
  });
}

void keep_needed(std::vector<Column>& columns, std::vector<std::vector<Expr>>& rows,
                 const ColumnSet& needed) {
  for (std::vector<Expr>& row : rows) {
    std::vector<Expr> kept;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (needed.contains(columns[i].id)) {
        kept.push_back(std::move(row[i]));
      }
    }
    row = std::move(kept);
  }
  std::erase_if(columns, [&](const Column& column) { return !needed.contains(column.id); });
}

Plan prune_scan(const plan::Scan& scan, const ColumnSet& needed) {
  const ColumnSet filtered = referenced_columns(scan.filters);
  plan::Scan pruned{scan.source, scan.alias, {}, {}, scan.filters, scan.limit, scan.options};
  for (const auto* columns : {&scan.columns, &scan.filter_columns}) {
    for (const plan::ScanColumn& column : *columns) {
      if (needed.contains(column.column.id)) {
        pruned.columns.push_back(column);
      } else if (filtered.contains(column.column.id)) {
        pruned.filter_columns.push_back(column);
      }
    }
  }
  return Plan(std::move(pruned));
}

class Pruner {
 public:
  // The result has those of `needed` that `plan` has, and perhaps more.
  Plan prune(const Plan& plan, const ColumnSet& needed) {
    if (const auto* scan = plan.as<plan::Scan>()) {
      return prune_scan(*scan, needed);
    }
    if (const auto* with = plan.as<plan::With>()) {
      const Plan body = prune(plan.input(1), needed);
      const auto used = shared_columns_.find(with->id);
      return used == shared_columns_.end()
                 ? body
                 : plan.with_inputs({prune(plan.input(0), ColumnSet(used->second)), body});
    }
    if (adds_nothing(plan, needed)) {
      return prune(plan.input(0), needed);
    }
    const Plan narrowed = without_unused_definitions(plan, needed);
    const bool passes_input_on = !plan.is<plan::Project>() && !plan.is<plan::Aggregate>() &&
                                 !plan.is<plan::UnionAll>() && !plan.is<plan::SharedScan>();
    ColumnSet used = passes_input_on ? needed : ColumnSet();
    for_each_expression(narrowed, [&](const Expr& expression) {
      if (expression.has_columns()) {
        used.insert(referenced_columns(expression));
      }
    });
    if (const auto* scan = plan.as<plan::SharedScan>()) {
      shared_columns_[scan->id].insert(used);
    }
    return map_inputs(narrowed, [&](const Plan& input) { return prune(input, used); });
  }

 private:
  // Whether the node outputs each row of its first input once, and no other column is needed.
  static bool adds_nothing(const Plan& plan, const ColumnSet& needed) {
    const auto* join = plan.as<plan::Join>();
    if (join == nullptr && !plan.is<plan::Window>()) {
      return false;
    }
    ColumnSet added = plan.column_set();
    added.erase(plan.input(0).column_set());
    return !added.intersects(needed) &&
           (join == nullptr || join->mark ||
            (join->kind == JoinKind::Left && matches_at_most_one(plan, JoinSide::Right)));
  }

  static Plan without_unused_definitions(const Plan& plan, const ColumnSet& needed) {
    if (needed.contains_all(plan.column_set())) {
      return plan;
    }
    plan::Node node = plan.node();
    if (auto* project = std::get_if<plan::Project>(&node)) {
      keep_needed(project->columns, needed);
    } else if (auto* aggregate = std::get_if<plan::Aggregate>(&node)) {
      keep_needed(aggregate->calls, needed);
      if (aggregate->calls.empty() && aggregate->groups.empty()) {
        return {};
      }
    } else if (auto* window = std::get_if<plan::Window>(&node)) {
      keep_needed(window->calls, needed);
      keep_needed(window->picks, needed);
      std::erase_if(window->aggregates, [&](const plan::WindowAggregate& aggregate) {
        return !needed.contains(aggregate.call.column.id);
      });
    } else if (auto* scan = std::get_if<plan::SharedScan>(&node)) {
      keep_needed(scan->columns, needed);
    } else if (auto* values = std::get_if<plan::Values>(&node)) {
      keep_needed(values->columns, values->rows, needed);
    } else if (auto* union_all = std::get_if<plan::UnionAll>(&node)) {
      keep_needed(union_all->columns, union_all->sources, needed);
    } else {
      return plan;
    }
    return plan.with_node(std::move(node));
  }

  // The columns of each definition that its scans read.
  std::map<SharedId, ColumnSet> shared_columns_;
};

}  // namespace

Plan column_pruning(const Plan& plan, RuleContext& /*context*/) {
  return Pruner().prune(plan, plan.column_set());
}

}  // namespace trawl
