#include "engine/result_schema.h"

#include <algorithm>
#include <unordered_map>

#include "plan/join_kind.h"

namespace trawl {
namespace {

struct Origin {
  const TableSource* table;
  size_t field;
  bool may_be_padded;

  const Field& declaration() const { return table->schema().fields[field]; }
};

using Origins = std::unordered_map<ColumnId, Origin>;

const plan::Join* as_join(const Plan& plan) {
  const auto* dependent = plan.as<plan::DependentJoin>();
  return dependent != nullptr ? &dependent->join : plan.as<plan::Join>();
}

void trace_renames(std::span<const Assignment> assignments, bool may_be_padded, Origins& origins) {
  for (const auto& [column, value] : assignments) {
    const auto* source = value.as<expr::ColumnRef>();
    if (const auto found = source != nullptr ? origins.find(source->id) : origins.end();
        found != origins.end()) {
      Origin origin = found->second;
      origin.may_be_padded |= may_be_padded;
      origins.insert_or_assign(column.id, origin);
    }
  }
}

void trace(const Plan& plan, bool may_be_padded, Origins& origins) {
  const plan::Join* join = as_join(plan);
  for (size_t i = 0; i < plan.inputs().size(); ++i) {
    const JoinSide side = i == 0 ? JoinSide::Left : JoinSide::Right;
    trace(plan.input(i), may_be_padded || (join != nullptr && pads_side(join->kind, side)),
          origins);
  }
  if (const auto* scan = plan.as<plan::Scan>()) {
    for (const auto& [column, field] : scan->columns) {
      origins.emplace(column.id, Origin{scan->source.get(), field, may_be_padded});
    }
  } else if (const auto* project = plan.as<plan::Project>()) {
    trace_renames(project->columns, may_be_padded, origins);
  } else if (const auto* aggregate = plan.as<plan::Aggregate>()) {
    trace_renames(aggregate->groups, may_be_padded, origins);
  } else if (const auto* shared = plan.as<plan::SharedScan>()) {
    trace_renames(shared->columns, may_be_padded, origins);
  }
}

std::vector<std::optional<Origin>> find_origins(const Plan& bound) {
  Origins origins;
  trace(bound, false, origins);
  std::vector<std::optional<Origin>> found;
  for (const Column& column : bound.columns()) {
    const auto origin = origins.find(column.id);
    found.push_back(origin != origins.end() ? std::optional(origin->second) : std::nullopt);
  }
  return found;
}

}  // namespace

Schema result_schema(const Plan& bound) {
  const std::vector<std::optional<Origin>> origins = find_origins(bound);
  const TableSource* table = !origins.empty() && origins[0] ? origins[0]->table : nullptr;
  bool is_whole_table = table != nullptr && origins.size() == table->schema().fields.size() -
                                                                  table->hidden_field_count();
  Schema schema;
  for (size_t i = 0; i < origins.size(); ++i) {
    const Column& column = bound.columns()[i];
    const std::optional<Origin>& origin = origins[i];
    schema.fields.push_back(
        {column.name, column.type, true, origin ? origin->declaration().metadata : Metadata()});
    is_whole_table = is_whole_table && origin && origin->table == table && origin->field == i &&
                     origin->declaration().name == column.name;
  }
  if (is_whole_table) {
    schema.metadata = table->schema().metadata;
  }
  return schema;
}

std::vector<bool> declared_not_null(const Plan& bound) {
  std::vector<bool> not_null;
  for (const std::optional<Origin>& origin : find_origins(bound)) {
    not_null.push_back(origin && !origin->may_be_padded && !origin->declaration().nullable);
  }
  return not_null;
}

std::vector<ResultColumn> describe_columns(std::span<const Field> fields) {
  std::vector<ResultColumn> columns;
  for (const Field& field : fields) {
    const Type& type = field.type;
    const Type& parent = type.id() == TypeId::Map ? type.element() : type;
    columns.push_back(
        {field.name, type.to_string(), type.is_numeric(), describe_columns(parent.fields())});
  }
  return columns;
}

}  // namespace trawl
