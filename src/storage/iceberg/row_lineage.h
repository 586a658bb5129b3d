// The hidden columns that count rows: positions, and in version 3 row ids and sequence numbers.

#pragma once

#include <memory>
#include <vector>

#include "storage/iceberg/stored_file.h"

namespace trawl::iceberg {

// The ids that each snapshot gave out, ascending.
struct RowIdRange {
  int64_t first = 0;
  int64_t count = 0;
  int64_t sequence_number = 0;
};
using RowIdRanges = std::shared_ptr<const std::vector<RowIdRange>>;

RowIdRanges list_row_id_ranges(const TableMetadata& metadata);

// Each adds one BIGINT field.
void add_positions(StoredFile& file, int64_t first);
void add_row_ids(StoredFile& file);
void add_last_updated(StoredFile& file, int64_t sequence_number);
void add_created(StoredFile& file, RowIdRanges ranges);

// What its manifest entry tells of a file's row ids.
ValueRange range_of_row_ids(const ManifestEntry& entry, const TableMetadata& metadata);

}  // namespace trawl::iceberg
