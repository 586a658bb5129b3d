#include "engine/index_directory.h"

#include <algorithm>

#include "base/names.h"
#include "engine/external_tables.h"

namespace trawl {
namespace {

bool has_key(const std::optional<ResolvedTable>& table, const std::string& key,
             const StatementContext& context) {
  const std::optional<IndexHome> home = table ? index_home(*table, context) : std::nullopt;
  return home && home->table_key == key;
}

}  // namespace

IndexHome index_home(const iceberg::Table& table, const StatementContext& context) {
  const iceberg::TableMetadata& metadata = *table.metadata;
  return {context.database().indexes(),
          "iceberg " + (metadata.uuid.empty() ? metadata.location : metadata.uuid)};
}

std::optional<IndexHome> index_home(const ResolvedTable& table, const StatementContext& context) {
  const iceberg::ExternalTable* external = table.external_table();
  if (const iceberg::Table* stored = table.iceberg_table()) {
    return index_home(*stored, context);
  }
  if (external != nullptr && is_iceberg(*external)) {
    return index_home(find_external_iceberg(*external, context), context);
  }
  if (table.in_memory) {
    const bool is_table = external != nullptr || table.in_memory->memory_table() != nullptr;
    return is_table && table.in_memory->indexes ? std::optional(IndexHome{table.in_memory->indexes})
                                                : std::nullopt;
  }
  if (external == nullptr) {
    return std::nullopt;
  }
  return IndexHome{
      context.database().indexes(),
      fmt::format("external {} at {}", fold_name(to_string(table.name)), external->location)};
}

TableSourcePtr attach_indexes(const IndexHome& home, std::string name, TableSourcePtr source,
                              const StatementContext& context) {
  std::vector<indexing::TableIndexesPtr>& known = context.indexes();
  if (std::ranges::count(known, source, &indexing::TableIndexes::source) > 0) {
    return source;
  }
  const indexing::TableIndexesPtr indexes =
      home.store->open({home.table_key, std::move(name), source}, context.query());
  if (!indexes) {
    return source;
  }
  if (std::ranges::count(known, indexes) == 0) {
    known.push_back(indexes);
  }
  return indexes->source();
}

TableSourcePtr open_table(const ResolvedTable& table, const StatementContext& context) {
  if (const std::optional<ReachedTable> reached = reach_by_name(table, context)) {
    return open_version(*reached, iceberg::AtCurrent(), iceberg::DeletedRows::Skip, context);
  }
  const iceberg::ExternalTable* external = table.external_table();
  TableSourcePtr source = external != nullptr ? open_external_files(*external, context)
                                              : std::get<TableSourcePtr>(table.in_memory->entry);
  const std::optional<IndexHome> home = index_home(table, context);
  return home ? attach_indexes(*home, to_string(table.name), std::move(source), context) : source;
}

std::vector<ListedStore> list_index_stores(const StatementContext& context) {
  std::vector<ListedStore> stores{{context.database().indexes()}};
  for (const TableScope scope : {TableScope::Connection, TableScope::Database}) {
    const std::shared_ptr<const TableDirectory> directory = context.directory(scope).snapshot();
    for (const auto& [key, table] : *directory) {
      if (table->indexes) {
        stores.push_back({table->indexes, TableName{table->schema, table->name}});
      }
    }
  }
  return stores;
}

// A table that has been renamed is looked for in its catalog.
std::optional<ResolvedTable> find_indexed_table(const indexing::IndexRecord& index,
                                                const ListedStore& store,
                                                const StatementContext& context) {
  const NameResolver& names = context.names();
  const TableName name = store.table.value_or(
      TableName{{index.table_name[0], index.table_name[1]}, index.table_name[2]});
  const AttachedCatalog* catalog = names.find_catalog(name.schema.catalog);
  if (catalog == nullptr && !name.schema.is_temporary()) {
    return std::nullopt;
  }
  if (auto table = names.find_in(name.schema, name.name);
      has_key(table, index.table_key, context)) {
    return table;
  }
  for (const std::string& schema :
       catalog != nullptr ? names.list_schemas(*catalog) : std::vector<std::string>()) {
    for (const ListedTable& listed : names.list({catalog->name, schema})) {
      auto table = listed.kind == iceberg::ObjectKind::Table
                       ? names.find_in({catalog->name, schema}, listed.name)
                       : std::nullopt;
      if (has_key(table, index.table_key, context)) {
        return table;
      }
    }
  }
  return std::nullopt;
}

}  // namespace trawl
