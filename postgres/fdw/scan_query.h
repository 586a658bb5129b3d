// The SQL of a foreign scan.

#pragma once

#include "postgres/bridge/remote_query.h"

typedef enum Shipping {
  SHIPPED_NEVER,
  // It has a value that Trawl may turn out to lack, such as a numeric NaN.
  SHIPPED_IF_BOUND,
  SHIPPED_ALWAYS,
} Shipping;

// Whether the scan of the table at this range table index can compute the expression.
Shipping classify_for_scan(Query* query, Index table, Node* expression);

typedef struct SortKey {
  Expr* value;
  Oid sort_operator;
  bool nulls_first;
} SortKey;

bool can_sort_in_scan(Query* query, Index table, const SortKey* key);

// All of its expressions can be shipped.
typedef struct ScanRequest {
  Query* query;
  Index table;
  List* outputs;
  List* conditions;
  List* sort_keys;
  Expr* limit;
} ScanRequest;

RemoteQuery make_scan_query(const ScanRequest* request);
