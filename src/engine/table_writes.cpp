// CREATE TABLE and INSERT. Rows are gathered apart and published in one step, so a failure leaves
// the table as it was, and inserts that run at the same time all take effect.

#include "base/names.h"
#include "engine/definitions.h"
#include "engine/result_schema.h"
#include "engine/write.h"
#include "function/characters.h"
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

MaxLengths declared_lengths(const syntax::CreateTable& statement, const Schema& schema) {
  MaxLengths lengths(statement.columns.size());
  for (size_t i = 0; i < lengths.size(); ++i) {
    const syntax::TypeName& type = statement.columns[i].type;
    if (schema.fields[i].type.id() == TypeId::Text && !type.modifiers.empty()) {
      lengths[i] = type.modifiers[0];
    }
  }
  return lengths;
}

// As SQL asks, spaces beyond the length are dropped, and anything else there is an error.
Vector fit_to_length(const Vector& texts, size_t length, const std::string& column) {
  VectorBuilder fitted(TypeId::Text);
  for (size_t row = 0; row < texts.size(); ++row) {
    if (texts.is_null(row)) {
      fitted.append_nulls();
      continue;
    }
    const std::string_view text = texts.values<StringView>()[texts.base_row(row)].text();
    const std::string_view kept = first_characters(text, length);
    if (text.find_first_not_of(' ', kept.size()) != std::string_view::npos) {
      throw error(sqlstate::string_too_long,
                  "a value of {} characters is too long for column \"{}\" of type VARCHAR({})",
                  count_characters(text), column, length);
    }
    fitted.append_string(kept);
  }
  return fitted.finish();
}

class MemoryWriter final : public TableWriter {
 public:
  using Publish = std::function<void(MemoryChunks)>;

  // The rows are charged to the database, since they outlive the statement.
  MemoryWriter(std::string table, Schema schema, MaxLengths max_lengths,
               const StatementContext& context, Publish publish)
      : table_(std::move(table)),
        schema_(std::move(schema)),
        max_lengths_(std::move(max_lengths)),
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
    Batch fitted = batch;
    for (size_t i = 0; i < max_lengths_.size(); ++i) {
      if (const std::optional<size_t> length = max_lengths_[i]) {
        fitted.columns[i] = fit_to_length(batch.columns[i], *length, schema_.fields[i].name);
      }
    }
    rows_.append(fitted);
  }

  void commit() override { publish_(std::move(rows_).finish()); }

 private:
  std::string table_;
  Schema schema_;
  MaxLengths max_lengths_;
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
    const auto grown = std::make_shared<NamedTable>(*entry->second);
    grown->entry = current->with_rows(rows, context.database().memory());
    entry->second = grown;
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
  const MaxLengths lengths = declared_lengths(statement, schema);
  const auto publish = [name, schema, lengths, &context](MemoryChunks chunks) {
    name.commit(std::make_shared<MemoryTable>(name.text(), schema, std::move(chunks)), context,
                lengths);
  };
  return {"CREATE TABLE", name.text(), rows, [name, schema, publish, &context] {
            return std::make_unique<MemoryWriter>(name.text(), schema, MaxLengths(), context,
                                                  publish);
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
          [table, lengths = target->table->max_lengths, publish, &context] {
            return std::make_unique<MemoryWriter>(table->describe(), table->stored_schema(),
                                                  lengths, context, publish);
          }};
}

}  // namespace trawl
