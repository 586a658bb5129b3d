#include "exec/union_all.h"

#include <algorithm>
#include <iterator>

#include "exec/project.h"

namespace trawl {

Stream lower_union_all(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const plan::UnionAll& node = *plan.as<plan::UnionAll>();
  Stream stream{ids_of(demanded_columns(plan, demand))};
  for (size_t input = 0; input < plan.inputs().size(); ++input) {
    std::vector<Assignment> assignments;
    std::vector<Expr> values;
    for (size_t i = 0; i < node.columns.size(); ++i) {
      if (demand.columns.contains(node.columns[i].id)) {
        assignments.push_back({node.columns[i], node.sources[input][i]});
        values.push_back(node.sources[input][i]);
      }
    }
    Stream branch = lowering.lower_values(plan.input(input), std::move(values),
                                          filters_below(assignments, demand.filters));
    std::ranges::move(branch.pipelines, std::back_inserter(stream.pipelines));
  }
  return stream;
}

}  // namespace trawl
