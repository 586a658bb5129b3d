#include "engine/maintenance.h"

#include <algorithm>

#include "base/names.h"
#include "base/numeric.h"
#include "engine/option_values.h"
#include "engine/procedure_arguments.h"
#include "engine/report.h"
#include "engine/stored_tables.h"
#include "sql/parser.h"
#include "storage/file_system.h"
#include "storage/iceberg/maintenance/compaction.h"
#include "storage/iceberg/maintenance/expire_snapshots.h"
#include "storage/iceberg/maintenance/orphan_files.h"
#include "storage/iceberg/maintenance/refs.h"

namespace trawl {
namespace {

constexpr int64_t hour_ms = int64_t{60} * 60 * 1000;
constexpr int64_t default_grace_ms = 72 * hour_ms;
constexpr int64_t least_grace_ms = hour_ms;

Value count(size_t number) {
  return Value::bigint(static_cast<int64_t>(number));
}

std::optional<int64_t> optional_integer(const Value& value) {
  return value.is_null() ? std::nullopt : std::optional(value.as<int64_t>());
}

// Rounded up, so that what happened in the same millisecond counts as earlier.
std::optional<int64_t> optional_milliseconds(const Value& time) {
  return time.is_null() ? std::nullopt
                        : std::optional(floor_divide<int64_t>(time.as<int64_t>(), 1000) + 1);
}

bool is_true(const Value& value) {
  return !value.is_null() && value.as_bool();
}

// The values are those of the parameters after the table.
struct Invocation {
  const iceberg::CatalogTable& table;
  std::span<const Value> values;
  const QueryContext& context;
};

Outcome expire_snapshots(const Invocation& call) {
  const iceberg::Retention retention{optional_milliseconds(call.values[0]),
                                     optional_integer(call.values[1])};
  if (retention.retain_last.value_or(1) < 1) {
    throw error(sqlstate::invalid_parameter_value, "retain_last must be at least 1");
  }
  const iceberg::Expiry expiry = iceberg::expire_snapshots(call.table, retention, call.context);
  Report report("CALL", {{"snapshots_expired", TypeId::Int64}, {"files_deleted", TypeId::Int64}});
  report.add({count(expiry.snapshots), count(expiry.files)});
  return std::move(report).finish();
}

Outcome remove_orphan_files(const Invocation& call) {
  const int64_t now_ms = call.context.start_time / 1000;
  const int64_t older_than_ms =
      optional_milliseconds(call.values[0]).value_or(now_ms - default_grace_ms);
  const bool is_dry_run = is_true(call.values[1]);
  if (older_than_ms - 1 > now_ms - least_grace_ms && !is_dry_run && !is_true(call.values[2])) {
    throw error(sqlstate::invalid_parameter_value,
                "older_than is less than an hour ago, so a running writer's files could be deleted")
        .with_hint("If nothing is writing to the table, add force => true.");
  }
  const auto& [catalog, name, planned] = call.table;
  if (!is_dry_run) {
    catalog->settle_commits(call.context);
  }
  const std::optional<iceberg::CatalogObject> found = catalog->find(name, call.context);
  const auto* table = found ? std::get_if<iceberg::Table>(&found->definition) : nullptr;
  if (table == nullptr || table->metadata->uuid != planned.metadata->uuid) {
    throw error(sqlstate::serialization_failure, "table \"{}\" was dropped or replaced meanwhile",
                name.name);
  }
  Report report("CALL", {{"orphan_file", TypeId::Text}});
  for (const std::string& path : iceberg::find_orphans(*table, older_than_ms, call.context)) {
    call.context.cancellation->check();
    if (!is_dry_run) {
      remove_file(path, call.context);
    }
    report.add({Value::text(path)});
  }
  return std::move(report).finish();
}

Outcome rollback_to_snapshot(const Invocation& call) {
  const std::optional<iceberg::SnapshotId> previous =
      iceberg::roll_back(call.table, call.values[0].as<int64_t>(), call.context);
  Report report("CALL",
                {{"previous_snapshot_id", TypeId::Int64}, {"current_snapshot_id", TypeId::Int64}});
  report.add({previous ? Value::bigint(*previous) : Value::null(TypeId::Int64), call.values[0]});
  return std::move(report).finish();
}

template <iceberg::RefKind kind>
Outcome create_ref(const Invocation& call) {
  Report report("CALL", {{"snapshot_id", TypeId::Int64}});
  report.add({Value::bigint(iceberg::create_ref(call.table, call.values[0].as_string(), kind,
                                                optional_integer(call.values[1]), call.context))});
  return std::move(report).finish();
}

template <iceberg::RefKind kind>
Outcome drop_ref(const Invocation& call) {
  iceberg::drop_ref(call.table, call.values[0].as_string(), kind, call.context);
  return {"CALL"};
}

struct Procedure {
  std::string name;
  std::vector<ProcedureParameter> parameters;
  Outcome (*run)(const Invocation&);
};

std::vector<Procedure> list_procedures() {
  using enum iceberg::RefKind;
  constexpr auto required = ProcedureParameter::Need::Required;
  const ProcedureParameter table{"table", TypeId::Text, required};
  const ProcedureParameter name{"name", TypeId::Text, required};
  const ProcedureParameter older_than{"older_than", TypeId::TimestampTz};
  const ProcedureParameter snapshot{"snapshot_id", TypeId::Int64};
  return {
      {"create_branch", {table, name, snapshot}, create_ref<Branch>},
      {"create_tag", {table, name, snapshot}, create_ref<Tag>},
      {"drop_branch", {table, name}, drop_ref<Branch>},
      {"drop_tag", {table, name}, drop_ref<Tag>},
      {"expire_snapshots", {table, older_than, {"retain_last", TypeId::Int64}}, expire_snapshots},
      {"remove_orphan_files",
       {table, older_than, {"dry_run", TypeId::Boolean}, {"force", TypeId::Boolean}},
       remove_orphan_files},
      {"rollback_to_snapshot",
       {table, {"snapshot_id", TypeId::Int64, required}},
       rollback_to_snapshot},
  };
}

// Spark's users write `system.` before the name.
Procedure find_procedure(const syntax::QualifiedName& name) {
  const bool is_ours =
      name.parts.size() == 1 || (name.parts.size() == 2 && same_name(name.parts[0], "system"));
  std::vector<std::string> known;
  for (Procedure& procedure : list_procedures()) {
    if (is_ours && same_name(procedure.name, name.parts.back())) {
      return std::move(procedure);
    }
    known.push_back(procedure.name);
  }
  throw error(sqlstate::undefined_function, "procedure \"{}\" does not exist", name.to_string())
      .with_hint(suggest_name(name.parts.back(), known))
      .at(name.offset);
}

// `offset` is that of the argument: a place within its text is none in the statement.
syntax::QualifiedName read_table_name(const std::string& text, size_t offset) {
  try {
    syntax::QualifiedName name = parse_table_name(text);
    name.offset = offset;
    return name;
  } catch (const Error& cause) {
    throw error({cause.sqlstate()}, "'{}' is not a table's name: {}", text, cause.message())
        .at(offset);
  }
}

iceberg::CompactionOptions read_compaction_options(std::span<const syntax::Option> written) {
  iceberg::CompactionOptions options;
  for (const auto& [name, value] : written) {
    try {
      if (name.text == "target_file_size") {
        options.target_file_size = std::clamp<size_t>(parse_size(value), 1, INT64_MAX);
      } else if (name.text == "rewrite_all") {
        options.rewrites_all = parse_boolean(value);
      } else {
        throw error(sqlstate::invalid_parameter_value, "OPTIMIZE has no option \"{}\"", name.text)
            .with_hint("Its options are target_file_size and rewrite_all.");
      }
    } catch (const Error& cause) {
      throw cause.at(name.offset);
    }
  }
  return options;
}

}  // namespace

Outcome run(const syntax::Optimize& statement, StatementContext& context) {
  const iceberg::CompactionOptions options = read_compaction_options(statement.options);
  const auto table = table_to_change(statement.table, "OPTIMIZE", context);
  // A table in memory is kept compact as it changes.
  const iceberg::Compaction done =
      table ? iceberg::compact(*table, options, context.query()) : iceberg::Compaction();
  Report report("OPTIMIZE", {{"files_removed", TypeId::Int64},
                             {"files_added", TypeId::Int64},
                             {"rows_rewritten", TypeId::Int64}});
  report.add({count(done.files_removed), count(done.files_added), Value::bigint(done.rows)});
  return std::move(report).finish();
}

Outcome run(const syntax::CallProcedure& statement, StatementContext& context) {
  const Procedure procedure = find_procedure(statement.name);
  const std::vector<Value> values =
      bind_procedure_arguments(statement, procedure.parameters, context.binding());
  const syntax::QualifiedName name =
      read_table_name(values[0].as_string(), statement.arguments.front().value->offset);
  const auto table = table_to_change(name, procedure.name, context);
  if (!table) {
    throw error(sqlstate::wrong_object_type, "\"{}\" is in memory, and has no snapshots or files",
                name.to_string())
        .at(name.offset);
  }
  return procedure.run({*table, std::span(values).subspan(1), context.query()});
}

}  // namespace trawl
