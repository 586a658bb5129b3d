// Holds all queries and asks the source for their neighbors at once, so that rows which no index
// covers are read only once.

#include "exec/nearest/index_search.h"

#include "exec/collect.h"
#include "exec/concatenate.h"
#include "exec/expr_list.h"
#include "exec/morsel_source.h"
#include "plan/nearest_source.h"

namespace trawl {
namespace {

Array<int64_t> read_addresses(const Plan& input, const Expr& address, Lowering& lowering) {
  Array<int64_t> addresses(lowering.context().memory);
  for (const Batch& batch : collect(lowering.lower_values(input, {address}), lowering)) {
    addresses.append({batch.columns[0].values<int64_t>(), batch.size});
  }
  return addresses;
}

}  // namespace

Stream lower_index_search(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const plan::IndexSearch& search = *plan.as<plan::IndexSearch>();
  const QueryContext& context = lowering.context();
  const std::vector<Column> repeated = demanded_columns(plan.input(0), demand);
  std::vector<ColumnId> layout = ids_of(repeated);
  layout.insert(layout.end(), {search.address.column.id, search.distance.id});

  ExprList values(references_to(repeated));
  const size_t query = values.add(search.query);
  std::vector<Batch> batches =
      collect(lowering.lower_values(plan.input(0), values.values(), demand.filters), lowering);
  if (batches.empty()) {
    return {std::move(layout)};
  }
  Batch queries = concatenate(std::move(batches), context);
  const Array<int64_t> allowed =
      search.allowed ? read_addresses(plan.input(1), *search.allowed, lowering) : Array<int64_t>();
  const auto found = std::make_shared<Neighbors>(
      dynamic_cast<const NearestSource&>(*search.source)
          .find_neighbors(
              queries.columns[query],
              search.allowed ? std::optional(allowed.first(allowed.size())) : std::nullopt,
              context));
  for (auto& [name, value] : found->details) {
    lowering.note(std::move(name), std::move(value));
  }

  queries.columns.resize(repeated.size());
  const auto read = [found, queries](size_t first, size_t count) {
    Batch batch = queries.take(Rows(found->queries).subspan(first, count));
    batch.columns.push_back(found->addresses.slice(first, count));
    batch.columns.push_back(found->distances.slice(first, count));
    return batch;
  };
  return Stream::from(make_range_source(found->queries.size(), context, read), std::move(layout));
}

}  // namespace trawl
