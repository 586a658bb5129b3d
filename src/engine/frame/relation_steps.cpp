// The public face of the steps.

#include <algorithm>
#include <array>

#include "engine/cast_columns.h"
#include "engine/frame/descriptors.h"
#include "engine/frame/frame.h"
#include "engine/parameters.h"
#include "engine/relation_state.h"
#include "engine/result_schema.h"

namespace trawl {
namespace {

using frame::FramePtr;
using frame::StepPtr;

FramePtr frame_of(const Relation::Impl& relation) {
  return relation.frame ? relation.frame : frame::frame_of_query(relation.query, relation.schema);
}

Relation checked(const std::shared_ptr<Session>& session, const StepPtr& step,
                 std::span<const FramePtr> inputs) {
  return Relation(
      std::make_shared<Relation::Impl>(session, frame::check_step(*session, step, inputs)));
}

// `make` takes the input's step and its names.
template <class Make>
Relation derive(const Relation::Impl& relation, const Make& make) {
  const FramePtr input = frame_of(relation);
  return checked(relation.session, make(input->step, input->stand_in.names), {&input, 1});
}

// `make` takes the steps of both.
template <class Make>
Relation combine(const Relation::Impl& left, const Relation::Impl& right, const Make& make) {
  if (left.session != right.session) {
    throw error(sqlstate::invalid_parameter_value,
                "relations of different connections or cursors cannot be combined");
  }
  const std::array inputs{frame_of(left), frame_of(right)};
  return checked(left.session, make(inputs[0]->step, inputs[1]->step), inputs);
}

Relation derive_search(const Relation::Impl& relation, frame::Search search) {
  return derive(relation, [&](const StepPtr& input, const binding::Names&) {
    return frame::search_step(input, std::move(search));
  });
}

Value to_value(const Parameter& query) {
  return std::move(to_values({query})[0]);
}

frame::TextArm text_arm(const TextColumns& columns, std::string_view text) {
  return {columns.columns, to_value(std::string(text))};
}

// Runs the steps with `adapt` applied to their plan, and gives all rows.
std::vector<Batch> compute(const Relation::Impl& relation, StepPtr step,
                           const ExecuteOptions& options, const PlanRewriter& adapt) {
  const auto query = frame::make_frame_query(relation.session, std::move(step));
  Watch watch(*relation.session, options);
  std::vector<Batch> batches;
  query->bind(watch, [&](const Plan& bound, StatementContext& context) {
    Execution execution(adapt(context.optimize(bound)), context.query(),
                        context.settings().temp_directory);
    while (std::optional<Batch> batch = watch.next(execution)) {
      batches.push_back(std::move(*batch));
    }
  });
  return batches;
}

}  // namespace

Relation::Impl::Impl(std::shared_ptr<Session> owner, FramePtr steps)
    : session(std::move(owner)),
      query(frame::make_frame_query(session, steps->step)),
      frame(std::move(steps)) {
  for (const binding::NamedColumn& column : frame->stand_in.names.columns) {
    if (!column.hidden) {
      schema.fields.push_back({column.name, column.value.type()});
    }
  }
  columns = describe_columns(schema.fields);
}

Relation Connection::table(std::string_view name, const ReadOptions& options) {
  return checked(impl_, frame::table_step(name, options), {});
}

Relation Relation::select(const std::vector<Expression>& items,
                          const Parameters& parameters) const {
  return derive(*impl_, [&](const StepPtr& input, const binding::Names& names) {
    return frame::select_step(input, names, items, parameters);
  });
}

Relation Relation::filter(const Expression& condition, const Parameters& parameters) const {
  return derive(*impl_, [&](const StepPtr& input, const binding::Names& names) {
    return frame::filter_step(input,
                              std::make_shared<frame::Condition>(condition, names, parameters));
  });
}

GroupedRelation Relation::group_by(std::vector<Expression> keys) const {
  return {*this, std::move(keys)};
}

GroupedRelation::GroupedRelation(Relation input, std::vector<Expression> keys)
    : input_(std::move(input)), keys_(std::move(keys)) {}

Relation GroupedRelation::agg(const std::vector<Expression>& aggregates,
                              const Parameters& parameters) const {
  std::vector<Expression> items = keys_;
  items.insert(items.end(), aggregates.begin(), aggregates.end());
  return derive(*input_.impl_, [&](const StepPtr& input, const binding::Names& names) {
    return frame::aggregate_step(input, names, items, keys_.size(), parameters);
  });
}

Relation Relation::order_by(const std::vector<Expression>& keys,
                            const Parameters& parameters) const {
  return derive(*impl_, [&](const StepPtr& input, const binding::Names& names) {
    return frame::order_step(input, names, keys, parameters);
  });
}

Relation Relation::limit(std::optional<uint64_t> count, uint64_t offset) const {
  return derive(*impl_, [&](const StepPtr& input, const binding::Names&) {
    return frame::limit_step(input, {count, offset});
  });
}

Relation Relation::alias(std::string name) const {
  return derive(*impl_, [&](const StepPtr& input, const binding::Names&) {
    return frame::alias_step(input, std::move(name));
  });
}

Relation Relation::join(const Relation& right, const Expression& condition, JoinType type,
                        const Parameters& parameters) const {
  const auto has_it = [&](const Relation& side) {
    return std::ranges::count(side.columns(), condition.text, &ResultColumn::name) > 0;
  };
  if (parameters.empty() && (condition.is_name || (has_it(*this) && has_it(right)))) {
    return join_using(right, {condition.text}, type);
  }
  return combine(*impl_, *right.impl_, [&](const StepPtr& first, const StepPtr& second) {
    return frame::join_step(first, second, type, condition, parameters);
  });
}

Relation Relation::join_using(const Relation& right, const std::vector<std::string>& columns,
                              JoinType type) const {
  return combine(*impl_, *right.impl_, [&](const StepPtr& first, const StepPtr& second) {
    return frame::join_step(first, second, type, columns);
  });
}

Relation Relation::union_with(const Relation& other, UnionRows rows) const {
  return combine(*impl_, *other.impl_, [&](const StepPtr& first, const StepPtr& second) {
    return frame::union_step(first, second, rows);
  });
}

Relation Relation::take(const std::vector<int64_t>& rows, TakeBy by) const {
  return derive(*impl_, [&](const StepPtr& input, const binding::Names&) {
    return frame::take_step(input, rows, by);
  });
}

Relation Relation::search(const TextColumns& columns, std::string_view text,
                          const SearchOptions& options) const {
  return derive_search(*impl_, {text_arm(columns, text), std::nullopt, options});
}

Relation Relation::nearest(std::string_view column, const Parameter& query,
                           const SearchOptions& options) const {
  return derive_search(
      *impl_, {std::nullopt, frame::VectorArm{std::string(column), to_value(query)}, options});
}

Relation Relation::hybrid(const TextColumns& text_columns, std::string_view text,
                          std::string_view vector_column, const Parameter& vector,
                          const SearchOptions& options) const {
  return derive_search(*impl_,
                       {text_arm(text_columns, text),
                        frame::VectorArm{std::string(vector_column), to_value(vector)}, options});
}

std::string Relation::read_binary(std::string_view column, const BinaryDescriptor& descriptor,
                                  const BinaryPart& part, const ExecuteOptions& options) const {
  const StepPtr step =
      frame::read_binary_step(frame_of(*impl_)->step, std::string(column), descriptor, part);
  std::optional<std::string> bytes;
  for (const Batch& batch : compute(*impl_, step, options, std::identity())) {
    for (size_t row = 0; row < batch.size; ++row) {
      const Value found = batch.columns[0].value(row);
      if (bytes && *bytes != found.as_string()) {
        throw error(sqlstate::cardinality_violation,
                    "several tables have a value of \"{}\" at this descriptor", column)
            .with_hint("Read it from its own table.");
      }
      bytes = found.as_string();
    }
  }
  if (!bytes) {
    throw error(sqlstate::wrong_object_state, "column \"{}\" has no value at this descriptor",
                column)
        .with_hint("Its row may have been changed, deleted or moved by a compaction.");
  }
  return std::move(*bytes);
}

Preview Relation::preview(size_t rows, const ExecuteOptions& options) const {
  const uint64_t count = std::min<uint64_t>(rows, INT64_MAX - 1) + 1;
  Preview preview{columns()};
  const auto as_text = [&](const Plan& plan) {
    preview.columns = describe_columns(result_schema(plan).fields);
    return cast_to_text(plan);
  };
  // Unchecked, so that no search takes it for its own.
  const StepPtr first = frame::limit_step(frame_of(*impl_)->step, {count});
  for (const Batch& batch : compute(*impl_, first, options, as_text)) {
    for (size_t row = 0; row < batch.size; ++row) {
      auto& cells = preview.rows.emplace_back();
      for (const Vector& column : batch.columns) {
        const Value value = column.value(row);
        cells.push_back(value.is_null() ? std::nullopt : std::optional(value.as_string()));
      }
    }
  }
  preview.has_more_rows = preview.rows.size() > rows;
  preview.rows.resize(std::min(preview.rows.size(), rows));
  return preview;
}

}  // namespace trawl
