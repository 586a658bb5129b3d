// What the driver tells a task. It is read only by the same release, and holds no credentials.

#pragma once

#include <string>
#include <variant>
#include <vector>

#include "distribute/stage.h"
#include "engine/file_formats.h"
#include "index/coverage.h"
#include "index/store/index_record.h"
#include "plan/source_locator.h"

namespace trawl::cluster {

// An IndexRecord with its root spelled out, and the names of each column's segments.
struct StoredIndex {
  std::string id;
  std::string name;
  std::string method;
  std::string options;
  std::string root;
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> segments;
};

// One snapshot of a table, which any machine can open without a catalog.
struct StoredTable {
  // The locator is a table function's call.
  std::variant<FileOrigin, SourceLocator> origin;
  // Of the identities of its files, where those could be replaced.
  std::optional<uint64_t> fingerprint;
  std::vector<StoredIndex> indexes;
};

// The columns in use of a table that only the driver has.
struct CarriedTable {
  Schema schema;
  // As append_block() writes them.
  std::vector<std::string> blocks;
};

struct ReceivedRows {
  size_t stage = 0;
  Schema schema;
};

struct FrameRows {};

struct FragmentInput {
  std::variant<StoredTable, CarriedTable, ReceivedRows, FrameRows> rows;
  bool is_divided = false;
};

struct QueryWork {
  size_t stage = 0;
  Routing routing;
  std::vector<FragmentInput> inputs;
  // Serialized. Each of its sources is located by its place in `inputs`.
  std::string plan;
};

// Segments for one column of the table's only index.
struct IndexWork {
  StoredTable table;
  size_t position = 0;
  std::vector<indexing::Gap> gaps;
  int64_t rows_per_task = 0;
};

struct Fragment {
  // Those of the driver that can change an answer or a plan, or say where S3 is.
  std::vector<std::pair<std::string, std::string>> settings;
  int64_t start_time = 0;
  size_t task_count = 1;
  std::variant<QueryWork, IndexWork> work;
};

// With the statement's settings and time.
std::string write_fragment(std::variant<QueryWork, IndexWork> work, size_t task_count,
                           const StatementContext& context);
// Throws feature_not_supported for one of another release.
Fragment read_fragment(std::string_view bytes);

SourceLocator locate_input(size_t place);

}  // namespace trawl::cluster
