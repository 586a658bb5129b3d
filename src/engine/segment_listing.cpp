#include "engine/segment_listing.h"

#include <algorithm>

#include "engine/listing.h"

namespace trawl {
namespace {

// Runs `action`, and ignores its failure: one that cannot be read must not hide the others.
template <class Action>
void if_readable(const QueryContext& context, const Action& action) {
  try {
    action();
  } catch (const Error&) {
    context.cancellation->check();
  }
}

std::vector<Value> describe(const indexing::ColumnIndex& column, const std::string& name,
                            const indexing::SegmentPtr& segment, const QueryContext& context) {
  const std::vector<SourceFile>& files = column.table().files(context);
  const indexing::Coverage coverage = indexing::cover(files, {&segment, 1});
  std::vector<Value> paths;
  for (const indexing::FileRange& range : segment->ranges()) {
    if (paths.empty() || paths.back().as_string() != range.file.path) {
      paths.push_back(Value::text(range.file.path));
    }
  }
  return {Value::text(name),
          Value::text(column.definition().name),
          Value::text(column.table().name()),
          Value::text(column.column().name),
          Value::bigint(static_cast<int64_t>(segment->size())),
          Value::bigint(coverage.covered_rows),
          Value::nested(Type::list(TypeId::Text), std::move(paths))};
}

void add_segments(Listing& rows, const indexing::IndexRecord& index, const ListedStore& store,
                  const StatementContext& context) {
  const std::optional<ResolvedTable> table = find_indexed_table(index, store, context);
  if (!table) {
    return;
  }
  const auto opened = store.store->open(
      {index.table_key, to_string(table->name), open_table(*table, context)}, {&index, 1});
  if (!opened) {
    return;
  }
  for (const indexing::SegmentRecord& record : index.segments) {
    const indexing::ColumnIndex& column = *opened->indexes().at(record.column);
    if_readable(context.query(), [&] {
      const auto segment = store.store->open_segment(index, record, column, context.query());
      rows.add(describe(column, record.name, segment, context.query()));
    });
  }
}

}  // namespace

NamedSegment find_segment(std::string_view name, const StatementContext& context) {
  for (const ListedStore& store : list_index_stores(context)) {
    const auto records = store.store->records(context.query());
    for (const indexing::IndexRecord& index : *records) {
      const auto found = std::ranges::find(index.segments, name, &indexing::SegmentRecord::name);
      if (found != index.segments.end()) {
        return {store.store, index, *found};
      }
    }
  }
  throw error(sqlstate::undefined_object, "index segment \"{}\" does not exist", name)
      .with_hint("The view trawl_segments lists them. REINDEX may replace a segment.");
}

TableSourcePtr list_segments(const StatementContext& context) {
  Listing rows("trawl_segments",
               {{"segment", TypeId::Text},
                {"index_name", TypeId::Text},
                {"table_name", TypeId::Text},
                {"column_name", TypeId::Text},
                {"size_bytes", TypeId::Int64},
                {"covered_rows", TypeId::Int64},
                {"files", Type::list(TypeId::Text)}},
               context.query());
  for (const ListedStore& store : list_index_stores(context)) {
    const auto records = store.store->records(context.query());
    for (const indexing::IndexRecord& index : *records) {
      if_readable(context.query(), [&] { add_segments(rows, index, store, context); });
    }
  }
  return std::move(rows).finish();
}

}  // namespace trawl
