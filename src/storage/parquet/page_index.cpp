#include "storage/parquet/page_index.h"

#include <parquet/metadata.h>
#include <parquet/page_index.h>
#include <parquet/properties.h>
#include <parquet/schema.h>

#include "storage/parquet/footer.h"
#include "storage/parquet/thrift_limits.h"
#include "storage/scan/zone_filter.h"

namespace trawl::pq {
namespace {

struct ColumnIndex {
  std::vector<Zone> zones;
  size_t serialized_size = 0;

  size_t memory_size() const { return (zones.size() * sizeof(Zone)) + serialized_size; }
};

// `parse(bytes, size, properties)` is Arrow's. Null if it refuses the bytes.
template <class Parse>
auto read_index(const ReadContext& context, const IndexPlace& place, const Parse& parse) {
  const Buffer bytes(place.size, context.account);
  context.file.read(place.offset, {bytes.data(), bytes.size()});
  context.counters.bytes_read += bytes.size();
  decltype(parse(nullptr, 0, parquet::default_reader_properties())) index;
  try {
    index = parse(bytes.data(), static_cast<uint32_t>(bytes.size()), thrift_limits(bytes.size()));
  } catch (const std::exception&) {
    index = nullptr;
  }
  return index;
}

std::shared_ptr<OffsetIndex> check_offsets(const parquet::OffsetIndex& stored,
                                           const ChunkLocation& chunk) {
  auto index = std::make_shared<OffsetIndex>();
  uint64_t previous_end = chunk.offset;
  for (const parquet::PageLocation& page : stored.page_locations()) {
    const auto offset = static_cast<uint64_t>(page.offset);
    // Only a dictionary lies before the first page, and nothing between two.
    const bool follows =
        index->pages.empty()
            ? page.first_row_index == 0 && offset >= previous_end
            : page.first_row_index > index->pages.back().first_row && offset == previous_end;
    if (!follows || page.compressed_page_size <= 0 || page.first_row_index >= chunk.row_count ||
        offset >= chunk.offset + chunk.size) {
      return nullptr;
    }
    index->pages.push_back({offset, page.first_row_index});
    previous_end = offset + page.compressed_page_size;
  }
  return index->pages.empty() || previous_end > chunk.offset + chunk.size ? nullptr : index;
}

ValueRange range_of_page(const parquet::ColumnIndex& index, size_t page, int64_t rows,
                         const Footer& footer, const FileColumn& column) {
  ChunkStatistics statistics;
  if (index.has_null_counts()) {
    statistics.null_count = index.null_counts()[page];
  }
  // Some writers call a page all NULL when they merely lack its bounds, so the count must agree.
  if (index.null_pages()[page]) {
    return {.may_have_values = !column.field.nullable || statistics.null_count != rows};
  }
  footer.decode_bounds(*column.leaf, index.encoded_min_values()[page],
                       index.encoded_max_values()[page], statistics);
  return range_of_statistics(std::move(statistics), column, /*rows=*/std::nullopt);
}

}  // namespace

std::shared_ptr<const OffsetIndex> read_offset_index(const ReadContext& context,
                                                     const ChunkLocation& chunk) {
  if (chunk.offset_index.size == 0) {
    return nullptr;
  }
  return context.cache.find_or_make<OffsetIndex>(chunk.offset, [&] {
    const auto stored =
        read_index(context, chunk.offset_index, [](const void* bytes, uint32_t size, auto with) {
          return parquet::OffsetIndex::Make(bytes, size, with);
        });
    return stored ? check_offsets(*stored, chunk) : nullptr;
  });
}

std::vector<Zone> read_page_zones(const ReadContext& context, const Footer& footer,
                                  size_t row_group, const FileColumn& column) {
  const ChunkLocation chunk = footer.locate_chunk(row_group, column.leaf->index);
  const auto offsets = chunk.column_index.size > 0 ? read_offset_index(context, chunk) : nullptr;
  if (!offsets || offsets->pages.size() == 1) {
    return {};
  }
  const auto& pages = offsets->pages;
  const auto index = context.cache.find_or_make<ColumnIndex>(chunk.offset, [&] {
    const parquet::ColumnDescriptor& leaf = footer.descriptor(column.leaf->index);
    const auto stored =
        read_index(context, chunk.column_index, [&](const void* bytes, uint32_t size, auto with) {
          return parquet::ColumnIndex::Make(leaf, bytes, size, with);
        });
    auto result = std::make_shared<ColumnIndex>();
    if (stored && stored->null_pages().size() == pages.size()) {
      result->serialized_size = chunk.column_index.size;
      for (size_t i = 0; i < pages.size(); ++i) {
        const int64_t first = pages[i].first_row;
        const int64_t end = i + 1 < pages.size() ? pages[i + 1].first_row : chunk.row_count;
        result->zones.push_back({first, range_of_page(*stored, i, end - first, footer, column)});
      }
    }
    return result;
  });
  return index->zones;
}

}  // namespace trawl::pq
