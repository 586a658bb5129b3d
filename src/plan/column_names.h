// The names by which EXPLAIN shows a plan's columns.

#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "plan/plan.h"

namespace trawl {

// Gives each column the shortest name that no other has: `id`, `orders.id` or `id#2`. A mere copy
// under the same name is shown as the column that it copies.
class ColumnNames {
 public:
  explicit ColumnNames(const Plan& root);

  std::string operator()(ColumnId id) const;

 private:
  struct Spelling {
    ColumnId id;
    std::string table;
    std::string name;
  };

  void collect(const Plan& plan);
  void add_copies(std::span<const Assignment> assignments, const Plan& input);
  void add(const Column& column, const std::string& table);

  std::vector<Spelling> spellings_;
  std::vector<std::pair<ColumnId, ColumnId>> copies_;
  std::unordered_map<ColumnId, std::string> names_;
};

}  // namespace trawl
