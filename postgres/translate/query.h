// Query blocks.

#pragma once

#include "postgres/translate/translator.h"

typedef enum Outputs {
  OUTPUTS_ANY,          // for EXISTS
  OUTPUTS_VALUES,       // one column for each
  OUTPUTS_WITH_SCALES,  // and then one for each SCALE_COMPUTED
} Outputs;

typedef struct Block {
  const char* sql;
  // Their SQL, and that of their scales, is the bare name of a column.
  Fragment* columns;
  int column_count;
} Block;

// The query is within the translator's scope, if it has one.
Block translate_block(Translator* translator, Query* query, Outputs outputs);
// The block's columns as the query around it sees them.
Fragment* columns_under(const char* alias, Block block);

// All of a query that refers to nothing outside it. Gives the reason to decline it, or NULL.
const char* translate_query(Query* query, RemoteQuery* out);

// A key of ORDER BY or GROUP BY, where a bare number would be a position.
const char* key_expression(Translator* translator, Expr* key);
// `keys` are SortGroupClause. The first gives nothing, or " ORDER BY ..".
const char* order_clause(Translator* translator, List* keys, List* targets);
void require_equal_keys(Translator* translator, List* keys, List* targets);
