#include "engine/stored_tables.h"

#include "engine/iceberg_sources.h"
#include "engine/memory_writes.h"
#include "engine/name_resolver.h"
#include "storage/iceberg/write/writable_table.h"

namespace trawl {
namespace {

ResolvedTable find_to_change(const syntax::QualifiedName& name, std::string_view command,
                             StatementContext& context) {
  context.require_writable(command);
  std::optional<ResolvedTable> found = context.names().find(name);
  if (!found) {
    throw context.missing_table(name, "table");
  }
  const bool is_table = found->stored ? found->iceberg_table() != nullptr
                                      : found->in_memory->memory_table() != nullptr;
  if (!is_table) {
    throw error(sqlstate::wrong_object_type, "cannot execute {} on \"{}\", which is {}", command,
                to_string(found->name), found->describe_kind())
        .with_hint(found->external_table() != nullptr
                       ? "Trawl only reads its files. CREATE TABLE .. AS makes a copy to change."
                       : "")
        .at(name.offset);
  }
  return std::move(*found);
}

iceberg::CatalogTable to_catalog_table(const ResolvedTable& table, std::string_view command,
                                       const StatementContext& context) {
  const auto catalog = context.names().catalog_to_change(table.name.schema, command);
  catalog->require_writable(table.stored->name, *table.iceberg_table(), context.query());
  return {catalog, table.stored->name, *table.iceberg_table()};
}

}  // namespace

std::optional<StoredName> place_for(const syntax::QualifiedName& name, Lifetime lifetime,
                                    StatementContext& context) {
  if (lifetime == Lifetime::Temporary) {
    return std::nullopt;
  }
  const NameResolver& names = context.names();
  const SchemaName schema = names.require_schema(qualifier_of(name), name.offset);
  std::shared_ptr<iceberg::Catalog> catalog = names.catalog_to_change(schema, "CREATE");
  if (!catalog) {
    return std::nullopt;
  }
  context.require_writable("CREATE");
  return StoredName{std::move(catalog), {schema.schema, name.parts.back()}};
}

iceberg::Table stage_table(const StoredName& place, iceberg::TableMetadata metadata,
                           StatementContext& context) {
  if (!metadata.location.empty()) {
    context.require_external_access(metadata.location);
  }
  iceberg::Table table = place.catalog->stage(place.name, std::move(metadata), context.query());
  context.admit(table.credentials);
  return table;
}

std::optional<iceberg::CatalogTable> table_to_change(const syntax::QualifiedName& name,
                                                     std::string_view command,
                                                     StatementContext& context) {
  const ResolvedTable table = find_to_change(name, command, context);
  return table.stored ? std::optional(to_catalog_table(table, command, context)) : std::nullopt;
}

std::unique_ptr<WritableTable> open_for_writing(const syntax::QualifiedName& name,
                                                std::string_view command,
                                                StatementContext& context) {
  const ResolvedTable table = find_to_change(name, command, context);
  if (table.in_memory) {
    return open_memory_table(table.in_memory, context.directory(scope_of(table.name.schema)),
                             table.in_memory->key(), context.database().memory(), context.query());
  }
  return iceberg::open_writable(
      to_catalog_table(table, command, context),
      source_options(require_iceberg(table, command, context), iceberg::AtCurrent(),
                     iceberg::DeletedRows::Skip, context),
      context.query());
}

}  // namespace trawl
