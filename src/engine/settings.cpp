#include "engine/settings.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "base/names.h"
#include "base/scheduler.h"
#include "engine/option_values.h"
#include "function/cast.h"

namespace trawl {
namespace {

size_t default_memory_limit() {
  auto bytes = static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const char* path :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (size_t limit = 0; std::ifstream(path) >> limit) {
      bytes = std::min(bytes, limit);
    }
  }
  constexpr size_t megabyte = size_t{1} << 20U;
  return bytes / 5 * 4 / megabyte * megabyte;
}

std::string show_boolean(bool value) {
  return value ? "true" : "false";
}

// A restriction can be imposed but not lifted, so that SQL from others can be run under it.
void restrict_to(bool restricted_value, bool& setting, std::string_view text) {
  const bool value = parse_boolean(text);
  if (setting == restricted_value && value != restricted_value) {
    throw error(sqlstate::insufficient_privilege, "the restriction cannot be lifted");
  }
  setting = value;
}

// Unlike /tmp, /var/tmp is seldom in memory.
std::string default_temp_directory() {
  const char* chosen = std::getenv("TMPDIR");  // NOLINT(concurrency-mt-unsafe)
  return chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
}

// For a setting that says where files are, and so would let SQL reach other ones.
void assign_place(const Settings& settings, std::string& place, std::string_view value) {
  if (!settings.enable_external_access && value != place) {
    throw error(sqlstate::insufficient_privilege,
                "it is fixed while enable_external_access is off");
  }
  place = value;
}

void assign_memory_limit(Settings& settings, std::string_view value) {
  settings.memory_limit = parse_size(value);
  if (settings.memory_limit == 0) {
    throw error(sqlstate::invalid_parameter_value, "the limit must be above zero");
  }
}

void assign_timezone(Settings& settings, std::string_view value) {
  // The cast fails for a zone that is not known.
  cast_value(Value::integer(TypeId::TimestampTz, 0), TypeId::Text,
             {.timezone = std::string(value)});
  settings.timezone = value;
}

void assign_disabled_rules(Settings& settings, std::string_view value) {
  std::vector<std::string> known = optional_rule_names();
  known.emplace_back("all");
  std::vector<std::string> rules = parse_words(value);
  for (const std::string& rule : rules) {
    if (std::ranges::find(known, rule) == known.end()) {
      throw error(sqlstate::invalid_parameter_value, "there is no optional rule \"{}\"", rule)
          .with_hint(fmt::format("The choices are {}.", fmt::join(known, ", ")));
    }
  }
  settings.optimizer.disabled_rules = std::move(rules);
}

void assign_build_side(Settings& settings, std::string_view value) {
  std::optional<JoinSide>& side = settings.optimizer.force_build_side;
  if (same_name(value, "left") || same_name(value, "right")) {
    side = same_name(value, "left") ? JoinSide::Left : JoinSide::Right;
  } else if (same_name(value, "auto") || same_name(value, "none") || value.empty()) {
    side.reset();
  } else {
    throw error(sqlstate::invalid_parameter_value, "expected auto, left or right, not \"{}\"",
                value);
  }
}

std::string show_build_side(const Settings& settings) {
  const std::optional<JoinSide> side = settings.optimizer.force_build_side;
  if (!side) {
    return "auto";
  }
  return *side == JoinSide::Left ? "left" : "right";
}

void assign_row_filter(Settings& settings, std::string_view value) {
  if (same_name(value, "auto")) {
    settings.row_filter = RowFilter::Auto;
    return;
  }
  try {
    settings.row_filter = parse_boolean(value) ? RowFilter::On : RowFilter::Off;
  } catch (const Error&) {
    throw error(sqlstate::invalid_parameter_value, "expected auto, on or off, not \"{}\"", value);
  }
}

using Text = std::string_view;

constexpr Text fixed_when_confined = "It is fixed once `enable_external_access` is off.";

constexpr SettingDeclaration declarations[] = {
    {"batch_size",
     "The rows that operators pass on at a time.",
     {"Resources"},
     [](Settings& s, Text value) { s.batch_size = parse_integer(value, 1, 1 << 20); },
     [](const Settings& s) { return std::to_string(s.batch_size); }},

    {"cache_size",
     "The memory for cached footers, indexes and pages of files; 0 for none.",
     {"Resources", "[The cache](files.md#the-cache) is given up when queries need the memory.",
      "a quarter of `memory_limit`"},
     [](Settings& s, Text value) { s.cache_size = parse_size(value); },
     [](const Settings& s) { return format_size(s.cache_bytes()); },
     SettingScope::Database},

    {"disable_join_reorder",
     "Keeps joins in their written order.",
     {"Diagnosis"},
     [](Settings& s, Text value) { s.optimizer.disable_join_reorder = parse_boolean(value); },
     [](const Settings& s) { return show_boolean(s.optimizer.disable_join_reorder); }},

    {"disabled_rules",
     "Optional planner rules to skip, with commas between them, or all.",
     {"Diagnosis", "The error for an unknown name lists them."},
     assign_disabled_rules,
     [](const Settings& s) {
       return fmt::format("{}", fmt::join(s.optimizer.disabled_rules, ","));
     }},

    {"enable_external_access",
     "Lets SQL read and write files. Once off, it stays off.",
     {"Access",
      "SQL can then name no path or location, not even through a view (SQLSTATE 42501). Tables "
      "stay usable: those in memory, in the warehouse and in attached catalogs, and external "
      "ones."},
     [](Settings& s, Text value) { restrict_to(false, s.enable_external_access, value); },
     [](const Settings& s) { return show_boolean(s.enable_external_access); },
     SettingScope::Connection,
     true},

    {"fast_search",
     "Lets a top-level, positive search leave out the rows that its index does not cover yet.",
     {"Search"},
     [](Settings& s, Text value) { s.fast_search = parse_boolean(value); },
     [](const Settings& s) { return show_boolean(s.fast_search); }},

    {"force_build_side",
     "The side of each join to hold in memory: auto, left or right.",
     {"Diagnosis"},
     assign_build_side,
     show_build_side},

    {"index_root",
     "The folder, local or in S3, for the segments of indexes that are created from now on.",
     {"Search", "", "`<warehouse>/_trawl`"},
     [](Settings& s, Text value) { s.index_root = value; },
     [](const Settings& s) { return s.index_root; }},

    {"max_staleness",
     "How long a connection's queries may reuse a table's metadata without asking again.",
     {"Access",
      "That is an Iceberg table's version, or a stored definition. Changes made through this "
      "database show at once, and a statement that writes always asks."},
     [](Settings& s, Text value) { s.max_staleness_nanoseconds = parse_duration(value); },
     [](const Settings& s) { return format_duration(s.max_staleness_nanoseconds); }},

    {"memory_limit",
     "The memory for the database's tables, cache and running queries together.",
     {"Resources",
      "Work that needs more [spills](#spilling), or else fails with SQLSTATE 53200. Registered "
      "Arrow data and fetched results are not counted.",
      "80% of the machine's or the cgroup's memory"},
     assign_memory_limit,
     [](const Settings& s) { return format_size(s.memory_limit); },
     SettingScope::Database},

    {"nprobes",
     "The lists that a vector search scans in each segment; 0 leaves it to the index.",
     {"Search", "It trades speed for recall: see [the vector index](vectors.md#the-index)."},
     [](Settings& s, Text value) { s.nprobes = parse_integer(value, 0, 1 << 30); },
     [](const Settings& s) { return std::to_string(s.nprobes); }},

    {"read_only",
     "Refuses statements that write. Once on, it stays on.",
     {"Access", "That includes `COPY` and `CREATE TEMP`. The error is SQLSTATE 25006."},
     [](Settings& s, Text value) { restrict_to(true, s.read_only, value); },
     [](const Settings& s) { return show_boolean(s.read_only); },
     SettingScope::Connection,
     true},

    {"refine_factor",
     "The exact distances that a vector search computes for each wanted row; 0 leaves it to the "
     "index.",
     {"Search", "It trades speed for recall: see [the vector index](vectors.md#the-index)."},
     [](Settings& s, Text value) { s.refine_factor = parse_integer(value, 0, 1 << 20); },
     [](const Settings& s) { return std::to_string(s.refine_factor); }},

    {"row_filter",
     "Whether a Parquet scan decodes columns only for rows that pass: auto, on or off.",
     {"Diagnosis", "See [late decoding](files.md#late-decoding)."},
     assign_row_filter,
     [](const Settings& s) { return std::string(name_of(s.row_filter)); }},

    {"s3_access_key_id",
     "The key to sign S3 requests with, in place of the AWS variables and profiles.",
     {"S3"},
     [](Settings& s, Text value) { s.s3.access_key_id = value; },
     [](const Settings& s) { return s.s3.access_key_id; }},

    {"s3_endpoint",
     "The URL of an S3 server other than AWS.",
     {"S3", fixed_when_confined},
     [](Settings& s, Text value) { assign_place(s, s.s3.endpoint, value); },
     [](const Settings& s) { return s.s3.endpoint; }},

    {"s3_region",
     "The region of the S3 buckets.",
     {"S3", fixed_when_confined},
     [](Settings& s, Text value) { assign_place(s, s.s3.region, value); },
     [](const Settings& s) { return s.s3.region; }},

    {"s3_secret_access_key",
     "The secret of s3_access_key_id. It is never shown.",
     {"S3"},
     [](Settings& s, Text value) { s.s3.secret_access_key = value; },
     [](const Settings& s) { return s.s3.secret_access_key; },
     SettingScope::Connection,
     false,
     true},

    {"s3_session_token",
     "The token of a temporary s3_access_key_id. It is never shown.",
     {"S3"},
     [](Settings& s, Text value) { s.s3.session_token = value; },
     [](const Settings& s) { return s.s3.session_token; },
     SettingScope::Connection,
     false,
     true},

    {"statement_timeout",
     "Cancels a statement that takes longer; 0 for no limit.",
     {"Resources",
      "The error is SQLSTATE 57014. The clock runs until its last row has been fetched."},
     [](Settings& s, Text value) { s.statement_timeout_nanoseconds = parse_duration(value); },
     [](const Settings& s) { return format_duration(s.statement_timeout_nanoseconds); }},

    {"temp_directory",
     "The folder for what does not fit into memory_limit; empty for none.",
     {"Resources", fixed_when_confined, "`$TMPDIR`, or `/var/tmp`"},
     [](Settings& s, Text value) { assign_place(s, s.temp_directory, value); },
     [](const Settings& s) { return s.temp_directory; }},

    {"threads",
     "The most threads that one statement uses.",
     {"Resources", "", "the cores available"},
     [](Settings& s, Text value) { s.threads = parse_integer(value, 1, 1024); },
     [](const Settings& s) { return std::to_string(s.threads); }},

    {"timezone",
     "The zone in which timestamps with a time zone are parsed, printed and split into fields.",
     {"Access", "It is an IANA name or an offset."},
     assign_timezone,
     [](const Settings& s) { return s.timezone; }},

    {"use_index",
     "Lets queries use indexes. Only a vector search's answer can depend on it.",
     {"Search",
      "When it is off, queries ignore [indexes](indexes.md), and vector searches become exact."},
     [](Settings& s, Text value) { s.use_index = parse_boolean(value); },
     [](const Settings& s) { return show_boolean(s.use_index); }},

    {"verify_plans",
     "Sends every plan through bytes before it runs, and checks that it is the same.",
     {"Diagnosis",
      "It [serializes](planner.md#serialized-plans) the plan before and after it is optimized, and "
      "runs the copy. No source is opened twice."},
     [](Settings& s, Text value) { s.verify_plans = parse_boolean(value); },
     [](const Settings& s) { return show_boolean(s.verify_plans); }},
};

}  // namespace

Settings::Settings() {
  static const size_t cores = available_cores();
  static const size_t memory = default_memory_limit();
  threads = cores;
  memory_limit = memory;
  temp_directory = default_temp_directory();
}

std::span<const SettingDeclaration> setting_declarations() {
  return declarations;
}

const SettingDeclaration& find_setting(std::string_view name) {
  std::vector<std::string> names;
  for (const SettingDeclaration& setting : declarations) {
    if (same_name(setting.name, name)) {
      return setting;
    }
    names.emplace_back(setting.name);
  }
  const bool means_indexes = same_name(name, "index") || same_name(name, "indexes");
  const std::string hint =
      means_indexes ? "The view trawl_indexes lists the indexes." : suggest_name(name, names);
  throw error(sqlstate::undefined_object, "unrecognized setting \"{}\"", name)
      .with_hint(hint.empty() ? "SHOW ALL lists the settings." : hint);
}

void assign_setting(const SettingDeclaration& setting, std::string_view value, Settings& settings) {
  try {
    setting.assign(settings, value);
  } catch (const Error& cause) {
    throw error({cause.sqlstate()}, "cannot set {}: {}", setting.name, cause.message())
        .with_hint(cause.hint());
  }
}

}  // namespace trawl
