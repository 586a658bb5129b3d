// Turns PostgreSQL's query trees into Trawl's SQL, by allow-list: whatever is not known to mean the
// same in both systems is *declined*. A decline does not unwind. It records the first reason, and
// the translation goes on to give text that nobody uses.

#pragma once

#include "postgres/bridge/remote_query.h"
#include "postgres/bridge/types.h"

// PostgreSQL keeps a scale with each numeric value, and Trawl one for a whole column.
typedef enum ScaleKind {
  SCALE_FIXED,     // they agree
  SCALE_COMPUTED,  // `shown_scale` gives PostgreSQL's
  SCALE_LOST,      // the value is right, but it cannot be shown as PostgreSQL would
} ScaleKind;

// A translated expression. Its SQL can be an operand as it is.
typedef struct Fragment {
  const char* sql;
  Oid type;
  // Set if it has this value in every row.
  const Const* constant;
  // Set if it is a column: its quoted name in Trawl.
  const char* column_name;

  // Of a numeric: the most digits before the point, and Trawl's scale.
  int whole_digits;
  int scale;
  ScaleKind scale_kind;
  const char* shown_scale;
} Fragment;

// An item of FROM.
typedef struct Source {
  const char* alias;
  // Of anything but a table.
  Fragment* columns;
} Source;

// A query block, and the blocks around it.
typedef struct Scope {
  const struct Scope* outer;
  Query* query;
  // By range table index, and by place in the WITH list.
  Source* sources;
  Source* with_queries;
} Scope;

// A subquery around a scanned table, which adds what needs these text predicates in its own WHERE.
typedef struct RankingLayer {
  List* predicates;
  StringInfo outputs;
} RankingLayer;

typedef struct Translator {
  RemoteQuery remote;
  // NULL until something is declined.
  const char* objection;
  const Scope* scope;
  int name_count;

  // What CaseTestExpr, and the parameters in the test of an IN, stand for.
  const Fragment* case_operand;
  const Fragment* subquery_columns;

  // Tests that hold wherever the present expression is reached, and are the same for all rows.
  List* guards;
  // No $n of the statement above this one is among the values yet.
  int highest_parameter;

  // Set to translate expressions over one table of a query that PostgreSQL is planning. Columns of
  // its other tables are then values.
  Index scanned_table;
  List* ranking_layers;
} Translator;

// Gives a fragment to go on with.
Fragment decline(Translator* translator, const char* format, ...) pg_attribute_printf(2, 3);
// A quoted name that no other in the statement has.
const char* make_name(Translator* translator, const char* stem);

Fragment translate_expr(Translator* translator, Node* node);
Fragment* translate_all(Translator* translator, List* nodes);
// Their SQL, with commas between.
const char* list_sql(const Fragment* fragments, int count);
const char* translate_list(Translator* translator, List* nodes);

// Of a type other than numeric.
Fragment make_fragment(Oid type, const char* format, ...) pg_attribute_printf(2, 3);
// As PostgreSQL converts it implicitly.
Fragment convert(Translator* translator, Fragment fragment, Oid type);
