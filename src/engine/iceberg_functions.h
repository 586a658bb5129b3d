// The table functions for an Iceberg table that is given by its name or its path.

#pragma once

#include "bind/catalog.h"

namespace trawl {

class StatementContext;

TableSourcePtr iceberg_scan(const TableArguments& arguments, const StatementContext& context);
TableSourcePtr iceberg_snapshots(const TableArguments& arguments, const StatementContext& context);
TableSourcePtr iceberg_files(const TableArguments& arguments, const StatementContext& context);

}  // namespace trawl
