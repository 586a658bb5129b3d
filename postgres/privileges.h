// EXECUTE on the functions that Trawl computes in PostgreSQL's place. The executor checks only
// those that it calls itself.

#pragma once

#include "postgres/server.h"

// The OIDs of the functions, operators' functions and aggregates in an expression or a query.
List* functions_called_in(Node* node);

// Raises an error unless the present user has the privilege.
void require_execute(Oid function);
