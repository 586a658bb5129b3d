// CREATE TABLE and INSERT. Rows are gathered apart and published in one step, so a failure leaves
// the table as it was, and inserts that run at the same time all take effect.

#include "base/names.h"
#include "engine/definitions.h"
#include "engine/result_schema.h"
#include "engine/write.h"
#include "storage/memory/memory_table.h"

namespace trawl {
namespace {

bool has_null(const Vector& column) {
  for (size_t row = 0; column.may_have_nulls() && row < column.size(); ++row) {
    if (column.is_null(row)) {
      return true;
    }
  }
  return false;
}

class MemoryWriter final : public TableWriter {
 public:
  using Publish = std::function<void(MemoryChunks)>;

  // The rows are charged to the database, since they outlive the statement.
  MemoryWriter(std::string table, Schema schema, const StatementContext& context, Publish publish)
      : table_(std::move(table)),
        schema_(std::move(schema)),
        rows_(schema_, context.database().memory()),
        publish_(std::move(publish)) {}

  void write(const Batch& batch) override {
    for (size_t i = 0; i < schema_.fields.size(); ++i) {
      if (!schema_.fields[i].nullable && has_null(batch.columns[i])) {
        throw error(sqlstate::not_null_violation,
                    "null value in column \"{}\" of table \"{}\" violates not-null constraint",
                    schema_.fields[i].name, table_);
      }
    }
    rows_.append(batch);
  }

  void commit() override { publish_(std::move(rows_).finish()); }

 private:
  std::string table_;
  Schema schema_;
  ChunkBuilder rows_;
  Publish publish_;
};

void append_rows(const FoundTable& target, const MemoryChunks& rows,
                 const StatementContext& context) {
  const std::string& name = target.table->name;
  context.directory(target.scope).update([&](TableDirectory& directory) {
    const auto entry = directory.find(fold_name(name));
    const MemoryTable* current = entry != directory.end() ? entry->second->memory_table() : nullptr;
    if (current == nullptr || !current->is_version_of(*target.table->memory_table())) {
      throw error(sqlstate::serialization_failure,
                  "table \"{}\" was dropped or replaced during the INSERT", name);
    }
    entry->second = std::make_shared<NamedTable>(
        NamedTable{name, current->with_rows(rows, context.database().memory())});
  });
}

}  // namespace

Write plan_write(const syntax::CreateTable& statement, StatementContext& context) {
  const NewName name(statement, context);
  Plan rows(plan::Values{});
  Schema schema;
  if (!statement.query) {
    schema = bind_columns(statement.columns);
  } else if (name.is_wanted()) {
    rows = bind_definition(*statement.query, statement.column_aliases, context.binding());
    schema = result_schema(rows);
  }
  const auto publish = [name, schema, &context](MemoryChunks chunks) {
    name.commit(std::make_shared<MemoryTable>(name.text(), schema, std::move(chunks)), context);
  };
  return {"CREATE TABLE", name.text(), rows, [name, schema, publish, &context] {
            return std::make_unique<MemoryWriter>(name.text(), schema, context, publish);
          }};
}

Write plan_write(const syntax::Insert& statement, StatementContext& context) {
  context.require_writable("INSERT");
  const std::optional<FoundTable> target = context.look_up(statement.table);
  if (!target) {
    throw context.missing_table(statement.table, "table");
  }
  const MemoryTable* table = target->table->memory_table();
  if (table == nullptr) {
    throw error(sqlstate::wrong_object_type, "cannot insert into \"{}\", which is {}",
                target->table->name, target->table->is_view() ? "a view" : "registered Arrow data")
        .at(statement.table.offset);
  }
  const auto publish = [target = *target, &context](const MemoryChunks& chunks) {
    append_rows(target, chunks, context);
  };
  return {"INSERT", table->describe(),
          bind_insert(statement, table->stored_schema(), context.binding()),
          [table, publish, &context] {
            return std::make_unique<MemoryWriter>(table->describe(), table->stored_schema(),
                                                  context, publish);
          }};
}

}  // namespace trawl
