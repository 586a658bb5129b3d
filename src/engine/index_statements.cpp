#include "engine/index_statements.h"

#include <algorithm>

#include "base/names.h"
#include "engine/external_tables.h"
#include "engine/index_directory.h"
#include "storage/iceberg/write/new_files.h"

namespace trawl {
namespace {

using indexing::IndexRecord;
using indexing::IndexRecords;

struct TableToIndex {
  TableName name;
  std::shared_ptr<indexing::IndexStore> store;
  indexing::IndexedTable table;
};

TableToIndex open_to_index(const syntax::QualifiedName& name, StatementContext& context) {
  const std::optional<ResolvedTable> found = context.names().find(name);
  if (!found) {
    throw context.missing_table(name, "table");
  }
  const std::optional<IndexHome> home = index_home(*found, context);
  const TableSourcePtr source = home ? open_table(*found, context) : nullptr;
  if (!home || dynamic_cast<const FileBacked*>(source.get()) == nullptr) {
    throw error(sqlstate::wrong_object_type, "cannot index \"{}\", which is {}",
                to_string(found->name), found->describe_kind())
        .with_hint("Iceberg tables, tables in memory and external Parquet tables can be indexed.")
        .at(name.offset);
  }
  if (!indexing::TableIndexes::can_index(*source)) {
    throw error(sqlstate::feature_not_supported,
                "cannot index \"{}\", since it has a column named _row_offset or _deleted",
                to_string(found->name))
        .at(name.offset);
  }
  return {found->name, home->store, {home->table_key, to_string(found->name), source}};
}

bool has_lost_a_column(const IndexRecord& index, const indexing::IndexedTable& table) {
  return index.table_key == table.key && indexing::find_kind(index.method) != nullptr &&
         !find_fields(index, *table.source);
}

auto named(const std::string& name) {
  return [&name](const IndexRecord& index) { return same_name(index.name, name); };
}

void drop_dead_indexes(const TableToIndex& target, const QueryContext& context) {
  const auto is_dead = [&](const IndexRecord& index) {
    return has_lost_a_column(index, target.table);
  };
  if (std::ranges::any_of(*target.store->records(context), is_dead)) {
    target.store->update([&](IndexRecords& records) { std::erase_if(records, is_dead); }, context);
  }
}

std::optional<std::pair<ListedStore, IndexRecord>> find_index(const std::string& name,
                                                              const StatementContext& context) {
  for (ListedStore& store : list_index_stores(context)) {
    const auto records = store.store->records(context.query());
    if (const auto found = std::ranges::find_if(*records, named(name)); found != records->end()) {
      return std::pair(std::move(store), *found);
    }
  }
  return std::nullopt;
}

syntax::QualifiedName written_name(const TableName& table, size_t offset) {
  syntax::QualifiedName name;
  name.offset = offset;
  name.parts = {table.schema.catalog, table.schema.schema, table.name};
  name.parts.erase(name.parts.begin(), name.parts.begin() + (table.schema.is_temporary() ? 1 : 0));
  return name;
}

// An index that has lost a column is not listed, so it must give way to another of its name.
bool is_name_in_use(const std::string& name, StatementContext& context) {
  const auto found = find_index(name, context);
  if (!found) {
    return false;
  }
  try {
    if (const auto owner = find_indexed_table(found->second, found->first, context)) {
      drop_dead_indexes(open_to_index(written_name(owner->name, 0), context), context.query());
    }
  } catch (const Error&) {
    context.query().cancellation->check();  // A table that is out of reach keeps its indexes.
  }
  return find_index(name, context).has_value();
}

Error missing_index(const syntax::QualifiedName& name) {
  return error(sqlstate::undefined_object, "index \"{}\" does not exist", name.to_string())
      .with_hint("The view trawl_indexes lists them.")
      .at(name.offset);
}

std::string choose_name(const syntax::CreateIndex& statement, const TableName& table,
                        const StatementContext& context) {
  if (statement.name) {
    return statement.name->text;
  }
  std::string stem = table.name;
  for (const syntax::Name& column : statement.columns) {
    stem += '_' + column.text;
  }
  std::string name = stem + "_idx";
  for (size_t number = 1; find_index(name, context); ++number) {
    name = fmt::format("{}_idx{}", stem, number);
  }
  return name;
}

// For the names that other systems give their methods.
std::string_view hint_for_foreign_method(std::string_view method) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::any_of(names,
                               [&](std::string_view name) { return same_name(name, method); });
  };
  if (is_one_of({"hnsw", "ivf", "ivfflat", "ivf_flat", "ivf_pq", "diskann"})) {
    return " For nearest neighbors, write USING vector (column) WITH (metric = 'cosine').";
  }
  return is_one_of({"fts", "fulltext", "gin", "inverted", "text"})
             ? " For text search, write USING bm25 (column)."
             : "";
}

const indexing::IndexKind& require_kind(const syntax::Name& method) {
  const indexing::IndexKind* kind = indexing::find_kind(method.text);
  if (kind == nullptr) {
    std::string known;
    for (const indexing::IndexKind* other : indexing::index_kinds()) {
      known += fmt::format("{}{}", known.empty() ? "" : ", ", other->name());
    }
    throw error(sqlstate::undefined_object, "there is no index method \"{}\"", method.text)
        .with_hint(
            fmt::format("The methods are {}.{}", known, hint_for_foreign_method(method.text)))
        .at(method.offset);
  }
  return *kind;
}

std::string column_key(const syntax::Name& column, const indexing::IndexKind& kind,
                       const TableSource& source) {
  std::vector<std::string> names;
  for (size_t field = 0; field + source.hidden_field_count() < source.schema().fields.size();
       ++field) {
    const Field& candidate = source.schema().fields[field];
    if (same_name(candidate.name, column.text)) {
      kind.check_type(candidate);
      return dynamic_cast<const FileBacked&>(source).column_key(field);
    }
    names.push_back(candidate.name);
  }
  throw error(sqlstate::undefined_column, "column \"{}\" does not exist", column.text)
      .with_hint(suggest_name(column.text, names))
      .at(column.offset);
}

// A root that SQL has chosen is a path like any other.
std::string choose_root(const TableToIndex& target, const StatementContext& context) {
  const std::string& root = context.settings().index_root;
  if (root.empty() || target.store->is_in_memory()) {
    return {};
  }
  if (root != context.database().initial_settings()->index_root) {
    context.require_external_access(root);
  }
  return absolute_location(root);
}

IndexRecord define(const syntax::CreateIndex& statement, const TableToIndex& target,
                   const StatementContext& context) {
  const indexing::IndexKind& kind = require_kind(statement.method);
  indexing::IndexOptions options;
  for (const auto& [name, value] : statement.options) {
    options.emplace_back(name.text, value);
  }
  IndexRecord index{iceberg::random_uuid(),
                    choose_name(statement, target.name, context),
                    target.table.key,
                    {target.name.schema.catalog, target.name.schema.schema, target.name.name},
                    std::string(kind.name()),
                    kind.check_options(options),
                    choose_root(target, context)};
  for (const syntax::Name& column : statement.columns) {
    std::string key = column_key(column, kind, *target.table.source);
    if (std::ranges::count(index.columns, key) > 0) {
      throw error(sqlstate::duplicate_column, "column \"{}\" is named twice", column.text)
          .at(column.offset);
    }
    index.columns.push_back(std::move(key));
  }
  return index;
}

Error name_taken(const std::string& name) {
  return error(sqlstate::duplicate_table, "index \"{}\" already exists", name);
}

void require_room_for(const IndexRecord& index, const IndexRecords& others) {
  for (const IndexRecord& other : others) {
    if (same_name(other.name, index.name)) {
      throw name_taken(other.name);
    }
    if (index.method == "bm25" && other.method == "bm25" && other.table_key == index.table_key &&
        std::ranges::find_first_of(other.columns, index.columns) != other.columns.end()) {
      throw error(sqlstate::duplicate_object,
                  "a column can have one bm25 index, and this one has \"{}\"", other.name)
          .with_hint("The index defines the column's words. To change them, drop it first.");
    }
  }
}

// The name of an index that differs from `index` in nothing that a query can tell.
std::optional<std::string> find_twin(const IndexRecord& index, const IndexRecords& others) {
  for (const IndexRecord& other : others) {
    if (other.table_key == index.table_key && other.method == index.method &&
        other.options == index.options && other.columns == index.columns) {
      return other.name;
    }
  }
  return std::nullopt;
}

void refresh(const TableToIndex& target, const IndexRecord& index,
             const indexing::RecordFinder& find_record, const indexing::RemoteBuilder& remote,
             const StatementContext& context) {
  if (remote && target.store->is_in_memory()) {
    throw error(sqlstate::feature_not_supported,
                "cannot index \"{}\" on a cluster, since its indexes are kept in memory",
                target.table.name)
        .with_hint("Open a warehouse, and make the table there.");
  }
  const auto progress = std::make_shared<indexing::BuildProgress>();
  context.watch().report_progress([progress] {
    return static_cast<double>(progress->rows_done) /
           static_cast<double>(progress->rows_wanted + 1);
  });
  indexing::refresh_index(*target.store, target.table, index, find_record, *progress, remote,
                          context.query());
  context.watch().report_progress(nullptr);
}

}  // namespace

Outcome run(const syntax::CreateIndex& statement, StatementContext& context,
            const indexing::RemoteBuilder& remote) {
  context.require_writable("CREATE INDEX");
  const TableToIndex target = open_to_index(statement.table, context);
  drop_dead_indexes(target, context.query());
  const IndexRecord index = define(statement, target, context);
  const bool ignores_conflict = statement.on_conflict == syntax::OnConflict::Ignore;
  if (is_name_in_use(index.name, context)) {
    return ignores_conflict ? Outcome{"CREATE INDEX"} : throw name_taken(index.name);
  }
  const bool yields_to_twin = ignores_conflict && !statement.name;
  const std::optional<std::string> twin = find_twin(index, *target.store->records(context.query()));
  if (twin && yields_to_twin) {
    return {"CREATE INDEX"};
  }
  const auto add = [&](IndexRecords& records) -> IndexRecord& {
    require_room_for(index, records);
    return records.emplace_back(index);
  };
  try {
    require_room_for(index, *target.store->records(context.query()));
    refresh(target, index, add, remote, context);
    if (twin && !statement.name) {
      context.watch().warnings()->add(
          fmt::format("index \"{0}\" is the same as \"{1}\". DROP INDEX \"{0}\" removes it, and "
                      "CREATE INDEX IF "
                      "NOT EXISTS makes no such copy.",
                      index.name, *twin));
    }
  } catch (const Error& cause) {
    const bool is_conflict =
        cause.sqlstate() == sqlstate::duplicate_table.code ||
        (!statement.name && cause.sqlstate() == sqlstate::duplicate_object.code);
    if (!is_conflict || !ignores_conflict) {
      throw;
    }
  }
  return {"CREATE INDEX"};
}

Outcome run(const syntax::Reindex& statement, StatementContext& context,
            const indexing::RemoteBuilder& remote) {
  context.require_writable("REINDEX");
  syntax::QualifiedName table = statement.name;
  std::optional<std::string> only;
  if (statement.kind == syntax::Reindex::Kind::Index) {
    const auto found = find_index(statement.name.parts.back(), context);
    const std::optional<ResolvedTable> owner =
        found ? find_indexed_table(found->second, found->first, context) : std::nullopt;
    if (!found || !owner) {
      throw missing_index(statement.name);
    }
    table = written_name(owner->name, statement.name.offset);
    only = found->second.id;
  }
  const TableToIndex target = open_to_index(table, context);
  drop_dead_indexes(target, context.query());
  const std::shared_ptr<const IndexRecords> all = target.store->records(context.query());
  for (const IndexRecord& index : *all) {
    const auto find_record = [&](IndexRecords& records) -> IndexRecord& {
      const auto found = std::ranges::find(records, index.id, &IndexRecord::id);
      if (found == records.end()) {
        throw error(sqlstate::serialization_failure, "index \"{}\" was dropped during REINDEX",
                    index.name);
      }
      return *found;
    };
    if (index.table_key == target.table.key && only.value_or(index.id) == index.id &&
        find_fields(index, *target.table.source)) {
      refresh(target, index, find_record, remote, context);
    }
  }
  return {"REINDEX"};
}

Outcome run(const syntax::DropIndex& statement, StatementContext& context) {
  context.require_writable("DROP INDEX");
  std::map<std::shared_ptr<indexing::IndexStore>, std::vector<std::string>> ids;
  for (const syntax::QualifiedName& name : statement.names) {
    if (const auto found = find_index(name.parts.back(), context)) {
      ids[found->first.store].push_back(found->second.id);
    } else if (!statement.if_exists) {
      throw missing_index(name);
    }
  }
  for (const auto& entry : ids) {
    const auto goes = [&](const IndexRecord& index) {
      return std::ranges::count(entry.second, index.id) > 0;
    };
    entry.first->update([&](IndexRecords& records) { std::erase_if(records, goes); },
                        context.query());
  }
  return {"DROP INDEX"};
}

void drop_indexes_of(const ResolvedTable& table, const StatementContext& context) {
  const iceberg::ExternalTable* external = table.external_table();
  const bool is_alias = external != nullptr && is_iceberg(*external);
  const std::optional<IndexHome> home = is_alias ? std::nullopt : index_home(table, context);
  // An external Iceberg table may be another name for a table that stays.
  const auto goes = [&](const IndexRecord& index) {
    const std::vector<std::string>& name = index.table_name;
    return home ? index.table_key == home->table_key
                : is_alias && table.name.is_same_as({{name[0], name[1]}, name[2]});
  };
  indexing::IndexStore& store = *context.database().indexes();
  if (std::ranges::any_of(*store.records(context.query()), goes)) {
    store.update([&](IndexRecords& records) { std::erase_if(records, goes); }, context.query());
  }
}

void follow_columns(const NamedTable& table, std::span<const syntax::alter::Action> actions,
                    const StatementContext& context) {
  const auto follow = [&](IndexRecords& records) {
    for (const syntax::alter::Action& action : actions) {
      const auto* renamed = std::get_if<syntax::alter::RenameColumn>(&action);
      const auto* dropped = std::get_if<syntax::alter::DropColumn>(&action);
      if (dropped != nullptr && dropped->column.parts.size() == 1) {
        std::erase_if(records, [&](const IndexRecord& index) {
          return std::ranges::count(index.columns, fold_name(dropped->column.parts[0])) > 0;
        });
      }
      for (IndexRecord& index : records) {
        if (renamed != nullptr && renamed->column.parts.size() == 1) {
          std::ranges::replace(index.columns, fold_name(renamed->column.parts[0]),
                               fold_name(renamed->new_name.text));
        }
        index.segments.clear();  // They were for chunks that are gone.
      }
    }
  };
  if (table.indexes) {
    table.indexes->update(follow, context.query());
  }
}

}  // namespace trawl
