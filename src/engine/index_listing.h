// The view trawl_indexes: a row for each index, as it stands for the present snapshot of its table.

#pragma once

#include "engine/statement_context.h"

namespace trawl {

TableSourcePtr list_indexes(const StatementContext& context);

}  // namespace trawl
