// What FROM can call.

#pragma once

#include <span>
#include <string>
#include <string_view>

#include "bind/catalog.h"

namespace trawl {

class StatementContext;

struct TableFunction {
  std::string_view name;
  TableSourcePtr (*call)(const TableArguments& arguments, const StatementContext& context);
};

std::span<const TableFunction> table_functions();

// FROM 'path'
TableSourcePtr read_path(const std::string& path, const StatementContext& context);

}  // namespace trawl
