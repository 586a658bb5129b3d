#include "engine/index_listing.h"

#include "engine/index_directory.h"
#include "engine/listing.h"

namespace trawl {
namespace {

struct IndexState {
  std::string table;
  std::vector<Value> columns;
  int64_t segments = 0;
  int64_t bytes = 0;
  // Of the column that is covered least.
  std::optional<indexing::Coverage> coverage;
};

// Empty if the index has lost a column.
std::optional<IndexState> find_state(const indexing::IndexRecord& index, const ListedStore& store,
                                     const StatementContext& context) {
  IndexState state{index.table_name[2]};
  const std::optional<ResolvedTable> table = find_indexed_table(index, store, context);
  if (!table) {
    return state;
  }
  state.table = to_string(table->name);
  const auto opened =
      store.store->open({index.table_key, state.table, open_table(*table, context)}, {&index, 1});
  if (!opened) {
    return std::nullopt;
  }
  for (const auto& column : opened->indexes()) {
    state.columns.push_back(Value::text(column->column().name));
    for (const indexing::SegmentPtr& segment : column->segments(context.query())) {
      ++state.segments;
      state.bytes += static_cast<int64_t>(segment->size());
    }
    const indexing::Coverage& coverage = column->coverage(context.query());
    if (!state.coverage || coverage.covered_rows < state.coverage->covered_rows) {
      state.coverage = coverage;
    }
  }
  return state;
}

std::vector<Value> describe(const indexing::IndexRecord& index, IndexState state) {
  std::vector<Value> row{Value::text(index.name), Value::text(state.table),
                         Value::nested(Type::list(TypeId::Text), std::move(state.columns)),
                         Value::text(index.method), Value::text(index.options)};
  if (const auto& coverage = state.coverage) {
    row.insert(row.end(), {Value::bigint(state.segments), Value::bigint(state.bytes),
                           Value::bigint(coverage->covered_rows),
                           Value::bigint(coverage->covered_rows + coverage->uncovered_rows),
                           Value::floating(TypeId::Float64, coverage->share())});
  }
  return row;
}

}  // namespace

TableSourcePtr list_indexes(const StatementContext& context) {
  Listing rows("trawl_indexes",
               {{"index_name", TypeId::Text},
                {"table_name", TypeId::Text},
                {"columns", Type::list(TypeId::Text)},
                {"method", TypeId::Text},
                {"options", TypeId::Text},
                {"segments", TypeId::Int64},
                {"size_bytes", TypeId::Int64},
                {"covered_rows", TypeId::Int64},
                {"total_rows", TypeId::Int64},
                {"coverage", TypeId::Float64}},
               context.query());
  for (const ListedStore& store : list_index_stores(context)) {
    const auto records = store.store->records(context.query());
    for (const indexing::IndexRecord& index : *records) {
      std::optional<IndexState> state;
      try {
        state = find_state(index, store, context);
      } catch (const Error&) {
        // One table that cannot be read must not hide the others' indexes.
        context.query().cancellation->check();
        state = IndexState{index.table_name[2]};
      }
      if (state) {
        rows.add(describe(index, std::move(*state)));
      }
    }
  }
  return std::move(rows).finish();
}

}  // namespace trawl
