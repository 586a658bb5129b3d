#include "storage/iceberg/catalog/metadata_log.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/names.h"
#include "storage/iceberg/catalog/warehouse_folder.h"
#include "storage/iceberg/clock.h"
#include "storage/iceberg/properties.h"

namespace trawl::iceberg {
namespace {

int64_t leading_number(std::string_view text, int32_t otherwise) {
  std::from_chars(text.data(), text.data() + text.size(), otherwise);
  return otherwise;
}

// A log can name any file, and only the table's own metadata is ours to delete.
bool is_own_metadata(const std::string& path, const TableMetadata& metadata) {
  const std::string folder = value_of(metadata.properties, "write.metadata.path");
  return (path.ends_with(".metadata.json") || path.ends_with(".metadata.json.gz")) &&
         (is_within(path, plain_path(metadata.location)) ||
          (!folder.empty() && is_within(path, plain_path(folder))));
}

}  // namespace

std::string next_file_prefix(const Table& base) {
  std::string_view name = base.metadata_location;
  name.remove_prefix(name.rfind('/') + 1);
  name.remove_prefix(name.starts_with('v') ? 1 : 0);
  return fmt::format("{:05}-", std::max<int64_t>(leading_number(name, -1) + 1, 0));
}

std::vector<std::string> continue_log(const Table& base, const std::string& base_location,
                                      TableMetadata& next) {
  // Readers refuse metadata that is older than its own logs, whatever the clock did.
  next.last_updated_ms = std::max(current_time_ms(), base.metadata->last_updated_ms);
  if (!next.snapshot_log.empty()) {
    next.last_updated_ms = std::max(next.last_updated_ms, next.snapshot_log.back().timestamp_ms);
  }
  std::vector<MetadataLogEntry>& log = next.metadata_log;
  log = base.metadata->metadata_log;
  if (!base_location.empty()) {
    log.push_back({base.metadata->last_updated_ms, base_location});
  }
  const int64_t most = std::max<int64_t>(
      leading_number(value_of(next.properties, "write.metadata.previous-versions-max"), 100), 1);
  const auto first_kept = log.end() - std::min<int64_t>(most, std::ssize(log));
  std::vector<std::string> obsolete;
  if (same_name(value_of(next.properties, delete_after_commit_property), "true")) {
    for (auto entry = log.begin(); entry != first_kept; ++entry) {
      if (std::string path = plain_path(entry->metadata_file); is_own_metadata(path, next)) {
        obsolete.push_back(std::move(path));
      }
    }
  }
  log.erase(log.begin(), first_kept);
  return obsolete;
}

}  // namespace trawl::iceberg
