// Connection and Relation: the public face of a Session and of a LazyQuery.

#include "base/names.h"
#include "column/arrow_schema.h"
#include "engine/call.h"
#include "engine/relation_state.h"
#include "engine/result_schema.h"
#include "engine/result_state.h"
#include "engine/run_statement.h"
#include "plan/serialize/serialize.h"
#include "storage/memory/arrow_table.h"

namespace trawl {

Relation::Impl::Impl(std::shared_ptr<Session> owner, std::shared_ptr<const LazyQuery> lazy,
                     Watch& watch)
    : session(std::move(owner)), query(std::move(lazy)) {
  query->bind(watch, [&](const Plan& bound, StatementContext&) { schema = result_schema(bound); });
  columns = describe_columns(schema.fields);
}

Relation::Relation(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

const std::vector<ResultColumn>& Relation::columns() const {
  return impl_->columns;
}

void Relation::export_schema(ArrowSchema* out) const {
  if (!impl_->frame) {
    trawl::export_schema(impl_->schema, out);
    return;
  }
  // Steps are checked without their tables, which have the metadata.
  impl_->query->bind(*impl_->query->watch({}), [&](const Plan& bound, StatementContext&) {
    trawl::export_schema(result_schema(bound), out);
  });
}

std::unique_ptr<ResultState> Relation::Impl::start(const ExecuteOptions& options) const {
  std::unique_ptr<Watch> watch = query->watch(options);
  std::unique_ptr<ResultState> state;
  query->bind(*watch, [&](const Plan& bound, StatementContext& context) {
    Outcome outcome = run_query(bound, context);
    state = std::make_unique<ResultState>(std::move(outcome), options.format, context.query(),
                                          context.settings().temp_directory, std::move(watch));
  });
  return state;
}

Result Relation::execute(const ExecuteOptions& options) const {
  return Result(impl_->start(options));
}

Result Relation::to_batches(size_t rows, BatchSize size, const ExecuteOptions& options) const {
  if (rows == 0) {
    throw error(sqlstate::invalid_parameter_value, "a batch must have at least one row");
  }
  std::unique_ptr<ResultState> state = impl_->start(options);
  state->resize_batches(rows, size);
  return Result(std::move(state));
}

std::string Relation::explain(ExplainMode mode, const ExecuteOptions& options) const {
  const int64_t start = monotonic_nanoseconds();
  std::string text;
  impl_->query->bind(*impl_->query->watch(options),
                     [&](const Plan& bound, StatementContext& context) {
                       text = explain_query(bound, mode, start, context);
                     });
  return text;
}

std::string Relation::serialize() const {
  std::string bytes;
  impl_->query->bind(*impl_->query->watch({}), [&](const Plan& bound, StatementContext& context) {
    bytes = serialize_plan(without_unread_columns(bound), context.sources());
  });
  return bytes;
}

namespace {

void add_name(Session& session, std::string_view name, TableSourcePtr source) {
  if (name.empty()) {
    throw error(sqlstate::invalid_parameter_value, "a table's name cannot be empty");
  }
  session.require_open();
  const auto table =
      std::make_shared<const NamedTable>(NamedTable{std::string(name), std::move(source)});
  session.tables().update([&](TableDirectory& tables) { tables[fold_name(name)] = table; });
}

bool is_registered(const NamedTable& table) {
  return !table.is_view() && !table.is_external() && table.memory_table() == nullptr;
}

}  // namespace

Connection::Connection(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

Result Connection::execute(std::string_view sql, const Parameters& parameters,
                           const ExecuteOptions& options) {
  auto watch = std::make_unique<Watch>(*impl_, options);
  const Call call(impl_, sql, parameters);
  call.run_leading(*watch);
  return call.run_last(std::move(watch), options.format);
}

std::variant<Relation, Result> Connection::sql(std::string_view sql, const Parameters& parameters,
                                               const ExecuteOptions& options) {
  auto watch = std::make_unique<Watch>(*impl_, options);
  Call call(impl_, sql, parameters);
  call.run_leading(*watch);
  if (call.ends_with_query()) {
    return Relation(
        std::make_shared<Relation::Impl>(impl_, std::make_shared<Call>(std::move(call)), *watch));
  }
  return call.run_last(std::move(watch), options.format);
}

Relation Connection::query(std::string_view sql, const Parameters& parameters) {
  Watch watch(*impl_, {});
  Call call(impl_, sql, parameters);
  if (call.statement_count() != 1 || !call.ends_with_query()) {
    throw error(sqlstate::wrong_object_type, "a relation is made from exactly one query");
  }
  return Relation(
      std::make_shared<Relation::Impl>(impl_, std::make_shared<Call>(std::move(call)), watch));
}

Relation Connection::deserialize(std::string_view bytes) {
  Watch watch(*impl_, {});
  return Relation(
      std::make_shared<Relation::Impl>(impl_, make_stored_query(impl_, std::string(bytes)), watch));
}

void Connection::set(std::string_view name, std::string_view value) {
  impl_->set(find_setting(name), value);
}

void Connection::register_factory(std::string_view name, StreamFactory factory,
                                  std::optional<uint64_t> estimated_rows) {
  add_name(*impl_, name, make_arrow_table(std::string(name), std::move(factory), estimated_rows));
}

void Connection::register_stream(std::string_view name, ArrowArrayStream* stream) {
  ArrowStream taken(stream);
  add_name(*impl_, name, make_one_shot_arrow_table(std::string(name), std::move(taken)));
}

bool Connection::unregister(std::string_view name) {
  impl_->require_open();
  bool was_registered = false;
  impl_->tables().update([&](TableDirectory& tables) {
    const auto found = tables.find(fold_name(name));
    was_registered = found != tables.end() && is_registered(*found->second);
    if (was_registered) {
      tables.erase(found);
    }
  });
  return was_registered;
}

bool Connection::in_transaction() const {
  impl_->require_open();
  return impl_->viewpoint().snapshot()->transaction != nullptr;
}

Connection Connection::child() const {
  return Connection(impl_->make_child());
}

void Connection::interrupt() noexcept {
  impl_->signals()->interrupter.cancel_all();
}

void Connection::close() noexcept {
  impl_->close();
}

}  // namespace trawl
