// Tables in memory that can be queried with and without their indexes.

#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "bind/binder.h"
#include "exec/execution.h"
#include "index/build.h"
#include "index/plan/index_report.h"
#include "plan/explain.h"
#include "sql/parser.h"
#include "storage/file_cache.h"
#include "storage/memory/memory_table.h"

namespace trawl::indexing {

using ResultRows = std::vector<std::vector<Value>>;

class PlannedTables final : public Catalog {
 public:
  void create(const std::string& name, const std::string& query) {
    const Plan plan = unindexed(query);
    Schema schema;
    for (const Column& column : plan.columns()) {
      schema.fields.push_back({column.name, column.type});
    }
    ChunkBuilder chunks(schema, context_.memory);
    Execution execution(plan, context_);
    while (const std::optional<Batch> batch = execution.next()) {
      chunks.append(*batch);
    }
    sources_[name] = std::make_shared<MemoryTable>(name, schema, std::move(chunks).finish());
  }

  struct Index {
    size_t field = 0;
    const IndexKind& kind;
    // The table's first rows. With none, its segment is lost.
    int64_t covered_rows = 0;
  };

  // For a table of one chunk.
  void index(const std::string& name, const std::vector<Index>& indexes) {
    auto table = std::make_shared<TableIndexes>(name, sources_.at(name), context_.memory, cache_);
    for (const Index& index : indexes) {
      table->add({table->source()->schema().fields[index.field].name + "_index", &index.kind,
                  index.kind.check_options({}), index.field},
                 std::bind_front(load, index.covered_rows));
    }
    indexes_.push_back(std::move(table));
  }

  Plan unindexed(const std::string& query) { return optimize(bind(query), {}, context_); }

  Plan indexed(const std::string& query, const OptimizerOptions& options = {},
               UncoveredRows top_level = UncoveredRows::Search) {
    IndexPlanner planner(indexes_, {.top_level = top_level}, context_);
    return optimize(bind(query), options, &planner, context_);
  }

  std::string explained(const Plan& plan) {
    const IndexPlanner planner(indexes_, {}, context_);
    return explain(plan, [&](const Plan& node) { return explain_indexes(node, planner, ""); });
  }

  ResultRows run(const Plan& plan) const {
    ResultRows rows;
    Execution execution(plan, context_);
    while (const std::optional<Batch> batch = execution.next()) {
      for (size_t row = 0; row < batch->size; ++row) {
        rows.emplace_back();
        for (const Vector& column : batch->columns) {
          rows.back().push_back(column.value(row));
        }
      }
    }
    return rows;
  }

  std::vector<std::string> warnings(const Plan& plan) const {
    Warnings warnings;
    warn_about_indexes(plan, {indexes_, {}, context_}, warnings);
    return warnings.take();
  }

  std::optional<CatalogEntry> find_table(const syntax::QualifiedName& name) override {
    return sources_.at(name.parts.back());
  }
  TableSourcePtr open_path(const std::string& /*path*/) override { return nullptr; }
  TableSourcePtr call_table_function(const std::string& /*name*/,
                                     const TableArguments& /*arguments*/) override {
    return nullptr;
  }
  std::vector<std::string> table_names() override { return {}; }
  std::vector<std::string> table_function_names() override { return {}; }

 private:
  static std::vector<SegmentPtr> load(int64_t rows, const ColumnIndex& index,
                                      std::vector<std::string>& problems,
                                      const QueryContext& context) {
    std::vector<SegmentPtr> segments;
    if (rows == 0) {
      problems.emplace_back("a segment is lost");
      return segments;
    }
    const Gap gap{{index.table().files(context)[0].identity, 0, rows}, {0, rows}};
    const auto store = [&](const SegmentHeader& header, SegmentBuilder& builder) {
      segments.push_back(finish_in_memory(index, header, builder, context.memory));
    };
    build_segments(index, {.gaps = {&gap, 1}, .store = store}, context);
    return segments;
  }

  Plan bind(const std::string& query) { return bind_query(*parse_query(query), {*this, context_}); }

  // With one thread.
  QueryContext context_;
  FileCache cache_{context_.memory};
  std::map<std::string, TableSourcePtr> sources_;
  std::vector<TableIndexesPtr> indexes_;
};

}  // namespace trawl::indexing
