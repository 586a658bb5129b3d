#include "storage/iceberg/snapshot_fetcher.h"

#include <numeric>

#include "storage/iceberg/hot_rows.h"
#include "storage/iceberg/open_files.h"
#include "storage/parquet/parquet_fetcher.h"

namespace trawl::iceberg {
namespace {

class SnapshotFetcher final : public RowFetcher {
 public:
  SnapshotFetcher(const FetchedSnapshot& snapshot, std::span<const size_t> fields,
                  const QueryContext& context)
      : snapshot_(snapshot), fields_(fields.begin(), fields.end()), context_(context) {}

  std::vector<Batch> fetch(std::span<const int64_t> addresses) override {
    std::vector<Batch> batches;
    if (std::optional<Batch> hot = snapshot_.hot_rows.fetch(fields_, addresses, context_)) {
      hot_rows_ += addresses.size();
      batches.push_back(std::move(*hot));
      return batches;
    }
    if (!fetcher_) {
      open_fetcher();
    }
    open_files_of(addresses);
    batches = fetcher_->fetch(addresses);
    snapshot_.hot_rows.learn(set_, fields_, addresses);
    return batches;
  }

  double row_bytes() const override {
    double bytes = 0;
    for (const size_t field : fields_) {
      bytes += static_cast<double>(value_size(snapshot_.columns[field].field.type.physical())) +
               snapshot_.source.statistics(field).average_size.value_or(0);
    }
    return bytes;
  }

  Details details() const override {
    Details lines = fetcher_ ? fetcher_->details() : Details();
    if (hot_rows_ > 0) {
      lines.emplace_back("rows from decoded chunks", std::to_string(hot_rows_));
    }
    return lines;
  }

 private:
  void open_fetcher() {
    for (const size_t field : fields_) {
      columns_.push_back(snapshot_.columns[field]);
    }
    set_ = empty_file_set(snapshot_.files, columns_);
    std::vector<size_t> places(columns_.size());
    std::iota(places.begin(), places.end(), 0);
    fetcher_ = pq::fetch_from_files(set_, places, context_);
  }

  void open_files_of(std::span<const int64_t> addresses) {
    const SnapshotFiles& snapshot = snapshot_.files;
    const std::span<const DataManifest> manifests = snapshot.manifests();
    std::vector<size_t> wanted;
    for (size_t i = 0; i < manifests.size(); ++i) {
      if (any_within(addresses, manifests[i].first_row, manifests[i].row_count)) {
        wanted.push_back(i);
      }
    }
    std::vector<LiveFile> files = snapshot.files_of(wanted, context_);
    std::erase_if(files, [&](const LiveFile& file) {
      return !any_within(addresses, file.first_row, file.entry->file.record_count);
    });
    const bool needs_deletes = has_column(columns_, MetadataColumn::Deleted);
    const DeleteSets deletes(
        snapshot.table(),
        snapshot.index_deletes([&](const ManifestFile&) { return needs_deletes; }, context_), files,
        context_);
    set_.files = open_files(snapshot.table(), files, columns_, &deletes, context_);
  }

  FetchedSnapshot snapshot_;
  std::vector<size_t> fields_;
  const QueryContext& context_;
  size_t hot_rows_ = 0;
  // These are made when a file is first needed. The set holds the files of the present call alone.
  std::vector<SourceColumn> columns_;
  pq::FileSet set_;
  std::unique_ptr<RowFetcher> fetcher_;
};

}  // namespace

std::unique_ptr<RowFetcher> fetch_from_snapshot(const FetchedSnapshot& snapshot,
                                                std::span<const size_t> fields,
                                                const QueryContext& context) {
  return std::make_unique<SnapshotFetcher>(snapshot, fields, context);
}

}  // namespace trawl::iceberg
