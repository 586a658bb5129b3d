// A commit writes a new metadata file, syncs it, and then points the table's row at it if the row
// still names the version that the commit started from. That one update is the commit.

#include "storage/iceberg/catalog/warehouse_catalog.h"

#include <algorithm>

#include "storage/file_system.h"
#include "storage/iceberg/catalog/metadata_log.h"
#include "storage/iceberg/catalog/recent_versions.h"
#include "storage/iceberg/catalog/sqlstates.h"
#include "storage/iceberg/catalog/warehouse_folder.h"
#include "storage/iceberg/catalog/warehouse_names.h"
#include "storage/iceberg/maintenance/table_files.h"
#include "storage/iceberg/metadata_json.h"
#include "storage/iceberg/write/new_files.h"
#include "storage/sqlite/database_file.h"

namespace trawl::iceberg {
namespace {

// What is left to do after a commit must not make it look as if it had failed. At worst, files
// stay.
template <class Work>
void clean_up(const Work& work) {
  try {
    work();
  } catch (const Error&) {
    return;
  }
}

void require_unshared(const std::string& location, WarehouseNames& names) {
  if (overlaps(plain_path(location), names.tables().metadata_locations())) {
    throw error(sqlstate::invalid_object_definition, "another table has its files in \"{}\"",
                location)
        .with_hint("Give each table a folder of its own.");
  }
}

class WarehouseCatalog final : public Catalog {
 public:
  WarehouseCatalog(const std::string& folder, FileCache& cache) : cache_(cache) {
    try {
      file_ = sqlite::DatabaseFile::at(folder_.emplace(folder).catalog_path());
    } catch (const Error& failure) {
      unusable_ = failure;
    }
  }

  std::vector<std::string> schemas(const QueryContext& context) override {
    return read(context, [](WarehouseNames& names) { return names.schemas(); });
  }

  std::optional<std::string> find_schema(const std::string& schema,
                                         const QueryContext& context) override {
    if (schema == default_schema) {
      return schema;
    }
    return read(context, [&](WarehouseNames& names) { return names.find_schema(schema); });
  }

  void create_schema(const std::string& schema, const QueryContext& context) override {
    if (fmt::format(".{}.", schema).find("..") != std::string::npos) {
      throw error(sqlstate::invalid_name, "the schema name \"{}\" has an empty level", schema);
    }
    write(context, [&](WarehouseNames& names) {
      if (const auto taken = names.find_schema(schema)) {
        throw error(sqlstate::duplicate_schema, "schema \"{}\" already exists", *taken);
      }
      names.tables().add_namespace(schema);
    });
  }

  void drop_schema(const std::string& schema, const QueryContext& context) override {
    write(context, [&](WarehouseNames& names) { names.remove_schema(schema); });
  }

  std::vector<ListedObject> list(const std::string& schema, const QueryContext& context) override {
    return read(context,
                [&](WarehouseNames& names) { return names.list(names.require_schema(schema)); });
  }

  std::optional<CatalogObject> find(const ObjectName& name, const QueryContext& context) override;
  std::optional<uint64_t> version() override { return file_ ? file_->version() : std::nullopt; }
  void require_writable(const ObjectName& name, const Table& table,
                        const QueryContext& context) override;

  // A writer that is killed while it syncs leaves a whole transaction in SQLite's log. Open
  // connections pass over it, but recovery would not, until another takes its place.
  void settle_commits(const QueryContext& context) override {
    file().write(&sqlite::Connection::touch, *context.cancellation);
  }

  Table stage(const ObjectName& name, TableMetadata metadata, const QueryContext& context) override;
  std::optional<Table> swap(const ObjectName& name, const Table& base, TableMetadata next,
                            const QueryContext& context) override;
  void define(const ObjectName& name, const std::variant<StoredView, ExternalTable>& object,
              IfTaken if_taken, const QueryContext& context) override;

  void rename(const ObjectName& from, const ObjectName& to, const QueryContext& context) override {
    write(context, [&](WarehouseNames& names) { names.rename(from, to); });
  }

  void drop(std::span<const ListedObject> objects, Purge purge,
            const QueryContext& context) override;

 private:
  sqlite::DatabaseFile& file() const {
    if (unusable_) {
      throw Error(*unusable_);
    }
    return *file_;
  }

  template <class Look>
  std::invoke_result_t<Look, WarehouseNames&> read(const QueryContext& context, const Look& look) {
    std::invoke_result_t<Look, WarehouseNames&> result;
    const auto transaction = [&](sqlite::Connection& connection) {
      WarehouseNames names(connection);
      result = look(names);
    };
    file().read(transaction, *context.cancellation);
    return result;
  }

  void write(const QueryContext& context, const std::function<void(WarehouseNames&)>& change);
  Table load(const TableRow& row, const QueryContext& context);
  bool owns(const Table& table, const QueryContext& context);

  FileCache& cache_;
  // Statements that do not name a stored table work all the same.
  std::optional<Error> unusable_;
  std::optional<WarehouseFolder> folder_;
  std::shared_ptr<sqlite::DatabaseFile> file_;
  RecentVersions recent_;
};

void WarehouseCatalog::write(const QueryContext& context,
                             const std::function<void(WarehouseNames&)>& change) {
  sqlite::DatabaseFile& database = file();
  folder_->create();
  const auto transaction = [&](sqlite::Connection& connection) {
    WarehouseNames names(connection);
    names.definitions().create_if_missing(folder_->path());
    names.tables().create_if_missing();
    names.tables().add_namespace(default_schema);
    change(names);
  };
  database.write(transaction, *context.cancellation);
}

Table WarehouseCatalog::load(const TableRow& row, const QueryContext& context) {
  if (std::optional<Table> recent = recent_.find(row)) {
    return std::move(*recent);
  }
  if (row.metadata_location.empty()) {
    throw error(sqlstate::data_corrupted, "the catalog names no metadata file for table \"{}\"",
                row.name.name);
  }
  const std::string stated = plain_path(row.metadata_location);
  const std::optional<std::string> moved = folder_->find_moved(stated);
  Table table = load_table(moved.value_or(stated), cache_, context);
  if (moved) {
    table.moved_to = table_folder_of(*moved);
  }
  recent_.remember(row, table);
  return table;
}

std::optional<CatalogObject> WarehouseCatalog::find(const ObjectName& name,
                                                    const QueryContext& context) {
  const std::optional<uint64_t> before = version();
  if (std::optional<Table> known = before ? recent_.find_confirmed(name, *before) : std::nullopt) {
    return CatalogObject{name, std::move(*known)};
  }
  for (std::optional<std::string> missing;;) {
    std::optional<CatalogObject> defined;
    const auto row = read(context, [&](WarehouseNames& names) -> std::optional<TableRow> {
      // The exact spelling costs one look.
      if (std::optional<TableRow> exact = names.tables().find(name); exact && !exact->is_view) {
        return exact;
      }
      const std::optional<ListedObject> found = names.find(name);
      if (found && found->kind == ObjectKind::Table) {
        return names.tables().find(found->name);
      }
      defined = found ? names.definitions().find(found->name) : std::nullopt;
      return std::nullopt;
    });
    if (!row) {
      return defined;
    }
    try {
      CatalogObject found{row->name, load(*row, context)};
      if (before) {
        recent_.confirm(*row, *before);
      }
      return found;
    } catch (const Error& failure) {
      // Later commits, or a DROP, may have deleted the file since the row was read.
      if (failure.sqlstate() != sqlstate::undefined_file.code ||
          missing == row->metadata_location) {
        throw;
      }
      missing = row->metadata_location;
    }
  }
}

bool WarehouseCatalog::owns(const Table& table, const QueryContext& context) {
  const auto home = read(context, [](WarehouseNames& names) { return names.definitions().home(); });
  return !table.moved_to && folder_->owns(plain_path(table.metadata->location), home);
}

void WarehouseCatalog::require_writable(const ObjectName& name, const Table& table,
                                        const QueryContext& context) {
  file().require_writable();
  if (!owns(table, context)) {
    throw error(sqlstate::wrong_object_state,
                R"(cannot change table "{}": the warehouse was copied or moved to "{}", )"
                R"(and the table's metadata still says that it is in "{}")",
                name.name, folder_->path(), table.metadata->location)
        .with_hint("CREATE TABLE .. AS SELECT makes a copy that can be changed.");
  }
}

Table WarehouseCatalog::stage(const ObjectName& name, TableMetadata metadata,
                              const QueryContext& context) {
  file().require_writable();
  const auto others = read(context, [&](WarehouseNames& names) {
    names.require_free(name);
    if (!metadata.location.empty()) {
      require_unshared(metadata.location, names);
    }
    return names.tables().metadata_locations();
  });
  if (metadata.location.empty()) {
    metadata.location = folder_->choose_location(name, others, context);
  }
  metadata.uuid = random_uuid();
  metadata.properties.try_emplace(delete_after_commit_property, "true");
  // Each commit writes out every snapshot, so an endless history would make commits ever slower.
  metadata.properties.try_emplace("trawl.max-snapshots", "1000");
  Table table;
  table.metadata = std::make_shared<const TableMetadata>(std::move(metadata));
  table.cache = &cache_;
  require_writable(name, table, context);
  folder_->create();
  return table;
}

std::optional<Table> WarehouseCatalog::swap(const ObjectName& name, const Table& base,
                                            TableMetadata next, const QueryContext& context) {
  require_writable(name, base, context);
  const bool is_first = base.metadata_location.empty();
  // The base as the catalog spells it. A commit that has lost already need write no file.
  std::string from;
  if (!is_first) {
    const auto row =
        read(context, [&](WarehouseNames& names) { return names.tables().find(name); });
    if (!row || plain_path(row->metadata_location) != base.metadata_location) {
      return std::nullopt;
    }
    from = row->metadata_location;
  }
  const std::vector<std::string> obsolete = continue_log(base, from, next);
  NewFiles files(next, context);
  TableRow row{name, files.write_metadata(next_file_prefix(base), ".metadata.json", to_json(next))};
  files.sync();
  Table table = base;
  table.metadata_location = plain_path(row.metadata_location);
  table.metadata = std::make_shared<const TableMetadata>(std::move(next));
  bool is_swapped = true;
  try {
    write(context, [&](WarehouseNames& names) {
      if (is_first) {
        row.name = names.require_free(name);
        require_unshared(table.metadata->location, names);
        names.tables().add(row.name, row.metadata_location);
      } else {
        is_swapped = names.tables().advance(name, from, row.metadata_location);
      }
    });
  } catch (const Error& failure) {
    if (failure.sqlstate() == sqlstate::statement_completion_unknown.code) {
      files.keep();
    }
    throw;
  }
  if (!is_swapped) {
    return std::nullopt;
  }
  files.keep();
  recent_.remember(row, table);
  for (const std::string& path : obsolete) {
    clean_up([&] { remove_file(path, context); });
  }
  return table;
}

void WarehouseCatalog::define(const ObjectName& name,
                              const std::variant<StoredView, ExternalTable>& object,
                              IfTaken if_taken, const QueryContext& context) {
  const ObjectKind kind =
      std::holds_alternative<StoredView>(object) ? ObjectKind::View : ObjectKind::External;
  write(context, [&](WarehouseNames& names) {
    const auto old = if_taken == IfTaken::Replace ? names.find(name) : std::nullopt;
    if (old && old->kind != kind) {
      throw error(sqlstate::wrong_object_type, "\"{}\" is not {}", old->name.name,
                  kind == ObjectKind::View ? "a view" : "an external table");
    }
    if (old) {
      names.definitions().remove(old->name);
    }
    const ObjectName stored = old ? old->name : names.require_free(name);
    std::visit([&](const auto& definition) { names.definitions().add(stored, definition); },
               object);
  });
}

void WarehouseCatalog::drop(std::span<const ListedObject> objects, Purge /*purge*/,
                            const QueryContext& context) {
  std::vector<TableRow> dropped;
  std::vector<std::string> remaining;
  write(context, [&](WarehouseNames& names) {
    for (const ListedObject& object : objects) {
      const ListedObject found = names.require(object.name);
      if (found.kind != object.kind) {
        throw error(sqlstate::serialization_failure, "\"{}\" was replaced meanwhile",
                    object.name.name);
      }
      // A schema that existed only by having tables outlives them.
      names.tables().add_namespace(found.name.schema);
      if (found.kind == ObjectKind::Table) {
        dropped.push_back(*names.tables().find(found.name));
        names.tables().remove(found.name);
      } else {
        names.definitions().remove(found.name);
      }
    }
    remaining = names.tables().metadata_locations();
  });
  for (const TableRow& row : dropped) {
    clean_up([&] {
      // Other engines can register one table under two names.
      const Table table = load(row, context);
      const auto is_same_table = [&](const std::string& other) {
        return table_folder_of(other) == table_folder_of(row.metadata_location);
      };
      if (owns(table, context) && std::ranges::none_of(remaining, is_same_table)) {
        purge_table(table, context);
      }
    });
  }
}

}  // namespace

std::shared_ptr<Catalog> open_warehouse(const std::string& folder, FileCache& cache) {
  return std::make_shared<WarehouseCatalog>(folder, cache);
}

}  // namespace trawl::iceberg
