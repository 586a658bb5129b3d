#include "index/store/index_store.h"

#include <algorithm>
#include <set>

#include "index/store/index_rows.h"
#include "storage/dated_files.h"
#include "storage/file_system.h"
#include "storage/iceberg/catalog/warehouse_folder.h"
#include "storage/sqlite/database_file.h"

namespace trawl::indexing {
namespace {

// S3 has no locks, so there a file's age must tell that no build is about to claim it.
constexpr int64_t longest_build_ms = int64_t{24} * 60 * 60 * 1000;

std::set<std::string> segment_names(const IndexRecords& records) {
  std::set<std::string> names;
  for (const IndexRecord& index : records) {
    for (const SegmentRecord& segment : index.segments) {
      names.insert(segment.name);
    }
  }
  return names;
}

// Files that are read by path get a new source in each statement.
bool has_same_rows(const TableIndexes& opened, const TableSource& source,
                   const QueryContext& context) {
  if (opened.source().get() == &source) {
    return true;
  }
  const auto& storage = dynamic_cast<const FileBacked&>(source);
  const auto is_same_field = [](const Field& a, const Field& b) {
    return a.name == b.name && a.type == b.type;
  };
  return storage.is_defined_by_files() && opened.storage().is_defined_by_files() &&
         std::ranges::equal(opened.source()->schema().fields, source.schema().fields,
                            is_same_field) &&
         std::ranges::equal(opened.files(context), storage.files(context), {},
                            &SourceFile::identity, &SourceFile::identity);
}

bool has_any_file(const std::string& segment, const TableIndexes& table,
                  const QueryContext& context) {
  const std::vector<FileRange> ranges = peek_header(*open_file(segment, context)).ranges;
  return std::ranges::find_first_of(ranges, table.files(context), {}, &FileRange::file,
                                    &SourceFile::identity) != ranges.end();
}

}  // namespace

const IndexKind* find_kind(std::string_view method) {
  const auto found = std::ranges::find(index_kinds(), method, &IndexKind::name);
  return found != index_kinds().end() ? *found : nullptr;
}

std::optional<std::vector<size_t>> find_fields(const IndexRecord& index,
                                               const TableSource& source) {
  const IndexKind* kind = find_kind(index.method);
  if (kind == nullptr || !TableIndexes::can_index(source)) {
    return std::nullopt;
  }
  const size_t count = source.schema().fields.size() - source.hidden_field_count();
  std::vector<size_t> fields;
  for (const std::string& key : index.columns) {
    size_t field = 0;
    while (field < count && dynamic_cast<const FileBacked&>(source).column_key(field) != key) {
      ++field;
    }
    if (field == count) {
      return std::nullopt;
    }
    try {
      kind->check_type(source.schema().fields[field]);
    } catch (const Error&) {
      return std::nullopt;  // Replaced files may give a column any type.
    }
    fields.push_back(field);
  }
  return fields;
}

IndexStore::IndexStore(std::optional<std::string> warehouse, AccountPtr account, FileCache& cache)
    : warehouse_(std::move(warehouse)), account_(std::move(account)), cache_(cache) {
  try {
    if (warehouse_) {
      const iceberg::WarehouseFolder folder(*warehouse_);
      warehouse_ = folder.path();
      file_ = sqlite::DatabaseFile::at(folder.catalog_path());
    }
  } catch (const Error&) {
    warehouse_
        .reset();  // The catalog reports an unusable warehouse to whoever names a table in it.
  }
}

IndexStore::~IndexStore() = default;

std::shared_ptr<const IndexRecords> IndexStore::records(const QueryContext& context) {
  const std::scoped_lock lock(mutex_);
  const std::optional<uint64_t> version = file_ ? file_->version() : std::nullopt;
  if (file_ && (!version || version != file_version_)) {
    const auto refresh = [&](sqlite::Connection& connection) {
      if (std::string generation = read_generation(connection); generation != generation_) {
        records_ = std::make_shared<const IndexRecords>(read_records(connection));
        generation_ = std::move(generation);
        opened_.clear();
        std::erase_if(mapped_, [names = segment_names(*records_)](const auto& entry) {
          return !names.contains(entry.first);
        });
      }
    };
    file_->read(refresh, *context.cancellation);
    file_version_ = version;
  }
  return records_;
}

void IndexStore::update(const std::function<void(IndexRecords&)>& change,
                        const QueryContext& context) {
  if (!file_) {
    const std::scoped_lock lock(mutex_);
    auto changed = std::make_shared<IndexRecords>(*records_);
    change(*changed);
    records_ = std::move(changed);
    opened_.clear();
    return;
  }
  IndexRecords before;
  IndexRecords after;
  const auto transaction = [&](sqlite::Connection& connection) {
    before = after = read_records(connection);
    change(after);
    write_records(after, connection);
  };
  iceberg::WarehouseFolder(warehouse_.value_or("")).create();
  file_->write(transaction, *context.cancellation);
  const std::set<std::string> kept = segment_names(after);
  for (const IndexRecord& index : before) {
    for (const SegmentRecord& segment : index.segments) {
      if (!kept.contains(segment.name)) {
        SegmentFolder(root_of(index), index.id).remove(segment.name, context);
      }
    }
  }
}

TableIndexesPtr IndexStore::open(const IndexedTable& table, const QueryContext& context) {
  const std::shared_ptr<const IndexRecords> all = records(context);
  if (std::ranges::count(*all, table.key, &IndexRecord::table_key) == 0 ||
      !TableIndexes::can_index(*table.source)) {
    return nullptr;
  }
  std::unique_lock lock(mutex_);
  const Opened last = opened_[table.key];
  lock.unlock();
  if (last.records == all && last.indexes && last.indexes->name() == table.name &&
      has_same_rows(*last.indexes, *table.source, context) &&
      std::ranges::all_of(last.indexes->indexes(), &ColumnIndex::is_intact)) {
    return last.indexes;
  }
  TableIndexesPtr indexes = open(table, *all);
  lock.lock();
  opened_[table.key] = {all, indexes};
  return indexes;
}

TableIndexesPtr IndexStore::open(const IndexedTable& table, std::span<const IndexRecord> indexes) {
  auto opened =
      std::make_shared<TableIndexes>(table.name, table.source, account_, cache_, table.share);
  for (const IndexRecord& index : indexes) {
    const auto fields =
        index.table_key == table.key ? find_fields(index, *table.source) : std::nullopt;
    for (size_t position = 0; fields && position < fields->size(); ++position) {
      const auto loader = [store = weak_from_this(), index, position](
                              const ColumnIndex& column, std::vector<std::string>& problems,
                              const QueryContext& context) {
        const std::shared_ptr<IndexStore> alive = store.lock();
        return alive ? alive->load(index, position, column, problems, context)
                     : std::vector<SegmentPtr>();
      };
      opened->add({index.name, find_kind(index.method), index.options, (*fields)[position]},
                  loader);
    }
  }
  return opened->indexes().empty() ? nullptr : opened;
}

std::vector<SegmentPtr> IndexStore::load(const IndexRecord& index, size_t position,
                                         const ColumnIndex& column,
                                         std::vector<std::string>& problems,
                                         const QueryContext& context) {
  const SegmentFolder folder(root_of(index), index.id);
  std::vector<SegmentPtr> segments;
  for (const SegmentRecord& segment : index.segments) {
    try {
      if (segment.column == position &&
          (!column.table().is_share() ||
           has_any_file(folder.path_of(segment.name), column.table(), context))) {
        segments.push_back(open_segment(index, segment, column, context));
      }
    } catch (const Error& cause) {
      context.cancellation->check();
      // One that a REINDEX has just replaced is no loss.
      if (segment_names(*records(context)).contains(segment.name)) {
        problems.push_back(
            fmt::format("index \"{}\" cannot use segment {}: {}. REINDEX TABLE {} replaces it.",
                        index.name, segment.name, cause.message(), column.table().name()));
      }
    }
  }
  return segments;
}

SegmentPtr IndexStore::open_segment(const IndexRecord& index, const SegmentRecord& segment,
                                    const ColumnIndex& column, const QueryContext& context) {
  if (segment.held) {
    if (segment.held->signature() != column.signature()) {
      throw error(sqlstate::feature_not_supported,
                  "it was made for another definition of its column");
    }
    return segment.held;
  }
  std::unique_lock lock(mutex_);
  const auto [type, known] = mapped_[segment.name];
  lock.unlock();
  if (known && type == column.column().type && known->is_intact()) {
    return known;
  }
  SegmentPtr mapped = SegmentFolder(root_of(index), index.id).open(segment.name, column, context);
  lock.lock();
  mapped_[segment.name] = {column.column().type, mapped};
  return mapped;
}

std::string IndexStore::root_of(const IndexRecord& index) const {
  return index.root.empty() ? warehouse_.value_or("") + "/_trawl" : index.root;
}

void IndexStore::collect_garbage(const std::string& root, const QueryContext& context) {
  const int64_t before_ms =
      is_remote(root) ? (context.start_time / 1000) - longest_build_ms : INT64_MAX;
  const std::shared_ptr<const IndexRecords> all = records(context);
  for (const IndexRecord& index : *all) {
    if (root_of(index) == root) {
      SegmentFolder(root, index.id).remove_others(index.segments, before_ms, context);
    }
  }
  // Any other root may be shared with other warehouses.
  if (root == root_of({})) {
    for (const DatedFile& file : list_dated_files(root + '/', context)) {
      const std::string id = file.path.substr(0, file.path.find('/'));
      if (id != file.path && std::ranges::count(*all, id, &IndexRecord::id) == 0) {
        SegmentFolder(root, id).remove_others({}, before_ms, context);
      }
    }
  }
}

}  // namespace trawl::indexing
