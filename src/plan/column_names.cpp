#include "plan/column_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/names.h"

namespace trawl {

ColumnNames::ColumnNames(const Plan& root) {
  collect(root);
  std::map<std::string, size_t> uses;
  for (const Spelling& spelling : spellings_) {
    ++uses[fold_name(spelling.name)];
  }
  std::map<std::string, size_t> taken;
  for (const auto& [id, table, name] : spellings_) {
    const bool qualify = uses[fold_name(name)] > 1 && !table.empty();
    const std::string text = qualify ? table + "." + name : name;
    const size_t number = ++taken[fold_name(text)];
    names_[id] = number == 1 ? text : fmt::format("{}#{}", text, number);
  }
  for (const auto& [copy, source] : copies_) {
    names_[copy] = (*this)(source);
  }
}

std::string ColumnNames::operator()(ColumnId id) const {
  const auto found = names_.find(id);
  return found != names_.end() ? found->second : fmt::format("#{}", static_cast<uint32_t>(id));
}

void ColumnNames::collect(const Plan& plan) {
  for (const Plan& input : plan.inputs()) {
    collect(input);
  }
  if (const auto* project = plan.as<plan::Project>()) {
    add_copies(project->columns, plan.input());
  } else if (const auto* aggregate = plan.as<plan::Aggregate>()) {
    add_copies(aggregate->groups, plan.input());
  }
  const auto* scan = plan.as<plan::Scan>();
  const auto* take = plan.as<plan::Take>();
  const std::string table = scan != nullptr ? scan->alias : take != nullptr ? take->alias : "";
  for (const Column& column : plan.columns()) {
    add(column, table);
  }
  if (scan != nullptr) {
    for (const plan::ScanColumn& column : scan->filter_columns) {
      add(column.column, scan->alias);
    }
  }
}

void ColumnNames::add_copies(std::span<const Assignment> assignments, const Plan& input) {
  for (const auto& [column, value] : assignments) {
    const auto* reference = value.as<expr::ColumnRef>();
    if (reference == nullptr) {
      continue;
    }
    const auto source = std::ranges::find(input.columns(), reference->id, &Column::id);
    if (source != input.columns().end() && source->name == column.name &&
        names_.try_emplace(column.id).second) {
      copies_.emplace_back(column.id, source->id);
    }
  }
}

void ColumnNames::add(const Column& column, const std::string& table) {
  if (names_.try_emplace(column.id).second) {
    spellings_.push_back({column.id, table, column.name.empty() ? "column" : column.name});
  }
}

}  // namespace trawl
