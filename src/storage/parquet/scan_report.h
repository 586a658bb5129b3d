// What EXPLAIN ANALYZE says of a Parquet scan.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "storage/parquet/page_reader.h"
#include "storage/scan/selective_scan.h"

namespace trawl::pq {

struct ScanReport {
  // What cursors count.
  struct Work {
    size_t morsels_skipped = 0;
    size_t groups_skipped_by_bloom_filter = 0;
    size_t groups_skipped_by_dictionary = 0;
    uint64_t pages_skipped_by_index = 0;
    uint64_t rows_skipped_by_index = 0;
    ReadCounters read;
    ScanCounters filtered;

    Work& operator+=(const Work& other);
  };

  size_t files = 0;
  size_t files_skipped = 0;
  size_t files_skipped_by_path = 0;
  size_t groups = 0;
  size_t groups_skipped_by_statistics = 0;
  size_t morsels = 0;
  Work work;
  std::string filter_order;

  Details details(RowFilter mode, const ScanRequest& request) const;
};

}  // namespace trawl::pq
