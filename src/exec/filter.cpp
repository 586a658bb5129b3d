#include "exec/filter.h"

#include <algorithm>

#include "exec/transform.h"
#include "expr/evaluator.h"

namespace trawl {
namespace {

class Filter final : public Transform {
 public:
  Filter(std::span<const Expr> conjuncts, Layout layout, std::span<const size_t> kept,
         const QueryContext& context)
      : predicate_(conjuncts, layout, context), kept_(kept) {}

 private:
  Batch transform(Batch input) override {
    const Rows rows = predicate_.select(input);
    if (rows.empty()) {
      return {};
    }
    Batch output{{}, input.size};
    output.columns.reserve(kept_.size());
    for (const size_t position : kept_) {
      output.columns.push_back(std::move(input.columns[position]));
    }
    return rows.size() == input.size ? std::move(output) : output.take(rows);
  }

  Predicate predicate_;
  std::span<const size_t> kept_;
};

class EnforcedFilter final : public Transform {
 public:
  EnforcedFilter(const std::shared_ptr<const RuntimeFilter>& filter, size_t position)
      : filter_(*filter), position_(position) {}

 private:
  Batch transform(Batch input) override {
    selected_.resize(input.size);
    const size_t count = filter_.select(input.columns[position_], selected_.data());
    return count == input.size ? std::move(input) : input.take(selected_.first(count));
  }

  const RuntimeFilter& filter_;
  size_t position_;
  Array<Row> selected_;
};

}  // namespace

Stream lower_filter(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const std::vector<Expr>& conjuncts = plan.as<plan::Filter>()->conjuncts;
  Demand below = demand;
  below.columns.insert(referenced_columns(conjuncts));
  Stream stream = lowering.lower(plan.input(), below);

  std::vector<ColumnId> layout;
  std::vector<size_t> kept;
  for (size_t i = 0; i < stream.layout.size(); ++i) {
    if (demand.columns.contains(stream.layout[i])) {
      layout.push_back(stream.layout[i]);
      kept.push_back(i);
    }
  }
  stream.add_operator(make_operator<Filter>(conjuncts, stream.layout, std::move(kept),
                                            std::cref(lowering.context())));
  stream.layout = std::move(layout);
  return stream;
}

void enforce_filters(Stream& stream, std::span<const ColumnFilter> filters) {
  for (const auto& [column, filter] : filters) {
    if (std::ranges::find(stream.layout, column) != stream.layout.end()) {
      stream.add_operator(make_operator<EnforcedFilter>(filter, stream.position_of(column)));
    }
  }
}

}  // namespace trawl
