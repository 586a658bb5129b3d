#include "index/store/refresh.h"

#include <algorithm>

#include "index/build.h"
#include "storage/file_system.h"
#include "storage/iceberg/catalog/sqlstates.h"
#include "storage/iceberg/write/new_files.h"

namespace trawl::indexing {
namespace {

// A segment this large is worth a visit of its own, or is about as large as a build could make it.
size_t large_segment_bytes(const QueryContext& context) {
  return std::min<size_t>(64 << 20, context.memory->limit() / (64 * context.threads));
}

struct Kept {
  std::string name;
  SegmentPtr segment;
  int64_t used_rows = 0;
};

Coverage cover_with(const TableIndexes& table, std::span<const Kept> kept,
                    const QueryContext& context) {
  std::vector<SegmentPtr> segments;
  std::ranges::transform(kept, std::back_inserter(segments), &Kept::segment);
  return cover(table.files(context), segments);
}

// A segment is merged into the new rows if it has at most twice as many as they and the smaller
// ones together. So sizes grow geometrically, and a row is indexed again only a logarithmic number
// of times.
void keep_worthwhile(std::vector<Kept>& kept, const Coverage& coverage, size_t large_bytes) {
  for (const Part& part : coverage.parts) {
    std::ranges::find(kept, part.segment, &Kept::segment)->used_rows += part.rows.count;
  }
  int64_t new_rows = coverage.uncovered_rows;
  std::ranges::stable_sort(kept, {}, &Kept::used_rows);
  std::vector<Kept> worthwhile;
  for (Kept& one : kept) {
    const bool is_mostly_dead = 2 * one.used_rows < one.segment->entry_count();
    const bool is_small = one.used_rows <= 2 * new_rows && one.segment->size() < large_bytes;
    if (is_mostly_dead || is_small) {
      new_rows += one.used_rows;
    } else {
      worthwhile.push_back(std::move(one));
    }
  }
  kept = std::move(worthwhile);
}

class Refresh {
 public:
  Refresh(IndexStore& store, const IndexRecord& index, const QueryContext& context)
      : store_(store), index_(index), folder_(store.root_of(index), index.id), context_(context) {}

  // Returns what the column's new segments are to cover.
  Coverage plan(const ColumnIndex& column, size_t position) {
    std::vector<Kept> kept;
    for (const SegmentRecord& segment : index_.segments) {
      if (segment.column == position) {
        dropped_.push_back(segment.name);
        try {
          kept.push_back({segment.name, store_.open_segment(index_, segment, column, context_)});
        } catch (const Error&) {
          context_.cancellation->check();
        }
      }
    }
    keep_worthwhile(kept, cover_with(column.table(), kept, context_),
                    large_segment_bytes(context_));
    for (const Kept& one : kept) {
      std::erase(dropped_, one.name);
    }
    return cover_with(column.table(), kept, context_);
  }

  void build(const ColumnIndex& column, size_t position, std::span<const Gap> gaps,
             BuildProgress& progress) {
    const auto store = [&](const SegmentHeader& header, SegmentBuilder& builder) {
      SegmentRecord segment{position, iceberg::random_uuid()};
      if (store_.is_in_memory()) {
        segment.held = finish_in_memory(column, header, builder, store_.account());
      } else {
        folder_.write(segment.name, header, builder, context_);
      }
      const std::scoped_lock lock(mutex_);
      added_.push_back(std::move(segment));
    };
    build_segments(column, {gaps, nullptr, store, &progress.rows_done}, context_);
  }

  void adopt(size_t position, std::vector<std::string> names) {
    for (std::string& name : names) {
      added_.push_back({position, std::move(name)});
    }
  }

  void commit(const RecordFinder& find_record) {
    const auto change = [&](IndexRecords& records) {
      std::vector<SegmentRecord>& segments = find_record(records).segments;
      std::erase_if(segments, [&](const SegmentRecord& segment) {
        return std::ranges::count(dropped_, segment.name) > 0;
      });
      segments.insert(segments.end(), added_.begin(), added_.end());
    };
    store_.update(change, context_);
  }

  void discard() const {
    QueryContext steady = context_;
    steady.cancellation = std::make_shared<Cancellation>();
    for (const SegmentRecord& segment : added_) {
      if (!segment.held) {
        folder_.remove(segment.name, steady);
      }
    }
  }

 private:
  IndexStore& store_;
  const IndexRecord& index_;
  SegmentFolder folder_;
  const QueryContext& context_;
  std::vector<std::string> dropped_;
  std::mutex mutex_;
  std::vector<SegmentRecord> added_;
};

}  // namespace

void refresh_index(IndexStore& store, const IndexedTable& table, const IndexRecord& index,
                   const RecordFinder& find_record, BuildProgress& progress,
                   const RemoteBuilder& remote, const QueryContext& context) {
  const TableIndexesPtr opened = store.open(table, {&index, 1});
  check(opened != nullptr, "an index to refresh has its columns");
  const auto& columns = opened->indexes();
  std::optional<RootLock> lock;
  if (!store.is_in_memory()) {
    lock.emplace(store.root_of(index));
  }
  Refresh refresh(store, index, context);
  std::vector<Coverage> plans;
  for (size_t position = 0; position < columns.size(); ++position) {
    progress.rows_wanted +=
        plans.emplace_back(refresh.plan(*columns[position], position)).uncovered_rows;
  }
  try {
    for (size_t position = 0; position < columns.size(); ++position) {
      const ColumnIndex& column = *columns[position];
      if (remote) {
        refresh.adopt(position, remote(index, position, column, plans[position]));
      } else {
        refresh.build(column, position, plans[position].gaps, progress);
      }
    }
    refresh.commit(find_record);
  } catch (const Error& cause) {
    if (cause.sqlstate() != sqlstate::statement_completion_unknown.code) {
      refresh.discard();
    }
    throw;
  }
  if (lock && (is_remote(store.root_of(index)) || lock->try_to_be_alone())) {
    store.collect_garbage(store.root_of(index), context);
  }
}

}  // namespace trawl::indexing
