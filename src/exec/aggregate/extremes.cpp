#include "exec/aggregate/extremes.h"

#include "exec/sort/best_first.h"
#include "plan/plain_scan.h"

namespace trawl {

std::optional<Extremes> Extremes::of(std::span<const plan::AggregateCall> calls,
                                     const Plan& input) {
  if (calls.empty() || !is_plain_scan(input)) {
    return std::nullopt;
  }
  Extremes extremes;
  for (const plan::AggregateCall& call : calls) {
    const std::string& name = call.function->name;
    if ((name != "min" && name != "max") || call.filter || !call.order.empty() ||
        call.duplicates != plan::Duplicates::Keep || call.arguments != calls.front().arguments) {
      return std::nullopt;
    }
    const Type& type = call.column.type;
    const auto* column = call.arguments.front().as<expr::ColumnRef>();
    // Which of two equal values came first shows in a float's zero and in an interval.
    if (column == nullptr || type != call.arguments.front().type() || type.is_nested() ||
        type.is_float() || type.id() == TypeId::Interval) {
      return std::nullopt;
    }
    extremes.column_ = column->id;
    extremes.thresholds_.push_back(std::make_shared<Threshold>(
        name == "min" ? SortDirection::Ascending : SortDirection::Descending, NullOrder::Last,
        Ties::Excluded));
  }
  return extremes;
}

ColumnFilter Extremes::filter() const {
  return {column_, make_best_first_filter(thresholds_, Drops::OnlyRanges)};
}

void Extremes::tighten(const Groups& group) const {
  const Batch results = group.results(0, 1);
  for (size_t call = 0; call < thresholds_.size(); ++call) {
    if (!results.columns[call].is_null(0)) {
      thresholds_[call]->tighten(results.columns[call].value(0));
    }
  }
}

}  // namespace trawl
