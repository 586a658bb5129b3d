// The formats that FROM reads. A new one adds an entry to file_formats.cpp.

#pragma once

#include <span>
#include <string>
#include <string_view>

#include "bind/catalog.h"
#include "storage/multifile/file_list.h"

namespace trawl {

class PinnedTables;
class StatementContext;

// In lower case, each name once.
using NamedArguments = std::vector<std::pair<std::string, Value>>;

struct FileFormat {
  std::string_view function;
  // How the names of its files end, such as ".csv" and ".csv.gz".
  std::span<const std::string_view> extensions;
  // How its files start. A format with none is text, which has to be guessed.
  std::span<const std::string_view> signatures;
  // `options` lacks those of all formats: hive_partitioning and hive_types. Only Parquet,
  // which can turn it off, is given union_by_name.
  TableSourcePtr (*open)(FileList files, const NamedArguments& options,
                         const StatementContext& context);
};

// What opens a source of files again with the very same files, in any process.
struct FileOrigin {
  // A FileFormat's.
  std::string function;
  FileList files;
  NamedArguments options;
};

TableSourcePtr open_origin(FileOrigin origin, const StatementContext& context);
// Null unless the source is one of files. It lives as long as the source.
const FileOrigin* origin_of(const TableSourcePtr& source);

// read_parquet(path or list of paths, name => value, ..), and its like.
TableSourcePtr read_files(const FileFormat& format, const TableArguments& arguments,
                          const StatementContext& context);

// The same for a location that was approved earlier, whatever enable_external_access is now.
TableSourcePtr read_permitted_files(const FileFormat& format, const TableArguments& arguments,
                                    const StatementContext& context);

// Lists the files now, for whoever reads them later under `pinned`.
void hold_listing(const FileFormat& format, const TableArguments& arguments, PinnedTables& pinned,
                  const QueryContext& context);

// FROM 'path'. The files' names tell the format, or else their first bytes.
TableSourcePtr read_path(const std::string& path, const StatementContext& context);

// The one that read_path() would choose.
const FileFormat& format_at(const std::string& path, const QueryContext& context);

std::span<const FileFormat> file_formats();

// From a struct such as {'year': 'INTEGER'}.
std::vector<Field> read_column_types(const std::string& option, const Value& value);

Error unknown_argument(std::string_view function, const std::string& name,
                       std::span<const std::string> known = {});

}  // namespace trawl
