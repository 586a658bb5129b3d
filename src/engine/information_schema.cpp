#include "engine/information_schema.h"

#include <algorithm>

#include "base/names.h"
#include "engine/listing.h"
#include "engine/name_resolver.h"
#include "engine/result_schema.h"
#include "sql/grammar.h"

namespace trawl {
namespace {

std::vector<Field> text_fields(std::initializer_list<const char*> names) {
  std::vector<Field> fields;
  for (const char* name : names) {
    fields.push_back({name, TypeId::Text});
  }
  return fields;
}

std::string type_of(const SchemaName& schema, iceberg::ObjectKind kind) {
  if (kind == iceberg::ObjectKind::View) {
    return "VIEW";
  }
  if (kind != iceberg::ObjectKind::Table) {
    return "FOREIGN";
  }
  return schema.is_temporary() ? "LOCAL TEMPORARY" : "BASE TABLE";
}

// None for a table that cannot be read, which must not hide the others.
std::vector<Field> columns_of(const SchemaName& schema, const std::string& table,
                              StatementContext& context) {
  syntax::QualifiedName name{{schema.catalog, schema.schema, table}};
  name.parts.erase(name.parts.begin(), name.parts.begin() + (schema.is_temporary() ? 1 : 0));
  try {
    const syntax::QueryPtr all =
        syntax::make_select({}, syntax::make_from_item(syntax::NamedTable{name}, 0));
    const Plan bound = bind_query(*all, context.binding());
    const std::vector<bool> not_null = declared_not_null(bound);
    std::vector<Field> fields;
    for (const Column& column : bound.columns()) {
      fields.push_back({column.name, column.type, !not_null[fields.size()]});
    }
    return fields;
  } catch (const Error&) {
    context.query().cancellation->check();
    context.read_within(nullptr);
    return {};
  }
}

TableSourcePtr list_schemata(const std::string& catalog, std::span<const SchemaName> schemas,
                             const StatementContext& context) {
  Listing rows("schemata", text_fields({"catalog_name", "schema_name"}), context.query());
  for (const SchemaName& schema : schemas) {
    rows.add({Value::text(catalog), Value::text(schema.schema)});
  }
  return std::move(rows).finish();
}

TableSourcePtr list_tables(const std::string& catalog, std::span<const SchemaName> schemas,
                           const StatementContext& context) {
  Listing rows("tables", text_fields({"table_catalog", "table_schema", "table_name", "table_type"}),
               context.query());
  for (const SchemaName& schema : schemas) {
    for (const auto& [name, kind] : context.names().list(schema)) {
      rows.add({Value::text(catalog), Value::text(schema.schema), Value::text(name),
                Value::text(type_of(schema, kind))});
    }
  }
  return std::move(rows).finish();
}

TableSourcePtr list_columns(const std::string& catalog, std::span<const SchemaName> schemas,
                            const StatementContext& context) {
  std::vector<Field> fields = text_fields(
      {"table_catalog", "table_schema", "table_name", "column_name", "is_nullable", "data_type"});
  fields.insert(fields.begin() + 4, {"ordinal_position", TypeId::Int64});
  Listing rows("columns", std::move(fields), context.query());
  if (context.only_describes()) {
    return std::move(rows).finish();
  }
  // Apart, or a view of this one would depend on every table.
  StatementContext reader(context.session(), context.watch(), {});
  reader.only_describe();
  for (const SchemaName& schema : schemas) {
    for (const ListedTable& table : context.names().list(schema)) {
      int64_t position = 0;
      for (const Field& column : columns_of(schema, table.name, reader)) {
        rows.add({Value::text(catalog), Value::text(schema.schema), Value::text(table.name),
                  Value::text(column.name), Value::bigint(++position),
                  Value::text(column.nullable ? "YES" : "NO"),
                  Value::text(column.type.to_string())});
      }
    }
  }
  return std::move(rows).finish();
}

}  // namespace

TableSourcePtr open_information_schema(const syntax::QualifiedName& name,
                                       const StatementContext& context) {
  const Qualifier qualifier = qualifier_of(name);
  if (qualifier.empty() || qualifier.size() > 2 ||
      !same_name(qualifier.back(), "information_schema")) {
    return nullptr;
  }
  const NameResolver& names = context.names();
  const AttachedCatalog& catalog =
      names.require_catalog(qualifier.size() == 2 ? qualifier[0] : names.current_schema().catalog);
  std::vector<SchemaName> schemas;
  for (std::string& schema : names.list_schemas(catalog)) {
    schemas.push_back({catalog.name, std::move(schema)});
  }
  schemas.push_back(SchemaName::temporary());
  const std::string& view = name.parts.back();
  if (same_name(view, "schemata")) {
    return list_schemata(catalog.name, schemas, context);
  }
  if (same_name(view, "tables")) {
    return list_tables(catalog.name, schemas, context);
  }
  return same_name(view, "columns") ? list_columns(catalog.name, schemas, context) : nullptr;
}

}  // namespace trawl
