// A search whose query comes from another table, as in `docs.body @@@ topics.words`, can run in
// the scan only on the inner side of a nested loop over that table. Not every query has such a
// plan:
//
//   FROM topics LEFT JOIN docs ON ..    topics can come first
//   FROM docs LEFT JOIN topics ON ..    it cannot, nor under EXISTS or in a FULL JOIN

#pragma once

#include "postgres/server.h"

// Whether the other tables that the call reads can be joined before the one at this range table
// index. The planner has merged the query's blocks.
bool can_supply(Query* query, Index table, Node* call);
