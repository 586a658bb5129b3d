#include "storage/iceberg/maintenance/refs.h"

#include <algorithm>

#include "storage/iceberg/clock.h"
#include "storage/iceberg/time_travel.h"
#include "storage/iceberg/write/commit.h"

namespace trawl::iceberg {
namespace {

std::string_view name_of(RefKind kind) {
  return kind == RefKind::Branch ? "branch" : "tag";
}

// The old rows are read under today's schema, which must not promise more of them than theirs did.
void require_rows_fit(std::span<const SchemaField> fields, const TableSchema& old,
                      SnapshotId target) {
  for (const SchemaField& field : fields) {
    const SchemaField* before = old.find(field.id);
    const bool may_be_null =
        before != nullptr ? !before->is_required : field.initial_default.empty();
    if (field.is_required && may_be_null) {
      throw error(sqlstate::not_null_violation,
                  R"(cannot roll back to snapshot {}: "{}" has become NOT NULL since)", target,
                  field.name)
          .with_hint("Drop the constraint first.");
    }
    if (before != nullptr) {
      require_rows_fit(field.type.fields, old, target);
    }
  }
}

}  // namespace

std::optional<SnapshotId> roll_back(const CatalogTable& table, SnapshotId target,
                                    const QueryContext& context) {
  std::optional<SnapshotId> previous;
  const auto revise = [&](const Table& current, NewFiles&) -> std::optional<TableMetadata> {
    TableMetadata next = *current.metadata;
    const Version version = choose_version(next, AtSnapshot{target});
    require_rows_fit(next.current_schema().fields, *version.schema, target);
    const Snapshot* head = next.current_snapshot();
    previous = head != nullptr ? std::optional(head->id) : std::nullopt;
    if (previous == target) {
      return std::nullopt;
    }
    const int64_t latest_ms = next.snapshot_log.empty() ? 0 : next.snapshot_log.back().timestamp_ms;
    next.refs[main_branch].snapshot_id = target;
    next.snapshot_log.push_back({std::max(current_time_ms(), latest_ms), target});
    return next;
  };
  commit(table, revise, nullptr, context);
  return previous;
}

SnapshotId create_ref(const CatalogTable& table, const std::string& name, RefKind kind,
                      std::optional<SnapshotId> target, const QueryContext& context) {
  if (name.empty()) {
    throw error(sqlstate::invalid_parameter_value, "a {} needs a name", name_of(kind));
  }
  SnapshotId chosen = 0;
  const auto revise = [&](const Table& current, NewFiles&) {
    TableMetadata next = *current.metadata;
    const Snapshot* snapshot =
        target ? choose_version(next, AtSnapshot{*target}).snapshot : next.current_snapshot();
    if (snapshot == nullptr) {
      throw error(sqlstate::wrong_object_state, "the table has no snapshot for the {} to point at",
                  name_of(kind));
    }
    chosen = snapshot->id;
    if (name == main_branch || !next.refs.emplace(name, SnapshotRef{chosen, kind}).second) {
      throw error(sqlstate::duplicate_object, R"(the table has a branch or tag "{}" already)",
                  name);
    }
    return next;
  };
  commit(table, revise, nullptr, context);
  return chosen;
}

void drop_ref(const CatalogTable& table, const std::string& name, RefKind kind,
              const QueryContext& context) {
  if (name == main_branch) {
    throw error(sqlstate::invalid_parameter_value, "the main branch cannot be dropped");
  }
  const auto revise = [&](const Table& current, NewFiles&) {
    TableMetadata next = *current.metadata;
    const auto found = next.refs.find(name);
    if (found == next.refs.end() || found->second.kind != kind) {
      throw error(sqlstate::undefined_object, R"(the table has no {} "{}")", name_of(kind), name);
    }
    next.refs.erase(found);
    return next;
  };
  commit(table, revise, nullptr, context);
}

}  // namespace trawl::iceberg
