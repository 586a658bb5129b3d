#include "storage/iceberg/snapshot_scan.h"

#include <algorithm>

#include "storage/iceberg/open_files.h"
#include "storage/iceberg/pruning.h"
#include "storage/memory/morsel_scan.h"
#include "storage/parquet/parquet_scan.h"

namespace trawl::iceberg {
namespace {

// Empty if data files must be read to tell.
std::optional<uint64_t> count_live_rows(std::span<const LiveFile> files, const DeleteSets& deletes,
                                        const QueryContext& context) {
  uint64_t total = 0;
  for (const LiveFile& file : files) {
    context.cancellation->check();
    const std::optional<int64_t> rows = deletes.count_live_rows(*file.entry);
    if (!rows) {
      return std::nullopt;
    }
    total += *rows;
  }
  return total;
}

std::unique_ptr<BatchSource> scan_no_columns(uint64_t rows, ScanRequest request,
                                             const QueryContext& context) {
  const size_t morsels = (rows + max_morsel_rows - 1) / max_morsel_rows;
  return scan_morsels(std::move(request), context, rows, morsels, [rows](size_t number) {
    return Morsel{number, std::min<size_t>(max_morsel_rows, rows - (number * max_morsel_rows))};
  });
}

class SnapshotScan final : public BatchSource {
 public:
  SnapshotScan(const SnapshotFiles& snapshot, std::span<const SourceColumn> all_columns,
               ScanRequest request, DeletedRows deleted_rows, RowFilter row_filter,
               const QueryContext& context) {
    // Each file is opened with the requested columns alone.
    std::vector<SourceColumn> columns;
    for (ScanRequest::Column& column : request.columns) {
      columns.push_back(all_columns[column.field]);
      column.field = columns.size() - 1;
    }
    const bool needs_deletes =
        deleted_rows == DeletedRows::Skip || has_column(columns, MetadataColumn::Deleted);
    const Table& table = snapshot.table();
    Pruner pruner(table, columns, request, context);
    std::vector<LiveFile> files = choose_files(snapshot, pruner, context);
    DeleteIndex index = snapshot.index_deletes(
        [&](const ManifestFile& manifest) {
          return needs_deletes && !files.empty() && pruner.may_match(manifest);
        },
        context);
    if (request.limit && request.filters.empty() && request.runtime_filters.empty()) {
      keep_enough(files, index, *request.limit);
    }
    const DeleteSets deletes(table, std::move(index), files, context);
    if (deletes.file_count() > 0) {
      details_.emplace_back("delete files", std::to_string(deletes.file_count()));
    }
    if (columns.empty()) {
      if (const std::optional<uint64_t> rows = count_live_rows(files, deletes, context)) {
        scan_ = scan_no_columns(*rows, std::move(request), context);
        return;
      }
    }
    if (deletes.file_count() > 0 && deleted_rows == DeletedRows::Skip) {
      filter_deleted_rows(request, columns);
    }
    set_ = empty_file_set(snapshot, columns);
    set_.files = open_files(table, files, columns, &deletes, context);
    scan_ = pq::scan_files(set_, std::move(request), row_filter, context);
  }

  size_t max_cursors() const override { return scan_->max_cursors(); }
  std::unique_ptr<BatchCursor> open_cursor() override { return scan_->open_cursor(); }
  std::optional<double> progress() const override { return scan_->progress(); }

  Details details() const override {
    Details lines = scan_->details();
    lines.insert(lines.begin(), details_.begin(), details_.end());
    return lines;
  }

 private:
  std::vector<LiveFile> choose_files(const SnapshotFiles& snapshot, Pruner& pruner,
                                     const QueryContext& context) {
    const std::span<const DataManifest> manifests = snapshot.manifests();
    std::vector<size_t> wanted;
    uint64_t file_count = 0;
    for (size_t i = 0; i < manifests.size(); ++i) {
      file_count += manifests[i].file_count;
      if (pruner.may_match(manifests[i])) {
        wanted.push_back(i);
      }
    }
    const std::vector<LiveFile> candidates = snapshot.files_of(wanted, context);
    std::span<const LiveFile> rest = candidates;
    std::vector<LiveFile> files;
    for (const size_t i : wanted) {
      const ManifestPtr manifest = snapshot.entries_of(i);
      pruner.select(manifest, rest.first(manifest->entries.size()), files);
      rest = rest.subspan(manifest->entries.size());
    }
    details_ = {{"manifests skipped",
                 fmt::format("{} of {}", manifests.size() - wanted.size(), manifests.size())},
                {"files skipped by manifests",
                 fmt::format("{} of {}", file_count - files.size(), file_count)}};
    return files;
  }

  static void keep_enough(std::vector<LiveFile>& files, const DeleteIndex& index, uint64_t rows) {
    size_t kept = 0;
    for (uint64_t certain = 0; kept < files.size() && certain < rows; ++kept) {
      const ManifestEntry& entry = *files[kept].entry;
      certain += index.deletes_of(entry).empty() ? entry.file.record_count : 0;
    }
    files.resize(kept);
  }

  // As the first filter, it guards all that can fail.
  static void filter_deleted_rows(ScanRequest& request, std::vector<SourceColumn>& columns) {
    uint32_t unused = 0;
    for (const ScanRequest::Column& column : request.columns) {
      unused = std::max(unused, static_cast<uint32_t>(column.id) + 1);
    }
    request.columns.push_back({ColumnId{unused}, columns.size()});
    columns.push_back({{"_deleted", TypeId::Boolean, false}, MetadataColumn::Deleted});
    request.filters.insert(
        request.filters.begin(),
        make_compare(CompareOp::Equal, make_column(ColumnId{unused}, TypeId::Boolean),
                     make_boolean(false)));
  }

  Details details_;
  pq::FileSet set_;
  std::unique_ptr<BatchSource> scan_;
};

}  // namespace

std::unique_ptr<BatchSource> scan_snapshot(const SnapshotFiles& snapshot,
                                           std::span<const SourceColumn> columns,
                                           ScanRequest request, DeletedRows deleted_rows,
                                           RowFilter row_filter, const QueryContext& context) {
  return std::make_unique<SnapshotScan>(snapshot, columns, std::move(request), deleted_rows,
                                        row_filter, context);
}

}  // namespace trawl::iceberg
