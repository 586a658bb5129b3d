#include "index/plan/index_planner.h"

#include <algorithm>

namespace trawl::indexing {

TableIndexesPtr IndexPlanner::find_table(const plan::Scan& scan) const {
  if (const IndexedSource* source = indexed_source(scan)) {
    return source->table();
  }
  const auto found = std::ranges::find(tables_, scan.source, &TableIndexes::source);
  return found != tables_.end() ? *found : nullptr;
}

const TableIndexes* IndexPlanner::table_of(const plan::Scan& scan) const {
  return settings_for(scan).use_index ? find_table(scan).get() : nullptr;
}

IndexSettings IndexPlanner::settings_for(const plan::Scan& scan) const {
  const ScanOptions& options = scan.options;
  const bool skips = options.fast_search.value_or(settings_.top_level == UncoveredRows::Skip);
  return {options.use_index.value_or(settings_.use_index),
          skips ? UncoveredRows::Skip : UncoveredRows::Search,
          options.nprobes.value_or(settings_.nprobes),
          options.refine_factor.value_or(settings_.refine_factor)};
}

void IndexPlanner::set_path(plan::Scan& scan, AccessPath path) {
  TableIndexesPtr table = find_table(scan);
  // Plans are equal only if their sources are the same objects, and equal subplans can be shared.
  for (const std::shared_ptr<const IndexedSource>& source : sources_) {
    if (source->table() == table && source->path() == path) {
      scan.source = source;
      return;
    }
  }
  scan.source =
      sources_.emplace_back(std::make_shared<IndexedSource>(std::move(table), std::move(path)));
}

Column IndexPlanner::search_column(plan::Scan& scan, const Expr& predicate, SearchColumn::Kind kind,
                                   IdAllocator& ids) {
  AccessPath path = path_of(scan);
  const size_t search = path.add_search(predicate);
  set_path(scan, std::move(path));
  const size_t field = indexed_source(scan)->field_of({search, kind});
  const auto known = std::ranges::find(scan.columns, field, &plan::ScanColumn::field);
  if (known != scan.columns.end()) {
    return known->column;
  }
  const Field& added = scan.source->schema().fields[field];
  scan.columns.push_back({ids.make_column(added.type, added.name), field});
  return scan.columns.back().column;
}

AccessPath path_of(const plan::Scan& scan) {
  const IndexedSource* source = indexed_source(scan);
  return source != nullptr ? source->path() : AccessPath();
}

}  // namespace trawl::indexing
