#include "storage/iceberg/maintenance/expire_snapshots.h"

#include <algorithm>
#include <unordered_map>

#include "storage/iceberg/maintenance/table_files.h"
#include "storage/iceberg/properties.h"
#include "storage/iceberg/write/commit.h"

namespace trawl::iceberg {
namespace {

constexpr int64_t default_max_age_ms = int64_t{5} * 24 * 60 * 60 * 1000;

using SnapshotIds = std::unordered_set<SnapshotId>;

std::optional<int64_t> positive_property(const TableMetadata& metadata, std::string_view name) {
  const std::optional<int64_t> value = number_of(metadata.properties, name);
  if (metadata.properties.contains(name) && value.value_or(0) <= 0) {
    throw error(sqlstate::invalid_parameter_value,
                R"(the table property {} must be a positive whole number, not "{}")", name,
                value_of(metadata.properties, name));
  }
  return value;
}

void remove_old_refs(TableMetadata& metadata, int64_t now_ms) {
  const auto table_max_age = positive_property(metadata, "history.expire.max-ref-age-ms");
  std::erase_if(metadata.refs, [&](const auto& entry) {
    const auto& [name, ref] = entry;
    const std::optional<int64_t> max_age = ref.max_ref_age_ms ? ref.max_ref_age_ms : table_max_age;
    const Snapshot* snapshot = metadata.find_snapshot(ref.snapshot_id);
    return name != main_branch && max_age && snapshot != nullptr &&
           now_ms - snapshot->timestamp_ms > *max_age;
  });
}

SnapshotIds choose_retained(const TableMetadata& metadata, int64_t older_than_ms,
                            int64_t retain_last, int64_t now_ms) {
  std::unordered_map<SnapshotId, const Snapshot*> by_id;
  for (const SnapshotPtr& snapshot : metadata.snapshots) {
    by_id.emplace(snapshot->id, snapshot.get());
  }
  SnapshotIds retained;
  SnapshotIds on_a_branch;
  for (const auto& [name, ref] : metadata.refs) {
    retained.insert(ref.snapshot_id);
    const int64_t cutoff =
        ref.max_snapshot_age_ms ? now_ms - *ref.max_snapshot_age_ms : older_than_ms;
    const int64_t least = ref.min_snapshots_to_keep ? *ref.min_snapshots_to_keep : retain_last;
    std::optional<SnapshotId> id =
        ref.kind == RefKind::Branch ? ref.snapshot_id : std::optional<SnapshotId>();
    // The bound on the depth is for metadata whose parents form a loop.
    for (int64_t depth = 0; id && by_id.contains(*id) && depth < std::ssize(by_id); ++depth) {
      const Snapshot& ancestor = *by_id.at(*id);
      on_a_branch.insert(ancestor.id);
      if (depth < least || ancestor.timestamp_ms >= cutoff) {
        retained.insert(ancestor.id);
      }
      id = ancestor.parent_id;
    }
  }
  // A young snapshot that is on no branch may be waiting to be published, or to be rolled back to.
  for (const auto& [id, snapshot] : by_id) {
    if (!on_a_branch.contains(id) && snapshot->timestamp_ms >= older_than_ms) {
      retained.insert(id);
    }
  }
  return retained;
}

void keep_only(const SnapshotIds& retained, TableMetadata& metadata) {
  const auto is_gone = [&](const auto& entry) { return !retained.contains(entry.snapshot_id); };
  std::erase_if(metadata.snapshots,
                [&](const SnapshotPtr& snapshot) { return !retained.contains(snapshot->id); });
  std::erase_if(metadata.statistics, is_gone);
  std::erase_if(metadata.partition_statistics, is_gone);
  // A log with a gap would give the wrong snapshot for a time within the gap.
  auto& log = metadata.snapshot_log;
  log.erase(log.begin(), std::find_if(log.rbegin(), log.rend(), is_gone).base());
}

std::vector<SnapshotPtr> removed_snapshots(const TableMetadata& before,
                                           const TableMetadata& after) {
  // The usual commit only adds to the end.
  const auto same_id = [](const SnapshotPtr& a, const SnapshotPtr& b) {
    return a == b || a->id == b->id;
  };
  if (std::ranges::mismatch(before.snapshots, after.snapshots, same_id).in1 ==
      before.snapshots.end()) {
    return {};
  }
  SnapshotIds remaining;
  for (const SnapshotPtr& snapshot : after.snapshots) {
    remaining.insert(snapshot->id);
  }
  std::vector<SnapshotPtr> removed = before.snapshots;
  std::erase_if(removed,
                [&](const SnapshotPtr& snapshot) { return remaining.contains(snapshot->id); });
  return removed;
}

}  // namespace

Expiry expire_snapshots(const CatalogTable& table, const Retention& retention,
                        const QueryContext& context) {
  const int64_t now_ms = context.start_time / 1000;
  Table before;
  const auto revise = [&](const Table& current, NewFiles&) -> std::optional<TableMetadata> {
    before = current;
    TableMetadata next = *current.metadata;
    require_own_files(next, "expire snapshots");
    const int64_t max_age =
        positive_property(next, "history.expire.max-snapshot-age-ms").value_or(default_max_age_ms);
    const int64_t least =
        positive_property(next, "history.expire.min-snapshots-to-keep").value_or(1);
    remove_old_refs(next, now_ms);
    keep_only(choose_retained(next, retention.older_than_ms.value_or(now_ms - max_age),
                              retention.retain_last.value_or(least), now_ms),
              next);
    const bool is_changed = next.snapshots.size() < current.metadata->snapshots.size() ||
                            next.refs.size() < current.metadata->refs.size();
    return is_changed ? std::optional(std::move(next)) : std::nullopt;
  };
  const Table after = commit(table, revise, nullptr, context);
  return {removed_snapshots(*before.metadata, *after.metadata).size(),
          delete_expired_files(before, after, context)};
}

void limit_history(TableMetadata& next, const QueryContext& context) {
  const std::optional<int64_t> limit = positive_property(next, "trawl.max-snapshots");
  if (limit && std::ssize(next.snapshots) - *limit > *limit / 4 && owns_its_files(next)) {
    keep_only(choose_retained(next, INT64_MAX, *limit, context.start_time / 1000), next);
  }
}

size_t delete_expired_files(const Table& before, const Table& after,
                            const QueryContext& context) noexcept {
  try {
    const std::vector<SnapshotPtr> expired = removed_snapshots(*before.metadata, *after.metadata);
    if (expired.empty()) {
      return 0;
    }
    Paths unused = files_of_snapshots(before, expired, context);
    for (const std::string& path : files_of_snapshots(after, after.metadata->snapshots, context)) {
      unused.erase(path);
    }
    return delete_files(after, unused, context);
  } catch (const std::exception&) {
    return 0;  // The commit stands, and the files are orphans.
  }
}

}  // namespace trawl::iceberg
