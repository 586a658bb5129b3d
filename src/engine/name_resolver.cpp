#include "engine/name_resolver.h"

#include "base/names.h"
#include "storage/iceberg/catalog/sqlstates.h"

namespace trawl {
namespace {

iceberg::ObjectKind kind_of(const NamedTable& table) {
  if (table.is_view()) {
    return iceberg::ObjectKind::View;
  }
  return table.is_external() ? iceberg::ObjectKind::External : iceberg::ObjectKind::Table;
}

}  // namespace

iceberg::ObjectKind ResolvedTable::kind() const {
  if (in_memory) {
    return kind_of(*in_memory);
  }
  if (iceberg_table() != nullptr) {
    return iceberg::ObjectKind::Table;
  }
  return external_table() != nullptr ? iceberg::ObjectKind::External : iceberg::ObjectKind::View;
}

std::string_view ResolvedTable::describe_kind() const {
  switch (kind()) {
    case iceberg::ObjectKind::View:
      return "a view";
    case iceberg::ObjectKind::External:
      return "an external table";
    case iceberg::ObjectKind::Table:
      if (stored) {
        return "an Iceberg table";
      }
      return in_memory->memory_table() != nullptr ? "a table in memory" : "registered Arrow data";
  }
  unreachable();
}

const iceberg::Table* ResolvedTable::iceberg_table() const {
  return stored ? std::get_if<iceberg::Table>(&stored->definition) : nullptr;
}

const iceberg::ExternalTable* ResolvedTable::external_table() const {
  if (stored) {
    return std::get_if<iceberg::ExternalTable>(&stored->definition);
  }
  return in_memory->is_external() ? std::get<ExternalTablePtr>(in_memory->entry).get() : nullptr;
}

std::optional<ViewDefinition> ResolvedTable::view() const {
  if (kind() != iceberg::ObjectKind::View) {
    return std::nullopt;
  }
  if (in_memory) {
    return std::get<ViewDefinition>(in_memory->entry);
  }
  const auto& view = std::get<iceberg::StoredView>(stored->definition);
  return ViewDefinition{view.sql, view.column_aliases, name.schema, /*is_stored=*/true};
}

std::string to_string(const SchemaName& schema) {
  const bool is_own = schema.is_temporary() || schema.catalog == SchemaName::standard().catalog;
  return is_own ? schema.schema : schema.catalog + '.' + schema.schema;
}

std::string to_string(const TableName& table) {
  const bool is_bare = table.schema.is_temporary() || table.schema == SchemaName::standard();
  return is_bare ? table.name : to_string(table.schema) + '.' + table.name;
}

NameResolver::NameResolver(StatementContext& context)
    : context_(context),
      viewpoint_(context.session().viewpoint().snapshot()),
      connection_tables_(context.session().tables().snapshot()),
      own_catalog_{SchemaName::standard().catalog, context.database().warehouse_catalog()},
      attached_(context.database().attached().snapshot()),
      own_(in_transaction() ? viewpoint_->transaction
                            : std::make_shared<PinnedTables>(context.database())),
      schema_(viewpoint_->schema) {
  const int64_t staleness = context.settings().max_staleness_nanoseconds;
  if (staleness == 0 || in_transaction()) {
    return;
  }
  recent_ = viewpoint_->recent;
  if (!recent_ || !recent_->is_recent(staleness)) {
    recent_ = std::make_shared<PinnedTables>(context.database());
    context.session().viewpoint().update([&](Viewpoint& next) { next.recent = recent_; });
  }
}

void NameResolver::need_latest() {
  recent_ = nullptr;
}

void NameResolver::expect_changes() {
  need_latest();
  expects_changes_ = true;
}

bool NameResolver::is_at_start() const {
  return sees_temporary_names() && current_schema() == SchemaName::standard() &&
         viewpoint_->schema == SchemaName::standard();
}

std::optional<Outlook> NameResolver::outlook() const {
  if (!own_catalog_.catalog || in_transaction() || recent_) {
    return std::nullopt;
  }
  const std::optional<uint64_t> version = own_catalog_.catalog->version();
  if (!version) {
    return std::nullopt;
  }
  return Outlook{*version, schema_, connection_tables_->empty() ? nullptr : connection_tables_,
                 attached_->empty() ? nullptr : attached_};
}

bool NameResolver::is_in_outlook(const syntax::QualifiedName& name) const {
  const std::optional<ResolvedTable> found = find(name);
  return found && found->stored && found->name.schema.catalog == own_catalog_.name &&
         found->external_table() == nullptr;
}

const AttachedCatalog* NameResolver::find_catalog(std::string_view name) const {
  if (same_name(name, own_catalog_.name)) {
    return &own_catalog_;
  }
  const auto found = attached_->find(fold_name(name));
  return found != attached_->end() ? &found->second : nullptr;
}

const AttachedCatalog& NameResolver::require_catalog(std::string_view name) const {
  if (const AttachedCatalog* catalog = find_catalog(name)) {
    return *catalog;
  }
  std::vector<std::string> known{own_catalog_.name};
  for (const auto& [key, catalog] : *attached_) {
    known.push_back(catalog.name);
  }
  throw error(sqlstate::invalid_catalog_name, "catalog \"{}\" does not exist", name)
      .with_hint(suggest_name(name, known));
}

std::shared_ptr<iceberg::Catalog> NameResolver::catalog_to_change(const SchemaName& schema,
                                                                  std::string_view command) const {
  if (schema.is_temporary()) {
    return nullptr;
  }
  const AttachedCatalog& catalog = require_catalog(schema.catalog);
  if (catalog.is_read_only) {
    throw error(sqlstate::read_only, "cannot execute {}: catalog \"{}\" is attached read-only",
                command, catalog.name);
  }
  return catalog.catalog;
}

SchemaName NameResolver::in_catalog(const std::string& catalog, Qualifier levels) const {
  SchemaName schema{catalog, join_levels(levels)};
  if (levels.empty() || (is_alias_of_default(schema.schema) && !find_schema(schema))) {
    schema.schema = SchemaName::standard().schema;
  }
  return schema;
}

SchemaName NameResolver::interpret(Qualifier qualifier) const {
  const SchemaName& current = current_schema();
  if (qualifier.empty()) {
    return current;
  }
  const bool is_single = qualifier.size() == 1;
  if (is_single && is_name_of_temporary(qualifier[0]) && sees_temporary_names()) {
    return SchemaName::temporary();
  }
  const AttachedCatalog* catalog = find_catalog(qualifier[0]);
  if (catalog == nullptr || (is_single && find_schema({current.catalog, qualifier[0]}))) {
    return in_catalog(current.catalog, qualifier);
  }
  return in_catalog(catalog->name, qualifier.subspan(1));
}

std::optional<SchemaName> NameResolver::find_schema(const SchemaName& schema) const {
  if (schema.is_temporary() || schema == SchemaName::standard()) {
    return schema;
  }
  const AttachedCatalog* catalog = find_catalog(schema.catalog);
  if (catalog == nullptr) {
    return std::nullopt;
  }
  if (catalog->catalog) {
    const auto stored = catalog->catalog->find_schema(schema.schema, context_.query());
    return stored ? std::optional(SchemaName{catalog->name, *stored}) : std::nullopt;
  }
  for (std::string& known : list_schemas(*catalog)) {
    if (same_name(known, schema.schema)) {
      return SchemaName{catalog->name, std::move(known)};
    }
  }
  return std::nullopt;
}

SchemaName NameResolver::require_schema(Qualifier qualifier, size_t offset) const {
  const SchemaName meant = interpret(qualifier);
  if (std::optional<SchemaName> found = find_schema(meant)) {
    return std::move(*found);
  }
  const std::string hint = suggest_name(meant.schema, list_schemas(require_catalog(meant.catalog)));
  throw error(sqlstate::invalid_schema_name, "schema \"{}\" does not exist", to_string(meant))
      .with_hint(hint)
      .at(offset);
}

std::vector<std::string> NameResolver::list_schemas(const AttachedCatalog& catalog) const {
  if (catalog.catalog) {
    return catalog.catalog->schemas(context_.query());
  }
  std::vector<std::string> names{SchemaName::standard().schema};
  const std::shared_ptr<const MemorySchemas> schemas = context_.database().schemas().snapshot();
  for (const auto& [key, name] : *schemas) {
    names.push_back(name);
  }
  return names;
}

const TableDirectory& NameResolver::directory_of(const SchemaName& schema) const {
  return schema.is_temporary() ? *connection_tables_ : own_->memory_tables();
}

std::optional<ResolvedTable> NameResolver::find(const syntax::QualifiedName& name) const {
  if (name.parts.size() == 1 && sees_temporary_names()) {
    if (std::optional<ResolvedTable> found = find_in(SchemaName::temporary(), name.parts[0])) {
      return found;
    }
  }
  return find_in(interpret(qualifier_of(name)), name.parts.back());
}

std::optional<ResolvedTable> NameResolver::find_in(const SchemaName& schema,
                                                   const std::string& name) const {
  const AttachedCatalog* catalog = schema.is_temporary() ? nullptr : find_catalog(schema.catalog);
  if (catalog != nullptr && catalog->catalog) {
    const CatalogObjectPtr object =
        pinned_tables().find(catalog->catalog, {schema.schema, name}, context_.query());
    if (!object) {
      return std::nullopt;
    }
    ResolvedTable found{{{catalog->name, object->name.schema}, object->name.name}, nullptr, object};
    if (const iceberg::Table* table = found.iceberg_table()) {
      context_.admit(table->credentials);
    }
    return found;
  }
  const TableDirectory& directory = directory_of(schema);
  const auto entry = directory.find(table_key(schema, name));
  if (entry == directory.end() || (catalog == nullptr && !schema.is_temporary())) {
    return std::nullopt;
  }
  return ResolvedTable{{entry->second->schema, entry->second->name}, entry->second};
}

std::vector<ListedTable> NameResolver::list(const SchemaName& schema) const {
  std::vector<ListedTable> tables;
  if (!schema.is_temporary()) {
    if (const auto& catalog = require_catalog(schema.catalog).catalog) {
      for (iceberg::ListedObject& object : catalog->list(schema.schema, context_.query())) {
        tables.push_back({std::move(object.name.name), object.kind});
      }
      return tables;
    }
  }
  for (const auto& [key, table] : directory_of(schema)) {
    if (same_name(table->schema.schema, schema.schema)) {
      tables.push_back({table->name, kind_of(*table)});
    }
  }
  return tables;
}

std::optional<ResolvedTable> NameResolver::read(const syntax::QualifiedName& name) {
  std::optional<ResolvedTable> found = find(name);
  if (found) {
    reads_.push_back(
        {found->name, view_ == nullptr, name.parts.size() == 1 && sees_temporary_names()});
  }
  return found;
}

}  // namespace trawl
