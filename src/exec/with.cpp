#include "exec/with.h"

#include <algorithm>
#include <mutex>

#include "exec/morsel_source.h"
#include "exec/project.h"
#include "exec/spill/spilled_rows.h"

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

// In memory if they fit, and else on disk.
SharedRows keep_rows(Stream stream, std::vector<ColumnId> layout, Lowering& lowering) {
  struct Written {
    MorselPosition position;
    SpillFile::Block block;
    size_t weight;
  };
  const auto file = std::make_shared<SpillFile>(lowering.spill_space()->directory());
  std::mutex mutex;
  std::vector<Written> written;
  const auto write = [&](const std::vector<Collector::Chunk>& chunks, const QueryContext& context) {
    for (const auto& [position, rows] : chunks) {
      context.cancellation->check();
      const SpillFile::Block block = file->write(rows);
      const std::scoped_lock lock(mutex);
      written.push_back({position, block, weight_of(rows)});
    }
  };
  const QueryContext& context = lowering.context();
  if (auto batches = collect_or_overflow(std::move(stream), lowering, write)) {
    return {std::move(layout),
            [rows = std::move(*batches), &context] { return make_batch_source(rows, context); }};
  }
  lowering.note("spilled bytes", std::to_string(file->size()));
  std::ranges::stable_sort(written, {}, &Written::position);
  SpilledRows spilled;
  for (const Written& chunk : written) {
    spilled.add(file, chunk.block, chunk.weight);
  }
  return {std::move(layout), [rows = std::move(spilled), &context] { return rows.read(context); }};
}

}  // namespace

Stream lower_with(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const SharedId id = plan.as<plan::With>()->id;
  Demand shared;
  if (find_shared_scans(plan.input(1), id, shared.columns)) {
    const std::vector<Column> columns = demanded_columns(plan.input(0), shared);
    SharedRows rows = keep_rows(lowering.lower_values(plan.input(0), references_to(columns)),
                                ids_of(columns), lowering);
    lowering.shared_rows()[id] = std::move(rows);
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
  Stream stream = Stream::from(rows.read(), rows.layout);
  add_projection(stream, std::move(values), lowering.context());
  stream.layout = ids_of(demanded_columns(plan, demand));
  return stream;
}

}  // namespace trawl
