// What FROM can call.

#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "bind/catalog.h"

namespace trawl {

class StatementContext;

struct TableFunction {
  std::string_view name;
  std::function<TableSourcePtr(const TableArguments&, const StatementContext&)> call;
};

std::span<const TableFunction> table_functions();

}  // namespace trawl
