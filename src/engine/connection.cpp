// Connection: the public face of a Session.

#include "base/names.h"
#include "engine/call.h"
#include "engine/relation_state.h"
#include "storage/memory/arrow_table.h"

namespace trawl {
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
