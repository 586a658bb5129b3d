// The names that an expression or a FROM item can see. Scopes form a chain, innermost first.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "bind/block.h"
#include "bind/schema_name.h"

namespace trawl::binding {

struct NamedColumn {
  std::string name;
  // A column, or for USING the merge of two.
  Expr value;
  // `*` leaves it out.
  bool hidden = false;
};

struct NamedTable {
  std::string name;
  std::vector<NamedColumn> columns;
  // The name was made from a path or a function, so a clash takes it away and is no error.
  bool yields = false;
  // Of a table or view that has no alias. Those of different schemas may share a name.
  std::optional<SchemaName> schema;
};

// What some FROM items bring into scope.
struct Names {
  std::vector<NamedTable> tables;
  // Those that need no qualifier, in the order of `*`.
  std::vector<NamedColumn> columns;

  // `qualifier` is what was written before the name. Throws if several tables fit.
  const NamedTable* find_table(std::string_view name,
                               std::span<const std::string> qualifier = {}) const;
  // Throws if both have a table of one name.
  void append(Names other);
};

// Null if there is none. Of names that differ only in case, the one spelled as `name` wins.
const NamedColumn* find_column(std::span<const NamedColumn> columns, std::string_view name);

// A query of a WITH clause. Its first reader takes `plan` and the others take copies.
struct CommonTable {
  std::string name;
  Plan plan;
  std::vector<std::string> column_names;
  bool taken = false;
};

// Rows that are bound already: the input of a step of the DataFrame API.
struct BoundRows {
  Plan plan;
  Names names;
  // What they have passed, for score() and snippet().
  std::vector<Expr> conditions;
};

struct Scope {
  const Scope* parent = nullptr;
  // The block whose FROM items `names` holds. Null in a scope that only defines a WITH query.
  Block* block = nullptr;
  Names names;
  CommonTable* common_table = nullptr;
  // What a SELECT directly within this scope reads if it has no FROM.
  const BoundRows* input = nullptr;
};

struct ResolvedName {
  const NamedColumn* column;
  const Scope* scope;
  // The parts after these name the fields of a struct.
  size_t parts_used;
};

// `a.b` is column b of table a, or else field b of column a. Empty if the first part is unknown.
std::optional<ResolvedName> resolve_name(const Scope& scope, std::span<const std::string> parts);
[[noreturn]] void fail_unknown_name(const Scope& scope, std::span<const std::string> parts);

// The nearest scope whose FROM items or aggregates define one of `columns`, or null.
const Scope* find_defining_scope(const Scope& scope, const ColumnSet& columns);

}  // namespace trawl::binding
