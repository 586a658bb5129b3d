#include "bind/scope.h"

#include <algorithm>
#include <iterator>

#include "base/error.h"
#include "base/names.h"

namespace trawl::binding {
namespace {

void add_names(std::vector<std::string>& names, std::span<const NamedColumn> columns) {
  std::ranges::transform(columns, std::back_inserter(names), &NamedColumn::name);
}

// The qualifier may start with a schema, which a table's alias does not keep.
std::optional<ResolvedName> resolve_qualified(const Scope& innermost,
                                              std::span<const std::string> parts,
                                              size_t table_part) {
  for (const Scope* scope = &innermost; scope != nullptr; scope = scope->parent) {
    const NamedTable* table = scope->names.find_table(parts[table_part]);
    if (table == nullptr) {
      continue;
    }
    const std::string& name = parts[table_part + 1];
    if (const NamedColumn* column = find_column(table->columns, name)) {
      return ResolvedName{column, scope, table_part + 2};
    }
    const NamedColumn* namesake = find_column(scope->names.columns, parts[0]);
    if (namesake != nullptr && namesake->value.type().id() == TypeId::Struct) {
      return std::nullopt;
    }
    std::vector<std::string> candidates;
    add_names(candidates, table->columns);
    throw error(sqlstate::undefined_column, "column {}.{} does not exist", table->name, name)
        .with_hint(suggest_name(name, candidates));
  }
  return std::nullopt;
}

bool defines_any(const Scope& scope, const ColumnSet& columns) {
  const auto defines = [&](const NamedColumn& column) {
    return referenced_columns(column.value).intersects(columns);
  };
  const auto table_defines = [&](const NamedTable& table) {
    return std::ranges::any_of(table.columns, defines);
  };
  const auto call_defines = [&](const plan::AggregateCall& call) {
    return columns.contains(call.column.id);
  };
  return std::ranges::any_of(scope.names.columns, defines) ||
         std::ranges::any_of(scope.names.tables, table_defines) ||
         (scope.block != nullptr && std::ranges::any_of(scope.block->aggregates, call_defines));
}

}  // namespace

const NamedTable* Names::find_table(std::string_view name) const {
  const auto found = std::ranges::find_if(
      tables, [&](const NamedTable& table) { return same_name(table.name, name); });
  return found == tables.end() ? nullptr : &*found;
}

void Names::append(Names other) {
  for (NamedTable& table : other.tables) {
    const NamedTable* namesake = find_table(table.name);
    if (namesake == nullptr) {
      tables.push_back(std::move(table));
    } else if (namesake->yields && !table.yields) {
      tables[namesake - tables.data()] = std::move(table);
    } else if (!table.yields) {
      throw error(sqlstate::duplicate_alias, "table name \"{}\" specified more than once",
                  table.name)
          .with_hint("Give one of them an alias.");
    }
  }
  std::ranges::move(other.columns, std::back_inserter(columns));
}

const NamedColumn* find_column(std::span<const NamedColumn> columns, std::string_view name) {
  const NamedColumn* best = nullptr;
  int best_rank = 0;
  bool ambiguous = false;
  for (const NamedColumn& column : columns) {
    if (!same_name(column.name, name)) {
      continue;
    }
    const int rank = (column.hidden ? 1 : 3) + (column.name == name ? 1 : 0);
    if (rank >= best_rank) {
      ambiguous = rank == best_rank;
      best = &column;
      best_rank = rank;
    }
  }
  if (ambiguous) {
    throw error(sqlstate::ambiguous_column, "column reference \"{}\" is ambiguous", name)
        .with_hint("Qualify it with the name of its table.");
  }
  return best;
}

std::optional<ResolvedName> resolve_name(const Scope& scope, std::span<const std::string> parts) {
  if (parts.size() > 1) {
    if (const auto resolved = resolve_qualified(scope, parts, 0)) {
      return resolved;
    }
  }
  for (const Scope* level = &scope; level != nullptr; level = level->parent) {
    const NamedColumn* column = find_column(level->names.columns, parts[0]);
    if (column != nullptr && (parts.size() == 1 || column->value.type().id() == TypeId::Struct)) {
      return ResolvedName{column, level, 1};
    }
  }
  return parts.size() > 2 ? resolve_qualified(scope, parts, 1) : std::nullopt;
}

void fail_unknown_name(const Scope& scope, std::span<const std::string> parts) {
  std::vector<std::string> columns;
  std::vector<std::string> tables;
  for (const Scope* level = &scope; level != nullptr; level = level->parent) {
    add_names(columns, level->names.columns);
    std::ranges::transform(level->names.tables, std::back_inserter(tables), &NamedTable::name);
  }
  if (parts.size() > 1) {
    throw error(sqlstate::undefined_table, "missing FROM-clause entry for table \"{}\"", parts[0])
        .with_hint(suggest_name(parts[0], tables));
  }
  throw error(sqlstate::undefined_column, "column \"{}\" does not exist", parts[0])
      .with_hint(suggest_name(parts[0], columns));
}

const Scope* find_defining_scope(const Scope& scope, const ColumnSet& columns) {
  const Scope* level = &scope;
  while (level != nullptr && !defines_any(*level, columns)) {
    level = level->parent;
  }
  return level;
}

}  // namespace trawl::binding
