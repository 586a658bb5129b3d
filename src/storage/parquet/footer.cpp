// A file is "PAR1", the column chunks, the metadata, the metadata's length, and "PAR1".

#include "storage/parquet/footer.h"

#include <parquet/metadata.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <cmath>

#include "storage/arrow_bridge.h"
#include "storage/parquet/thrift_limits.h"

namespace trawl::pq {
namespace {

constexpr size_t magic_size = 4;
constexpr size_t trailer_size = 8;
// Far beyond any real file, and small enough that sums of row counts cannot overflow.
constexpr int64_t most_rows = int64_t{1} << 44;

[[noreturn]] void refuse_encryption() {
  throw error(sqlstate::feature_not_supported, "it is encrypted");
}

SharedBytes read_metadata_bytes(const InputFile& file) {
  const uint64_t file_size = file.identity().size;
  const auto read_tail = [&](size_t size) {
    Buffer tail(size);
    file.read(file_size - size, {tail.data(), size});
    return share_bytes(std::move(tail));
  };
  expect(file_size >= magic_size + trailer_size, "it is too short to be a Parquet file");
  SharedBytes tail = read_tail(std::min<uint64_t>(file_size, file.cheap_read_size()));
  const std::byte* trailer = tail.bytes.last(trailer_size).data();
  const std::string_view magic(reinterpret_cast<const char*>(trailer) + 4, magic_size);
  if (magic == "PARE") {
    refuse_encryption();
  }
  expect(magic == "PAR1", "it is truncated, or not a Parquet file");
  const size_t size = load<uint32_t>(trailer);
  expect(size <= file_size - magic_size - trailer_size, "its footer is longer than the file");
  if (size + trailer_size > tail.bytes.size()) {
    tail = read_tail(size + trailer_size);
  }
  return {tail.bytes.last(size + trailer_size).first(size), tail.owner};
}

Codec codec_of(arrow::Compression::type type) {
  switch (type) {
    case arrow::Compression::UNCOMPRESSED:
      return Codec::None;
    case arrow::Compression::SNAPPY:
      return Codec::Snappy;
    case arrow::Compression::GZIP:
      return Codec::Gzip;
    case arrow::Compression::BROTLI:
      return Codec::Brotli;
    case arrow::Compression::ZSTD:
      return Codec::Zstd;
    case arrow::Compression::LZ4:
      return Codec::Lz4Raw;
    case arrow::Compression::LZ4_HADOOP:
      return Codec::Lz4Hadoop;
    case arrow::Compression::LZO:
      return Codec::Lzo;
    case arrow::Compression::LZ4_FRAME:
    case arrow::Compression::BZ2:
      break;
  }
  return Codec::Unsupported;
}

// Before files stated an order, writers compared everything as signed numbers or signed bytes.
bool bounds_follow_sql_order(const parquet::FileMetaData& file, const Leaf& leaf) {
  const LeafFormat& format = leaf.format;
  if (format.conversion == Conversion::JulianTime || format.type.id() == TypeId::Interval ||
      format.type.id() == TypeId::Null) {
    return false;
  }
  const parquet::ColumnDescriptor& column = *file.schema()->Column(leaf.index);
  if (column.column_order().get_order() == parquet::ColumnOrder::TYPE_DEFINED_ORDER) {
    // Early releases of Parquet C++ misordered decimals in bytes.
    const parquet::ApplicationVersion& writer = file.writer_version();
    return format.conversion != Conversion::BigEndian ||
           !writer.application_.starts_with("parquet-cpp") || writer.version.major >= 4;
  }
  return column.sort_order() == parquet::SortOrder::SIGNED && format.stored != StoredType::Bytes &&
         format.stored != StoredType::FixedBytes;
}

// NULL where the bytes are no value of the column. A string's bound may be shortened, but it is
// still a bound.
Value decode_bound(const LeafFormat& format, const std::string& encoded) {
  if (format.type.physical() == PhysicalType::String) {
    return Value::string(format.type, encoded);
  }
  Buffer stored(std::max(encoded.size(), sizeof(StringView)));
  if (format.stored == StoredType::Bytes) {
    new (stored.data()) StringView(encoded);
  } else if (encoded.size() == format.stored_size) {
    std::memcpy(stored.data(), encoded.data(), encoded.size());
  } else {
    return {};
  }
  Vector converted = Vector::allocate(format.type, 1);
  try {
    convert_values(format, stored.data(), 1, converted.mutable_values<std::byte>());
  } catch (const Error&) {
    return {};
  }
  return converted.value(0);
}

bool is_usable(const Value& bound) {
  return !bound.is_null() && !(bound.type().is_float() && std::isnan(bound.as_double()));
}

bool is_code_encoding(parquet::Encoding::type encoding) {
  return encoding == parquet::Encoding::RLE_DICTIONARY ||
         encoding == parquet::Encoding::PLAIN_DICTIONARY;
}

bool is_data_page(const parquet::PageEncodingStats& pages) {
  return pages.page_type != parquet::PageType::DICTIONARY_PAGE;
}

bool holds_plain_values(const parquet::PageEncodingStats& pages) {
  return is_data_page(pages) && !is_code_encoding(pages.encoding);
}

// An index that lies outside the file is taken to be missing.
IndexPlace place_within(int64_t file_size, int64_t offset, int64_t size) {
  if (offset <= 0 || offset >= file_size || size < 0 || size > file_size - offset) {
    return {};
  }
  return {static_cast<uint64_t>(offset), static_cast<uint64_t>(size)};
}

IndexPlace place_within(int64_t file_size, const std::optional<parquet::IndexLocation>& index) {
  return index ? place_within(file_size, index->offset, index->length) : IndexPlace{};
}

// Calls `inspect` with a chunk's metadata.
template <class Inspect>
auto inspect_chunk(const parquet::FileMetaData& file, size_t row_group, int leaf,
                   const Inspect& inspect) {
  return translating_exceptions(sqlstate::data_corrupted, [&] {
    return inspect(*file.RowGroup(static_cast<int>(row_group))->ColumnChunk(leaf));
  });
}

}  // namespace

void rethrow_about(const Error& cause, std::string_view subject) {
  if (cause.sqlstate() == sqlstate::query_canceled.code) {
    throw cause;
  }
  throw error({cause.sqlstate()}, "cannot read {}: {}", subject, cause.message())
      .with_hint(cause.hint());
}

Footer::Footer(const InputFile& file, std::optional<TimeUnit> int96_unit, CachedFile cache)
    : identity_(file.identity()), cache_(std::move(cache)) {
  try {
    translating_exceptions(sqlstate::data_corrupted, [&] { parse(file, int96_unit); });
  } catch (const Error& cause) {
    rethrow_about(cause, fmt::format("Parquet file \"{}\"", identity_.path));
  }
}

void Footer::parse(const InputFile& file, std::optional<TimeUnit> int96_unit) {
  const SharedBytes serialized = read_metadata_bytes(file);
  metadata_ = parquet::FileMetaData::Make(serialized.bytes.data(), std::ssize(serialized.bytes),
                                          thrift_limits(serialized.bytes.size()));
  if (metadata_->is_encryption_algorithm_set()) {
    refuse_encryption();
  }
  schema_ = read_file_schema(*metadata_, int96_unit);
  // The file's own total is wrong in some files.
  for (int i = 0; i < metadata_->num_row_groups(); ++i) {
    const auto group = metadata_->RowGroup(i);
    expect(group->num_rows() >= 0 && group->num_rows() <= most_rows - row_count_,
           "a row group has an impossible number of rows");
    expect(group->num_columns() == metadata_->num_columns(), "a row group lacks some columns");
    row_groups_.push_back({row_count_, group->num_rows()});
    row_count_ += group->num_rows();
  }
  constexpr size_t parsed_chunk_size = 1024;
  memory_size_ = serialized.bytes.size() +
                 (parsed_chunk_size * (row_groups_.size() + 2) * (metadata_->num_columns() + 1));
}

ChunkLocation Footer::locate_chunk(size_t row_group, int leaf) const {
  return inspect_chunk(*metadata_, row_group, leaf, [&](const parquet::ColumnChunkMetaData& chunk) {
    if (!chunk.file_path().empty()) {
      throw error(sqlstate::feature_not_supported, "its data lies in another file");
    }
    int64_t offset = chunk.data_page_offset();
    if (chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0) {
      offset = std::min(offset, chunk.dictionary_page_offset());
    }
    const auto file_size = static_cast<int64_t>(identity_.size);
    const int64_t size = chunk.total_compressed_size();
    expect(offset >= 0 && offset <= file_size && size >= 0 && size <= file_size - offset,
           "the column lies outside the file");
    const parquet::ColumnDescriptor& column = *metadata_->schema()->Column(leaf);
    const int64_t rows = row_groups_[row_group].row_count;
    expect(chunk.type() == column.physical_type(), "the column's type is not that of the schema");
    expect(chunk.num_values() == rows ||
               (chunk.num_values() > rows && column.max_repetition_level() > 0),
           "the column's size is not that of its row group");
    // Old releases of parquet-mr left the dictionary's header out of the size.
    const bool is_understated = metadata_->writer_version().VersionLt(
        parquet::ApplicationVersion::PARQUET_816_FIXED_VERSION());
    const int64_t slack = is_understated ? std::min<int64_t>(100, file_size - offset - size) : 0;
    return ChunkLocation{static_cast<uint64_t>(offset),
                         static_cast<uint64_t>(size + slack),
                         codec_of(chunk.compression()),
                         static_cast<uint64_t>(chunk.num_values()),
                         rows,
                         place_within(file_size, chunk.GetOffsetIndexLocation()),
                         place_within(file_size, chunk.GetColumnIndexLocation()),
                         place_within(file_size, chunk.bloom_filter_offset().value_or(0),
                                      chunk.bloom_filter_length().value_or(0))};
  });
}

double Footer::bytes_per_row(size_t row_group, const FileColumn& column) const {
  double bytes = 0;
  for (const int leaf : column.leaves) {
    bytes += inspect_chunk(*metadata_, row_group, leaf, [&](const auto& chunk) {
      // However well they are encoded, the elements of lists take room once they are read.
      const int64_t values = column.is_flat() ? 0 : chunk.num_values();
      return std::max({static_cast<double>(chunk.total_uncompressed_size()),
                       4 * static_cast<double>(values), 0.0});
    });
  }
  return bytes / static_cast<double>(std::max<int64_t>(row_groups_[row_group].row_count, 1));
}

ChunkStatistics Footer::statistics(size_t row_group, const FileColumn& column) const {
  if (!column.leaf || !column.is_flat()) {
    return {};
  }
  const Leaf& leaf = *column.leaf;
  return inspect_chunk(*metadata_, row_group, leaf.index, [&](const auto& chunk) {
    ChunkStatistics result;
    result.may_be_all_codes = std::ranges::none_of(chunk.encoding_stats(), holds_plain_values);
    const auto encoded = chunk.encoded_statistics();
    if (!column.field.nullable) {
      result.null_count = 0;
    } else if (encoded && encoded->has_null_count && encoded->null_count >= 0 &&
               encoded->null_count <= row_groups_[row_group].row_count) {
      result.null_count = encoded->null_count;
    }
    if (encoded && encoded->has_min && encoded->has_max) {
      decode_bounds(leaf, encoded->min(), encoded->max(), result);
    }
    return result;
  });
}

void Footer::decode_bounds(const Leaf& leaf, const std::string& min, const std::string& max,
                           ChunkStatistics& statistics) const {
  if (!bounds_follow_sql_order(*metadata_, leaf)) {
    return;
  }
  Value least = decode_bound(leaf.format, min);
  Value greatest = decode_bound(leaf.format, max);
  if (is_usable(least) && is_usable(greatest) && compare_values(least, greatest) <= 0) {
    statistics.min = std::move(least);
    statistics.max = std::move(greatest);
  }
}

ValueRange Footer::value_range(size_t row_group, const FileColumn& column) const {
  return range_of_statistics(statistics(row_group, column), column,
                             row_groups_[row_group].row_count);
}

bool Footer::has_only_codes(size_t row_group, int leaf) const {
  return inspect_chunk(*metadata_, row_group, leaf, [](const parquet::ColumnChunkMetaData& chunk) {
    const auto& counted = chunk.encoding_stats();
    if (std::ranges::any_of(counted, is_data_page)) {
      return std::ranges::none_of(counted, holds_plain_values);
    }
    // The list does not say which page has which encoding, so PLAIN may or may not be the
    // dictionary's own.
    return std::ranges::any_of(chunk.encodings(), is_code_encoding) &&
           std::ranges::all_of(chunk.encodings(), [](parquet::Encoding::type encoding) {
             return is_code_encoding(encoding) || encoding == parquet::Encoding::RLE ||
                    encoding == parquet::Encoding::BIT_PACKED;
           });
  });
}

ValueRange range_of_statistics(ChunkStatistics statistics, const FileColumn& column,
                               std::optional<int64_t> rows) {
  // Some writers count no NULLs at all, and then give no bounds for a chunk that has only NULLs.
  const bool lacks_nulls =
      !column.field.nullable || (statistics.null_count == 0 && !statistics.min.is_null());
  if (column.field.type.is_float() && !statistics.max.is_null()) {
    statistics.max = Value::floating(column.field.type, std::nan(""));
  }
  return {std::move(statistics.min), std::move(statistics.max), !lacks_nulls,
          !rows || statistics.null_count != rows};
}

}  // namespace trawl::pq
