// A file is "PAR1", the column chunks, the metadata, the metadata's length, and "PAR1".

#include "storage/parquet/footer.h"

#include <parquet/metadata.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <cmath>
#include <utility>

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

// Before files stated an order, writers compared everything as signed numbers or signed bytes.
bool signed_order_suits(const parquet::ColumnDescriptor& column, const LeafFormat& format) {
  return column.sort_order() == parquet::SortOrder::SIGNED && format.stored != StoredType::Bytes &&
         format.stored != StoredType::FixedBytes;
}

bool bounds_follow_sql_order(const parquet::FileMetaData& file, const Leaf& leaf) {
  const LeafFormat& format = leaf.format;
  if (format.conversion == Conversion::JulianTime || format.type.id() == TypeId::Interval ||
      format.type.id() == TypeId::Null) {
    return false;
  }
  const parquet::ColumnDescriptor& column = *file.schema()->Column(leaf.index);
  const parquet::ColumnOrder::type order = column.column_order().get_order();
  if (order == parquet::ColumnOrder::TYPE_DEFINED_ORDER) {
    // Early releases of Parquet C++ misordered decimals in bytes.
    const parquet::ApplicationVersion& writer = file.writer_version();
    return format.conversion != Conversion::BigEndian ||
           !writer.application_.starts_with("parquet-cpp") || writer.version.major >= 4;
  }
  // The format tells a reader to ignore bounds in an order that it does not know.
  return order == parquet::ColumnOrder::UNDEFINED && signed_order_suits(column, format);
}

// NULL where the bytes are no value of the column. A string's bound may be shortened, but it is
// still a bound.
Value decode_bound(const LeafFormat& format, std::string_view encoded) {
  if (format.type.physical() == PhysicalType::String) {
    return Value::string(format.type, std::string(encoded));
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

bool lies_within(uint64_t file_size, ChunkEntry::Place place) {
  return place.offset >= 0 && std::cmp_less_equal(place.offset, file_size) && place.size >= 0 &&
         std::cmp_less_equal(place.size, file_size - place.offset);
}

// An index that lies outside the file is taken to be missing.
IndexPlace index_within(uint64_t file_size, ChunkEntry::Place place) {
  if (place.offset == 0 || std::cmp_equal(place.offset, file_size) ||
      !lies_within(file_size, place)) {
    return {};
  }
  return {static_cast<uint64_t>(place.offset), static_cast<uint64_t>(place.size)};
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
  directory_ = ChunkDirectory(serialized.bytes);
  const ByteSpan rest = directory_.rest_of_footer();
  metadata_ =
      parquet::FileMetaData::Make(rest.data(), std::ssize(rest), thrift_limits(rest.size()));
  if (metadata_->is_encryption_algorithm_set()) {
    refuse_encryption();
  }
  schema_ = read_file_schema(*metadata_, int96_unit);
  // The file's own total is wrong in some files.
  for (const ChunkDirectory::Group& group : directory_.groups()) {
    expect(group.row_count >= 0 && group.row_count <= most_rows - row_count_,
           "a row group has an impossible number of rows");
    expect(std::cmp_equal(group.chunk_count, metadata_->num_columns()),
           "a row group lacks some columns");
    row_groups_.push_back({row_count_, group.row_count});
    row_count_ += group.row_count;
  }
  constexpr size_t parsed_column_size = 2048;
  memory_size_ = directory_.memory_size() + rest.size() + (row_groups_.size() * sizeof(RowGroup)) +
                 (parsed_column_size * (metadata_->num_columns() + 1));
}

const parquet::ColumnDescriptor& Footer::descriptor(int leaf) const {
  return *metadata_->schema()->Column(leaf);
}

ChunkLocation Footer::locate_chunk(size_t row_group, int leaf) const {
  const ChunkEntry chunk = directory_.entry(row_group, leaf);
  if (chunk.is_in_other_file) {
    throw error(sqlstate::feature_not_supported, "its data lies in another file");
  }
  const uint64_t file_size = identity_.size;
  expect(lies_within(file_size, chunk.data), "the column lies outside the file");
  const parquet::ColumnDescriptor& column = descriptor(leaf);
  const int64_t rows = row_groups_[row_group].row_count;
  expect(chunk.physical_type == column.physical_type(),
         "the column's type is not that of the schema");
  expect(
      chunk.value_count == rows || (chunk.value_count > rows && column.max_repetition_level() > 0),
      "the column's size is not that of its row group");
  // Old releases of parquet-mr left the dictionary's header out of the size.
  const bool is_understated = metadata_->writer_version().VersionLt(
      parquet::ApplicationVersion::PARQUET_816_FIXED_VERSION());
  const auto offset = static_cast<uint64_t>(chunk.data.offset);
  const auto size = static_cast<uint64_t>(chunk.data.size);
  return {offset,
          std::min(size + (is_understated ? 100 : 0), file_size - offset),
          chunk.codec,
          static_cast<uint64_t>(chunk.value_count),
          rows,
          index_within(file_size, chunk.offset_index),
          index_within(file_size, chunk.column_index),
          index_within(file_size, chunk.bloom_filter)};
}

double Footer::bytes_per_row(size_t row_group, const FileColumn& column) const {
  double bytes = 0;
  for (const int leaf : column.leaves) {
    const ChunkEntry chunk = directory_.entry(row_group, leaf);
    // However well they are encoded, the elements of lists take room once they are read.
    const int64_t values = column.is_flat() ? 0 : chunk.value_count;
    bytes += std::max(
        {static_cast<double>(chunk.uncompressed_size), 4 * static_cast<double>(values), 0.0});
  }
  return bytes / static_cast<double>(std::max<int64_t>(row_groups_[row_group].row_count, 1));
}

ChunkStatistics Footer::statistics(size_t row_group, const FileColumn& column) const {
  if (!column.leaf || !column.is_flat()) {
    return {};
  }
  const Leaf& leaf = *column.leaf;
  const ChunkEntry chunk = directory_.entry(row_group, leaf.index);
  ChunkStatistics result{.may_be_all_codes = chunk.pages != ChunkEntry::Pages::SomePlain};
  if (!column.field.nullable) {
    result.null_count = 0;
  }
  const parquet::ColumnDescriptor& stored = descriptor(leaf.index);
  if (stored.sort_order() == parquet::SortOrder::UNKNOWN ||
      !metadata_->writer_version().HasCorrectStatistics(stored.physical_type(), {},
                                                        stored.sort_order())) {
    return result;
  }
  if (column.field.nullable && chunk.null_count >= 0 &&
      chunk.null_count <= row_groups_[row_group].row_count) {
    result.null_count = chunk.null_count;
  }
  const bool is_old = !chunk.bounds.min && signed_order_suits(stored, leaf.format);
  if (const auto [min, max] = is_old ? chunk.signed_bounds : chunk.bounds; min && max) {
    decode_bounds(leaf, *min, *max, result);
  }
  return result;
}

void Footer::decode_bounds(const Leaf& leaf, std::string_view min, std::string_view max,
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
  return directory_.entry(row_group, leaf).pages == ChunkEntry::Pages::OnlyCodes;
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
