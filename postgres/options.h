// The options of servers, user mappings, foreign tables and columns, and what they mean to Trawl.

#pragma once

#include "postgres/server.h"

// NULL if the list of DefElem has no such option.
const char* find_option(List* options, const char* name);

// The server of a foreign table of this wrapper, or InvalidOid for any other relation.
Oid trawl_server_of(Oid relation);

// NULL for a server that has only files.
const char* warehouse_of(Oid server);
// Trawl's settings for the present user, as DefElem.
List* engine_settings_of(Oid server);

// As Trawl's FROM spells them. The options are those of a foreign table.
const char* source_sql(Oid relation);
const char* file_source_sql(List* options);

const char* remote_column_name(Oid relation, AttrNumber column);

// Raises an error for a list that a foreign table may not have, or that the user may not give it.
void check_table_options(List* options);
