// The list of row groups in a footer, which is nearly all of it. Decoding it whole would take
// longer than many queries do, on one thread. So it is only skimmed for where each column chunk's
// entry starts, and an entry is decoded when it is asked for. Nothing here is checked against the
// file.

#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "storage/parquet/decompress.h"

namespace trawl::pq {

struct ChunkEntry {
  struct Place {
    int64_t offset = 0;
    int64_t size = 0;
  };

  struct Bounds {
    std::optional<std::string_view> min;
    std::optional<std::string_view> max;
  };

  // What the entry tells of the data pages.
  enum class Pages : uint8_t { Unknown, OnlyCodes, SomePlain };

  bool is_in_other_file = false;
  // The format's number for it.
  int64_t physical_type = -1;
  Codec codec = Codec::Unsupported;
  int64_t value_count = 0;
  int64_t uncompressed_size = 0;
  Place data;
  Place offset_index;
  Place column_index;
  Place bloom_filter;
  Pages pages = Pages::Unknown;

  std::optional<int64_t> null_count;
  // In the order that the footer states for the column.
  Bounds bounds;
  // From older writers, which compared everything as signed numbers or signed bytes.
  Bounds signed_bounds;
};

class ChunkDirectory {
 public:
  struct Group {
    int64_t row_count = 0;
    size_t first_chunk = 0;
    size_t chunk_count = 0;
  };

  ChunkDirectory() = default;
  // `footer` is a FileMetaData struct. Throws if it is malformed.
  explicit ChunkDirectory(ByteSpan footer);

  // The same struct with no row groups.
  const std::vector<std::byte>& rest_of_footer() const { return rest_; }
  const std::vector<Group>& groups() const { return groups_; }
  // Its strings point into the directory. Throws if it is malformed.
  ChunkEntry entry(size_t group, size_t chunk) const;

  size_t memory_size() const;

 private:
  std::vector<std::byte> list_;
  std::vector<std::byte> rest_;
  std::vector<Group> groups_;
  // Offsets into the list.
  std::vector<uint32_t> chunk_starts_;
};

}  // namespace trawl::pq
