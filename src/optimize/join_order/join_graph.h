// A tree of joins, taken apart into what any order of it must do.
//
// Inner joins give relations and predicates. A left outer, semi, anti or mark join gives an
// *attached* relation: its right input, which joins as it is to any set of relations that has the
// columns that its conditions use. Such a join treats each left row by itself, so it commutes
// with inner joins and with its like:
//
//   (a JOIN b) SEMI JOIN c ON p(a, c)   =   (a SEMI JOIN c ON p(a, c)) JOIN b
//
// Full joins, and single joins, which raise for the rows that they see, stay where they are.
// So do the joins that a hint has pinned. An input that a hint names is one relation.

#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <vector>

#include "optimize/estimate/estimator.h"

namespace trawl {

// Bit i stands for relation i.
using RelationSet = uint64_t;

inline RelationSet relation_set(size_t relation) {
  return RelationSet{1} << relation;
}
inline size_t first_relation(RelationSet set) {
  return std::countr_zero(set);
}
inline bool is_subset(RelationSet part, RelationSet whole) {
  return (part & ~whole) == 0;
}

struct JoinGraph {
  struct Attachment {
    // With the attached relation as its right input.
    plan::Join join;
    RelationSet required = 0;
    // Output rows for each left row.
    double growth = 1;
    bool is_nested_loop = false;
  };

  struct Relation {
    Plan plan;
    double rows = 0;
    std::optional<Attachment> attachment;
    InputHints hints;
  };

  struct Predicate {
    Expr condition;
    // It applies to the smallest join that has all of these.
    RelationSet required = 0;
    double selectivity = 1;
    // For an equality, the relations that each operand uses.
    RelationSet left_operand = 0;
    RelationSet right_operand = 0;
  };

  struct KeyColumn {
    Expr column;
    size_t relation = 0;
    ColumnEstimate estimate;
  };
  // Columns that are all equal, so that any two of their relations can be joined. The one with the
  // fewest values comes first.
  using KeyClass = std::vector<KeyColumn>;

  // The attachment, if `set` is one attached relation that is not joined to anything yet.
  const Attachment* pending_attachment(RelationSet set) const;

  std::vector<Relation> relations;
  // In the order in which they guard one another.
  std::vector<Predicate> predicates;
  std::vector<KeyClass> key_classes;
};

bool is_reorderable_join(const Plan& plan);

// `join` is reorderable. Each relation is passed through `prepare`.
JoinGraph make_join_graph(const Plan& join, const PlanRewriter& prepare, Estimator& estimator);

}  // namespace trawl
