// The wrapper's callbacks, by the file that has them.

#pragma once

#include "postgres/server.h"

#include <foreign/fdwapi.h>

void add_path_callbacks(FdwRoutine* routine);
void add_plan_callbacks(FdwRoutine* routine);
void add_scan_callbacks(FdwRoutine* routine);
void add_import_callbacks(FdwRoutine* routine);
void add_analyze_callbacks(FdwRoutine* routine);
