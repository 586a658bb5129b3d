#include "storage/iceberg/write/snapshot_summary.h"

#include "storage/iceberg/properties.h"

namespace trawl::iceberg {
namespace {

struct Measure {
  int64_t FileTotals::* count;
  const char* added;
  const char* removed;
  const char* total = nullptr;
};

constexpr Measure measures[] = {
    {&FileTotals::data_files, "added-data-files", "deleted-data-files", "total-data-files"},
    {&FileTotals::records, "added-records", "deleted-records", "total-records"},
    {&FileTotals::bytes, "added-files-size", "removed-files-size", "total-files-size"},
    {&FileTotals::delete_files, "added-delete-files", "removed-delete-files", "total-delete-files"},
    {&FileTotals::position_delete_files, "added-position-delete-files",
     "removed-position-delete-files"},
    {&FileTotals::deletion_vectors, "added-dvs", "removed-dvs"},
    {&FileTotals::equality_delete_files, "added-equality-delete-files",
     "removed-equality-delete-files"},
    {&FileTotals::position_deletes, "added-position-deletes", "removed-position-deletes",
     "total-position-deletes"},
    {&FileTotals::equality_deletes, "added-equality-deletes", "removed-equality-deletes",
     "total-equality-deletes"},
};

}  // namespace

void FileTotals::add(const DataFile& file) {
  // Deletion vectors share their file.
  bytes += file.is_deletion_vector() ? file.content_size.value_or(0) : file.size;
  switch (file.content) {
    case FileContent::Data:
      ++data_files;
      records += file.record_count;
      break;
    case FileContent::PositionDeletes:
      ++delete_files;
      ++(file.is_deletion_vector() ? deletion_vectors : position_delete_files);
      position_deletes += file.record_count;
      break;
    case FileContent::EqualityDeletes:
      ++delete_files;
      ++equality_delete_files;
      equality_deletes += file.record_count;
      break;
  }
}

Properties summarize_changes(const FileTotals& added, const FileTotals& removed,
                             const Snapshot* before) {
  Properties summary;
  for (const Measure& measure : measures) {
    const int64_t more = added.*measure.count;
    const int64_t fewer = removed.*measure.count;
    if (more > 0) {
      summary[measure.added] = std::to_string(more);
    }
    if (fewer > 0) {
      summary[measure.removed] = std::to_string(fewer);
    }
    if (measure.total == nullptr) {
      continue;
    }
    int64_t total = more;
    if (before != nullptr) {
      const std::optional<int64_t> earlier = count_of(before->summary, measure.total);
      if (!earlier || __builtin_add_overflow(*earlier, more - fewer, &total) || total < 0) {
        continue;
      }
    }
    summary[measure.total] = std::to_string(total);
  }
  return summary;
}

}  // namespace trawl::iceberg
