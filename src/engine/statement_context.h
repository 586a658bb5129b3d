// What one statement sees: the settings as they were when it began, and one version of each table.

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

namespace indexing {
class TableIndexes;
}

class NameResolver;
class VendedCredentials;

struct FoundTable {
  TableScope scope;
  std::shared_ptr<const NamedTable> table;
};

class StatementContext final : public Catalog {
 public:
  // Starts the statement's timeout. The arguments outlive the context.
  StatementContext(Session& session, Watch& watch, std::span<const Value> parameters);
  ~StatementContext() override;

  Session& session() const { return session_; }
  DatabaseState& database() const { return *database_; }
  const Settings& settings() const { return *settings_; }
  Watch& watch() const { return watch_; }
  const QueryContext& query() const { return query_; }
  BindContext binding() { return {*this, query_, parameters_}; }
  OpenedSources& sources() { return sources_; }
  NameResolver& names() const { return *names_; }

  // Those of the tables that the statement has opened, for each that has any.
  std::vector<std::shared_ptr<const indexing::TableIndexes>>& indexes() const { return indexes_; }

  // For a statement that the API has built around the caller's rows: its one path reads them.
  void supply(TableSourcePtr rows) { supplied_ = std::move(rows); }

  // Such a context only binds queries to learn their columns, and so lists none itself.
  void only_describe() { only_describes_ = true; }
  bool only_describes() const { return only_describes_; }

  // From a bound plan to an executable one.
  Plan optimize(const Plan& bound);

  // Forgets the tables that it has seen, so that the statement can run again on their latest
  // versions. The timeout runs on.
  void refresh();

  // These throw if the settings or a transaction forbid it.
  void require_writable(std::string_view command) const;
  void require_external_access(std::string_view path) const;

  // Lets the statement reach a table's files with what its catalog vended, which may be null.
  void admit(const std::shared_ptr<VendedCredentials>& credentials);

  // The current directory, for committing a change.
  Versioned<TableDirectory>& directory(TableScope scope) const;
  // Empty unless the name means something in memory.
  std::optional<FoundTable> look_up(const syntax::QualifiedName& name) const;
  Error missing_table(const syntax::QualifiedName& name, std::string_view kind);

  std::optional<CatalogEntry> find_table(const syntax::QualifiedName& name) override;
  TableSourcePtr find_version(const syntax::QualifiedName& name, syntax::AsOf::Kind kind,
                              const Value& point) override;
  SchemaName schema_of(const syntax::QualifiedName& name) override;
  void read_within(const ViewDefinition* view) override;
  TableSourcePtr open_path(const std::string& path) override;
  TableSourcePtr call_table_function(const std::string& name,
                                     const TableArguments& arguments) override;
  std::string text_options(const TableSource& source, size_t field) override;
  std::string hint_for_missing(const syntax::QualifiedName& name) override;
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
  QueryContext query_;
  std::unique_ptr<NameResolver> names_;
  TableSourcePtr supplied_;
  bool only_describes_ = false;
  mutable std::vector<std::shared_ptr<const indexing::TableIndexes>> indexes_;
  OpenedSources sources_{*this};
};

}  // namespace trawl
