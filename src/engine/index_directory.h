// Where the indexes of a statement's tables are kept. Those of Iceberg tables and of stored
// external tables are the database's. Any other name in memory carries its own, which go when it
// does.

#pragma once

#include <optional>

#include "engine/iceberg_sources.h"
#include "index/store/index_store.h"

namespace trawl {

struct IndexHome {
  std::shared_ptr<indexing::IndexStore> store;
  std::string table_key;
};

// Empty for what can have no index: a view, or a registered name.
std::optional<IndexHome> index_home(const ResolvedTable& table, const StatementContext& context);
IndexHome index_home(const iceberg::Table& table, const StatementContext& context);

// Makes the table's indexes known to the statement. Returns the source to read, which is an equal
// one if the indexes were opened with that.
TableSourcePtr attach_indexes(const IndexHome& home, std::string name, TableSourcePtr source,
                              const StatementContext& context);

// The present snapshot of a table that has an index home.
TableSourcePtr open_table(const ResolvedTable& table, const StatementContext& context);

// The database's first, and then those of the names in memory with their tables.
struct ListedStore {
  std::shared_ptr<indexing::IndexStore> store;
  std::optional<TableName> table;
};
std::vector<ListedStore> list_index_stores(const StatementContext& context);

// Empty if the table is gone, or its catalog is not attached.
std::optional<ResolvedTable> find_indexed_table(const indexing::IndexRecord& index,
                                                const ListedStore& store,
                                                const StatementContext& context);

}  // namespace trawl
