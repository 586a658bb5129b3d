// The indexes of one snapshot of a table. Statements share it for as long as neither the snapshot
// nor the indexes change, so what is derived from both is computed once. Thread-safe.

#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "index/coverage.h"

namespace trawl {
class FileCache;
}

namespace trawl::indexing {

class TableIndexes;

// An index on several columns is one of these for each.
class ColumnIndex {
 public:
  struct Definition {
    std::string name;
    const IndexKind* kind = nullptr;
    std::string options;
    size_t field = 0;
  };
  // Opens the segments that can be opened, and adds a line to `problems` for each of the others.
  using Loader = std::function<std::vector<SegmentPtr>(
      const ColumnIndex& index, std::vector<std::string>& problems, const QueryContext& context)>;

  ColumnIndex(const TableIndexes& table, Definition definition, Loader loader);

  const TableIndexes& table() const { return table_; }
  const Definition& definition() const { return definition_; }
  const Field& column() const;
  SegmentSignature signature() const;

  // The first call of one of these three opens the segments.
  const Coverage& coverage(const QueryContext& context) const;
  const std::vector<SegmentPtr>& segments(const QueryContext& context) const;
  // For warnings: the segments that are lost or damaged.
  const std::vector<std::string>& problems(const QueryContext& context) const;

  // False if a segment that was opened has changed on disk.
  bool is_intact() const;

  // What the index's kind derives from the snapshot, made at the first call. Always one type.
  template <class State, class Make>
  std::shared_ptr<State> state(const Make& make) const {
    const std::scoped_lock lock(state_mutex_);
    if (!state_) {
      state_ = make();
    }
    return std::static_pointer_cast<State>(state_);
  }

 private:
  struct Loaded {
    std::vector<SegmentPtr> segments;
    std::vector<std::string> problems;
    Coverage coverage;
  };
  const Loaded& load(const QueryContext& context) const;

  const TableIndexes& table_;
  Definition definition_;
  Loader loader_;
  mutable std::mutex load_mutex_;
  mutable std::unique_ptr<const Loaded> loaded_;
  mutable std::mutex state_mutex_;
  mutable std::shared_ptr<void> state_;
};

class TableIndexes {
 public:
  // False unless it is FileBacked, and no column hides the metadata columns that indexes need.
  static bool can_index(const TableSource& source);

  // can_index() holds for `source`. `name` is as SQL would spell it. What this holds is
  // charged to `account`. The cache outlives it. With a `share`, it knows only those rows and
  // their files, and so its scores are not the table's.
  TableIndexes(std::string name, TableSourcePtr source, AccountPtr account, FileCache& cache,
               std::optional<RowRange> share = std::nullopt);

  // Before it is shared.
  void add(ColumnIndex::Definition definition, ColumnIndex::Loader loader);

  const std::string& name() const { return name_; }
  const TableSourcePtr& source() const { return source_; }
  const FileBacked& storage() const { return storage_; }
  size_t offset_field() const { return offset_field_; }
  bool is_share() const { return share_.has_value(); }
  const AccountPtr& account() const { return account_; }
  FileCache& cache() const { return cache_; }
  const std::vector<std::unique_ptr<const ColumnIndex>>& indexes() const { return indexes_; }

  const std::vector<SourceFile>& files(const QueryContext& context) const;
  Coverage coverage_by(std::span<const SegmentPtr> segments, const QueryContext& context) const;
  // One past the last address.
  int64_t row_end(const QueryContext& context) const;
  const RowBitmap& deleted_rows(const QueryContext& context) const;
  const RowBitmap& live_rows(const QueryContext& context) const;

 private:
  struct Liveness {
    RowBitmap deleted;
    RowBitmap live;
  };
  const Liveness& liveness(const QueryContext& context) const;

  std::string name_;
  TableSourcePtr source_;
  const FileBacked& storage_;
  size_t offset_field_;
  AccountPtr account_;
  FileCache& cache_;
  std::optional<RowRange> share_;
  std::vector<std::unique_ptr<const ColumnIndex>> indexes_;
  mutable std::mutex files_mutex_;
  mutable std::unique_ptr<const std::vector<SourceFile>> files_;
  mutable std::mutex liveness_mutex_;
  mutable std::unique_ptr<const Liveness> liveness_;
};

using TableIndexesPtr = std::shared_ptr<const TableIndexes>;

}  // namespace trawl::indexing
