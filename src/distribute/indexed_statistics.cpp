#include "distribute/indexed_statistics.h"

#include <algorithm>

#include "index/plan/lookups.h"
#include "index/text/corpus_counts.h"
#include "optimize/patterns.h"

namespace trawl::cluster {
namespace {

using Tables = std::span<const indexing::TableIndexesPtr>;

// Null unless `value`, over the rows of `plan`, is all of a column that has a text index.
const indexing::ColumnIndex* index_of(const Plan& plan, const Expr& value, Tables tables) {
  if (const auto* project = plan.as<plan::Project>()) {
    return index_of(plan.input(), substitute(value, definitions_of(project->columns)), tables);
  }
  const auto* scan = plan.as<plan::Scan>();
  if (scan == nullptr || !scan->filters.empty() || scan->limit ||
      !scan->options.use_index.value_or(true)) {
    return nullptr;
  }
  const auto table = std::ranges::find(tables, scan->source, &indexing::TableIndexes::source);
  const std::optional<ColumnId> field = as_column(indexing::as_condition(value, *scan));
  return table != tables.end() && field
             ? indexing::find_text_index(**table, static_cast<size_t>(*field))
             : nullptr;
}

std::optional<Value> count(const plan::AggregateCall& call, const Plan& input, Tables tables,
                           const QueryContext& context) {
  const auto is_known = [](const Expr& argument) {
    return argument.literal() != nullptr && !argument.literal()->is_null();
  };
  const bool is_partial = call.function->name == "bm25_statistics.partial";
  if ((!is_partial && call.function->name != "bm25_statistics") || call.filter ||
      call.duplicates != plan::Duplicates::Keep ||
      !std::ranges::all_of(std::span(call.arguments).subspan(1), is_known)) {
    return std::nullopt;
  }
  const indexing::ColumnIndex* index = index_of(input, call.arguments[0], tables);
  const int32_t number = call.arguments.size() > 2 ? call.arguments[2].literal()->as<int32_t>() : 0;
  const std::optional<Value> counts =
      index != nullptr
          ? count_in_index(*index, *call.arguments[1].literal(), std::max(number, 0), context)
          : std::nullopt;
  return counts && is_partial ? Value::nested(call.column.type, {*counts}) : counts;
}

}  // namespace

Plan indexed_statistics(const Plan& plan, Tables tables, const QueryContext& context) {
  return rewrite_bottom_up(plan, [&](const Plan& node) {
    const auto* aggregate = node.as<plan::Aggregate>();
    if (aggregate == nullptr || !aggregate->groups.empty() || aggregate->calls.size() != 1) {
      return node;
    }
    const std::optional<Value> counts = count(aggregate->calls[0], node.input(), tables, context);
    return counts ? Plan(plan::Values{node.columns(), {{make_literal(*counts)}}}) : node;
  });
}

}  // namespace trawl::cluster
