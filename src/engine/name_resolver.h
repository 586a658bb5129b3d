// What the names in one statement mean.
//
//   t                  a temporary or registered name, or else one in the current schema
//   a.t                in schema a of the current catalog, or else in the default of catalog a
//   a.b.t, a.b.c.t     in catalog a, or else in a nested schema of the current catalog
//
// Within a view, the current schema is the view's own.

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/outlook.h"
#include "engine/pinned_tables.h"
#include "engine/statement_context.h"

namespace trawl {

using Qualifier = std::span<const std::string>;

inline Qualifier qualifier_of(const syntax::QualifiedName& name) {
  return Qualifier(name.parts).first(name.parts.size() - 1);
}

// A table, a view or an external table. It is either in memory or stored.
struct ResolvedTable {
  TableName name;
  std::shared_ptr<const NamedTable> in_memory;
  CatalogObjectPtr stored;

  iceberg::ObjectKind kind() const;
  // "a view", "an external table" and so on.
  std::string_view describe_kind() const;
  // These two are null for other kinds.
  const iceberg::Table* iceberg_table() const;
  const iceberg::ExternalTable* external_table() const;
  std::optional<ViewDefinition> view() const;
};

struct ListedTable {
  std::string name;
  iceberg::ObjectKind kind;
};

struct TableRead {
  TableName name;
  // The statement named it, and not a view.
  bool is_direct;
  // A temporary table of its name would be read instead.
  bool can_be_hidden;
};

// As a user would write it.
std::string to_string(const SchemaName& schema);
std::string to_string(const TableName& table);

class NameResolver {
 public:
  explicit NameResolver(StatementContext& context);

  bool in_transaction() const { return viewpoint_->transaction != nullptr; }
  // Puts max_staleness aside. To be called before any table is looked for.
  void need_latest();
  // Likewise, for a statement that may change a table.
  void expect_changes();
  bool expects_changes() const { return expects_changes_; }

  // Where Iceberg tables and files are held still.
  PinnedTables& pinned_tables() const { return recent_ ? *recent_ : *own_; }
  PinnedTables& pinned_files() const { return *own_; }

  const SchemaName& current_schema() const { return view_ != nullptr ? view_->home : schema_; }
  // For the rest of the statement.
  void set_current_schema(SchemaName schema) { schema_ = std::move(schema); }
  void read_within(const ViewDefinition* view) { view_ = view; }
  // Whether a name means here what it does in a new connection's statement.
  bool is_at_start() const;

  // Empty without a warehouse, and where tables are held still.
  std::optional<Outlook> outlook() const;
  // Whether an outlook covers it. An external table depends on its files too.
  bool is_in_outlook(const syntax::QualifiedName& name) const;

  // Null if there is none. The database's own has a null `catalog` if it is in memory.
  const AttachedCatalog* find_catalog(std::string_view name) const;
  const AttachedCatalog& require_catalog(std::string_view name) const;
  // Null for a schema in memory. Throws if the catalog is attached read-only.
  std::shared_ptr<iceberg::Catalog> catalog_to_change(const SchemaName& schema,
                                                      std::string_view command) const;

  // The schema that is meant, which need not exist.
  SchemaName interpret(Qualifier qualifier) const;
  // These two spell it as it is stored. The second throws invalid_schema_name.
  std::optional<SchemaName> find_schema(const SchemaName& schema) const;
  SchemaName require_schema(Qualifier qualifier, size_t offset) const;
  std::vector<std::string> list_schemas(const AttachedCatalog& catalog) const;

  std::optional<ResolvedTable> find(const syntax::QualifiedName& name) const;
  std::optional<ResolvedTable> find_in(const SchemaName& schema, const std::string& name) const;
  std::vector<ListedTable> list(const SchemaName& schema) const;

  // As find(), and takes note of it in reads().
  std::optional<ResolvedTable> read(const syntax::QualifiedName& name);
  const std::vector<TableRead>& reads() const { return reads_; }

 private:
  SchemaName in_catalog(const std::string& catalog, Qualifier levels) const;
  bool sees_temporary_names() const { return view_ == nullptr || !view_->is_stored; }
  const TableDirectory& directory_of(const SchemaName& schema) const;

  StatementContext& context_;
  std::shared_ptr<const Viewpoint> viewpoint_;
  std::shared_ptr<const TableDirectory> connection_tables_;
  AttachedCatalog own_catalog_;
  std::shared_ptr<const AttachedCatalogs> attached_;
  // The statement's, or its transaction's.
  std::shared_ptr<PinnedTables> own_;
  std::shared_ptr<PinnedTables> recent_;
  SchemaName schema_;
  const ViewDefinition* view_ = nullptr;
  bool expects_changes_ = false;
  std::vector<TableRead> reads_;
};

}  // namespace trawl
