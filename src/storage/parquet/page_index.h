// A column chunk's page index: the offset index says where each data page lies and which row it
// starts with, and the column index gives its bounds. Both are optional, so one that is damaged is
// taken to be missing.

#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "storage/parquet/page_reader.h"

namespace trawl {
struct Zone;
}

namespace trawl::pq {

class Footer;
struct FileColumn;

struct OffsetIndex {
  struct Page {
    uint64_t offset = 0;
    int64_t first_row = 0;
  };
  // Never empty. Both fields strictly ascend within the chunk, and the first row is 0.
  std::vector<Page> pages;

  size_t memory_size() const { return pages.size() * sizeof(Page); }
};

// Null if there is none.
std::shared_ptr<const OffsetIndex> read_offset_index(const ReadContext& context,
                                                     const ChunkLocation& chunk);

// A zone for each page, in the file's type. Empty unless the index says more than the footer.
std::vector<Zone> read_page_zones(const ReadContext& context, const Footer& footer,
                                  size_t row_group, const FileColumn& column);

}  // namespace trawl::pq
