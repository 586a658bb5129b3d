// What has happened to a table since a statement read it.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "storage/iceberg/delete_index.h"

namespace trawl::iceberg {

// A live data file, and the deletes that apply to it. It is a copy, so it can be compared with a
// later one after its snapshot has expired.
struct FileState {
  ManifestEntry data;
  std::vector<DataFile> position_deletes;
  std::vector<DataFile> equality_deletes;
};

FileState state_of(const ManifestEntry& data, const DeleteIndex& deletes);

// The states that the same files have in the current snapshot. Empty for one that is gone.
std::vector<std::optional<FileState>> states_now(std::span<const FileState> before,
                                                 const Table& current, const QueryContext& context);

// Whether both name the same files, in any order.
bool are_same_files(std::span<const DataFile> left, std::span<const DataFile> right);

// Whether the data files are still live, with exactly the deletes and the row ids that they had.
bool are_unchanged(std::span<const FileState> before, const Table& current,
                   const QueryContext& context);

// What the commits to the main branch between two versions may have done. Where some of them have
// expired, they may have done anything.
struct History {
  // The earlier snapshot is no ancestor of the later one, as after a rollback.
  bool has_diverged = false;
  bool has_only_appends = true;
  bool may_have_new_rows = false;
  bool may_have_compacted = false;
  // A commit replaced data files with others, as a writer that copies on write does.
  bool may_have_rewritten = false;
};

History history_between(const TableMetadata& before, const TableMetadata& now);

// Whether data files that were written for `before` may be added to `now`.
bool files_still_fit(const TableMetadata& before, const TableMetadata& now);

}  // namespace trawl::iceberg
