// The version of each table of a warehouse that was last read or written. A metadata file never
// changes, so a table whose row is as it was costs no reading. And while the whole catalog is as it
// was, neither does the row.

#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "storage/iceberg/catalog/table_rows.h"

namespace trawl::iceberg {

// Thread-safe.
class RecentVersions {
 public:
  std::optional<Table> find(const TableRow& row);
  void remember(const TableRow& row, const Table& table);

  // Notes that `row` was read after the catalog gave this version.
  void confirm(const TableRow& row, uint64_t catalog_version);
  // The table with exactly this name, if its row was confirmed for this version.
  std::optional<Table> find_confirmed(const ObjectName& name, uint64_t catalog_version);

 private:
  struct Entry {
    std::string metadata_location;
    Table table;
    uint64_t last_use = 0;
    std::optional<uint64_t> catalog_version;
  };

  // Null if there is none.
  Entry* use(const ObjectName& name);

  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, Entry> entries_;
  uint64_t uses_ = 0;
};

}  // namespace trawl::iceberg
