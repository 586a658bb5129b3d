// CREATE INDEX and REINDEX on a cluster. The driver decides what to cover and commits, as on one
// machine, and tasks do the building in between.

#include "engine/cluster/index_tasks.h"

#include "distribute/task_counts.h"
#include "engine/cluster/stored_table.h"
#include "engine/current_error.h"
#include "engine/index_statements.h"
#include "engine/report.h"
#include "index/build.h"
#include "sql/parser.h"
#include "storage/iceberg/write/new_files.h"

namespace trawl {
namespace cluster {
namespace {

indexing::RemoteBuilder builder_for(const ClusterOptions& options, const TaskRunner& run_tasks,
                                    StatementContext& context) {
  return [&](const indexing::IndexRecord& index, size_t position,
             const indexing::ColumnIndex& column, const indexing::Coverage& wanted) {
    const int64_t rows = wanted.uncovered_rows;
    if (rows == 0) {
      return std::vector<std::string>();
    }
    const double bytes = indexing::estimated_bytes(column, rows);
    const size_t most_tasks =
        bytes > static_cast<double>(options.undivided_bytes) ? tasks_to_scan(bytes, options) : 1;
    const int64_t rows_per_task = ceil_divide(rows, static_cast<int64_t>(most_tasks));
    const auto tasks = static_cast<size_t>(ceil_divide(rows, rows_per_task));

    StoredTable table = describe_table(column.table().source(), context);
    table.indexes.push_back(describe_index(index, context));
    IndexWork work{std::move(table), position, wanted.gaps, rows_per_task};
    return run_tasks(write_fragment(std::move(work), tasks, context), tasks);
  };
}

}  // namespace

Outcome build_share(const IndexWork& work, size_t task, StatementContext& context) {
  context.require_writable("REINDEX");
  const TableSourcePtr source = open_table(work.table, context);
  const indexing::IndexRecord index = as_record(work.table.indexes.at(0));
  const indexing::TableIndexesPtr table =
      context.database().indexes()->open({"", source->describe(), source}, {&index, 1});
  check(table != nullptr, "a task's table has the columns of its index");

  const indexing::SegmentFolder folder(index.root, index.id);
  Report names("REINDEX", {{"segment", TypeId::Text}});
  std::mutex mutex;
  const auto store = [&](const indexing::SegmentHeader& header, indexing::SegmentBuilder& builder) {
    const std::string name = iceberg::random_uuid();
    folder.write(name, header, builder, context.query());
    const std::scoped_lock lock(mutex);
    names.add({Value::text(name)});
  };
  const indexing::Share gaps = indexing::divide(work.gaps, work.rows_per_task).at(task);
  indexing::build_segments(*table->indexes().at(work.position), {gaps, nullptr, store},
                           context.query());
  return std::move(names).finish();
}

}  // namespace cluster

void Connection::build_indexes(std::string_view sql, const ClusterOptions& cluster,
                               const TaskRunner& run_tasks, const ExecuteOptions& options) {
  Watch watch(*impl_, options);
  try {
    StatementContext context(*impl_, watch, {});
    const syntax::Statement statement = parse_statement(sql);
    const indexing::RemoteBuilder remote = cluster::builder_for(cluster, run_tasks, context);
    if (const auto* create = std::get_if<syntax::CreateIndex>(&statement.node)) {
      run(*create, context, remote);
    } else if (const auto* reindex = std::get_if<syntax::Reindex>(&statement.node)) {
      run(*reindex, context, remote);
    } else {
      throw error(sqlstate::wrong_object_type, "the statement is no CREATE INDEX or REINDEX");
    }
  } catch (...) {
    throw current_error();
  }
}

}  // namespace trawl
