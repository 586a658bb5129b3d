// Replaces each query block that Trawl can run by a scan of its result, before PostgreSQL plans
// what is left. For a query that is pushed down whole, that is nothing.

#pragma once

#include "postgres/server.h"

#include <nodes/params.h>
#include <nodes/plannodes.h>

void install_planner_hook(void);

// Why the statement that is being planned was not pushed down whole. NULL if it was.
const char* reason_for_declining(void);

// For the original of a pushed query.
PlannedStmt* plan_without_pushdown(Query* query, const char* text, ParamListInfo parameters);

// For a setting that cached plans depend on.
void replan_on_change(bool value, void* extra);
