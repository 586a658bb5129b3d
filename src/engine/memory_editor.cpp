// ALTER TABLE on a table in memory. Its chunks are edited as vectors of one struct, so that a
// column is a field like any other, and whatever does not change is shared with the old version.

#include "column/vector_builder.h"
#include "engine/constraints.h"
#include "engine/storage_clauses.h"
#include "engine/table_editor.h"
#include "expr/evaluator.h"

namespace trawl {
namespace {

using Path = std::span<const size_t>;
using FieldsEdit = std::function<void(std::vector<Field>&)>;
using PartsEdit = std::function<void(std::vector<Vector>& parts, size_t size)>;

Type edit_type(const Type& type, Path path, const FieldsEdit& edit) {
  std::vector<Field> parts = parts_of(type);
  if (path.empty()) {
    edit(parts);
  } else {
    parts[path[0]].type = edit_type(parts[path[0]].type, path.subspan(1), edit);
  }
  return with_parts(type, std::move(parts));
}

Vector make_struct(const Type& type, std::vector<Vector> fields, size_t size) {
  Vector rows = Vector::allocate(type, size);
  rows.set_children(std::move(fields));
  return rows;
}

// `type` is the result's.
Vector edit_vector(const Vector& flat, const Type& type, Path path, const PartsEdit& edit) {
  const bool is_map = type.id() == TypeId::Map;
  const Vector& owner = is_map ? flat.child() : flat;
  std::vector<Vector> parts(owner.children().begin(), owner.children().end());
  if (path.empty()) {
    edit(parts, owner.size());
  } else {
    parts[path[0]] =
        edit_vector(parts[path[0]], parts_of(type)[path[0]].type, path.subspan(1), edit);
  }
  if (is_map) {
    parts = {make_struct(type.element(), std::move(parts), owner.size())};
  }
  Vector result =
      Vector::wrap(type, flat.size(), flat.values<void>(), std::make_shared<const Vector>(flat));
  result.share_validity(flat);
  result.set_children(std::move(parts));
  return result;
}

class MemoryEditor final : public TableEditor {
 public:
  MemoryEditor(const NamedTable& table, StatementContext& context)
      : context_(context),
        table_{table.name, table.memory_table()->stored_schema(), table.rules},
        chunks_(table.memory_table()->chunk_rows()) {
    table_.rules.resize(table_.schema.fields.size());
    // It describes the columns as they were, as pandas' does.
    table_.schema.metadata.clear();
  }

  TableColumns columns() const override { return table_; }

  void add(const FieldPath& parent, const DefinedColumn& column) override {
    const ColumnRules rules{.max_length = column.max_length,
                            .default_sql = column.default_value.sql};
    const TableColumns alone{table_.table, {{column.field}}, {rules}};
    const Expr value = rules.default_sql.empty() ? make_literal(Value::null(column.field.type))
                                                 : column.default_value.value;
    Evaluator evaluator({&value, 1}, {}, context_.query());
    edit(
        parent, [&](std::vector<Field>& fields) { fields.push_back(column.field); },
        [&](std::vector<Vector>& parts, size_t size) {
          parts.push_back(
              kept(apply_constraints(alone, evaluator.evaluate({.size = size})).columns[0]));
        });
    table_.rules.resize(table_.schema.fields.size(), rules);
  }

  void drop(const FieldPath& path) override {
    if (path.size() > 1 && !table_.rules[path[0]].keys.empty()) {
      throw error(sqlstate::dependent_objects_exist,
                  "cannot drop a field of \"{}\", which is part of a unique key",
                  table_.schema.fields[path[0]].name);
    }
    const auto index = static_cast<ptrdiff_t>(path.back());
    edit(
        parent_of(path), [&](std::vector<Field>& fields) { fields.erase(fields.begin() + index); },
        [&](std::vector<Vector>& parts, size_t /*size*/) { parts.erase(parts.begin() + index); });
    if (path.size() == 1) {
      // Its keys go with it.
      for (const size_t key : std::exchange(table_.rules[path[0]].keys, {})) {
        for (ColumnRules& rules : table_.rules) {
          std::erase(rules.keys, key);
        }
      }
      table_.rules.erase(table_.rules.begin() + index);
    }
  }

  void rename(const FieldPath& path, const std::string& name) override {
    edit(
        parent_of(path), [&](std::vector<Field>& fields) { fields[path.back()].name = name; },
        [](std::vector<Vector>& /*parts*/, size_t /*size*/) {});
  }

  void set_type(const FieldPath& path, const Type& type, std::optional<size_t> length) override {
    const ColumnId input{};
    const Expr cast = make_cast(make_column(input, field_at(table_.schema, path).type), type);
    Evaluator evaluator({&cast, 1}, {&input, 1}, context_.query());
    edit(
        parent_of(path), [&](std::vector<Field>& fields) { fields[path.back()].type = type; },
        [&](std::vector<Vector>& parts, size_t /*size*/) {
          Vector& part = parts[path.back()];
          if (part.type() != type) {
            part = kept(evaluator.evaluate({{part}, part.size()}).columns[0]);
          }
        });
    if (path.size() == 1) {
      table_.rules[path[0]].max_length = length;
    }
  }

  void set_not_null(const FieldPath& path, bool not_null) override {
    if (path.size() > 1) {
      return;
    }
    Field& column = table_.schema.fields[path[0]];
    column.nullable = !not_null;
    for (const Batch& chunk : chunks_) {
      apply_constraints({table_.table, {{column}}, {{}}}, {{chunk.columns[path[0]]}, chunk.size});
    }
  }

  void set_default(size_t column, const ColumnDefault& value) override {
    table_.rules[column].default_sql = value.sql;
  }

  void set_partitioning(std::span<const syntax::PartitionTerm> /*terms*/) override {
    throw no_storage_clause("PARTITIONED BY", table_.table);
  }
  void set_options(std::span<const syntax::Option> /*options*/) override {
    throw no_storage_clause("SET (..)", table_.table);
  }
  void reset_options(std::span<const syntax::Name> /*names*/) override {
    throw no_storage_clause("RESET (..)", table_.table);
  }

  void finish(NamedTable& table) && {
    table.entry =
        std::make_shared<MemoryTable>(table.name, table_.schema, as_chunks(std::move(chunks_)));
    table.rules = std::move(table_.rules);
  }

 private:
  // A flat copy that is charged to the database.
  Vector kept(const Vector& values) const {
    VectorBuilder builder(values.type(), context_.database().memory());
    builder.append(values);
    return builder.finish();
  }

  void edit(Path parent, const FieldsEdit& edit_fields, const PartsEdit& edit_parts) {
    const Type before = Type::structure(table_.schema.fields);
    const Type after = edit_type(before, parent, edit_fields);
    for (Batch& chunk : chunks_) {
      context_.query().cancellation->check();
      const Vector rows = edit_vector(make_struct(before, std::move(chunk.columns), chunk.size),
                                      after, parent, edit_parts);
      chunk.columns.assign(rows.children().begin(), rows.children().end());
    }
    table_.schema.fields = parts_of(after);
  }

  StatementContext& context_;
  TableColumns table_;
  std::vector<Batch> chunks_;
};

}  // namespace

void edit_memory_table(const FoundTable& table, const TableEdit& edit, StatementContext& context) {
  context.directory(table.scope).update([&](TableDirectory& directory) {
    const auto entry = directory.find(table.table->key());
    if (entry == directory.end() || entry->second->memory_table() == nullptr) {
      throw error(sqlstate::undefined_table, "table \"{}\" does not exist", table.table->name);
    }
    const auto altered = std::make_shared<NamedTable>(*entry->second);
    MemoryEditor editor(*altered, context);
    edit(editor);
    std::move(editor).finish(*altered);
    entry->second = altered;
  });
}

}  // namespace trawl
