// What the connections of a database share.

#pragma once

#include <optional>
#include <string>

#include "engine/settings.h"
#include "engine/table_directory.h"
#include "engine/versioned.h"
#include "storage/file_cache.h"
#include "trawl/database.h"

namespace trawl {

class [[gnu::visibility("hidden")]] Database::Impl {
 public:
  explicit Impl(const DatabaseOptions& options);

  const std::optional<std::string>& warehouse() const { return warehouse_; }
  const AccountPtr& memory() const { return memory_; }
  FileCache* cache() { return &cache_; }
  Versioned<TableDirectory>& tables() { return tables_; }

  // What a new connection starts with, and RESET returns to.
  const std::shared_ptr<const Settings>& initial_settings() const { return initial_settings_; }
  // Only the settings of database scope are current here.
  std::shared_ptr<const Settings> settings() const { return settings_.snapshot(); }
  void change_settings(const std::function<void(Settings&)>& change);

 private:
  void apply(const Settings& settings);

  std::optional<std::string> warehouse_;
  std::shared_ptr<const Settings> initial_settings_;
  Versioned<Settings> settings_;
  AccountPtr memory_ = std::make_shared<MemoryAccount>();
  FileCache cache_{memory_};
  Versioned<TableDirectory> tables_;
};

using DatabaseState = Database::Impl;

}  // namespace trawl
