// What one statement sees: the settings and the tables as they were when it began.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bind/binder.h"
#include "engine/opened_sources.h"
#include "engine/session.h"
#include "engine/watch.h"

namespace trawl {

struct FoundTable {
  TableScope scope;
  std::shared_ptr<const NamedTable> table;
};

// The scope that a name's schema stands for; empty for a bare name. Throws invalid_schema_name.
std::optional<TableScope> written_scope(const syntax::QualifiedName& name);

class StatementContext final : public Catalog {
 public:
  // Starts the statement's timeout. The arguments outlive the context.
  StatementContext(Session& session, Watch& watch, std::span<const Value> parameters);

  Session& session() const { return session_; }
  DatabaseState& database() const { return *database_; }
  const Settings& settings() const { return *settings_; }
  Watch& watch() const { return watch_; }
  const QueryContext& query() const { return query_; }
  BindContext binding() { return {*this, query_, parameters_}; }
  SourceFinder& sources() { return sources_; }

  // From a bound plan to an executable one.
  Plan optimize(const Plan& bound);

  // These throw if the settings forbid it.
  void require_writable(std::string_view command) const;
  void require_external_access(std::string_view path) const;

  const TableDirectory& snapshot(TableScope scope) const;
  // The current directory, for committing a change.
  Versioned<TableDirectory>& directory(TableScope scope) const;
  std::optional<FoundTable> look_up(const syntax::QualifiedName& name) const;
  Error missing_table(const syntax::QualifiedName& name, std::string_view kind);
  // The folded names that the binder has resolved.
  const std::vector<std::string>& names_read() const { return names_read_; }

  std::optional<CatalogEntry> find_table(const syntax::QualifiedName& name) override;
  TableSourcePtr open_path(const std::string& path) override;
  TableSourcePtr call_table_function(const std::string& name,
                                     const TableArguments& arguments) override;
  std::vector<std::string> table_names() override;
  std::vector<std::string> table_function_names() override;

 private:
  // Under verify_plans, the plan after a round trip through bytes.
  Plan verified(const Plan& plan);

  Session& session_;
  Watch& watch_;
  std::span<const Value> parameters_;
  std::shared_ptr<DatabaseState> database_;
  std::shared_ptr<const Settings> settings_;
  std::shared_ptr<const TableDirectory> connection_tables_;
  std::shared_ptr<const TableDirectory> database_tables_;
  QueryContext query_;
  std::vector<std::string> names_read_;
  OpenedSources sources_{*this};
};

}  // namespace trawl
