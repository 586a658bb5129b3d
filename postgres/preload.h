// A planner hook sees only the queries that start after its library is loaded, and nothing loads a
// wrapper's library before planning has begun. So that a connection's first query is pushed down
// too, CREATE EXTENSION adds the library to the database's session_preload_libraries, and
// DROP EXTENSION takes it out.

#pragma once

void install_preload_removal(void);
