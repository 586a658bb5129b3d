// A table as one metadata file describes it, and the reading of the files that it names.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/query_context.h"
#include "storage/iceberg/manifest.h"

namespace trawl {
class FileCache;
}

namespace trawl::iceberg {

class MetadataCache;

// Each is null for no caching, or outlives all that is opened with it.
struct Caches {
  FileCache* cache = nullptr;
  MetadataCache* metadata = nullptr;
};

// Cheap to copy.
struct Table {
  std::string metadata_location;
  std::shared_ptr<const TableMetadata> metadata;
  Caches caches;
  // Set for a table that has moved: the folder that now stands for `metadata->location`.
  std::optional<std::string> moved_to;

  // Where to open a path that the table's files name. In a moved table that is always below its
  // folder: a path that was not below the old location is an error.
  std::string resolve(std::string_view path) const;
};

// Reads a metadata file, which may be gzipped. Errors here and below name the file.
Table load_table(const std::string& metadata_location, Caches caches, const QueryContext& context);

enum class MovedPaths : uint8_t { Refuse, Allow };

// The same without a catalog. `location` is a metadata file, or a table's folder, whose current
// version is then found by the version hint and the files' names.
Table load_table_by_path(const std::string& location, MovedPaths moved_paths, Caches caches,
                         const QueryContext& context);

using Manifests = std::shared_ptr<const std::vector<ManifestFile>>;
using ManifestEntries = std::shared_ptr<const std::vector<ManifestEntry>>;

Manifests read_manifests(const Table& table, const Snapshot& snapshot, const QueryContext& context);
// With the entries whose status is Deleted.
ManifestEntries read_entries(const Table& table, const ManifestFile& manifest,
                             const QueryContext& context);

}  // namespace trawl::iceberg
