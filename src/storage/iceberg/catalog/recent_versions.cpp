#include "storage/iceberg/catalog/recent_versions.h"

#include <algorithm>

namespace trawl::iceberg {

RecentVersions::Entry* RecentVersions::use(const ObjectName& name) {
  const auto entry = entries_.find({name.schema, name.name});
  if (entry == entries_.end()) {
    return nullptr;
  }
  entry->second.last_use = ++uses_;
  return &entry->second;
}

std::optional<Table> RecentVersions::find(const TableRow& row) {
  const std::lock_guard lock(mutex_);
  const Entry* entry = use(row.name);
  const bool is_known = entry != nullptr && entry->metadata_location == row.metadata_location;
  return is_known ? std::optional(entry->table) : std::nullopt;
}

void RecentVersions::remember(const TableRow& row, const Table& table) {
  const std::lock_guard lock(mutex_);
  entries_[{row.name.schema, row.name.name}] = {row.metadata_location, table, ++uses_};
  if (constexpr size_t most = 128; entries_.size() > most) {
    entries_.erase(std::ranges::min_element(
        entries_, {}, [](const auto& entry) { return entry.second.last_use; }));
  }
}

void RecentVersions::confirm(const TableRow& row, uint64_t catalog_version) {
  const std::lock_guard lock(mutex_);
  Entry* entry = use(row.name);
  if (entry != nullptr && entry->metadata_location == row.metadata_location) {
    entry->catalog_version = catalog_version;
  }
}

std::optional<Table> RecentVersions::find_confirmed(const ObjectName& name,
                                                    uint64_t catalog_version) {
  const std::lock_guard lock(mutex_);
  const Entry* entry = use(name);
  const bool is_known = entry != nullptr && entry->catalog_version == catalog_version;
  return is_known ? std::optional(entry->table) : std::nullopt;
}

}  // namespace trawl::iceberg
