#include "engine/memory_writes.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "engine/unique_keys.h"

namespace trawl {
namespace {

using MemoryTablePtr = std::shared_ptr<const MemoryTable>;

class ChunkWriter final : public TableWriter {
 public:
  ChunkWriter(const Schema& schema, const AccountPtr& account,
              std::function<void(MemoryChunks)> publish)
      : rows_(schema, account), publish_(std::move(publish)) {}

  void write(const Batch& batch) override { rows_.append(batch); }
  void commit() override { publish_(std::move(rows_).finish()); }

 private:
  ChunkBuilder rows_;
  std::function<void(MemoryChunks)> publish_;
};

class WritableMemoryTable final : public WritableTable {
 public:
  WritableMemoryTable(std::shared_ptr<const NamedTable> table, Versioned<TableDirectory>& directory,
                      TableDirectory::key_type key, AccountPtr account, const QueryContext& context)
      : table_(std::move(table)),
        directory_(directory),
        key_(std::move(key)),
        account_(std::move(account)),
        context_(context),
        columns_{table_->name, snapshot().stored_schema(), table_->rules},
        target_{std::get<TableSourcePtr>(table_->entry), columns_.schema.fields.size()} {
    columns_.rules.resize(columns_.schema.fields.size());
  }

  const TableColumns& columns() const override { return columns_; }
  const ChangeTarget& target() override { return target_; }

  std::unique_ptr<TableWriter> open_appender() override {
    return open_chunk_writer(columns_.schema, account_, [this](const MemoryChunks& rows) {
      replace([&](const MemoryTablePtr& current) { return with_rows(*current, rows); });
    });
  }
  std::unique_ptr<RowWriter> open_changer(NewRows new_rows) override;

  const MemoryTable& snapshot() const { return *table_->memory_table(); }
  const AccountPtr& account() const { return account_; }

  MemoryTablePtr with_rows(const MemoryTable& current, const MemoryChunks& added) const {
    require_unique_keys(columns_, current, added, context_);
    return current.with_rows(added, account_);
  }

  // No other statement commits while `change` makes the next version from the current one.
  void replace(const std::function<MemoryTablePtr(const MemoryTablePtr&)>& change) {
    directory_.update([&](TableDirectory& directory) {
      const auto entry = directory.find(key_);
      const MemoryTable* current =
          entry != directory.end() ? entry->second->memory_table() : nullptr;
      if (current == nullptr || !current->is_version_of(snapshot())) {
        throw error(sqlstate::serialization_failure,
                    "table \"{}\" was dropped or replaced during the statement", table_->name);
      }
      const auto changed = std::make_shared<NamedTable>(*entry->second);
      changed->entry = change({std::get<TableSourcePtr>(changed->entry), current});
      entry->second = changed;
    });
  }

 private:
  std::shared_ptr<const NamedTable> table_;
  Versioned<TableDirectory>& directory_;
  TableDirectory::key_type key_;
  AccountPtr account_;
  const QueryContext& context_;
  TableColumns columns_;
  ChangeTarget target_;
};

// A row's address is its offset.
class MemoryChanger final : public RowWriter {
 public:
  MemoryChanger(WritableMemoryTable& table, NewRows new_rows)
      : table_(table), new_rows_(new_rows), added_(table.columns().schema, table.account()) {}

  void write(const Batch& batch) override { added_.append(batch); }
  void remove(std::span<const int64_t> addresses) override {
    removed_.insert(removed_.end(), addresses.begin(), addresses.end());
  }
  void remove_all() override { removes_all_ = true; }

  void commit() override {
    const MemoryChunks added = std::move(added_).finish();
    if (added.empty() && removed_.empty() && !removes_all_) {
      return;
    }
    if (!std::ranges::is_sorted(removed_)) {
      std::ranges::sort(removed_);
    }
    table_.replace([&](const MemoryTablePtr& current) {
      require_fresh(*current);
      return table_.with_rows(*without_removed(current), added);
    });
  }

 private:
  bool has_grown(const MemoryTable& current) const {
    return current.row_count() > table_.snapshot().row_count();
  }

  void require_fresh(const MemoryTable& current) const {
    if (!current.extends(table_.snapshot()) ||
        (new_rows_ == NewRows::MakeItStale && has_grown(current))) {
      throw StaleSnapshot(error(sqlstate::serialization_failure,
                                "table \"{}\" was changed by another statement",
                                table_.columns().table));
    }
  }

  MemoryTablePtr without_removed(const MemoryTablePtr& current) {
    if (removes_all_ && !has_grown(*current)) {
      return current->without_any_rows();
    }
    if (removes_all_) {
      removed_.resize(table_.snapshot().row_count());
      std::iota(removed_.begin(), removed_.end(), 0);
    }
    return removed_.empty() ? current : current->without_rows(removed_, table_.account());
  }

  WritableMemoryTable& table_;
  NewRows new_rows_;
  ChunkBuilder added_;
  std::vector<int64_t> removed_;
  bool removes_all_ = false;
};

std::unique_ptr<RowWriter> WritableMemoryTable::open_changer(NewRows new_rows) {
  return std::make_unique<MemoryChanger>(*this, new_rows);
}

}  // namespace

std::unique_ptr<TableWriter> open_chunk_writer(const Schema& schema, const AccountPtr& account,
                                               std::function<void(MemoryChunks)> publish) {
  return std::make_unique<ChunkWriter>(schema, account, std::move(publish));
}

std::unique_ptr<WritableTable> open_memory_table(std::shared_ptr<const NamedTable> table,
                                                 Versioned<TableDirectory>& directory,
                                                 TableDirectory::key_type key, AccountPtr account,
                                                 const QueryContext& context) {
  return std::make_unique<WritableMemoryTable>(std::move(table), directory, std::move(key),
                                               std::move(account), context);
}

}  // namespace trawl
