// A query block while it is being bound: one SELECT, or the rows of a VALUES or a set operation.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bind/deferred_steps.h"
#include "sql/syntax.h"

namespace trawl::binding {

enum class Clause : uint8_t {
  From,
  JoinCondition,
  Where,
  GroupBy,
  Having,
  SelectList,
  Qualify,
  OrderBy,  // and DISTINCT ON
  Limit,
  Values,
  Constant,
  Assignment,  // the values that UPDATE and MERGE write
  MergeCondition,
};

std::string_view to_string(Clause clause);
// Whether the clause sees groups rather than rows, if the block has any.
bool follows_grouping(Clause clause);

// An item of the select list, with `*` expanded.
struct Output {
  std::string name;
  Expr value;
  size_t offset = 0;
};

// Where a clause that follows grouping names an input column, outside any aggregate.
struct Mention {
  Expr value;
  std::string name;
  size_t offset = 0;
};

// A use of score(), or of score(alias) for the table with these columns.
struct Score {
  Column column;
  std::optional<ColumnSet> table;
  size_t offset = 0;
  // What it ranks, once the block's input has the column.
  std::vector<Expr> texts;
};

// A use of rrf(). The block's input gets its column once all clauses are bound.
struct Fusion {
  Column column;
  std::vector<Expr> arms;
  uint64_t depth = 0;
  size_t offset = 0;
};

// A use of grouping(), whose arguments have to be keys of GROUP BY.
struct GroupingCall {
  Column column;
  std::vector<Expr> arguments;
  size_t offset = 0;
};

// An item of FROM that is no join, under the name that the query knows it by.
struct FromTable {
  std::string name;
  Plan plan;
};

struct Block {
  // The one being bound.
  Clause clause = Clause::From;
  bool inside_aggregate = false;

  // FROM, and WHERE once it is bound. All later clauses are bound before any is put on top.
  Plan input;
  std::vector<FromTable> tables;
  // Every ON and the WHERE, each as one expression.
  std::vector<Expr> conditions;
  std::vector<Score> scores;
  std::vector<Fusion> fusions;

  std::vector<Output> outputs;
  std::vector<plan::AggregateCall> aggregates;
  std::vector<GroupingCall> groupings;
  std::span<const syntax::NamedWindow> windows;
  DeferredSteps steps;
  // The first steps, which GROUP BY and ORDER BY may spell out again.
  size_t select_list_steps = 0;
  std::vector<Mention> mentions;

  // Whether the expression or one of its steps refers to an aggregate of this block.
  bool needs_aggregate(const Expr& expression) const;
  // The output with this name, or null. Throws if two that differ have it.
  Output* find_output(std::string_view name);
  // Keeps the rows of `plan` that pass, with each subquery below the first conjunct that needs it.
  Plan filter(Plan plan, std::vector<Expr> conjuncts);
};

}  // namespace trawl::binding
