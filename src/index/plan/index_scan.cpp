// Gives the filters of a scan to its table's indexes, and has them answer the text predicates that
// are left anywhere else as columns.
//
//   Filter body @@@ 'b' OR u.x > 0                   Filter _match2 OR u.x > 0
//     Join                                             Join
//       Scan t  filter: body @@@ 'a' AND k = 1   =>      Scan t (_match2)
//       Scan u                                             lookup: body @@@ 'a' AND k = 1
//                                                        Scan u
//
// A text predicate always uses its index, and beside one so does every scalar test. Otherwise a
// scalar test stays a filter unless a lookup costs less, as it does not for most of a table.

#include <algorithm>
#include <map>

#include "index/plan/lookup_cost.h"
#include "index/plan/search_columns.h"
#include "index/plan/text_calls.h"
#include "optimize/patterns.h"

namespace trawl::indexing {
namespace {

// One for each filter that indexes answer, but one for all the comparisons of a column, since two
// wide bounds may make a narrow range.
std::vector<LookupCandidate> find_candidates(const plan::Scan& scan, Lookups& lookups) {
  std::vector<LookupCandidate> candidates;
  std::map<ColumnId, size_t> bounded;
  for (const Expr& filter : scan.filters) {
    const Expr condition = as_condition(filter, scan);
    std::shared_ptr<Lookup> lookup = lookups.open(condition);
    if (lookup == nullptr) {
      continue;
    }
    if (condition.is<expr::Compare>()) {
      const ColumnId column = *referenced_columns(condition).begin();
      if (const auto [known, is_new] = bounded.try_emplace(column, candidates.size()); !is_new) {
        LookupCandidate& range = candidates[known->second];
        range.condition = make_and({range.condition, condition});
        range.lookup = lookups.open(range.condition);
        continue;
      }
    }
    candidates.push_back({condition, std::move(lookup)});
  }
  for (LookupCandidate& candidate : candidates) {
    candidate.selectivity = lookups.selectivity(*candidate.lookup);
  }
  return candidates;
}

AccessPath take_conditions(plan::Scan& scan, const TableIndexes& table,
                           const IndexPlanner& planner) {
  Lookups lookups = planner.lookups(table);
  std::vector<LookupCandidate> candidates = find_candidates(scan, lookups);
  AccessPath path = path_of(scan);
  const size_t worthwhile = count_worthwhile(
      candidates, path.nearest ? FoundRows::Masked : FoundRows::Fetched, planner.context());
  bool searches = false;
  for (const LookupCandidate& candidate : candidates) {
    for_each_text_predicate(candidate.condition, [&](const Expr& predicate) {
      path.add_search(predicate);
      searches = true;
    });
  }
  candidates.resize(searches ? candidates.size() : worthwhile);
  for (const LookupCandidate& candidate : candidates) {
    path.conditions.push_back(candidate.condition);
    path.selectivity *= candidate.selectivity;
  }
  const std::vector<Expr> answered = flatten_conjuncts(path.conditions);
  std::erase_if(scan.filters, [&](const Expr& filter) {
    return std::ranges::count(answered, as_condition(filter, scan)) > 0;
  });
  return path;
}

class AccessChooser {
 public:
  AccessChooser(IndexPlanner& planner, IdAllocator& ids) : planner_(planner), ids_(ids) {}

  Plan choose(const Plan& plan, bool is_joined) {
    const auto* original = plan.as<plan::Scan>();
    if (original == nullptr) {
      const bool joins = is_joined || plan.is<plan::Join>();
      return map_inputs(plan, [&](const Plan& input) { return choose(input, joins); });
    }
    const TableIndexes* table = planner_.table_of(*original);
    if (table == nullptr) {
      return plan;
    }
    plan::Scan scan = *original;
    AccessPath path = take_conditions(scan, *table, planner_);
    // An IndexedSource with no conditions can still look up the keys of a join.
    if (is_joined || !path.conditions.empty()) {
      planner_.set_path(scan, std::move(path));
    }
    for (Expr& filter : scan.filters) {
      filter = with_match_columns(filter, scan, *table);
    }
    return Plan(std::move(scan));
  }

 private:
  Expr with_match_columns(const Expr& filter, plan::Scan& scan, const TableIndexes& table) {
    return rewrite_bottom_up(filter, [&](const Expr& part) {
      const Expr condition = is_text_predicate(part) ? as_condition(part, scan) : part;
      if (planner_.lookups(table).search(condition) == nullptr) {
        return part;
      }
      return planner_.search_column(scan, condition, SearchColumn::Kind::Match, ids_).reference();
    });
  }

  IndexPlanner& planner_;
  IdAllocator& ids_;
};

}  // namespace

Plan IndexPlanner::index_scan(const Plan& plan, IdAllocator& ids) {
  SearchColumns columns(*this, ids);
  const Plan result =
      columns.rewrite(AccessChooser(*this, ids).choose(plan, /*is_joined=*/false),
                      [&](const Expr& part, std::vector<Plan>& inputs) -> std::optional<Expr> {
                        if (!columns.trace(part, inputs)) {
                          return std::nullopt;
                        }
                        return columns.bring_up(part, SearchColumn::Kind::Match, inputs);
                      });
  return sources_.empty() ? result : skip_uncovered_rows(result, *this);
}

Plan IndexPlanner::choose_lookups(plan::Scan scan, IdAllocator& ids) {
  return AccessChooser(*this, ids).choose(Plan(std::move(scan)), /*is_joined=*/false);
}

void IndexPlanner::add_lookups(plan::Scan& scan) {
  const TableIndexes* table = table_of(scan);
  if (table == nullptr || scan.filters.empty()) {
    return;
  }
  if (AccessPath path = take_conditions(scan, *table, *this); !path.conditions.empty()) {
    set_path(scan, std::move(path));
  }
}

}  // namespace trawl::indexing
