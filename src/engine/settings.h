// The settings, and the one table that declares them. The tables of docs/settings.md are
// generated from it.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "optimize/optimizer.h"
#include "storage/s3/s3_settings.h"
#include "storage/scan/row_filter.h"

namespace trawl {

// Constructed with the defaults.
struct Settings {
  Settings();

  size_t threads;
  size_t memory_limit;
  std::optional<size_t> cache_size;
  int64_t statement_timeout_nanoseconds = 0;
  int64_t max_staleness_nanoseconds = 0;
  size_t batch_size = 4096;
  bool read_only = false;
  bool enable_external_access = true;
  std::string timezone = "UTC";
  RowFilter row_filter = RowFilter::Auto;
  OptimizerOptions optimizer;
  S3Settings s3;
  bool verify_plans = false;
  bool use_index = true;
  bool fast_search = false;
  // 0 leaves each to the index.
  size_t nprobes = 0;
  size_t refine_factor = 0;
  // Empty for no spilling.
  std::string temp_directory;
  // Empty for the default.
  std::string index_root;

  size_t cache_bytes() const { return cache_size.value_or(memory_limit / 4); }
};

enum class SettingScope : uint8_t {
  Connection,
  Database,  // a change reaches every connection
};

// What docs/settings.md says of a setting besides its description. All is Markdown.
struct SettingReference {
  // The heading that it is listed under.
  std::string_view section;
  // Follows the description.
  std::string_view details;
  // In place of the default as SHOW gives it, where that varies or needs a gloss.
  std::string_view default_value;
};

struct SettingDeclaration {
  std::string_view name;
  std::string_view description;
  SettingReference reference;
  // Throws for a value that is not valid, or that would lift a restriction.
  void (*assign)(Settings& settings, std::string_view value);
  // In a form that `assign` takes.
  std::string (*show)(const Settings& settings);
  SettingScope scope = SettingScope::Connection;
  // RESET ALL passes over it.
  bool is_restriction = false;
  // SHOW tells only whether it is set.
  bool is_secret = false;
};

std::span<const SettingDeclaration> setting_declarations();

// Throws undefined_object, and suggests a near name.
const SettingDeclaration& find_setting(std::string_view name);

// As `setting.assign`, with an error that names the setting.
void assign_setting(const SettingDeclaration& setting, std::string_view value, Settings& settings);

}  // namespace trawl
