#include "exec/sort/sort.h"

#include "exec/collect.h"
#include "exec/sort/sorted_rows.h"

namespace trawl {

Stream lower_sort(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const std::vector<Column> columns = demanded_columns(plan, demand);
  ExprList values(references_to(columns));
  const std::vector<SortColumn> keys = add_sort_keys(plan.as<plan::Sort>()->keys, values);

  std::vector<Batch> batches =
      collect(lowering.lower_values(plan.input(), values.values(), demand.filters), lowering);
  if (batches.empty()) {
    return {ids_of(columns)};
  }
  const QueryContext& context = lowering.context();
  return Stream::from(
      make_sorted_source(SortedRows(std::move(batches), keys, context), columns.size(), 0, context),
      ids_of(columns));
}

}  // namespace trawl
