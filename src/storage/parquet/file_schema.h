// A Parquet file's columns as SQL sees them, and the way each is read.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "storage/parquet/column_reader.h"

namespace parquet {
class ArrowReaderProperties;
class FileMetaData;
}  // namespace parquet

namespace trawl::pq {

// A column at the top level.
struct FileColumn {
  Field field;
  // All the leaves below it.
  std::vector<int> leaves;
  // Set where our own decoders read it: for a primitive, or a list of primitives.
  std::optional<Leaf> leaf;
  // Set where it has no SQL type. The file's other columns can still be read.
  std::optional<std::string> why_unreadable;

  bool is_flat() const { return leaf && leaf->max_levels.repetition == 0; }
};

struct FileSchema {
  std::vector<FileColumn> columns;
  Metadata metadata;
  TimeUnit int96_unit = TimeUnit::Nanosecond;
};

FileSchema read_file_schema(const parquet::FileMetaData& file, std::optional<TimeUnit> int96_unit);

// With these, Arrow's reader gives the types of read_file_schema().
parquet::ArrowReaderProperties arrow_reader_properties(TimeUnit int96_unit);

}  // namespace trawl::pq
