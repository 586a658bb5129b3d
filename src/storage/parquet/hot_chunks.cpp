#include "storage/parquet/hot_chunks.h"

#include <atomic>

#include "column/vector_builder.h"
#include "storage/parquet/row_group_supplier.h"

namespace trawl::pq {
namespace {

// Decoding a chunk costs about as much as this many fetches from its cached pages.
constexpr uint32_t fetches_to_be_hot = 16;
constexpr double widest_row_bytes = 32;
constexpr double most_chunk_bytes = 16 << 20;

struct Heat {
  mutable std::atomic<uint32_t> fetches = 0;

  static size_t memory_size() { return sizeof(Heat); }
};

struct HotChunk {
  Vector values;
};

Vector decode(const FileSet& set, const TableFile& file, size_t row_group, size_t field,
              const QueryContext& context) {
  const int64_t rows = file.footer->row_groups()[row_group].row_count;
  const ScanRequest request{{{ColumnId{}, field}}, 1};
  ReadCounters counters;
  RowGroupSupplier supplier(set, file, row_group, request, context, counters);
  supplier.expect_take(RowSet::range(0, rows));
  VectorBuilder values(set.schema.fields[field].type);
  values.reserve(rows);
  const auto step = static_cast<int64_t>(context.batch_size);
  for (int64_t first = 0; first < rows; first += step) {
    values.append(supplier.read(0, RowSet::range(first, std::min(step, rows - first))));
  }
  return values.finish();
}

// Empty for a field whose values are not simply those of one flat column.
std::optional<uint64_t> part_of(const FileSet& set, const TableFile& file, size_t row_group,
                                size_t field) {
  const FileColumn* stored = file.columns[field];
  if (stored == nullptr || !stored->leaf || !stored->is_flat() ||
      stored->field.type != set.schema.fields[field].type) {
    return std::nullopt;
  }
  return (uint64_t{row_group} << 32U) | static_cast<uint32_t>(stored->leaf->index);
}

// Another reader of the file may have chosen another unit for INT96.
std::shared_ptr<const Vector> values_of(const std::shared_ptr<const HotChunk>& hot,
                                        const Type& type) {
  return hot && hot->values.type() == type ? std::shared_ptr<const Vector>(hot, &hot->values)
                                           : nullptr;
}

}  // namespace

std::shared_ptr<const Vector> peek_hot_chunk(const FileSet& set, const TableFile& file,
                                             size_t row_group, size_t field) {
  const std::optional<uint64_t> part = part_of(set, file, row_group, field);
  return part ? values_of(file.footer->cache().find<HotChunk>(*part), set.schema.fields[field].type)
              : nullptr;
}

std::shared_ptr<const Vector> find_hot_chunk(const FileSet& set, const TableFile& file,
                                             size_t row_group, size_t field,
                                             const QueryContext& context) {
  const std::optional<uint64_t> place = part_of(set, file, row_group, field);
  if (!place) {
    return nullptr;
  }
  const uint64_t part = *place;
  const Type& type = set.schema.fields[field].type;
  const Footer& footer = *file.footer;
  if (const auto hot = footer.cache().find<HotChunk>(part)) {
    return values_of(hot, type);
  }
  const auto heat =
      footer.cache().find_or_make<Heat>(part, [] { return std::make_shared<Heat>(); });
  if (++heat->fetches != fetches_to_be_hot) {
    return nullptr;
  }
  const double row_bytes = footer.bytes_per_row(row_group, *file.columns[field]);
  const double bytes = (row_bytes + static_cast<double>(value_size(type.physical()))) *
                       static_cast<double>(footer.row_groups()[row_group].row_count);
  if (row_bytes > widest_row_bytes || bytes > most_chunk_bytes ||
      bytes > static_cast<double>(context.memory->limit()) / 64) {
    return nullptr;
  }
  const auto hot =
      std::make_shared<const HotChunk>(HotChunk{decode(set, file, row_group, field, context)});
  footer.cache().insert(part, hot, hot->values.byte_size());
  // If the cache had no room, it is not tried again. If it is evicted, it may grow hot anew.
  if (footer.cache().find<HotChunk>(part)) {
    heat->fetches = 0;
  }
  return {hot, &hot->values};
}

}  // namespace trawl::pq
