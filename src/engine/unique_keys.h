// PRIMARY KEY and UNIQUE, which tables in memory enforce.

#pragma once

#include <span>

#include "plan/change_target.h"
#include "sql/statement.h"
#include "storage/memory/memory_table.h"

namespace trawl {

// The places of a key's columns. Throws for a name that the table lacks or that is given twice.
std::vector<size_t> find_key_columns(const syntax::KeyConstraint& key,
                                     std::span<const syntax::ColumnDefinition> columns);

// Throws unique_violation if two rows of `added`, or one of them and one of `existing`, agree in a
// key and have no NULL in it. It scans `existing` within the added keys' range.
void require_unique_keys(const TableColumns& table, const MemoryTable& existing,
                         const MemoryChunks& added, const QueryContext& context);

}  // namespace trawl
