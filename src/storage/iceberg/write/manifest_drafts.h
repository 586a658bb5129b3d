// The manifests of a snapshot in the making: those of its parent, changed, added to and merged.
//
// The newest manifests of one kind and one spec are merged once together they have 8 times the
// files of the largest among them. So an entry is rewritten once for each eightfold growth of the
// table, and each such step leaves at most 7 manifests of one size. Only neighbours are merged,
// which keeps the files in the order in which they came.

#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "storage/iceberg/write/new_files.h"
#include "storage/iceberg/write/snapshot_summary.h"

namespace trawl::iceberg {

class ManifestDrafts {
 public:
  // Starts with the manifests of `parent`, which may be null. `table` has the metadata that
  // `snapshot` will be added to. All the arguments outlive it.
  ManifestDrafts(const Table& table, const Snapshot* parent, const Snapshot& snapshot,
                 const QueryContext& context);

  void add(std::span<const DataFile> files);
  // These two see the live files that the parent had.
  void visit(ManifestContent content, const std::function<void(const ManifestEntry&)>& see);
  void remove_if(ManifestContent content, const std::function<bool(const ManifestEntry&)>& goes);

  const FileTotals& added() const { return added_; }
  const FileTotals& removed() const { return removed_; }

  struct Written {
    // The oldest first.
    std::vector<ManifestFile> manifests;
    // How many were given out, from the table's `next_row_id` on.
    int64_t row_ids = 0;
  };
  Written write(NewFiles& files) &&;

 private:
  struct Draft {
    ManifestContent content = ManifestContent::Data;
    int32_t spec_id = 0;
    // Set while it is as the parent has it. `stored` is then read on demand.
    std::optional<ManifestFile> kept;
    ManifestPtr stored;
    // Otherwise.
    std::vector<ManifestEntry> entries;

    int64_t live_files() const;
  };

  void load(const std::function<bool(const Draft&)>& is_wanted);
  void reopen(Draft& draft);
  void merge_newest(ManifestContent content, int32_t spec_id);
  ManifestFile write_manifest(const Draft& draft, std::span<const ManifestEntry> entries,
                              NewFiles& files) const;

  const Table& table_;
  const Snapshot& snapshot_;
  const QueryContext& context_;
  // The oldest first.
  std::vector<Draft> drafts_;
  FileTotals added_;
  FileTotals removed_;
};

}  // namespace trawl::iceberg
