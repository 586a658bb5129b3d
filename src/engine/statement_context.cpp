#include "engine/statement_context.h"

#include <algorithm>
#include <ctime>

#include "base/names.h"
#include "engine/file_formats.h"
#include "engine/table_functions.h"
#include "plan/serialize/serialize.h"

namespace trawl {
namespace {

int64_t microseconds_since_1970() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return (now.tv_sec * 1'000'000) + (now.tv_nsec / 1'000);
}

}  // namespace

std::optional<TableScope> written_scope(const syntax::QualifiedName& name) {
  if (name.parts.size() == 1) {
    return std::nullopt;
  }
  const std::string schema = name.parts.size() == 2 ? fold_name(name.parts[0]) : "";
  if (schema == "default" || schema == "public" || schema == "main") {
    return TableScope::Database;
  }
  if (schema == "temp" || schema == "pg_temp") {
    return TableScope::Connection;
  }
  const syntax::QualifiedName prefix{{name.parts.begin(), name.parts.end() - 1}};
  throw error(sqlstate::invalid_schema_name, "schema \"{}\" does not exist", prefix.to_string())
      .at(name.offset);
}

StatementContext::StatementContext(Session& session, Watch& watch,
                                   std::span<const Value> parameters)
    : session_(session),
      watch_(watch),
      parameters_(parameters),
      database_(session.database()),
      settings_(session.settings()),
      connection_tables_(session.tables().snapshot()),
      database_tables_(database_->tables().snapshot()),
      query_{.memory = std::make_shared<MemoryAccount>(database_->memory()),
             .cancellation = watch.cancellation(),
             .threads = settings_->threads,
             .batch_size = settings_->batch_size,
             .timezone = settings_->timezone,
             .start_time = microseconds_since_1970(),
             .s3 = {settings_, &settings_->s3}} {
  // Operators size their work by it.
  query_.memory->set_limit(database_->memory()->limit());
  query_.cancellation->set_timeout(0);
  query_.cancellation->check();
  query_.cancellation->set_timeout(settings_->statement_timeout_nanoseconds);
}

Plan StatementContext::optimize(const Plan& bound) {
  return verified(trawl::optimize(verified(bound), settings_->optimizer, query_));
}

Plan StatementContext::verified(const Plan& plan) {
  if (!settings_->verify_plans) {
    return plan;
  }
  Plan copy = deserialize_plan(serialize_plan(plan, sources_), sources_);
  check(copy == plan, "a plan is the same after serialization");
  return copy;
}

void StatementContext::require_writable(std::string_view command) const {
  if (settings_->read_only) {
    throw error(sqlstate::read_only, "cannot execute {} while read_only is set", command);
  }
}

void StatementContext::require_external_access(std::string_view path) const {
  if (!settings_->enable_external_access) {
    throw error(sqlstate::insufficient_privilege,
                "cannot access \"{}\" while enable_external_access is off", path);
  }
}

const TableDirectory& StatementContext::snapshot(TableScope scope) const {
  return scope == TableScope::Connection ? *connection_tables_ : *database_tables_;
}

Versioned<TableDirectory>& StatementContext::directory(TableScope scope) const {
  return scope == TableScope::Connection ? session_.tables() : database_->tables();
}

std::optional<FoundTable> StatementContext::look_up(const syntax::QualifiedName& name) const {
  const std::optional<TableScope> written = written_scope(name);
  const std::string key = fold_name(name.parts.back());
  for (const TableScope scope : {TableScope::Connection, TableScope::Database}) {
    const auto found = snapshot(scope).find(key);
    if (found != snapshot(scope).end() && written.value_or(scope) == scope) {
      return FoundTable{scope, found->second};
    }
  }
  return std::nullopt;
}

Error StatementContext::missing_table(const syntax::QualifiedName& name, std::string_view kind) {
  return error(sqlstate::undefined_table, "{} \"{}\" does not exist", kind, name.to_string())
      .with_hint(suggest_name(name.parts.back(), table_names()))
      .at(name.offset);
}

std::optional<CatalogEntry> StatementContext::find_table(const syntax::QualifiedName& name) {
  std::optional<FoundTable> found;
  try {
    found = look_up(name);
  } catch (const Error&) {
    // In a query, a missing schema is a missing table, as in PostgreSQL.
    return std::nullopt;
  }
  if (!found) {
    return std::nullopt;
  }
  names_read_.push_back(fold_name(found->table->name));
  if (const auto* source = std::get_if<TableSourcePtr>(&found->table->entry)) {
    sources_.add({LocatorKind::Table, name.parts}, *source);
  }
  return found->table->entry;
}

TableSourcePtr StatementContext::open_path(const std::string& path) {
  return sources_.add({LocatorKind::Path, {path}}, read_path(path, *this));
}

TableSourcePtr StatementContext::call_table_function(const std::string& name,
                                                     const TableArguments& arguments) {
  const auto found = std::ranges::find(table_functions(), name, &TableFunction::name);
  if (found == table_functions().end()) {
    return nullptr;
  }
  return sources_.add({LocatorKind::Function, {name}, arguments.positional, arguments.named},
                      found->call(arguments, *this));
}

std::vector<std::string> StatementContext::table_names() {
  std::vector<std::string> names;
  for (const TableScope scope : {TableScope::Connection, TableScope::Database}) {
    for (const auto& [key, table] : snapshot(scope)) {
      names.push_back(table->name);
    }
  }
  return names;
}

std::vector<std::string> StatementContext::table_function_names() {
  std::vector<std::string> names;
  for (const TableFunction& function : table_functions()) {
    names.emplace_back(function.name);
  }
  return names;
}

}  // namespace trawl
