#include "exec/nearest/nearest_join.h"

#include "exec/collect.h"
#include "exec/concatenate.h"
#include "exec/morsel_source.h"
#include "exec/nearest/nearest_pairs.h"

namespace trawl {
namespace {

// The columns of `input` that are demanded, and after them the others among `used`.
std::vector<Column> read_columns(const Plan& input, const Demand& demand, ColumnSet used) {
  std::vector<Column> columns = demanded_columns(input, demand);
  used.erase(demand.columns);
  std::ranges::copy(demanded_columns(input, {used}), std::back_inserter(columns));
  return columns;
}

}  // namespace

Stream lower_nearest_join(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const plan::NearestJoin& join = *plan.as<plan::NearestJoin>();
  const QueryContext& context = lowering.context();
  ColumnSet used = referenced_columns(join.conditions);
  used.insert(referenced_columns(join.distance.value));
  const std::vector<Column> query_columns = read_columns(plan.input(0), demand, used);
  const std::vector<Column> candidate_columns = read_columns(plan.input(1), demand, used);

  std::vector<ColumnId> layout = ids_of(demanded_columns(plan.input(0), demand));
  const size_t repeated_count = layout.size();
  const std::vector<ColumnId> kept = ids_of(demanded_columns(plan.input(1), demand));
  layout.insert(layout.end(), kept.begin(), kept.end());
  layout.push_back(join.distance.column.id);

  std::vector<Batch> queries = collect(
      lowering.lower_values(plan.input(0), references_to(query_columns), demand.filters), lowering);
  if (queries.empty() || join.count == 0) {
    return {std::move(layout)};
  }
  const NearestQueries shared(join, concatenate(std::move(queries), context), ids_of(query_columns),
                              ids_of(candidate_columns), kept.size(), context);
  lowering.note("queries", std::to_string(shared.queries.size));
  const auto selectors =
      lowering.drain(lowering.lower_values(plan.input(1), references_to(candidate_columns)),
                     [&] { return std::make_unique<PairSelector>(shared); });
  const auto pairs = std::make_shared<NearestPairs>(PairSelector::merge(shared, selectors));

  Batch repeated = shared.queries;
  repeated.columns.resize(repeated_count);
  const auto read = [pairs, repeated](size_t first, size_t count) {
    Batch batch = repeated.take(Rows(pairs->queries).subspan(first, count));
    std::ranges::move(pairs->candidates.slice(first, count).columns,
                      std::back_inserter(batch.columns));
    batch.columns.push_back(pairs->distances.slice(first, count));
    return batch;
  };
  return Stream::from(make_range_source(pairs->queries.size(), context, read), std::move(layout));
}

}  // namespace trawl
