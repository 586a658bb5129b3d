// The server's headers that most files need, and what differs between its versions.

#pragma once

#include <postgres.h>

#include <catalog/pg_class.h>
#include <catalog/pg_type.h>
#include <fmgr.h>
#include <lib/stringinfo.h>
#include <miscadmin.h>
#include <nodes/makefuncs.h>
#include <nodes/nodeFuncs.h>
#include <nodes/parsenodes.h>
#include <optimizer/optimizer.h>
#include <parser/parsetree.h>
#include <utils/builtins.h>
#include <utils/lsyscache.h>

#if PG_VERSION_NUM < 150000
#error "Trawl needs PostgreSQL 15 or later"
#endif

#if PG_VERSION_NUM < 160000
#undef PGDLLEXPORT
#define PGDLLEXPORT __attribute__((visibility("default")))
#endif

// Declares `item` as each pointer of the list in turn.
#define for_each(Type, item, list)                                                  \
  for (ForEachState item##_at = {(list), 0}; item##_at.l != NIL; item##_at.l = NIL) \
    for (Type* item = NULL; item##_at.i < list_length(item##_at.l) &&               \
                            ((item = list_nth(item##_at.l, item##_at.i)), true);    \
         ++item##_at.i)
#define index_of(item) (item##_at.i)

#define raise_error(code, ...) ereport(ERROR, errcode(code), errmsg(__VA_ARGS__))

static inline bool same_text(const char* left, const char* right) {
  return strcmp(left, right) == 0;
}

// Appends an item to a list that is being written.
static inline void append_item(StringInfo list, const char* separator, const char* item) {
  appendStringInfo(list, "%s%s", list->len > 0 ? separator : "", item);
}
