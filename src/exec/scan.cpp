#include "exec/scan.h"

#include "exec/progress.h"

namespace trawl {

Stream lower_scan(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const plan::Scan& scan = *plan.as<plan::Scan>();
  ScanRequest request{.filters = scan.filters, .limit = scan.limit};

  ColumnSet tested = referenced_columns(scan.filters);
  for (const ColumnFilter& filter : demand.filters) {
    if (plan.column_set().contains(filter.column)) {
      request.runtime_filters.push_back(filter);
      tested.insert(filter.column);
    }
  }

  std::vector<ColumnId> layout;
  for (const auto& [column, field] : scan.columns) {
    if (demand.columns.contains(column.id)) {
      request.columns.push_back({column.id, field});
      layout.push_back(column.id);
    }
  }
  request.output_count = layout.size();
  tested.erase(ColumnSet(layout));
  for (const auto* columns : {&scan.columns, &scan.filter_columns}) {
    for (const auto& [column, field] : *columns) {
      if (tested.contains(column.id)) {
        request.columns.push_back({column.id, field});
      }
    }
  }

  std::shared_ptr<BatchSource> source = scan.source->scan(std::move(request), lowering.context());
  lowering.progress().track(*scan.source, source);
  return Stream::from(std::move(source), std::move(layout));
}

}  // namespace trawl
