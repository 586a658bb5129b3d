#include "exec/sort/sorted_rows.h"

#include "exec/concatenate.h"
#include "exec/morsel_source.h"
#include "exec/sort/radix_sort.h"

namespace trawl {

SortedRows::SortedRows(std::vector<Batch> batches, std::span<const SortColumn> keys,
                       const QueryContext& context, size_t limit)
    : rows(concatenate(std::move(batches), context)),
      order(sort_rows(rows, keys, context, limit)) {}

std::shared_ptr<BatchSource> make_sorted_source(SortedRows sorted, size_t columns, size_t offset,
                                                const QueryContext& context) {
  sorted.rows.columns.resize(columns);
  const size_t size = sorted.size() - std::min(offset, sorted.size());
  return make_range_source(
      size, context,
      [offset, kept = std::make_shared<SortedRows>(std::move(sorted))](size_t first, size_t count) {
        return kept->rows.take(kept->range(offset + first, count));
      });
}

}  // namespace trawl
