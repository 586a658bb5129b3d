#include "expr/column_set.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace trawl {
namespace {

void collect_columns(const Expr& expression, std::vector<ColumnId>& ids) {
  if (const auto* column = expression.as<expr::ColumnRef>()) {
    ids.push_back(column->id);
  } else if (expression.has_columns()) {
    for (const Expr& argument : expression.arguments()) {
      collect_columns(argument, ids);
    }
  }
}

}  // namespace

ColumnSet::ColumnSet(std::vector<ColumnId> ids) : ids_(std::move(ids)) {
  std::ranges::sort(ids_);
  ids_.erase(std::ranges::unique(ids_).begin(), ids_.end());
}

void ColumnSet::insert(ColumnId id) {
  const auto place = std::ranges::lower_bound(ids_, id);
  if (place == ids_.end() || *place != id) {
    ids_.insert(place, id);
  }
}

void ColumnSet::insert(const ColumnSet& other) {
  if (other.size() == 1) {
    insert(other.ids_.front());
  } else if (!other.empty()) {
    std::vector<ColumnId> both;
    both.reserve(size() + other.size());
    std::ranges::set_union(ids_, other.ids_, std::back_inserter(both));
    ids_ = std::move(both);
  }
}

void ColumnSet::erase(const ColumnSet& other) {
  std::erase_if(ids_, [&](ColumnId id) { return other.contains(id); });
}

bool ColumnSet::contains(ColumnId id) const {
  return std::ranges::binary_search(ids_, id);
}

bool ColumnSet::contains_all(const ColumnSet& other) const {
  return std::ranges::all_of(other.ids_, [&](ColumnId id) { return contains(id); });
}

bool ColumnSet::intersects(const ColumnSet& other) const {
  if (size() < other.size()) {
    return other.intersects(*this);
  }
  return std::ranges::any_of(other.ids_, [&](ColumnId id) { return contains(id); });
}

ColumnSet referenced_columns(const Expr& expression) {
  return referenced_columns({&expression, 1});
}

ColumnSet referenced_columns(std::span<const Expr> expressions) {
  std::vector<ColumnId> ids;
  for (const Expr& expression : expressions) {
    collect_columns(expression, ids);
  }
  return ColumnSet(std::move(ids));
}

}  // namespace trawl
