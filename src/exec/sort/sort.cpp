#include "exec/sort/sort.h"

#include "exec/sort/external_sort.h"
#include "exec/spill/in_turn.h"

namespace trawl {

Stream lower_sort(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const std::vector<Column> columns = demanded_columns(plan, demand);
  ExprList values(references_to(columns));
  const std::vector<SortColumn> keys = add_sort_keys(plan.as<plan::Sort>()->keys, values);

  const QueryContext& context = lowering.context();
  const auto external =
      std::make_shared<ExternalSort>(keys, values.values().size(), *lowering.spill_space());
  std::optional<std::vector<Batch>> batches =
      collect_or_overflow(lowering.lower_values(plan.input(), values.values(), demand.filters),
                          lowering, external->overflow());
  const auto output = [layout = ids_of(columns), &context](SortedRows sorted) {
    return Stream::from(make_sorted_source(std::move(sorted), layout.size(), 0, context), layout);
  };
  if (batches) {
    return batches->empty() ? Stream{ids_of(columns)}
                            : output(SortedRows(std::move(*batches), keys, context));
  }
  lowering.note("spilled bytes", std::to_string(external->spilled_bytes()));
  const auto next_part = [external, output](Lowering& own) {
    std::optional<SortedRows> sorted = external->next(own.context());
    return sorted ? std::optional(output(std::move(*sorted))) : std::nullopt;
  };
  return run_in_turn(next_part, ids_of(columns), context);
}

}  // namespace trawl
