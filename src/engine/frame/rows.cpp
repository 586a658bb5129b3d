#include "engine/frame/rows.h"

#include <algorithm>

#include "base/names.h"

namespace trawl::frame {
namespace {

using binding::NamedColumn;
using binding::NamedTable;

// Takes `"a ""b"""` off the front of `text`. Empty if it is not closed.
std::string take_quoted(std::string_view& text) {
  std::string part;
  while (text.starts_with('"')) {
    const size_t end = text.find('"', 1);
    if (end == std::string_view::npos) {
      return {};
    }
    part += text.substr(1, end - 1);
    text.remove_prefix(end + 1);
    part += text.starts_with('"') ? "\"" : "";
  }
  return part;
}

std::string take_plain(std::string_view& text) {
  std::string part(text.substr(0, text.find_first_of(".\"")));
  text.remove_prefix(part.size());
  return part;
}

// Puts `project` below the sort and the limit at the top of `plan`, where SQL has it. Empty if
// there is no such sort, or it needs a column that the projection drops.
std::optional<Plan> project_below_sort(const Plan& plan, const plan::Project& project) {
  if (plan.is<plan::Limit>()) {
    const std::optional<Plan> input = project_below_sort(plan.input(), project);
    return input ? std::optional(plan.with_inputs({*input})) : std::nullopt;
  }
  if (!plan.is<plan::Sort>()) {
    return std::nullopt;
  }
  plan::Sort sort = *plan.as<plan::Sort>();
  for (SortKey& key : sort.keys) {
    const auto output = std::ranges::find(project.columns, key.value, &Assignment::value);
    if (output == project.columns.end()) {
      return std::nullopt;
    }
    key.value = output->column.reference();
  }
  return Plan(std::move(sort), {Plan(project, {plan.input()})});
}

}  // namespace

StepRows name_rows(Plan plan, const std::string& table) {
  StepRows rows{{std::move(plan), {}, {}}};
  for (const Column& column : rows.plan.columns()) {
    rows.names.columns.push_back({column.name, column.reference()});
  }
  if (!table.empty()) {
    rows.names.tables.push_back({table, rows.names.columns});
  }
  return rows;
}

std::vector<NamedColumn> visible_columns(const binding::Names& names) {
  std::vector<NamedColumn> visible = names.columns;
  std::erase_if(visible, [](const NamedColumn& column) { return column.hidden; });
  return visible;
}

void put_column(binding::Names& names, const std::string& name, const Expr& value) {
  const auto put = [&](std::vector<NamedColumn>& columns) {
    std::erase_if(columns, [&](const NamedColumn& column) { return same_name(column.name, name); });
    columns.push_back({name, value});
  };
  put(names.columns);
  if (names.tables.size() == 1) {
    put(names.tables[0].columns);
  }
}

Expr define_column(binding::StatementState& state, StepRows& rows, const std::string& name,
                   Expr value) {
  const Column column = state.make_column(value.type(), name);
  rows.plan = make_extension(std::move(rows.plan), {{column, std::move(value)}});
  put_column(rows.names, name, column.reference());
  return column.reference();
}

void substitute_columns(StepRows& rows, const Substitution& substitution) {
  const auto rewrite = [&](std::vector<NamedColumn>& columns) {
    for (NamedColumn& column : columns) {
      column.value = substitute(column.value, substitution);
    }
  };
  rewrite(rows.names.columns);
  for (NamedTable& table : rows.names.tables) {
    rewrite(table.columns);
  }
  for (Expr& condition : rows.conditions) {
    condition = substitute(condition, substitution);
  }
}

void set_order(binding::StatementState& state, StepRows& rows, std::vector<SortKey> keys,
               std::span<const Expr> ties) {
  std::vector<Assignment> computed;
  const auto compute = [&](const Expr& value) {
    computed.push_back({state.make_column(value.type(), "key"), value});
    return computed.back().column.reference();
  };
  for (SortKey& key : keys) {
    key.value = key.value.is<expr::ColumnRef>() ? key.value : compute(key.value);
  }
  for (const Expr& address : ties) {
    keys.push_back({compute(address)});
  }
  if (!computed.empty()) {
    rows.plan = make_extension(std::move(rows.plan), std::move(computed));
  }
  rows.order = std::move(keys);
  rows.is_sorted = false;
}

void sort_if_due(StepRows& rows) {
  if (!std::exchange(rows.is_sorted, true) && !rows.order.empty()) {
    rows.plan = Plan(plan::Sort{rows.order}, {std::move(rows.plan)});
  }
}

Plan finish_rows(binding::StatementState& state, StepRows rows) {
  sort_if_due(rows);
  const std::vector<NamedColumn> visible = visible_columns(rows.names);
  const auto is_itself = [](const NamedColumn& named, const Column& column) {
    const auto* reference = named.value.as<expr::ColumnRef>();
    return reference != nullptr && reference->id == column.id && named.name == column.name;
  };
  if (std::ranges::equal(visible, rows.plan.columns(), is_itself)) {
    return rows.plan;
  }
  plan::Project project;
  project.columns.reserve(visible.size());
  for (const NamedColumn& column : visible) {
    project.columns.push_back({state.make_column(column.value.type(), column.name), column.value});
  }
  const std::optional<Plan> sorted = project_below_sort(rows.plan, project);
  return sorted ? *sorted : Plan(std::move(project), {std::move(rows.plan)});
}

std::vector<std::string> split_name(std::string_view name) {
  std::vector<std::string> parts;
  while (true) {
    parts.push_back(name.starts_with('"') ? take_quoted(name) : take_plain(name));
    if (parts.back().empty() || (!name.empty() && name[0] != '.')) {
      return {};
    }
    if (name.empty()) {
      return parts;
    }
    name.remove_prefix(1);
  }
}

syntax::ColumnName column_called(const binding::Names& names, const std::string& name) {
  const auto is_meant = [&](const NamedColumn& column) { return same_name(column.name, name); };
  std::vector<std::string> parts =
      std::ranges::any_of(names.columns, is_meant) ? std::vector<std::string>() : split_name(name);
  return {parts.empty() ? std::vector{name} : std::move(parts)};
}

RowsBlock::RowsBlock(binding::StatementState& state, StepRows& rows, binding::Clause clause)
    : rows_(rows),
      block_{.clause = clause,
             .input = rows.plan,
             .tables = {{"", rows.plan}},
             .conditions = std::move(rows.conditions)},
      scope_{nullptr, &block_, std::move(rows.names)},
      binder_(state, scope_) {}

void RowsBlock::finish() {
  rows_.plan = std::move(block_.input);
  rows_.names = std::move(scope_.names);
  rows_.conditions = std::move(block_.conditions);
}

Expr bind_name(binding::StatementState& state, StepRows& rows, const std::string& name) {
  RowsBlock step(state, rows, binding::Clause::Where);
  Expr value = binding::bind_column(step.binder(), column_called(step.names(), name), 0);
  step.finish();
  return value;
}

}  // namespace trawl::frame
