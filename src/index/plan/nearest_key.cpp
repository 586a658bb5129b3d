#include "index/plan/nearest_key.h"

#include <algorithm>

#include "index/vector/vector_kind.h"
#include "optimize/patterns.h"
#include "plan/join_kind.h"

namespace trawl::indexing {
namespace {

std::optional<NearestKey> key_of_scan(const Plan& plan, const SortKey& key,
                                      const ColumnSet& query_columns) {
  const plan::Scan& scan = *plan.as<plan::Scan>();
  const std::optional<VectorMeasure> measure = measure_of(key);
  const auto searched = measure ? searched_argument(key.value, plan.column_set()) : std::nullopt;
  if (!measure || !searched || scan.limit ||
      !uses_only(key.value.argument(1 - *searched), query_columns) ||
      (measure->form == VectorMeasure::Form::MaxSim && *searched != 0)) {
    return std::nullopt;
  }
  // A query of doubles widens a column of floats, and a cast may only drop a list's fixed size.
  const Expr& vectors = key.value.argument(*searched);
  const std::optional<VectorShape> cast_to =
      vectors.is<expr::Cast>() ? VectorShape::of(vectors.type()) : std::nullopt;
  const bool is_widened =
      cast_to && vectors.type().id() == TypeId::List &&
      (cast_to->has_doubles || (vectors.argument(0).type().is_list() &&
                                vectors.argument(0).type().element() == vectors.type().element()));
  const std::optional<ColumnId> id = as_column(is_widened ? vectors.argument(0) : vectors);
  for (const auto& [column, field] : scan.columns) {
    if (column.id == id) {
      return NearestKey{plan, false, key, *measure, 1 - *searched, field};
    }
  }
  return std::nullopt;
}

bool is_vector_index_on(const ColumnIndex& index, size_t field) {
  return index.definition().kind == &vector_kind() && index.definition().field == field;
}

Plan pass_up(const Plan& plan, const Plan& scan, const Plan& replacement, const Column& address) {
  if (plan.identity() == scan.identity()) {
    return replacement;
  }
  Plan result = map_inputs(
      plan, [&](const Plan& input) { return pass_up(input, scan, replacement, address); });
  const auto* project = result.as<plan::Project>();
  if (project == nullptr || !result.input().column_set().contains(address.id) ||
      result.column_set().contains(address.id)) {
    return result;
  }
  plan::Project wider = *project;
  wider.columns.push_back(pass_on(address));
  return result.with_node(std::move(wider));
}

}  // namespace

std::optional<NearestKey> trace_nearest_key(const Plan& rows, const SortKey& key,
                                            const ColumnSet& query_columns) {
  if (rows.is<plan::Scan>()) {
    return key_of_scan(rows, key, query_columns);
  }
  if (const auto* project = rows.as<plan::Project>()) {
    SortKey below = key;
    below.value = substitute(key.value, definitions_of(project->columns));
    return is_small(below.value) ? trace_nearest_key(rows.input(), below, query_columns)
                                 : std::nullopt;
  }
  std::optional<NearestKey> found;
  if (rows.is<plan::Filter>()) {
    found = trace_nearest_key(rows.input(), key, query_columns);
  } else if (const auto* join = rows.as<plan::Join>()) {
    const JoinSide side =
        uses_any(key.value, rows.input(0).column_set()) ? JoinSide::Left : JoinSide::Right;
    if (!pads_side(join->kind, side)) {
      found = trace_nearest_key(input_on(rows, side), key, query_columns);
    }
  }
  if (found) {
    found->is_filtered_later = true;
  }
  return found;
}

std::optional<size_t> find_vector_index(const TableIndexes& table, const NearestKey& key) {
  for (size_t i = 0; i < table.indexes().size(); ++i) {
    const ColumnIndex& index = *table.indexes()[i];
    if (is_vector_index_on(index, key.field) &&
        metric_of(index.definition().options) == key.measure.metric) {
      return i;
    }
  }
  return std::nullopt;
}

std::string why_no_vector_index(const TableIndexes& table, const NearestKey& key) {
  for (const auto& index : table.indexes()) {
    if (is_vector_index_on(*index, key.field)) {
      const std::string_view needed = metric_name(key.measure.metric);
      return fmt::format("{} has the metric {}, and the query's is {}", index->definition().name,
                         metric_name(metric_of(index->definition().options)),
                         needed.empty() ? "l1" : needed);
    }
  }
  return "";
}

AddressedRows with_addresses(const Plan& rows, const NearestKey& key, size_t offset_field,
                             IdAllocator& ids) {
  plan::Scan scan = *key.scan.as<plan::Scan>();
  const auto known = std::ranges::find(scan.columns, offset_field, &plan::ScanColumn::field);
  const Field& field = scan.source->schema().fields[offset_field];
  const plan::ScanColumn address =
      known != scan.columns.end()
          ? *known
          : scan.columns.emplace_back(ids.make_column(field.type, field.name), offset_field);
  return {pass_up(rows, key.scan, Plan(std::move(scan)), address.column), address};
}

}  // namespace trawl::indexing
