// Running Custom Scan (Trawl).
//
// What Trawl cannot do may show only now: a numeric beyond 38 digits, a parameter's value that it
// lacks, or a time zone other than the plan's. PostgreSQL then runs the original query over foreign
// scans instead. So that it can still do so, a query that may overflow is read to its end before
// its first row is returned.

#pragma once

#include "postgres/server.h"

#include <nodes/extensible.h>

// A plan's private data is the packed remote query, the original one, and for a part of a statement
// the reason why the rest was declined.
extern const CustomScanMethods custom_scan_methods;
