#include "exec/lowering.h"

#include "base/overloaded.h"
#include "exec/aggregate/aggregate.h"
#include "exec/drain.h"
#include "exec/filter.h"
#include "exec/join/join.h"
#include "exec/limit.h"
#include "exec/nearest/index_search.h"
#include "exec/nearest/nearest_join.h"
#include "exec/profile.h"
#include "exec/project.h"
#include "exec/recursion.h"
#include "exec/scan.h"
#include "exec/sort/sort.h"
#include "exec/sort/top_k.h"
#include "exec/take.h"
#include "exec/transform.h"
#include "exec/union_all.h"
#include "exec/unnest.h"
#include "exec/values.h"
#include "exec/window/window.h"
#include "exec/with.h"

namespace trawl {
namespace {

class RowCounter final : public Transform {
 public:
  explicit RowCounter(NodeProfile* profile) : profile_(profile) {}

 private:
  Batch transform(Batch input) override {
    profile_->add_rows(input.size);
    return input;
  }

  NodeProfile* profile_;
};

Stream lower_input(const Plan& plan, const Demand& demand, Lowering& lowering) {
  return lowering.lower(plan.input(), demand);
}

}  // namespace

std::vector<Column> demanded_columns(const Plan& plan, const Demand& demand) {
  std::vector<Column> columns;
  for (const Column& column : plan.columns()) {
    if (demand.columns.contains(column.id)) {
      columns.push_back(column);
    }
  }
  return columns;
}

std::vector<ColumnId> ids_of(std::span<const Column> columns) {
  std::vector<ColumnId> ids;
  ids.reserve(columns.size());
  for (const Column& column : columns) {
    ids.push_back(column.id);
  }
  return ids;
}

std::vector<Expr> references_to(std::span<const Column> columns) {
  std::vector<Expr> references;
  references.reserve(columns.size());
  for (const Column& column : columns) {
    references.push_back(column.reference());
  }
  return references;
}

Stream Lowering::lower(const Plan& plan, const Demand& demand) {
  if (profile_ == nullptr) {
    return dispatch(plan, demand);
  }
  NodeProfile* const parent = std::exchange(present_, &profile_->of(plan));
  const int64_t nested_in_parent = std::exchange(nested_nanoseconds_, 0);
  const int64_t start = monotonic_nanoseconds();

  Stream stream = dispatch(plan, demand);
  stream.add_operator(make_operator<RowCounter>(present_));
  attribute(stream);

  const int64_t elapsed = monotonic_nanoseconds() - start;
  present_->add_time(elapsed - nested_nanoseconds_);
  nested_nanoseconds_ = nested_in_parent + elapsed;
  present_ = parent;
  return stream;
}

Stream Lowering::dispatch(const Plan& plan, const Demand& demand) {
  using Lower = Stream (*)(const Plan&, const Demand&, Lowering&);
  const Lower lower_node =
      std::visit<Lower>(Overloaded{
                            [](const plan::Scan&) { return lower_scan; },
                            [](const plan::Values&) { return lower_constant_rows; },
                            [](const plan::Filter&) { return lower_filter; },
                            [](const plan::Project&) { return lower_project; },
                            [](const plan::Join&) { return lower_join; },
                            [](const plan::DependentJoin&) -> Lower {
                              internal_error("a dependent join reached the executor");
                            },
                            [](const plan::Aggregate&) { return lower_aggregate; },
                            [](const plan::Window&) { return lower_window; },
                            [](const plan::Unnest&) { return lower_unnest; },
                            [](const plan::Sort&) { return lower_sort; },
                            [](const plan::Limit&) { return lower_limit; },
                            [](const plan::TopK&) { return lower_top_k; },
                            [](const plan::UnionAll&) { return lower_union_all; },
                            [](const plan::With&) { return lower_with; },
                            [](const plan::SharedScan&) { return lower_shared_scan; },
                            [](const plan::Take&) { return lower_take; },
                            [](const plan::Hints&) { return lower_input; },
                            [](const plan::NearestJoin&) { return lower_nearest_join; },
                            [](const plan::IndexSearch&) { return lower_index_search; },
                            [](const plan::Recursion&) { return lower_recursion; },
                            [](const plan::WorkingRows&) { return lower_working_rows; },
                        },
                        plan.node());
  return lower_node(plan, demand, *this);
}

Stream Lowering::lower_values(const Plan& plan, std::vector<Expr> values,
                              std::vector<ColumnFilter> filters) {
  Stream stream = lower(plan, {referenced_columns(values), std::move(filters)});
  add_projection(stream, std::move(values), context_);
  attribute(stream);
  return stream;
}

void Lowering::drain_into(Stream stream, const std::function<Sink&(size_t thread)>& make_sink) {
  attribute(stream);
  const int64_t start = monotonic_nanoseconds();
  drain_stream(std::move(stream), context_, present_, make_sink);
  nested_nanoseconds_ += monotonic_nanoseconds() - start;
}

// What the inputs added to the stream is theirs already, so the rest is the present node's.
void Lowering::attribute(Stream& stream) {
  if (present_ == nullptr) {
    return;
  }
  for (Pipeline& pipeline : stream.pipelines) {
    if (pipeline.source_profile == nullptr) {
      pipeline.source_profile = present_;
    }
    for (Pipeline::Step& step : pipeline.steps) {
      if (step.profile == nullptr) {
        step.profile = present_;
      }
    }
  }
}

void Lowering::note(std::string name, std::string value) {
  if (present_ != nullptr) {
    present_->add_details({{std::move(name), std::move(value)}});
  }
}

}  // namespace trawl
