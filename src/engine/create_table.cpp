// CREATE TABLE. Rows are gathered apart and published with the definition in one step, so a failure
// leaves no table, or the old one.

#include <algorithm>

#include "engine/cast_columns.h"
#include "engine/definitions.h"
#include "engine/memory_writes.h"
#include "engine/result_schema.h"
#include "engine/storage_clauses.h"
#include "engine/stored_tables.h"
#include "engine/unique_keys.h"
#include "engine/write.h"
#include "storage/iceberg/write/column_rules.h"
#include "storage/iceberg/write/file_layout.h"
#include "storage/iceberg/write/name_mapping_change.h"
#include "storage/iceberg/write/schema_change.h"
#include "storage/iceberg/write/writable_table.h"

namespace trawl {
namespace {

using iceberg::TableMetadata;

struct Contents {
  std::vector<DefinedColumn> columns;
  Metadata metadata;
  Plan rows{plan::Values{}};
};

void bind_keys(const syntax::CreateTable& statement, std::span<DefinedColumn> columns) {
  bool has_primary_key = false;
  for (const syntax::KeyConstraint& key : statement.keys) {
    if (key.is_primary && std::exchange(has_primary_key, true)) {
      throw error(SqlState{"42P16"}, "a table can have only one primary key").at(key.offset);
    }
    for (const size_t place : find_key_columns(key, statement.columns)) {
      columns[place].field.nullable &= !key.is_primary;
    }
  }
}

Contents bind_contents(const syntax::CreateTable& statement, StatementContext& context) {
  Contents contents;
  if (!statement.query) {
    bind_columns(statement.columns);  // refuses a name that is given twice
    for (const syntax::ColumnDefinition& column : statement.columns) {
      contents.columns.push_back(bind_column(column, context.binding()));
    }
    bind_keys(statement, contents.columns);
    return contents;
  }
  contents.rows = bind_definition(*statement.query, statement.column_aliases, context.binding());
  Schema schema = result_schema(contents.rows);
  for (Field& field : schema.fields) {
    contents.columns.push_back({std::move(field)});
  }
  contents.metadata = std::move(schema.metadata);
  return contents;
}

// For IF NOT EXISTS.
Write no_write(const syntax::CreateTable& statement) {
  return {"CREATE TABLE", statement.name.parts.back(), Plan(plan::Values{}),
          [] { return std::unique_ptr<TableWriter>(); }};
}

Write plan_in_memory(const syntax::CreateTable& statement, StatementContext& context) {
  const NewName name(statement, context);
  if (!statement.partitioned_by.empty()) {
    throw no_storage_clause("PARTITIONED BY", name.text())
        .at(statement.partitioned_by[0].transform.offset);
  }
  if (!statement.options.empty()) {
    const syntax::Name& option = statement.options[0].name;
    throw no_storage_clause(fmt::format("option \"{}\"", option.text), name.text())
        .at(option.offset);
  }
  if (!name.is_wanted()) {
    return no_write(statement);
  }
  const Contents contents = bind_contents(statement, context);
  Schema schema{.metadata = contents.metadata};
  std::vector<ColumnRules> rules;
  for (const DefinedColumn& column : contents.columns) {
    schema.fields.push_back(column.field);
    rules.push_back({.max_length = column.max_length, .default_sql = column.default_value.sql});
  }
  for (size_t key = 0; key < statement.keys.size(); ++key) {
    if (statement.keys[key].is_enforced) {
      for (const size_t place : find_key_columns(statement.keys[key], statement.columns)) {
        rules[place].keys.push_back(key);
      }
    }
  }
  const auto publish = [name, schema, rules, &context](MemoryChunks chunks) {
    name.commit(std::make_shared<MemoryTable>(name.text(), schema, std::move(chunks)), context,
                rules);
  };
  return {"CREATE TABLE", name.text(), contents.rows, [schema, publish, &context] {
            return open_chunk_writer(schema, context.database().memory(), publish);
          }};
}

// A replaced table keeps its history, its location and its properties, and no field's id is used
// again.
TableMetadata starting_metadata(const TableOptions& options, const iceberg::CatalogTable* replaced,
                                const StatementContext& context) {
  TableMetadata metadata = replaced != nullptr ? *replaced->table.metadata : TableMetadata();
  upgrade_format(options.format_version.value_or(metadata.format_version), metadata);
  if (options.location && replaced == nullptr) {
    metadata.location = vacant_location(*options.location, context);
  } else if (options.location && !is_same_location(*options.location, metadata.location)) {
    throw error(sqlstate::feature_not_supported, "a table that is replaced stays at \"{}\"",
                metadata.location)
        .with_hint("Drop it first.");
  }
  for (const auto& [property, value] : options.properties) {
    metadata.properties[property] = value;
  }
  if (replaced == nullptr) {
    return metadata;
  }
  if (metadata.format_version == 1 && !metadata.default_spec().fields.empty()) {
    throw error(sqlstate::feature_not_supported,
                "a partitioned table of format version 1 cannot be replaced")
        .with_hint("Add WITH (format_version = 2).");
  }
  for (const iceberg::SchemaField& field : metadata.current_schema().fields) {
    forget_rules(field, metadata.properties);
  }
  metadata.sort_orders = TableMetadata().sort_orders;
  metadata.default_sort_order_id = 0;
  return metadata;
}

void define_schema(const syntax::CreateTable& statement, std::span<const DefinedColumn> columns,
                   TableMetadata& metadata, const QueryContext& context) {
  iceberg::TableSchema schema{.fields = make_fields(columns, metadata, context)};
  for (const iceberg::TableSchema& earlier : metadata.schemas) {
    schema.id = std::max(schema.id, earlier.id + 1);
  }
  if (statement.query) {
    // Nobody asked for the narrow types that a query happens to have.
    for (const iceberg::SchemaField& field : schema.fields) {
      forget_rules(field, metadata.properties);
    }
  }
  metadata.current_schema_id = schema.id;
  metadata.schemas.push_back(std::move(schema));
  set_partitioning(statement.partitioned_by, statement.name.parts.back(), metadata);
  require_distinct_paths(metadata);
  require_valid_write_properties(metadata);
  extend_name_mapping(metadata);
}

Plan cast_to_stored_types(const Plan& rows, const TableMetadata& metadata) {
  const Schema stored = to_sql_schema(metadata.current_schema(), metadata.properties);
  return cast_columns(rows, [&](size_t position) { return stored.fields[position].type; });
}

// Losing the race for a name is no failure unless the statement wants the name to be free.
class RacingWriter final : public TableWriter {
 public:
  explicit RacingWriter(std::unique_ptr<TableWriter> writer) : writer_(std::move(writer)) {}

  void write(const Batch& batch) override { writer_->write(batch); }

  void commit() override {
    try {
      writer_->commit();
    } catch (const Error& failure) {
      if (failure.sqlstate() == sqlstate::duplicate_table.code) {
        throw StaleSnapshot(failure);
      }
      throw;
    }
  }

 private:
  std::unique_ptr<TableWriter> writer_;
};

Write plan_stored(const syntax::CreateTable& statement, const StoredName& place,
                  StatementContext& context) {
  const auto key = std::ranges::find(statement.keys, true, &syntax::KeyConstraint::is_enforced);
  if (key != statement.keys.end()) {
    throw error(sqlstate::feature_not_supported, "an Iceberg table cannot enforce a unique key")
        .with_hint("Other engines write to it too. Add NOT ENFORCED, or make the table TEMP.")
        .at(key->offset);
  }
  const TableOptions options = read_table_options(statement.options);
  std::optional<iceberg::CatalogTable> replaced;
  if (const auto found = place.catalog->find(place.name, context.query())) {
    if (statement.on_conflict == syntax::OnConflict::Ignore) {
      return no_write(statement);
    }
    const auto* table = std::get_if<iceberg::Table>(&found->definition);
    const bool is_view = std::holds_alternative<iceberg::StoredView>(found->definition);
    if (statement.on_conflict == syntax::OnConflict::Fail) {
      throw error(sqlstate::duplicate_table, "{} \"{}\" already exists", is_view ? "view" : "table",
                  found->name.name)
          .at(statement.name.offset);
    }
    if (table == nullptr) {
      throw error(sqlstate::wrong_object_type, "\"{}\" is {}, not a table", found->name.name,
                  is_view ? "a view" : "an external table")
          .at(statement.name.offset);
    }
    context.admit(table->credentials);
    place.catalog->require_writable(found->name, *table, context.query());
    replaced = {place.catalog, found->name, *table};
  }
  const Contents contents = bind_contents(statement, context);
  TableMetadata metadata = starting_metadata(options, replaced ? &*replaced : nullptr, context);
  define_schema(statement, contents.columns, metadata, context.query());
  const auto open = [=, &statement, &context]() -> std::unique_ptr<TableWriter> {
    if (replaced) {
      return open_first_load(*replaced, metadata, context.query());
    }
    const iceberg::Table staged = stage_table(place, metadata, context);
    auto writer =
        open_first_load({place.catalog, place.name, staged}, *staged.metadata, context.query());
    if (statement.on_conflict == syntax::OnConflict::Fail) {
      return writer;
    }
    return std::make_unique<RacingWriter>(std::move(writer));
  };
  return {"CREATE TABLE", place.name.name, cast_to_stored_types(contents.rows, metadata), open};
}

}  // namespace

Write plan_write(const syntax::CreateTable& statement, StatementContext& context) {
  context.require_writable("CREATE TABLE");
  const std::optional<StoredName> place = place_for(
      statement.name, statement.temporary ? Lifetime::Temporary : Lifetime::Lasting, context);
  return place ? plan_stored(statement, *place, context) : plan_in_memory(statement, context);
}

}  // namespace trawl
