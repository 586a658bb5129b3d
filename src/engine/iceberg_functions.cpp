#include "engine/iceberg_functions.h"

#include <algorithm>

#include "engine/file_formats.h"
#include "engine/statement_context.h"
#include "function/cast.h"
#include "storage/iceberg/find_table.h"
#include "storage/iceberg/inspection.h"
#include "storage/iceberg/snapshot_source.h"

namespace trawl {
namespace {

std::vector<std::string> with_version_options(std::vector<std::string> options) {
  options.insert(options.end(), {"snapshot_id", "timestamp", "tag", "branch"});
  return options;
}

class IcebergCall {
 public:
  IcebergCall(std::string function, const TableArguments& arguments,
              const std::vector<std::string>& options, const StatementContext& context)
      : locator_{LocatorKind::Function, {std::move(function)}, {}, arguments.named},
        context_(context) {
    const std::vector<Value>& paths = arguments.positional;
    if (paths.size() != 1 || paths[0].type().id() != TypeId::Text || paths[0].is_null() ||
        paths[0].as_string().empty()) {
      throw error(sqlstate::invalid_parameter_value,
                  "{} takes one path: a table's folder or a metadata file", locator_.name.front());
    }
    for (const auto& [name, value] : arguments.named) {
      if (std::ranges::count(options, name) == 0) {
        throw unknown_argument(locator_.name.front(), name, options);
      }
    }
    context.require_external_access(paths[0].as_string());
    const auto moved_paths =
        is_set("allow_moved_paths") ? iceberg::MovedPaths::Rebase : iceberg::MovedPaths::Refuse;
    version_ = read_version();
    table_ = iceberg::find_table(paths[0].as_string(), moved_paths, *context.database().cache(),
                                 context.query());
    // A metadata file never changes, so with it the other arguments always choose one snapshot.
    locator_.positional = {Value::text(table_.metadata_location)};
  }

  const iceberg::Table& table() const { return table_; }
  const iceberg::VersionChoice& version() const { return version_; }
  const SourceLocator& locator() const { return locator_; }

  bool is_set(std::string_view name) {
    const Value* value = option(name, TypeId::Boolean);
    return value != nullptr && value->as_bool();
  }

 private:
  // Null if it is not given. The locator keeps the cast value, which needs no time zone.
  const Value* option(std::string_view name, const Type& type) {
    for (auto& [given, value] : locator_.named) {
      if (given != name) {
        continue;
      }
      const bool fits =
          value.type().id() == TypeId::Text || can_cast(value.type(), type, CastContext::Implicit);
      if (value.is_null() || !fits) {
        throw error(sqlstate::invalid_parameter_value, "{} must be a {}, not {}", name,
                    type.to_string(), to_string(value));
      }
      value = cast_value(value, type, context_.query());
      return &value;
    }
    return nullptr;
  }

  iceberg::VersionChoice read_version() {
    std::vector<iceberg::VersionChoice> choices;
    if (const Value* id = option("snapshot_id", TypeId::Int64)) {
      choices.emplace_back(iceberg::AtSnapshot{id->as<int64_t>()});
    }
    if (const Value* time = option("timestamp", TypeId::TimestampTz)) {
      choices.emplace_back(iceberg::AtTime{floor_divide<int64_t>(time->as<int64_t>(), 1000)});
    }
    if (const Value* name = option("tag", TypeId::Text)) {
      choices.emplace_back(iceberg::AtRef{name->as_string(), iceberg::RefKind::Tag});
    }
    if (const Value* name = option("branch", TypeId::Text)) {
      choices.emplace_back(iceberg::AtRef{name->as_string(), iceberg::RefKind::Branch});
    }
    if (choices.size() > 1) {
      throw error(sqlstate::invalid_parameter_value,
                  "only one of snapshot_id, timestamp, tag and branch can be given");
    }
    return choices.empty() ? iceberg::AtCurrent() : choices.front();
  }

  SourceLocator locator_;
  const StatementContext& context_;
  iceberg::VersionChoice version_;
  iceberg::Table table_;
};

}  // namespace

TableSourcePtr iceberg_scan(const TableArguments& arguments, const StatementContext& context) {
  IcebergCall call("iceberg_scan", arguments,
                   with_version_options({"allow_moved_paths", "include_deleted"}), context);
  const auto deleted_rows =
      call.is_set("include_deleted") ? iceberg::DeletedRows::Include : iceberg::DeletedRows::Skip;
  return iceberg::open_snapshot(call.table(),
                                {arguments.positional[0].as_string(), call.version(), deleted_rows,
                                 context.settings().row_filter, call.locator()},
                                context.query());
}

TableSourcePtr iceberg_snapshots(const TableArguments& arguments, const StatementContext& context) {
  const IcebergCall call("iceberg_snapshots", arguments, {"allow_moved_paths"}, context);
  return iceberg::list_snapshots(call.table(), call.locator(), context.query());
}

TableSourcePtr iceberg_files(const TableArguments& arguments, const StatementContext& context) {
  const IcebergCall call("iceberg_files", arguments, with_version_options({"allow_moved_paths"}),
                         context);
  return iceberg::list_files(call.table(), call.version(), call.locator(), context.query());
}

}  // namespace trawl
