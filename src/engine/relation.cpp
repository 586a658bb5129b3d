// Relation: the public face of a LazyQuery. Its steps are in frame/relation_steps.cpp.

#include "column/arrow_schema.h"
#include "engine/relation_state.h"
#include "engine/result_schema.h"
#include "engine/result_state.h"
#include "engine/run_statement.h"
#include "plan/serialize/serialize.h"

namespace trawl {

Relation::Impl::Impl(std::shared_ptr<Session> owner, std::shared_ptr<const LazyQuery> lazy,
                     Watch& watch)
    : session(std::move(owner)), query(std::move(lazy)) {
  query->bind(watch, [&](const Plan& bound, StatementContext&) { schema = result_schema(bound); });
  columns = describe_columns(schema.fields);
}

void Relation::Impl::bind(const ExecuteOptions& options, const LazyQuery::Use& use) const {
  Watch watch(*session, options);
  query->bind(watch, use);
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
  impl_->bind({}, [&](const Plan& bound, StatementContext&) {
    trawl::export_schema(result_schema(bound), out);
  });
}

std::unique_ptr<ResultState> Relation::Impl::start(const ExecuteOptions& options) const {
  auto watch = std::make_unique<Watch>(*session, options);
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
  impl_->bind(options, [&](const Plan& bound, StatementContext& context) {
    text = explain_query(bound, mode, start, context);
  });
  return text;
}

std::string Relation::serialize() const {
  std::string bytes;
  impl_->bind({}, [&](const Plan& bound, StatementContext& context) {
    bytes = serialize_plan(without_unread_columns(bound), context.sources());
  });
  return bytes;
}

}  // namespace trawl
