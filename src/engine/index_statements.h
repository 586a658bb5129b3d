// CREATE INDEX, REINDEX and DROP INDEX, and what other statements do to indexes. None writes to a
// table, so a catalog that is attached read-only can be indexed.

#pragma once

#include "engine/name_resolver.h"
#include "engine/outcome.h"
#include "index/store/refresh.h"

namespace trawl {

Outcome run(const syntax::CreateIndex& statement, StatementContext& context,
            const indexing::RemoteBuilder& remote = nullptr);
Outcome run(const syntax::Reindex& statement, StatementContext& context,
            const indexing::RemoteBuilder& remote = nullptr);
Outcome run(const syntax::DropIndex& statement, StatementContext& context);

// For a stored table that has just been dropped.
void drop_indexes_of(const ResolvedTable& table, const StatementContext& context);
// For a table in memory that has just been altered, whose columns are known by their names.
void follow_columns(const NamedTable& table, std::span<const syntax::alter::Action> actions,
                    const StatementContext& context);

}  // namespace trawl
