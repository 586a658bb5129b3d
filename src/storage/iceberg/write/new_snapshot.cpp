#include "storage/iceberg/write/new_snapshot.h"

#include <algorithm>
#include <limits>
#include <random>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "storage/iceberg/clock.h"
#include "storage/iceberg/delete_index.h"
#include "storage/iceberg/metadata_json.h"
#include "storage/iceberg/write/manifest_drafts.h"

namespace trawl::iceberg {
namespace {

constexpr int64_t max_int64 = std::numeric_limits<int64_t>::max();

const char* name_of(Operation operation) {
  switch (operation) {
    case Operation::Append:
      return "append";
    case Operation::Overwrite:
      return "overwrite";
    case Operation::Delete:
      return "delete";
    case Operation::Replace:
      return "replace";
  }
  unreachable();
}

Snapshot start_snapshot(const TableMetadata& metadata, const Snapshot* parent) {
  Snapshot snapshot;
  std::random_device random;
  snapshot.id = std::uniform_int_distribution<SnapshotId>(1, max_int64)(random);
  if (parent != nullptr) {
    snapshot.parent_id = parent->id;
  }
  snapshot.sequence_number = metadata.format_version >= 2 ? metadata.last_sequence_number + 1 : 0;
  // The log must ascend, whatever the clocks of its writers say.
  snapshot.timestamp_ms =
      std::max(current_time_ms(),
               metadata.snapshot_log.empty() ? 0 : metadata.snapshot_log.back().timestamp_ms);
  snapshot.schema_id = metadata.current_schema_id;
  if (metadata.format_version >= 3) {
    snapshot.first_row_id = metadata.next_row_id;
  }
  return snapshot;
}

void remove_files(std::span<const DataFile> removed, ManifestDrafts& drafts) {
  // Deletion vectors share a path, and differ in their offset.
  using Files = std::unordered_map<std::string_view, std::unordered_set<int64_t>>;
  Files data;
  Files deletes;
  size_t missing = 0;
  for (const DataFile& file : removed) {
    Files& files = file.content == FileContent::Data ? data : deletes;
    missing += files[file.path].insert(file.content_offset.value_or(0)).second ? 1 : 0;
  }
  const auto remove = [&](ManifestContent content, Files& files) {
    if (!files.empty()) {
      drafts.remove_if(content, [&](const ManifestEntry& entry) {
        const auto found = files.find(entry.file.path);
        const bool goes =
            found != files.end() && found->second.erase(entry.file.content_offset.value_or(0)) > 0;
        missing -= goes ? 1 : 0;
        return goes;
      });
    }
  };
  remove(ManifestContent::Data, data);
  remove(ManifestContent::Deletes, deletes);
  check(missing == 0, "the files that a snapshot removes are live");
}

// The least sequence number of some data files, in each partition and over all.
class OldestData {
 public:
  void add(const DataFile& file, int64_t sequence_number) {
    int64_t& oldest = by_partition_.try_emplace(partition_key(file), max_int64).first->second;
    oldest = std::min(oldest, sequence_number);
    overall_ = std::min(overall_, sequence_number);
  }

  int64_t overall() const { return overall_; }
  int64_t in_partition_of(const DataFile& file) const {
    const auto found = by_partition_.find(partition_key(file));
    return found != by_partition_.end() ? found->second : max_int64;
  }

 private:
  std::unordered_map<std::string, int64_t> by_partition_;
  int64_t overall_ = max_int64;
};

void remove_dangling_deletes(const Table& table, ManifestDrafts& drafts) {
  bool has_deletes = false;
  drafts.visit(ManifestContent::Deletes, [&](const ManifestEntry&) { has_deletes = true; });
  if (!has_deletes) {
    return;
  }
  std::unordered_set<std::string> paths;
  OldestData staying;
  drafts.visit(ManifestContent::Data, [&](const ManifestEntry& entry) {
    paths.insert(table.rebase(entry.file.path));
    staying.add(entry.file, entry.sequence_number);
  });
  // No earlier delete applies to the files that this snapshot adds.
  drafts.remove_if(ManifestContent::Deletes, [&](const ManifestEntry& entry) {
    const DataFile& file = entry.file;
    if (file.content == FileContent::PositionDeletes) {
      const std::string* data_file = only_data_file(file);
      return data_file != nullptr ? !paths.contains(table.rebase(*data_file))
                                  : entry.sequence_number < staying.in_partition_of(file);
    }
    const bool is_global = table.metadata->spec(file.spec_id).is_unpartitioned();
    return entry.sequence_number <= (is_global ? staying.overall() : staying.in_partition_of(file));
  });
}

void apply(const Table& table, const FileChanges& changes, ManifestDrafts& drafts) {
  if (changes.removes_all) {
    // Other writers look for deleted entries to find their conflicts, and the files to expire.
    for (const ManifestContent content : {ManifestContent::Data, ManifestContent::Deletes}) {
      drafts.remove_if(content, [](const ManifestEntry&) { return true; });
    }
  } else {
    remove_files(changes.removed, drafts);
    if (drafts.removed().data_files > 0) {
      remove_dangling_deletes(table, drafts);
    }
  }
  drafts.add(changes.added);
}

}  // namespace

void add_snapshot(const Table& current, const FileChanges& changes, TableMetadata& next,
                  NewFiles& files, const QueryContext& context) {
  // Manifests are read with the partition types that they will be written with.
  Table table = current;
  table.metadata = {std::shared_ptr<void>(), &next};

  const Snapshot* parent = next.current_snapshot();
  Snapshot snapshot = start_snapshot(next, parent);
  ManifestDrafts drafts(table, parent, snapshot, context);
  apply(table, changes, drafts);
  snapshot.summary =
      summarize_changes(drafts.added(), drafts.removed(), changes.removes_all ? nullptr : parent);
  snapshot.summary["operation"] = name_of(changes.operation);

  const ManifestDrafts::Written written = std::move(drafts).write(files);
  snapshot.manifest_list =
      files.write_metadata(fmt::format("snap-{}-", snapshot.id), ".avro",
                           encode_manifest_list(written.manifests, snapshot, next));
  if (next.format_version >= 3) {
    snapshot.added_rows = written.row_ids;
    next.next_row_id += written.row_ids;
  }
  next.last_sequence_number = snapshot.sequence_number;
  next.refs[main_branch].snapshot_id = snapshot.id;
  next.snapshot_log.push_back({snapshot.timestamp_ms, snapshot.id});
  next.snapshots.push_back(seal(std::move(snapshot), next.format_version));
}

}  // namespace trawl::iceberg
