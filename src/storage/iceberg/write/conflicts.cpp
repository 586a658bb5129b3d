#include "storage/iceberg/write/conflicts.h"

#include <algorithm>
#include <unordered_map>

#include "storage/iceberg/properties.h"
#include "storage/iceberg/write/column_rules.h"

namespace trawl::iceberg {
namespace {

void add_commit(const Snapshot& snapshot, History& history) {
  const auto found = snapshot.summary.find("operation");
  const std::string operation = found != snapshot.summary.end() ? found->second : "";
  history.has_only_appends &= operation == "append";
  if (operation == "replace") {
    history.may_have_compacted = true;
  } else if (operation == "append") {
    history.may_have_new_rows = true;
  } else if (operation != "delete") {
    // A summary that counts files leaves out the counts that are zero.
    const bool has_counts = snapshot.summary.contains("total-data-files");
    const auto may_have = [&](std::string_view name) {
      return count_of(snapshot.summary, name).value_or(has_counts ? 0 : 1) > 0;
    };
    history.may_have_new_rows |= may_have("added-data-files");
    history.may_have_rewritten |= may_have("added-data-files") && may_have("deleted-data-files");
  }
}

// A column that was only dropped takes its values with it, and one that was only added has none
// yet. With both, or with no column left, the rows were made for what is now another table.
bool has_other_columns(const TableSchema& before, const TableSchema& now) {
  const auto shared = static_cast<size_t>(std::ranges::count_if(
      before.fields, [&](const SchemaField& field) { return now.find(field.id) != nullptr; }));
  return shared == 0 || (shared < before.fields.size() && shared < now.fields.size());
}

bool can_read_as(const FieldType& written, const FieldType& now, int format_version) {
  if (!written.is_nested()) {
    return !now.is_nested() && can_promote(written, now, format_version);
  }
  return written.kind == now.kind &&
         std::ranges::all_of(written.fields, [&](const SchemaField& field) {
           const auto same = std::ranges::find(now.fields, field.id, &SchemaField::id);
           return same == now.fields.end() || can_read_as(field.type, same->type, format_version);
         });
}

bool partitions_still_fit(const TableMetadata& before, const TableMetadata& now) {
  const PartitionSpec& spec = before.default_spec();
  const auto same = std::ranges::find(now.specs, spec.id, &PartitionSpec::id);
  const auto keeps_source = [&](const PartitionField& field) {
    return now.current_schema().find(field.source_id) != nullptr ||
           before.current_schema().find(field.source_id) == nullptr;
  };
  return same != now.specs.end() && before.partition_types(spec) == now.partition_types(*same) &&
         std::ranges::all_of(spec.fields, keeps_source);
}

}  // namespace

FileState state_of(const ManifestEntry& data, const DeleteIndex& deletes) {
  FileState state{data};
  const FileDeletes found = deletes.deletes_of(data);
  for (const ManifestEntry* entry : found.positions) {
    state.position_deletes.push_back(entry->file);
  }
  for (const ManifestEntry* entry : found.equalities) {
    state.equality_deletes.push_back(entry->file);
  }
  return state;
}

std::vector<std::optional<FileState>> states_now(std::span<const FileState> before,
                                                 const Table& current,
                                                 const QueryContext& context) {
  std::vector<std::optional<FileState>> states(before.size());
  const Snapshot* snapshot = current.metadata->current_snapshot();
  if (snapshot == nullptr || before.empty()) {
    return states;
  }
  const auto list = read_manifest_list(current, *snapshot, context);
  const auto read = [&](ManifestContent content) {
    std::vector<const ManifestFile*> manifests;
    for (const ManifestFile& manifest : list->manifests) {
      if (manifest.content == content) {
        manifests.push_back(&manifest);
      }
    }
    return read_manifests(current, manifests, context);
  };
  std::unordered_map<std::string_view, size_t> by_path;
  for (size_t i = 0; i < before.size(); ++i) {
    by_path.emplace(before[i].data.file.path, i);
  }
  const DeleteIndex deletes(current, read(ManifestContent::Deletes));
  for (const ManifestPtr& manifest : read(ManifestContent::Data)) {
    context.cancellation->check();
    for (const ManifestEntry& entry : manifest->entries) {
      if (const auto found = by_path.find(entry.file.path); found != by_path.end()) {
        if (states[found->second]) {
          throw error(sqlstate::data_corrupted, "the table lists its data file \"{}\" twice",
                      entry.file.path);
        }
        states[found->second] = state_of(entry, deletes);
      }
    }
  }
  return states;
}

bool are_same_files(std::span<const DataFile> left, std::span<const DataFile> right) {
  const auto identities = [](std::span<const DataFile> files) {
    std::vector<std::pair<std::string_view, int64_t>> result;
    for (const DataFile& file : files) {
      result.emplace_back(file.path, file.content_offset.value_or(0));
    }
    std::ranges::sort(result);
    return result;
  };
  return identities(left) == identities(right);
}

bool are_unchanged(std::span<const FileState> before, const Table& current,
                   const QueryContext& context) {
  return std::ranges::equal(before, states_now(before, current, context),
                            [](const FileState& then, const std::optional<FileState>& now) {
                              return now &&
                                     now->data.file.first_row_id == then.data.file.first_row_id &&
                                     are_same_files(then.position_deletes, now->position_deletes) &&
                                     are_same_files(then.equality_deletes, now->equality_deletes);
                            });
}

History history_between(const TableMetadata& before, const TableMetadata& now) {
  const auto current_id = [](const TableMetadata& metadata) {
    const Snapshot* snapshot = metadata.current_snapshot();
    return snapshot != nullptr ? std::optional(snapshot->id) : std::nullopt;
  };
  const std::optional<SnapshotId> start = current_id(before);
  History history;
  std::optional<SnapshotId> id = current_id(now);
  // The count ends the walk where damaged parents form a circle.
  for (size_t steps = 0; id != start; ++steps) {
    const Snapshot* snapshot = id ? now.find_snapshot(*id) : nullptr;
    const bool has_diverged =
        !id || before.find_snapshot(*id) != nullptr || steps > now.snapshots.size();
    if (has_diverged || snapshot == nullptr) {
      return {.has_diverged = has_diverged,
              .has_only_appends = false,
              .may_have_new_rows = true,
              .may_have_compacted = true,
              .may_have_rewritten = true};
    }
    add_commit(*snapshot, history);
    id = snapshot->parent_id;
  }
  return history;
}

bool files_still_fit(const TableMetadata& before, const TableMetadata& now) {
  const TableSchema& written = before.current_schema();
  const TableSchema& schema = now.current_schema();
  const auto is_readable = [&](const SchemaField& field) {
    const SchemaField* same = schema.find(field.id);
    return same == nullptr || can_read_as(field.type, same->type, now.format_version);
  };
  return !has_other_columns(written, schema) && std::ranges::all_of(written.fields, is_readable) &&
         partitions_still_fit(before, now) && rows_still_fit(before, now);
}

}  // namespace trawl::iceberg
