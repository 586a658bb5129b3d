// CREATE INDEX and REINDEX: brings an index up to a snapshot of its table.

#pragma once

#include <functional>

#include "index/store/index_store.h"

namespace trawl::indexing {

// Any thread may read it while a refresh runs.
struct BuildProgress {
  std::atomic<int64_t> rows_done = 0;
  std::atomic<int64_t> rows_wanted = 0;
};

// Finds the index's record among those that are about to be committed, or adds it. It may throw.
using RecordFinder = std::function<IndexRecord&(IndexRecords&)>;

// Has other processes write the segments for the gaps of the index's column at `position`, and
// returns their names. Files that they wrote and it does not name are garbage, and do no harm.
using RemoteBuilder = std::function<std::vector<std::string>(
    const IndexRecord& index, size_t position, const ColumnIndex& column, const Coverage& wanted)>;

// Indexes the rows that no sound segment covers, together with those of segments that are small or
// mostly dead, which then go. The index changes in one step, or not at all. `remote` may be null.
void refresh_index(IndexStore& store, const IndexedTable& table, const IndexRecord& index,
                   const RecordFinder& find_record, BuildProgress& progress,
                   const RemoteBuilder& remote, const QueryContext& context);

}  // namespace trawl::indexing
