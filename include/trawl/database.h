// The entry point of the C++ API.
//
//   trawl::Connection connection = trawl::Database().connect();
//   trawl::Result result = connection.execute("SELECT count(*) FROM 'events/*.parquet'");

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "trawl/connection.h"
#include "trawl/export.h"

namespace trawl {

struct DatabaseOptions {
  // The folder of stored tables, made at the first write. Without one, tables live in memory.
  std::optional<std::string> warehouse;
  // What every connection starts with, by name and as SET takes them: {"memory_limit", "2GB"}.
  std::vector<std::pair<std::string, std::string>> settings;
};

// A handle to tables, views, caches and a memory budget, which last as long as any copy of it or
// any connection does. Safe to share between threads.
class TRAWL_API Database {
 public:
  class Impl;
  explicit Database(const DatabaseOptions& options = {});

  Connection connect() const;

 private:
  std::shared_ptr<Impl> impl_;
};

// Such as "0.1.0". The view is null-terminated.
TRAWL_API std::string_view version();

}  // namespace trawl
