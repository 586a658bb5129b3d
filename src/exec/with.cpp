#include "exec/with.h"

#include "exec/collect.h"
#include "exec/morsel_source.h"
#include "exec/project.h"

namespace trawl {
namespace {

// Adds the definition's columns that scans in `plan` read, and returns whether there is any scan.
bool find_shared_scans(const Plan& plan, SharedId id, ColumnSet& columns) {
  const auto* scan = plan.as<plan::SharedScan>();
  bool found = scan != nullptr && scan->id == id;
  if (found) {
    for (const Assignment& assignment : scan->columns) {
      columns.insert(referenced_columns(assignment.value));
    }
  }
  for (const Plan& input : plan.inputs()) {
    found |= find_shared_scans(input, id, columns);
  }
  return found;
}

}  // namespace

Stream lower_with(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const SharedId id = plan.as<plan::With>()->id;
  Demand shared;
  if (find_shared_scans(plan.input(1), id, shared.columns)) {
    const std::vector<Column> columns = demanded_columns(plan.input(0), shared);
    std::vector<Batch> batches =
        collect(lowering.lower_values(plan.input(0), references_to(columns)), lowering);
    lowering.shared_rows()[id] = {ids_of(columns), std::move(batches)};
  }
  Stream body = lowering.lower(plan.input(1), demand);
  lowering.shared_rows().erase(id);
  return body;
}

Stream lower_shared_scan(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const plan::SharedScan& scan = *plan.as<plan::SharedScan>();
  const auto found = lowering.shared_rows().find(scan.id);
  check(found != lowering.shared_rows().end(), "a shared scan is inside its With");
  const SharedRows& rows = found->second;

  std::vector<Expr> values;
  for (const auto& [column, value] : scan.columns) {
    if (demand.columns.contains(column.id)) {
      values.push_back(value);
    }
  }
  Stream stream = Stream::from(make_batch_source(rows.batches, lowering.context()), rows.layout);
  add_projection(stream, std::move(values), lowering.context());
  stream.layout = ids_of(demanded_columns(plan, demand));
  return stream;
}

}  // namespace trawl
