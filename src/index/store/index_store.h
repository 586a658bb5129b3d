// Keeps the records and the segments of indexes: in a warehouse, or else in memory.

#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "index/store/segment_folder.h"

namespace trawl::sqlite {
class DatabaseFile;
}

namespace trawl::indexing {

// One snapshot of a table.
struct IndexedTable {
  std::string key;
  // As SQL would spell it.
  std::string name;
  TableSourcePtr source;
  // As TableIndexes takes it.
  std::optional<RowRange> share;
};

// For each of the index's columns, its field. Empty if the table has lost one.
std::optional<std::vector<size_t>> find_fields(const IndexRecord& index, const TableSource& source);
// Null if there is none.
const IndexKind* find_kind(std::string_view method);

// Thread-safe.
class IndexStore : public std::enable_shared_from_this<IndexStore> {
 public:
  // The cache outlives it.
  IndexStore(std::optional<std::string> warehouse, AccountPtr account, FileCache& cache);
  IndexStore(const IndexStore&) = delete;
  IndexStore& operator=(const IndexStore&) = delete;
  ~IndexStore();

  bool is_in_memory() const { return !warehouse_; }
  const AccountPtr& account() const { return account_; }

  // The same object for as long as nobody changes them.
  std::shared_ptr<const IndexRecords> records(const QueryContext& context);
  // In one step, unless `change` throws. The files of segments that it drops are then removed.
  void update(const std::function<void(IndexRecords&)>& change, const QueryContext& context);

  // Null if the table has none. For a table whose files and indexes are unchanged it is the same
  // object as before, and so has the source that was given then.
  TableIndexesPtr open(const IndexedTable& table, const QueryContext& context);
  // With these indexes alone, and nothing kept.
  TableIndexesPtr open(const IndexedTable& table, std::span<const IndexRecord> indexes);
  // Throws if it is lost, damaged or of no use to this index.
  SegmentPtr open_segment(const IndexRecord& index, const SegmentRecord& segment,
                          const ColumnIndex& column, const QueryContext& context);

  // These two are not for a store in memory.
  std::string root_of(const IndexRecord& index) const;
  // Removes what killed builds left below `root`. No build is running there, unless it is in S3.
  void collect_garbage(const std::string& root, const QueryContext& context);

 private:
  struct Opened {
    std::shared_ptr<const IndexRecords> records;
    TableIndexesPtr indexes;
  };

  std::vector<SegmentPtr> load(const IndexRecord& index, size_t position, const ColumnIndex& column,
                               std::vector<std::string>& problems, const QueryContext& context);

  std::optional<std::string> warehouse_;
  AccountPtr account_;
  FileCache& cache_;

  std::mutex mutex_;
  std::shared_ptr<sqlite::DatabaseFile> file_;
  // The file's version before `generation_` was read.
  std::optional<uint64_t> file_version_;
  std::string generation_;
  std::shared_ptr<const IndexRecords> records_ = std::make_shared<const IndexRecords>();
  // By the table's key.
  std::map<std::string, Opened> opened_;
  // By the segment's name, with the type that it was opened for.
  std::map<std::string, std::pair<Type, SegmentPtr>> mapped_;
};

}  // namespace trawl::indexing
