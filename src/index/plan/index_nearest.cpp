// Has a vector index find the rows that a top-k by distance, or a nearest join, will keep.
//
//   TopK 10  order: v <-> q                 TopK 10  order: v <-> q
//     Scan t  filter: x > 0          =>       Scan t  filter: x > 0  nearest: 10
//
// Where rows can be dropped after the scan, a copy of the plan first tells which rows pass. The
// same node serves many queries:
//
//   NearestJoin 10  d := v <-> q.v          Join on: address
//     q                                       SemiJoin t, u
//     SemiJoin t, u                  =>       IndexSearch t  for: q.v  among: address
//                                               q
//                                               SemiJoin t', u'
//
// Does not fire across a limit, an aggregate or a window, so what re-ranks a set of candidates is
// exact; nor for a plan that may not give the same rows twice; nor for a nearest join with
// conditions.

#include <algorithm>

#include "index/plan/nearest_key.h"
#include "optimize/patterns.h"
#include "plan/join_kind.h"

namespace trawl::indexing {
namespace {

Plan replace(const Plan& plan, const Plan& old, const Plan& replacement) {
  return plan.identity() == old.identity() ? replacement : map_inputs(plan, [&](const Plan& input) {
    return replace(input, old, replacement);
  });
}

// Whether a row less in the plan at hand can only mean a row less in the result.
enum class Polarity : uint8_t { Positive, Unknown };

class NearestPlanner {
 public:
  NearestPlanner(IndexPlanner& planner, IdAllocator& ids) : planner_(planner), ids_(ids) {}

  Plan rewrite(const Plan& plan, Polarity polarity) {
    const auto* join = plan.as<plan::Join>();
    size_t number = 0;
    const Plan node = map_inputs(plan, [&](const Plan& input) {
      const JoinSide other = number++ == 0 ? JoinSide::Right : JoinSide::Left;
      const bool is_negative = (join != nullptr && preserves_unmatched(join->kind, other)) ||
                               (plan.is<plan::With>() && number == 1);
      return rewrite(input, is_negative ? Polarity::Unknown : polarity);
    });
    if (const auto* top_k = node.as<plan::TopK>()) {
      return search_for(node, *top_k, polarity);
    }
    const auto* nearest = node.as<plan::NearestJoin>();
    return nearest != nullptr ? search_for(node, *nearest, polarity) : node;
  }

 private:
  std::optional<NearestPath> choose_path(const NearestKey& found, uint64_t count, TiedRows ties,
                                         Polarity polarity) const {
    const plan::Scan& scan = *found.scan.as<plan::Scan>();
    const TableIndexes* table = planner_.table_of(scan);
    const auto index = table != nullptr ? find_vector_index(*table, found) : std::nullopt;
    if (!index || count == 0 || count > most_top_rows) {
      return std::nullopt;
    }
    std::vector<Expr> arguments = found.key.value.arguments();
    arguments[1 - found.query_argument] = as_condition(arguments[1 - found.query_argument], scan);
    arguments[found.query_argument] = make_column(query_column(*table), found.query().type());
    const IndexSettings settings = planner_.settings_for(scan);
    return NearestPath{
        .index = *index,
        .distance = found.key.value.with_arguments(std::move(arguments)),
        .nulls = found.key.nulls,
        .goal = {found.measure, count, ties, settings.nprobes, settings.refine_factor},
        .uncovered = polarity == Polarity::Positive ? settings.top_level : UncoveredRows::Search};
  }

  // `rows`, in which each input of a union that an index can search keeps only its own top rows.
  Plan search_inputs(const Plan& rows, const plan::TopK& top_k, Polarity polarity) {
    const auto with_keys_over = [&](const Substitution& definitions) {
      plan::TopK below{top_k.keys, top_k.count + top_k.offset};
      for (SortKey& key : below.keys) {
        key.value = substitute(key.value, definitions);
      }
      return below;
    };
    if (const auto* project = rows.as<plan::Project>()) {
      return map_inputs(rows, [&](const Plan& input) {
        return search_inputs(input, with_keys_over(definitions_of(project->columns)), polarity);
      });
    }
    const auto* all = rows.as<plan::UnionAll>();
    if (all == nullptr) {
      return rows;
    }
    auto sources = all->sources.begin();
    return map_inputs(rows, [&](const Plan& input) {
      Substitution definitions;
      for (size_t i = 0; i < all->columns.size(); ++i) {
        definitions.emplace(all->columns[i].id, (*sources)[i]);
      }
      ++sources;
      const Plan top(with_keys_over(definitions), {input});
      const Plan searched = search_for(top, *top.as<plan::TopK>(), polarity);
      return searched.identity() == top.identity() ? input : searched;
    });
  }

  Plan search_for(const Plan& plan, const plan::TopK& top_k, Polarity polarity) {
    const std::optional<NearestKey> found =
        top_k.count > 0 ? trace_nearest_key(plan.input(), top_k.keys[0], {}) : std::nullopt;
    const TiedRows ties = top_k.keys.size() > 1 ? TiedRows::KeepAll : TiedRows::KeepFirst;
    std::optional<NearestPath> nearest =
        found ? choose_path(*found, top_k.count + top_k.offset, ties, polarity) : std::nullopt;
    if (!found) {
      return map_inputs(plan, [&](const Plan& rows) {
        return is_volatile(plan) ? rows : search_inputs(rows, top_k, polarity);
      });
    }
    if (!nearest || is_volatile(plan)) {
      return plan;
    }
    if (found->is_filtered_later) {
      const Column distance = ids_.make_column(TypeId::Float64, "distance");
      const Plan rows = search(Plan(), plan.input(), *found, std::move(*nearest), distance);
      return make_selection(plan.with_inputs({rows}), plan.columns());
    }
    plan::Scan scan = *found->scan.as<plan::Scan>();
    AccessPath path = path_of(scan);
    nearest->query = found->query();
    path.nearest = std::move(nearest);
    planner_.set_path(scan, std::move(path));
    // Lookups pay sooner when they only make a mask.
    return replace(plan, found->scan, planner_.choose_lookups(std::move(scan), ids_));
  }

  Plan search_for(const Plan& plan, const plan::NearestJoin& join, Polarity polarity) {
    const std::optional<NearestKey> found =
        trace_nearest_key(plan.input(1), {join.distance.value, join.direction, join.nulls},
                          plan.input(0).column_set());
    std::optional<NearestPath> nearest =
        found ? choose_path(*found, join.count, TiedRows::KeepAll, polarity) : std::nullopt;
    if (!found || !nearest || !join.conditions.empty() || is_volatile(plan.input(1))) {
      return plan;
    }
    return search(plan.input(0), plan.input(1), *found, std::move(*nearest), join.distance.column);
  }

  // The pairs of each query with those of `rows` that the index finds for it.
  Plan search(const Plan& queries, const Plan& rows, const NearestKey& found, NearestPath nearest,
              const Column& distance) {
    const plan::Scan& scan = *found.scan.as<plan::Scan>();
    const TableIndexes& table = *planner_.table_of(scan);
    const auto [addressed, address] = with_addresses(rows, found, table.offset_field(), ids_);
    plan::Scan searched{table.source()};
    planner_.set_path(searched, {.nearest = std::move(nearest)});
    const Column hit = ids_.make_column(address.column.type, "hit");
    plan::IndexSearch node{searched.source, scan.alias,           found.query(),
                           std::nullopt,    {hit, address.field}, distance};
    std::vector<Plan> inputs{queries};
    if (found.is_filtered_later || !scan.filters.empty() || !path_of(scan).conditions.empty()) {
      inputs.push_back(copy_with_new_ids(make_selection(addressed, {&address.column, 1}), ids_));
      node.allowed = inputs.back().columns()[0].reference();
    }
    const Plan hits(std::move(node), std::move(inputs));

    const size_t stored =
        table.source()->schema().fields.size() - table.source()->hidden_field_count();
    const auto is_stored = [&](const plan::ScanColumn& column) { return column.field < stored; };
    if (rows.is<plan::Scan>() && std::ranges::all_of(scan.columns, is_stored) &&
        table.source()->address_field() == address.field) {
      return Plan(plan::Take{table.source(), scan.alias, hit.reference(), scan.columns}, {hits});
    }
    const Expr is_hit = make_compare(CompareOp::Equal, address.column.reference(), hit.reference());
    return Plan(plan::Join{JoinKind::Inner, {is_hit}}, {addressed, hits});
  }

  IndexPlanner& planner_;
  IdAllocator& ids_;
};

}  // namespace

Plan IndexPlanner::index_nearest(const Plan& plan, IdAllocator& ids) {
  return NearestPlanner(*this, ids).rewrite(plan, Polarity::Positive);
}

}  // namespace trawl::indexing
