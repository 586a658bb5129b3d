// SUMMARIZE: one aggregation of all columns, whose row is then unnested into a row for each column.

#pragma once

#include "bind/binder.h"

namespace trawl {

Plan bind_summary(const syntax::Query& query, const BindContext& context);

}  // namespace trawl
