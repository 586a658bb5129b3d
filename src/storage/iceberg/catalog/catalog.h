// What gives names to tables, and decides which metadata file is each one's current version.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "storage/iceberg/table.h"

namespace trawl::iceberg {

// A lookup prefers the exact spelling, and otherwise ignores letter case. A result is spelled as
// it is stored.
struct ObjectName {
  // A namespace, with dots between its levels.
  std::string schema;
  std::string name;

  bool operator==(const ObjectName&) const = default;
};

// Its bare names are those of its own schema.
struct StoredView {
  std::string sql;
  std::vector<std::string> column_aliases;
  // The tables and views of this catalog that it names.
  std::vector<ObjectName> dependencies;
  // Of its result, for a catalog that records them. Only define() reads this.
  std::vector<Field> columns;
  // Set for another engine's view, which can be listed and dropped but not read.
  std::string why_unreadable;
};

// Files that belong to someone else. The location is absolute.
struct ExternalTable {
  std::string location;
  // With "format".
  Properties options;
};

enum class ObjectKind : uint8_t { Table, View, External };

struct ListedObject {
  ObjectName name;
  ObjectKind kind = ObjectKind::Table;
};

struct CatalogObject {
  ObjectName name;
  std::variant<Table, StoredView, ExternalTable> definition;
};

enum class IfTaken : uint8_t { Fail, Replace };
// Default deletes a table's files where this catalog owns them.
enum class Purge : uint8_t { Default, Requested };

// Thread-safe. A change is whole, and on disk when its call returns. Changes throw
// invalid_schema_name, undefined_table, duplicate_table and the like, as SQL would.
class Catalog {
 public:
  virtual ~Catalog() = default;

  virtual std::vector<std::string> schemas(const QueryContext& context) = 0;
  virtual std::optional<std::string> find_schema(const std::string& schema,
                                                 const QueryContext& context) = 0;
  virtual void create_schema(const std::string& schema, const QueryContext& context) = 0;
  // It must be empty.
  virtual void drop_schema(const std::string& schema, const QueryContext& context) = 0;

  virtual std::vector<ListedObject> list(const std::string& schema,
                                         const QueryContext& context) = 0;
  virtual std::optional<CatalogObject> find(const ObjectName& name,
                                            const QueryContext& context) = 0;

  // Two calls give the same number only if nobody changed the catalog between them. Empty if that
  // cannot be told cheaply.
  virtual std::optional<uint64_t> version() { return std::nullopt; }

  // Throws if the table may only be read. It comes before any of its files is written or removed.
  virtual void require_writable(const ObjectName& /*name*/, const Table& /*table*/,
                                const QueryContext& /*context*/) {}

  // A commit that was cut off may yet come to light. After this it has, or it never will, so that
  // the files which a table does not reach are safe to remove.
  virtual void settle_commits(const QueryContext& /*context*/) {}

  // A table that has no name yet, and so no `metadata_location`, with a place for its files unless
  // `metadata` has one. The result's field ids and properties are those to write with.
  virtual Table stage(const ObjectName& name, TableMetadata metadata,
                      const QueryContext& context) = 0;

  // Makes `next` the version after `base`, or the first one if `base` is staged. The catalog keeps
  // `metadata_log` and `last_updated_ms`. Empty if the table is no longer at `base`. An error means
  // that nothing changed, unless it is statement_completion_unknown.
  virtual std::optional<Table> swap(const ObjectName& name, const Table& base, TableMetadata next,
                                    const QueryContext& context) = 0;

  virtual void define(const ObjectName& name, const std::variant<StoredView, ExternalTable>& object,
                      IfTaken if_taken, const QueryContext& context) = 0;
  virtual void rename(const ObjectName& from, const ObjectName& to,
                      const QueryContext& context) = 0;
  virtual void drop(std::span<const ListedObject> objects, Purge purge,
                    const QueryContext& context) = 0;
};

// A version of a table, and where to commit the next one.
struct CatalogTable {
  std::shared_ptr<Catalog> catalog;
  ObjectName name;
  Table table;
};

}  // namespace trawl::iceberg
