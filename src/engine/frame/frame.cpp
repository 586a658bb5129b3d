#include "engine/frame/frame.h"

#include "engine/current_error.h"

namespace trawl::frame {
namespace {

// Syntax that no text made has no place to point at.
Error error_of_step() {
  const Error cause = current_error();
  const Error placeless = Error(cause.sqlstate(), cause.message()).with_hint(cause.hint());
  return std::string_view(cause.what()) == placeless.what() ? placeless : cause;
}

class FrameQuery final : public LazyQuery {
 public:
  FrameQuery(std::shared_ptr<Session> session, StepPtr step)
      : session_(std::move(session)), step_(std::move(step)) {}

  void bind(Watch& watch, const Use& use) const override {
    try {
      StatementContext context(*session_, watch, {});
      Binding binding(context, Purpose::Use);
      const Plan rows = bind_within(binding);
      use(binding.state().finish(rows), context);
    } catch (...) {
      throw error_of_step();
    }
  }

  Plan bind_within(Binding& binding) const override {
    return finish_rows(binding.state(), step_->bind(binding));
  }

 private:
  std::shared_ptr<Session> session_;
  StepPtr step_;
};

// The first keeps its ids, and the others get new ones.
std::vector<StepRows> stand_ins(binding::StatementState& state, std::span<const FramePtr> inputs) {
  std::vector<StepRows> all;
  all.reserve(inputs.size());
  for (const FramePtr& input : inputs) {
    StepRows& rows = all.emplace_back(input->stand_in);
    if (all.size() == 1) {
      state.ids() = IdAllocator(rows.plan);
      continue;
    }
    const Plan copy = state.copy(rows.plan);
    Substitution copied;
    for (size_t i = 0; i < copy.columns().size(); ++i) {
      copied.emplace(rows.plan.columns()[i].id, copy.columns()[i].reference());
    }
    substitute_columns(rows, copied);
    rows.plan = copy;
  }
  return all;
}

StepRows make_stand_in(StepRows rows) {
  std::erase_if(rows.conditions, [&](const Expr& condition) {
    return !rows.plan.column_set().intersects(referenced_columns(condition));
  });
  return {
      {Plan(plan::Values{rows.plan.columns()}), std::move(rows.names), std::move(rows.conditions)}};
}

}  // namespace

FramePtr check_step(Session& session, const StepPtr& step, std::span<const FramePtr> inputs) {
  try {
    Watch watch(session, {});
    StatementContext context(session, watch, {});
    const StepPtr merged = step->merged_with_input();
    const bool needs_tables = step->needs_tables();
    Binding binding(context, needs_tables ? Purpose::Use : Purpose::Check);
    StepRows rows = needs_tables ? step->bind(binding)
                                 : step->apply(binding, stand_ins(binding.state(), inputs));
    return std::make_shared<const Frame>(
        Frame{merged ? merged : step, make_stand_in(std::move(rows))});
  } catch (...) {
    throw error_of_step();
  }
}

FramePtr frame_of_query(std::shared_ptr<const LazyQuery> query, const Schema& schema) {
  IdAllocator ids;
  plan::Values columns;
  for (const Field& field : schema.fields) {
    columns.columns.push_back(ids.make_column(field.type, field.name));
  }
  return std::make_shared<const Frame>(
      Frame{query_step(std::move(query)), name_rows(Plan(std::move(columns)))});
}

std::shared_ptr<const LazyQuery> make_frame_query(std::shared_ptr<Session> session, StepPtr step) {
  return std::make_shared<FrameQuery>(std::move(session), std::move(step));
}

}  // namespace trawl::frame
