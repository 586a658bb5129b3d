#include "storage/iceberg/write/commit.h"

#include <algorithm>

#include "storage/iceberg/catalog/sqlstates.h"
#include "storage/iceberg/maintenance/expire_snapshots.h"
#include "storage/iceberg/properties.h"
#include "storage/iceberg/write/commit_turn.h"

namespace trawl::iceberg {
namespace {

constexpr int64_t millisecond = 1'000'000;
constexpr int64_t default_timeout_ms = int64_t{30} * 60 * 1000;
constexpr int64_t max_pause = 2000 * millisecond;
// In lengths of an attempt. It is low, since a writer that has lost often should not wait so long
// that newcomers always pass it.
constexpr int64_t max_pause_factor = 8;

bool is_staged(const Table& table) {
  return table.metadata_location.empty();
}

Table latest_version(const CatalogTable& base, const QueryContext& context) {
  if (is_staged(base.table)) {
    return base.table;
  }
  std::optional<CatalogObject> found = base.catalog->find(base.name, context);
  if (!found) {
    throw error(sqlstate::undefined_table,
                "table \"{}\" was dropped or renamed while the statement ran", base.name.name);
  }
  Table* table = std::get_if<Table>(&found->definition);
  if (table == nullptr || found->name != base.name ||
      table->metadata->uuid != base.table.metadata->uuid) {
    throw error(sqlstate::serialization_failure,
                "table \"{}\" was replaced while the statement ran", base.name.name)
        .with_hint("Run the statement again.");
  }
  return std::move(*table);
}

class Attempt {
 public:
  Attempt(const CatalogTable& base, NewFiles* written, const QueryContext& context)
      : base_(base),
        context_(context),
        written_(written),
        current_(latest_version(base, context)),
        files_(*current_.metadata, context) {}

  // Empty if another commit came first.
  std::optional<Table> run(const Revision& revise) {
    std::optional<TableMetadata> next;
    try {
      next = revise(current_, files_);
    } catch (const StaleSnapshot& stale) {
      throw Overtaken(stale, base_.table.metadata->location);
    } catch (const Error& failure) {
      // A later commit may have expired this version, and taken its manifests away.
      if (failure.sqlstate() == sqlstate::undefined_file.code &&
          latest_version(base_, context_).metadata_location != current_.metadata_location) {
        return std::nullopt;
      }
      throw;
    }
    if (!next) {
      return current_;
    }
    const size_t snapshot_count = next->snapshots.size();
    limit_history(*next, context_);
    has_expired_ = next->snapshots.size() < snapshot_count;
    if (written_ != nullptr) {
      written_->sync();
    }
    files_.sync();
    context_.cancellation->check();
    return swap(std::move(*next));
  }

  void clean_up(const Table& result) const {
    if (has_expired_) {
      delete_expired_files(current_, result, context_);
    }
  }

 private:
  std::optional<Table> swap(TableMetadata next) {
    try {
      std::optional<Table> result =
          base_.catalog->swap(base_.name, current_, std::move(next), context_);
      if (result) {
        keep_files();
      }
      return result;
    } catch (const Error& failure) {
      if (failure.sqlstate() == sqlstate::statement_completion_unknown.code) {
        keep_files();
      }
      throw;
    } catch (...) {
      // The catalog promises nothing of these, and a stray file is better than a missing one.
      keep_files();
      throw;
    }
  }

  void keep_files() {
    files_.keep();
    if (written_ != nullptr) {
      written_->keep();
    }
  }

  const CatalogTable& base_;
  const QueryContext& context_;
  NewFiles* written_;
  Table current_;
  NewFiles files_;
  bool has_expired_ = false;
};

}  // namespace

Table commit(const CatalogTable& base, const Revision& revise, NewFiles* written,
             const QueryContext& context) {
  if (written != nullptr) {
    written->sync();
  }
  const TableMetadata& metadata = *base.table.metadata;
  const int64_t timeout_ms =
      count_of(metadata.properties, "commit.retry.total-timeout-ms").value_or(default_timeout_ms);
  const int64_t start = monotonic_nanoseconds();
  for (int64_t attempts = 1;; ++attempts) {
    context.cancellation->check();
    std::optional<CommitTurn> turn(std::in_place, metadata.location, context);
    const int64_t attempt_start = monotonic_nanoseconds();
    Attempt attempt(base, written, context);
    std::optional<Table> result = attempt.run(revise);
    turn.reset();
    if (result) {
      attempt.clean_up(*result);
      return std::move(*result);
    }
    const int64_t duration = monotonic_nanoseconds() - attempt_start;
    if (is_staged(base.table)) {
      throw error(sqlstate::duplicate_table, "table \"{}\" already exists", base.name.name);
    }
    if ((monotonic_nanoseconds() - start) / millisecond >= timeout_ms) {
      throw error(sqlstate::serialization_failure,
                  "could not commit to table \"{}\": other writers came first {} times",
                  base.name.name, attempts)
          .with_hint("The table property commit.retry.total-timeout-ms sets how long to try.");
    }
    back_off(std::min(duration * std::min(attempts, max_pause_factor), max_pause), context);
  }
}

}  // namespace trawl::iceberg
