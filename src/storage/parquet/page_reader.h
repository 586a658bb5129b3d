// Walks the pages of a column chunk. A page's body is read and decompressed only on request.

#pragma once

#include <cstdint>
#include <optional>

#include "base/file.h"
#include "storage/parquet/decompress.h"
#include "storage/parquet/page_header.h"

namespace trawl::pq {

// A chunk's place in its file, which the footer has checked.
struct ChunkLocation {
  uint64_t offset = 0;
  uint64_t size = 0;
  Codec codec = Codec::None;
  // NULLs and empty lists included.
  uint64_t value_count = 0;
};

struct ReadCounters {
  uint64_t bytes_read = 0;
  uint64_t pages_decoded = 0;
  uint64_t pages_skipped = 0;
};

// What the readers of one morsel share. It outlives them.
struct ReadContext {
  const InputFile& file;
  AccountPtr account;
  ReadCounters& counters;
};

// The greatest definition and repetition level of a column.
struct MaxLevels {
  uint32_t definition = 0;
  uint32_t repetition = 0;
};

struct EncodedLevels {
  PageEncoding encoding = PageEncoding::Rle;
  ByteSpan bytes;
};

struct PageLevels {
  EncodedLevels repetition;
  EncodedLevels definition;
};

struct DictionaryPage {
  SharedBytes values;
  uint32_t size = 0;
};

class PageReader {
 public:
  PageReader(const ReadContext& context, const ChunkLocation& chunk, MaxLevels max_levels);

  bool has_next_page() const { return values_left_ > 0; }
  // Moves to the next data page that is not empty. Throws if there is none.
  void next_page();

  // These are of the current page, and valid until the next.
  const PageHeader& header() const { return page_.header; }
  const PageLevels& levels();
  const SharedBytes& values();

  // Known once there is a current page.
  std::optional<uint32_t> dictionary_size() const;
  DictionaryPage read_dictionary();

 private:
  struct Page {
    PageHeader header;
    uint64_t body_offset = 0;
  };

  SharedBytes fetch(uint64_t offset, size_t size);
  Page read_header();
  SharedBytes read_body(const Page& page);
  void load_version_1();

  const ReadContext& context_;
  Codec codec_;
  MaxLevels max_levels_;
  uint64_t next_offset_;
  uint64_t end_offset_;
  uint64_t values_left_;

  SharedBytes fetched_;
  uint64_t fetched_offset_ = 0;

  std::optional<Page> dictionary_;
  Page page_;
  std::optional<PageLevels> levels_;
  Owner levels_owner_;
  std::optional<SharedBytes> values_;
};

}  // namespace trawl::pq
