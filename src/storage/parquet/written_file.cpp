#include "storage/parquet/written_file.h"

#include <parquet/metadata.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include "base/error.h"

namespace trawl::pq {
namespace {

template <class Stored>
void merge_as(parquet::Statistics& total, const parquet::Statistics& part) {
  using Typed = parquet::TypedStatistics<Stored>;
  static_cast<Typed&>(total).Merge(static_cast<const Typed&>(part));
}

void merge(parquet::Statistics& total, const parquet::Statistics& part) {
  switch (total.physical_type()) {
    case parquet::Type::BOOLEAN:
      return merge_as<parquet::BooleanType>(total, part);
    case parquet::Type::INT32:
      return merge_as<parquet::Int32Type>(total, part);
    case parquet::Type::INT64:
      return merge_as<parquet::Int64Type>(total, part);
    case parquet::Type::FLOAT:
      return merge_as<parquet::FloatType>(total, part);
    case parquet::Type::DOUBLE:
      return merge_as<parquet::DoubleType>(total, part);
    case parquet::Type::BYTE_ARRAY:
      return merge_as<parquet::ByteArrayType>(total, part);
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      return merge_as<parquet::FLBAType>(total, part);
    case parquet::Type::INT96:
    case parquet::Type::UNDEFINED:
      break;
  }
  unreachable();
}

WrittenParquetFile::Leaf summarize_leaf(const parquet::FileMetaData& footer, int index) {
  const parquet::ColumnDescriptor* column = footer.schema()->Column(index);
  WrittenParquetFile::Leaf leaf{.null_count = 0};
  if (const int id = column->schema_node()->field_id(); id >= 0) {
    leaf.field_id = id;
  }
  std::shared_ptr<parquet::Statistics> total;
  bool is_bounded = true;
  for (int group = 0; group < footer.num_row_groups(); ++group) {
    const auto chunk = footer.RowGroup(group)->ColumnChunk(index);
    leaf.compressed_bytes += chunk->total_compressed_size();
    leaf.value_count += chunk->num_values();
    const auto part = chunk->statistics();
    const bool is_counted = part && part->HasNullCount();
    leaf.null_count = is_counted && leaf.null_count
                          ? std::optional(*leaf.null_count + part->null_count())
                          : std::nullopt;
    if (part && part->HasMinMax()) {
      total = total ? total : parquet::Statistics::Make(column);
      merge(*total, *part);
    } else {
      // Bounds that are too long are left out.
      is_bounded &= is_counted && part->null_count() == chunk->num_values();
    }
  }
  if (is_bounded && total) {
    leaf.bounds = {total->EncodeMin(), total->EncodeMax()};
  }
  return leaf;
}

}  // namespace

WrittenParquetFile summarize(const parquet::FileMetaData& footer) {
  WrittenParquetFile file{.row_count = footer.num_rows()};
  for (int group = 0; group < footer.num_row_groups(); ++group) {
    file.row_group_offsets.push_back(footer.RowGroup(group)->file_offset());
  }
  for (int leaf = 0; leaf < footer.num_columns(); ++leaf) {
    file.leaves.push_back(summarize_leaf(footer, leaf));
  }
  return file;
}

}  // namespace trawl::pq
