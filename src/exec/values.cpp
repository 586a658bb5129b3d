#include "exec/values.h"

#include "column/vector_builder.h"
#include "exec/morsel_source.h"
#include "expr/evaluator.h"

namespace trawl {

Stream lower_constant_rows(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const plan::Values& values = *plan.as<plan::Values>();
  const QueryContext& context = lowering.context();
  std::vector<ColumnId> layout = ids_of(demanded_columns(plan, demand));
  if (values.rows.empty()) {
    return {std::move(layout)};
  }

  Batch batch{{}, values.rows.size()};
  for (size_t i = 0; i < values.columns.size(); ++i) {
    if (!demand.columns.contains(values.columns[i].id)) {
      continue;
    }
    VectorBuilder builder(values.columns[i].type, context.memory);
    for (const std::vector<Expr>& row : values.rows) {
      if (const Value* literal = row[i].literal()) {
        builder.append_value(*literal);
      } else {
        context.cancellation->check();
        builder.append_value(evaluate_constant(row[i], context));
      }
    }
    batch.columns.push_back(builder.finish());
  }
  return Stream::from(make_batch_source({std::move(batch)}, context), std::move(layout));
}

}  // namespace trawl
