// Connection and Relation: the public face of a Session and of a Call.

#include "base/names.h"
#include "column/arrow_schema.h"
#include "engine/call.h"
#include "engine/result_schema.h"
#include "storage/memory/arrow_table.h"

namespace trawl {

class [[gnu::visibility("hidden")]] Relation::Impl {
 public:
  Impl(Call query, Watch& watch)
      : call(std::move(query)),
        schema(call.check_query(watch)),
        columns(describe_columns(schema.fields)) {}

  Call call;
  Schema schema;
  std::vector<ResultColumn> columns;
};

Relation::Relation(std::shared_ptr<const Impl> impl) : impl_(std::move(impl)) {}

const std::vector<ResultColumn>& Relation::columns() const {
  return impl_->columns;
}

void Relation::export_schema(ArrowSchema* out) const {
  trawl::export_schema(impl_->schema, out);
}

Result Relation::execute(const ExecuteOptions& options) const {
  return impl_->call.run_last(impl_->call.watch(options), options.format);
}

std::string Relation::explain(ExplainMode mode, const ExecuteOptions& options) const {
  return impl_->call.explain_query(mode, *impl_->call.watch(options));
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
  return !table.is_view() && table.memory_table() == nullptr;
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
    return Relation(std::make_shared<Relation::Impl>(std::move(call), *watch));
  }
  return call.run_last(std::move(watch), options.format);
}

Relation Connection::query(std::string_view sql, const Parameters& parameters) {
  Watch watch(*impl_, {});
  Call call(impl_, sql, parameters);
  if (call.statement_count() != 1 || !call.ends_with_query()) {
    throw error(sqlstate::wrong_object_type, "a relation is made from exactly one query");
  }
  return Relation(std::make_shared<Relation::Impl>(std::move(call), watch));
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
