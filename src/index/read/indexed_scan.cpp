#include "index/read/indexed_scan.h"

#include <algorithm>

#include "index/read/row_sets.h"
#include "index/read/row_sources.h"
#include "index/read/top_rows.h"

namespace trawl::indexing {
namespace {

// A scan wins once about one row in this many is wanted, and sooner if it has filters to prune by.
constexpr int64_t dense_spacing = 8;
constexpr int64_t filtered_dense_spacing = 64;

bool is_worth_scanning(const Completion& completion, const RowBitmap& rows, int64_t table_rows) {
  const auto is_stored = [](const Completion::Column& column) { return column.field.has_value(); };
  if (std::ranges::none_of(completion.columns, is_stored)) {
    return false;
  }
  return rows.count() >
         table_rows / (completion.filters.empty() ? dense_spacing : filtered_dense_spacing);
}

}  // namespace

std::unique_ptr<BatchSource> scan_with_indexes(const TableIndexes& table, IndexedRead read,
                                               const QueryContext& context) {
  if (const auto top = std::exchange(read.top, std::nullopt); top && top->count <= most_top_rows) {
    return scan_top_rows(table, std::move(read), *top, context);
  }
  std::optional<RowBitmap> rows = intersect(read.lookups);
  Completion completion(table, read);
  const std::optional<uint64_t> limit = read.request.limit;
  if (!rows) {
    return scan_rows(std::move(completion), std::nullopt, limit, context);
  }
  const bool stops_early = limit && completion.filters.empty();
  return !stops_early && is_worth_scanning(completion, *rows, table.row_end(context))
             ? scan_rows(std::move(completion), std::move(rows), limit, context)
             : fetch_rows(std::move(completion), std::move(*rows), limit, context);
}

RowBitmap passing_rows(const TableIndexes& table, IndexedRead read, const QueryContext& context) {
  std::vector<ScanRequest::Column>& columns = read.request.columns;
  uint32_t unused = 0;
  for (const ScanRequest::Column& column : columns) {
    unused = std::max(unused, static_cast<uint32_t>(column.id) + 1);
  }
  columns.insert(columns.begin(), {ColumnId{unused}, table.offset_field()});
  read.request.output_count = 1;
  read.request.limit.reset();
  return collect_rows(*scan_with_indexes(table, std::move(read), context), context.memory, context);
}

}  // namespace trawl::indexing
