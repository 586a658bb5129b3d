#pragma once

#include <span>
#include <vector>

#include "expr/expr.h"

namespace trawl {

// A set of columns, iterated in ascending order.
class ColumnSet {
 public:
  ColumnSet() = default;
  explicit ColumnSet(std::vector<ColumnId> ids);

  void insert(ColumnId id);
  void insert(const ColumnSet& other);
  void erase(const ColumnSet& other);

  bool contains(ColumnId id) const;
  bool contains_all(const ColumnSet& other) const;
  bool intersects(const ColumnSet& other) const;
  bool empty() const { return ids_.empty(); }
  size_t size() const { return ids_.size(); }
  auto begin() const { return ids_.begin(); }
  auto end() const { return ids_.end(); }

  bool operator==(const ColumnSet&) const = default;

 private:
  std::vector<ColumnId> ids_;
};

ColumnSet referenced_columns(const Expr& expression);
ColumnSet referenced_columns(std::span<const Expr> expressions);

}  // namespace trawl
