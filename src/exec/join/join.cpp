#include "exec/join/join.h"

#include <algorithm>

#include "exec/coalesce.h"
#include "exec/join/input_filters.h"
#include "exec/join/join_table.h"
#include "exec/join/lone_rows.h"
#include "exec/join/pair_probe.h"
#include "exec/join/spilled_join.h"
#include "exec/join/tentative_values.h"
#include "exec/join/verdict_probe.h"
#include "exec/morsel_source.h"
#include "plan/join_kind.h"

namespace trawl {
namespace join {
namespace {

class Probe final : public Operator {
 public:
  explicit Probe(std::shared_ptr<JoinTable> table) : table_(std::move(table)) {}

  std::unique_ptr<OperatorState> open() override {
    return outputs_pairs(table_->layout().kind) ? open_pair_probe(*table_)
                                                : open_verdict_probe(*table_);
  }

 private:
  std::shared_ptr<JoinTable> table_;
};

const Plan& input_of(const Plan& join, const SideLayout& side) {
  return join.input(side.side == JoinSide::Left ? 0 : 1);
}

Stream lower_side(const Plan& join, const SideLayout& side, std::vector<ColumnFilter> filters,
                  Lowering& lowering) {
  Stream stream = lowering.lower_values(input_of(join, side), side.values, std::move(filters));
  add_tentative_values(stream, side, lowering.context());
  stream.layout = side.ids;
  add_coalescing(stream, lowering.context());
  return stream;
}

// The build rows that are output for their verdicts.
std::shared_ptr<BatchSource> make_build_row_source(const std::shared_ptr<JoinTable>& table) {
  return make_range_source(
      table->rows().size(), table->context(), [table](size_t first, size_t count) {
        const JoinLayout& layout = table->layout();
        Batch outputs{.size = count};
        for (const size_t position : layout.build.outputs) {
          outputs.columns.push_back(table->rows().column(position).slice(first, count));
        }
        return output_lone_rows(layout, layout.build, std::move(outputs),
                                table->build_verdicts()->range(first, count));
      });
}

std::string describe(const std::vector<const Search*>& searches) {
  std::string text;
  for (const Search* search : searches) {
    text += (text.empty() ? "" : " + ") + search->describe();
  }
  return text;
}

Stream lower_probe(const Plan& plan, const Demand& demand, const JoinLayout& layout, BuildRows rows,
                   Lowering& lowering) {
  const QueryContext& context = lowering.context();
  if (lowering.is_profiled()) {
    lowering.note("build rows", std::to_string(rows.size()));
  }
  if (rows.size() == 0 && !preserves_unmatched(layout.kind, layout.probe.side)) {
    return Stream{layout.output};
  }

  std::vector<ColumnFilter> filters =
      filters_from_keys(layout, rows, input_of(plan, layout.probe), context);
  std::ranges::move(inherited_filters(layout, layout.probe, demand.filters),
                    std::back_inserter(filters));
  Stream stream = lower_side(plan, layout.probe, std::move(filters), lowering);

  const auto table = std::make_shared<JoinTable>(layout, std::move(rows), context);
  if (!stream.pipelines.empty()) {
    // Indexed here, where all threads are free to help.
    const std::vector<const Search*>& searches = table->searches({});
    if (lowering.is_profiled() && !searches.empty()) {
      lowering.note("index", describe(searches));
    }
    stream.add_operator(std::make_shared<Probe>(table));
  }
  stream.layout = layout.output;
  if (table->build_verdicts() != nullptr) {
    stream.add_trailing_source(make_build_row_source(table));
  }
  return stream;
}

}  // namespace
}  // namespace join

Stream lower_join(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const join::JoinLayout layout = join::lay_out_join(plan, demand.columns);
  Stream build = join::lower_side(
      plan, layout.build, join::inherited_filters(layout, layout.build, demand.filters), lowering);
  join::SpilledJoin spilled(plan, demand, layout.build, lowering);
  std::optional<join::BuildRows> rows =
      join::BuildRows::read(std::move(build), layout.build.types, spilled.overflow(), lowering);
  return rows ? join::lower_probe(plan, demand, layout, std::move(*rows), lowering)
              : spilled.lower();
}

}  // namespace trawl
