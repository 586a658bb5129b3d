// A foreign scan's plan.
//
// Its scan tuple has the table's columns in their places, and after them what the scan computes.
// It has two remote queries. The *cautious* one leaves out the conditions whose values Trawl may
// lack, and the limit with them; PostgreSQL then tests those, from `fdw_recheck_quals`.

#pragma once

// The items of `fdw_private`. Of `fdw_exprs`, the first values are the usual query's.
typedef enum ScanItem {
  SCAN_QUERY,
  SCAN_VALUE_COUNT,
  SCAN_CAUTIOUS_QUERY,  // NIL if it would be the same
  SCAN_PLACES,
  SCAN_WHOLE_ROW_PLACE,  // -1 for none
  SCAN_REASON,
} ScanItem;
