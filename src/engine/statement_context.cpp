#include "engine/statement_context.h"

#include <algorithm>
#include <ctime>

#include "base/names.h"
#include "bind/reversed_ranking.h"
#include "engine/file_formats.h"
#include "engine/index_directory.h"
#include "engine/index_listing.h"
#include "engine/index_planning.h"
#include "engine/information_schema.h"
#include "engine/name_hints.h"
#include "engine/segment_listing.h"
#include "engine/table_functions.h"
#include "index/plan/index_report.h"
#include "plan/serialize/serialize.h"
#include "storage/s3/vended_credentials.h"

namespace trawl {
namespace {

int64_t microseconds_since_1970() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return (now.tv_sec * 1'000'000) + (now.tv_nsec / 1'000);
}

// As it was written where that is enough, so that a plan can run on other data of the same name.
SourceLocator locate_table(const syntax::QualifiedName& written, const TableName& table,
                           const NameResolver& names) {
  if (table.schema.is_temporary() || names.is_at_start()) {
    return {LocatorKind::Table, written.parts};
  }
  return {LocatorKind::Table, {table.schema.catalog, table.schema.schema, table.name}};
}

}  // namespace

StatementContext::StatementContext(Session& session, Watch& watch,
                                   std::span<const Value> parameters)
    : session_(session),
      watch_(watch),
      parameters_(parameters),
      database_(session.database()),
      settings_(session.settings()),
      query_{.memory = std::make_shared<MemoryAccount>(database_->memory()),
             .cancellation = watch.cancellation(),
             .threads = settings_->threads,
             .batch_size = settings_->batch_size,
             .timezone = settings_->timezone,
             .start_time = microseconds_since_1970(),
             .s3 = {settings_, &settings_->s3}},
      names_(std::make_unique<NameResolver>(*this)) {
  // Operators size their work by it.
  query_.memory->set_limit(database_->memory()->limit());
  query_.cancellation->set_timeout(0);
  query_.cancellation->check();
  query_.cancellation->set_timeout(settings_->statement_timeout_nanoseconds);
}

StatementContext::~StatementContext() {
  if (names_->expects_changes()) {
    ++database_->change_count();
  }
}

void StatementContext::refresh() {
  sources_.clear();
  indexes_.clear();
  names_ = std::make_unique<NameResolver>(*this);
  names_->expect_changes();
}

Plan StatementContext::optimize(const Plan& bound) {
  if (std::optional<std::string> warning = describe_reversed_ranking(bound)) {
    watch_.warnings()->add(std::move(*warning));
  }
  if (indexes_.empty()) {
    return verified(trawl::optimize(verified(bound), settings_->optimizer, query_));
  }
  indexing::IndexPlanner planner = make_index_planner(*this);
  const Plan plan = trawl::optimize(verified(bound), settings_->optimizer, &planner, query_);
  indexing::warn_about_indexes(plan, planner, *watch_.warnings());
  if (settings_->verify_plans) {
    for (const auto& source : planner.sources()) {
      sources_.add_target(source);
    }
  }
  return verified(plan);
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
  if (names_->in_transaction()) {
    throw error(sqlstate::read_only, "cannot execute {} in a read-only transaction", command)
        .with_hint("COMMIT ends it.");
  }
  names_->expect_changes();
}

void StatementContext::require_external_access(std::string_view path) const {
  if (!settings_->enable_external_access) {
    throw error(sqlstate::insufficient_privilege,
                "cannot access \"{}\" while enable_external_access is off", path);
  }
}

void StatementContext::admit(const std::shared_ptr<VendedCredentials>& credentials) {
  admit_credentials(credentials, query_);
}

Versioned<TableDirectory>& StatementContext::directory(TableScope scope) const {
  return scope == TableScope::Connection ? session_.tables() : database_->tables();
}

std::optional<FoundTable> StatementContext::look_up(const syntax::QualifiedName& name) const {
  const std::optional<ResolvedTable> found = names_->find(name);
  if (!found || !found->in_memory) {
    return std::nullopt;
  }
  return FoundTable{scope_of(found->name.schema), found->in_memory};
}

Error StatementContext::missing_table(const syntax::QualifiedName& name, std::string_view kind) {
  if (name.parts.size() > 1) {
    try {
      names_->require_schema(qualifier_of(name), name.offset);
    } catch (const Error& missing_schema) {
      return missing_schema;
    }
  }
  return error(sqlstate::undefined_table, "{} \"{}\" does not exist", kind, name.to_string())
      .with_hint(hint_for_missing(name))
      .at(name.offset);
}

std::optional<CatalogEntry> StatementContext::find_table(const syntax::QualifiedName& name) {
  const std::optional<ResolvedTable> found = names_->read(name);
  if (!found && name.parts.size() == 1 && same_name(name.parts[0], "trawl_indexes")) {
    return sources_.add({LocatorKind::Table, name.parts}, list_indexes(*this));
  }
  if (!found && name.parts.size() == 1 && same_name(name.parts[0], "trawl_segments")) {
    return sources_.add({LocatorKind::Table, name.parts}, list_segments(*this));
  }
  if (!found) {
    TableSourcePtr listing = open_information_schema(name, *this);
    return listing ? std::optional<CatalogEntry>(
                         sources_.add({LocatorKind::Table, name.parts}, std::move(listing)))
                   : std::nullopt;
  }
  if (std::optional<ViewDefinition> view = found->view()) {
    if (found->stored) {
      const auto& stored = std::get<iceberg::StoredView>(found->stored->definition);
      if (!stored.why_unreadable.empty()) {
        throw error(sqlstate::feature_not_supported, "cannot read view \"{}\": {}",
                    to_string(found->name), stored.why_unreadable)
            .at(name.offset);
      }
    }
    return std::move(*view);
  }
  return sources_.add(locate_table(name, found->name, *names_), open_table(*found, *this));
}

TableSourcePtr StatementContext::find_version(const syntax::QualifiedName& name,
                                              syntax::AsOf::Kind kind, const Value& point) {
  const std::optional<ResolvedTable> found = names_->read(name);
  if (!found) {
    return nullptr;
  }
  const ReachedTable table = require_iceberg(*found, "time travel", *this);
  const iceberg::VersionChoice version = version_as_of(kind, point, *table.table.metadata, query_);
  return sources_.add(table.locator,
                      open_version(table, version, iceberg::DeletedRows::Skip, *this));
}

SchemaName StatementContext::schema_of(const syntax::QualifiedName& name) {
  const std::optional<ResolvedTable> found = names_->find(name);
  return found ? found->name.schema : names_->interpret(qualifier_of(name));
}

void StatementContext::read_within(const ViewDefinition* view) {
  names_->read_within(view);
}

TableSourcePtr StatementContext::open_path(const std::string& path) {
  return sources_.add({LocatorKind::Path, {path}}, supplied_ ? supplied_ : read_path(path, *this));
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

std::string StatementContext::text_options(const TableSource& source, size_t field) {
  for (const indexing::TableIndexesPtr& table : indexes_) {
    const indexing::ColumnIndex* index = indexing::find_text_index(*table, field);
    if (index != nullptr && table->source().get() == &source) {
      return index->definition().options;
    }
  }
  return {};
}

std::string StatementContext::hint_for_missing(const syntax::QualifiedName& name) {
  return hint_for_table_or_file(name, *names_, database().warehouse());
}

std::vector<std::string> StatementContext::table_names() {
  return bare_table_names(*names_);
}

std::vector<std::string> StatementContext::table_function_names() {
  std::vector<std::string> names;
  for (const TableFunction& function : table_functions()) {
    names.emplace_back(function.name);
  }
  return names;
}

}  // namespace trawl
