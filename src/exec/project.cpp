#include "exec/project.h"

#include <algorithm>

#include "exec/transform.h"
#include "expr/evaluator.h"

namespace trawl {
namespace {

class Projection final : public Transform {
 public:
  Projection(std::span<const Expr> values, Layout layout, const QueryContext& context)
      : evaluator_(values, layout, context) {}

 private:
  Batch transform(Batch input) override { return evaluator_.evaluate(input); }

  Evaluator evaluator_;
};

// A projection that computes nothing.
class Rearrangement final : public Transform {
 public:
  explicit Rearrangement(std::span<const size_t> positions) : positions_(positions) {}

 private:
  Batch transform(Batch input) override {
    Batch output{{}, input.size};
    output.columns.reserve(positions_.size());
    for (const size_t position : positions_) {
      output.columns.push_back(input.columns[position]);
    }
    return output;
  }

  std::span<const size_t> positions_;
};

bool refers_to(const Expr& value, ColumnId column) {
  const auto* reference = value.as<expr::ColumnRef>();
  return reference != nullptr && reference->id == column;
}

}  // namespace

Stream lower_project(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const std::vector<Assignment>& assignments = plan.as<plan::Project>()->columns;
  std::vector<ColumnId> layout;
  std::vector<Expr> values;
  for (const auto& [column, value] : assignments) {
    if (demand.columns.contains(column.id)) {
      layout.push_back(column.id);
      values.push_back(value);
    }
  }
  Stream stream = lowering.lower_values(plan.input(), std::move(values),
                                        filters_below(assignments, demand.filters));
  stream.layout = std::move(layout);
  return stream;
}

void add_projection(Stream& stream, std::vector<Expr> values, const QueryContext& context) {
  if (stream.pipelines.empty() || std::ranges::equal(values, stream.layout, refers_to)) {
    stream.layout.clear();
    return;
  }
  if (std::ranges::all_of(values, &Expr::is<expr::ColumnRef>)) {
    std::vector<size_t> positions;
    positions.reserve(values.size());
    for (const Expr& value : values) {
      positions.push_back(stream.position_of(value.as<expr::ColumnRef>()->id));
    }
    stream.add_operator(make_operator<Rearrangement>(std::move(positions)));
  } else {
    stream.add_operator(
        make_operator<Projection>(std::move(values), stream.layout, std::cref(context)));
  }
  stream.layout.clear();
}

std::vector<ColumnFilter> filters_below(std::span<const Assignment> assignments,
                                        std::span<const ColumnFilter> filters) {
  std::vector<ColumnFilter> below;
  for (const auto& [column, filter] : filters) {
    for (const Assignment& assignment : assignments) {
      const auto* reference = assignment.value.as<expr::ColumnRef>();
      if (assignment.column.id == column && reference != nullptr) {
        below.push_back({reference->id, filter});
        break;
      }
    }
  }
  return below;
}

}  // namespace trawl
