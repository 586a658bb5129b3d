#include "engine/cluster/stored_table.h"

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "engine/external_tables.h"
#include "engine/iceberg_sources.h"
#include "engine/table_functions.h"
#include "index/store/index_store.h"
#include "storage/row_grouped.h"

namespace trawl::cluster {
namespace {

bool is_series(const SourceLocator& locator) {
  return locator.kind == LocatorKind::Function &&
         (locator.name[0] == "generate_series" || locator.name[0] == "range");
}

std::optional<uint64_t> fingerprint_of(const TableSource& source, const QueryContext& context) {
  const auto* storage = dynamic_cast<const FileBacked*>(&source);
  if (storage == nullptr || !storage->is_defined_by_files()) {
    return std::nullopt;
  }
  uint64_t hash = 0;
  for (const SourceFile& file : storage->files(context)) {
    hash = combine_hashes(hash, hash_bytes(file.identity.version) + file.identity.size);
  }
  return hash;
}

// The same snapshot, by its metadata file and not by its name.
SourceLocator by_path(SourceLocator locator, const iceberg::Table& table) {
  locator.positional = {Value::text(absolute_location(table.metadata_location))};
  std::erase_if(locator.named, [](const auto& argument) {
    return argument.first == pin::by_name || argument.first == "allow_moved_paths";
  });
  locator.named.emplace_back("allow_moved_paths", Value::boolean(table.moved_to.has_value()));
  return locator;
}

std::optional<size_t> address_field(const TableSource& source) {
  const auto* storage = dynamic_cast<const FileBacked*>(&source);
  return storage != nullptr && dynamic_cast<const RowGrouped*>(&source) != nullptr
             ? storage->offset_field()
             : std::nullopt;
}

// Empty too if a file is listed twice, since its path then stands for both.
std::optional<size_t> path_field(const TableSourcePtr& source) {
  const FileOrigin* origin = origin_of(source);
  const std::vector<Field>& fields = source->schema().fields;
  const auto hidden = std::span(fields).last(source->hidden_field_count());
  const auto found = std::ranges::find(hidden, "_file", &Field::name);
  if (origin == nullptr || found == hidden.end()) {
    return std::nullopt;
  }
  const std::vector<std::string>& paths = origin->files.paths;
  const bool are_several =
      paths.size() > 1 && std::set(paths.begin(), paths.end()).size() == paths.size();
  return are_several ? std::optional<size_t>(&*found - fields.data()) : std::nullopt;
}

TableShare share_of_row_groups(const TableSource& source, size_t field, size_t task,
                               size_t task_count, const QueryContext& context) {
  const auto& groups = dynamic_cast<const RowGrouped&>(source);
  const int64_t rows = groups.stored_rows();
  const auto start_of = [&](size_t number) {
    const auto even = static_cast<int64_t>(share_start(rows, number, task_count));
    return even == 0 || even == rows ? even : groups.group_start(even, context);
  };
  const auto bound = [](CompareOp op, int64_t address) {
    return make_compare(op, make_column(ColumnId{0}, TypeId::Int64),
                        make_literal(Value::bigint(address)));
  };
  const int64_t first = start_of(task);
  const int64_t end = start_of(task + 1);
  return {field,
          {bound(CompareOp::GreaterEqual, first), bound(CompareOp::Less, end)},
          indexing::RowRange{first, end - first}};
}

TableShare share_of_files(std::span<const std::string> paths, size_t field, size_t task,
                          size_t task_count) {
  std::vector<Value> own;
  for (uint64_t i = share_start(paths.size(), task, task_count);
       i < share_start(paths.size(), task + 1, task_count); ++i) {
    own.push_back(Value::text(paths[i]));
  }
  const Expr path = make_column(ColumnId{0}, TypeId::Text);
  return {field, {own.empty() ? make_is_null(path) : make_in_list(path, std::move(own))}};
}

}  // namespace

bool is_stored(const TableSourcePtr& source, StatementContext& context) {
  return origin_of(source) != nullptr || iceberg::table_of(*source) != nullptr ||
         is_series(context.sources().locate(*source));
}

StoredTable describe_table(const TableSourcePtr& source, StatementContext& context) {
  StoredTable table{.fingerprint = fingerprint_of(*source, context.query())};
  if (const FileOrigin* origin = origin_of(source)) {
    std::vector<std::string>& paths = table.origin.emplace<FileOrigin>(*origin).files.paths;
    std::ranges::transform(paths, paths.begin(), absolute_location);
  } else if (const iceberg::Table* stored = iceberg::table_of(*source)) {
    table.origin = by_path(dynamic_cast<const SelfLocating&>(*source).locate({}), *stored);
  } else {
    table.origin = context.sources().locate(*source);
  }
  return table;
}

TableSourcePtr open_table(const StoredTable& table, StatementContext& context) {
  const auto* files = std::get_if<FileOrigin>(&table.origin);
  if (files == nullptr) {
    const auto& call = std::get<SourceLocator>(table.origin);
    const auto function =
        std::ranges::find(table_functions(), call.name.at(0), &TableFunction::name);
    check(function != table_functions().end(), "a task's table has a known function");
    return function->call({call.positional, call.named}, context);
  }
  context.require_external_access(files->files.description);
  TableSourcePtr source = open_origin(*files, context);
  if (fingerprint_of(*source, context.query()) != table.fingerprint) {
    throw error(sqlstate::serialization_failure,
                "the files of {} have changed since the query was planned", source->describe())
        .with_hint("Plan it again. All machines must see the same files under the same paths.");
  }
  return source;
}

StoredIndex describe_index(const indexing::IndexRecord& index, const StatementContext& context) {
  const std::string root = absolute_location(context.database().indexes()->root_of(index));
  StoredIndex stored{index.id, index.name, index.method, index.options, root, index.columns};
  stored.segments.resize(index.columns.size());
  for (const indexing::SegmentRecord& segment : index.segments) {
    stored.segments.at(segment.column).push_back(segment.name);
  }
  return stored;
}

std::vector<StoredIndex> describe_indexes(const TableSourcePtr& source,
                                          std::span<const size_t> fields,
                                          const StatementContext& context) {
  const auto table = std::ranges::find(context.indexes(), source, &indexing::TableIndexes::source);
  indexing::IndexStore& store = *context.database().indexes();
  if (table == context.indexes().end() || store.is_in_memory()) {
    return {};
  }
  std::vector<StoredIndex> indexes;
  const std::shared_ptr<const indexing::IndexRecords> records = store.records(context.query());
  for (const indexing::IndexRecord& record : *records) {
    const auto is_wanted = [&](const auto& column) {
      return column->definition().name == record.name &&
             std::ranges::count(fields, column->definition().field) > 0;
    };
    if (std::ranges::any_of((*table)->indexes(), is_wanted)) {
      indexes.push_back(describe_index(record, context));
    }
  }
  return indexes;
}

indexing::IndexRecord as_record(const StoredIndex& index) {
  indexing::IndexRecord record{.id = index.id, .name = index.name};
  record.method = index.method;
  record.options = index.options;
  record.root = index.root;
  record.columns = index.columns;
  for (size_t column = 0; column < index.segments.size(); ++column) {
    for (const std::string& name : index.segments[column]) {
      record.segments.push_back({column, name});
    }
  }
  return record;
}

bool can_divide(const TableSourcePtr& source) {
  return address_field(*source) || path_field(source);
}

TableShare share_of(const TableSourcePtr& source, size_t task, size_t task_count,
                    const QueryContext& context) {
  if (const std::optional<size_t> field = address_field(*source)) {
    return share_of_row_groups(*source, *field, task, task_count, context);
  }
  const std::optional<size_t> field = path_field(source);
  if (!field) {
    internal_error("a table that the driver could divide has no parts");
  }
  return share_of_files(origin_of(source)->files.paths, *field, task, task_count);
}

uint64_t share_start(uint64_t total, size_t task, size_t task_count) {
  return static_cast<uint64_t>(UInt128{total} * task / task_count);
}

}  // namespace trawl::cluster
