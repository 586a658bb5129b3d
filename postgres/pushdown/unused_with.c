#include "postgres/pushdown/unused_with.h"

// The references themselves are looked for. `cterefcount` misses those that the parser or a rule
// has copied, as from the left side of an IN.
typedef struct Readers {
  // How far the present block is within the one that has the WITH.
  Index depth;
  // Of the WITH queries that are read, as String nodes.
  List* names;
} Readers;

static bool collect_names(Node* node, Readers* readers) {
  if (node == NULL) {
    return false;
  }
  if (IsA(node, Query)) {
    ++readers->depth;
    query_tree_walker((Query*)node, collect_names, readers, QTW_EXAMINE_RTES_BEFORE);
    --readers->depth;
    return false;
  }
  if (!IsA(node, RangeTblEntry)) {
    return expression_tree_walker(node, collect_names, readers);
  }
  const RangeTblEntry* entry = (RangeTblEntry*)node;
  if (entry->rtekind == RTE_CTE && !entry->self_reference && entry->ctelevelsup == readers->depth) {
    readers->names = lappend(readers->names, makeString(entry->ctename));
  }
  return false;
}

static List* needed_with_queries(Query* query) {
  Readers readers = {0};
  query_tree_walker(query, collect_names, &readers, QTW_EXAMINE_RTES_BEFORE);
  List* needed = NIL;
  for_each(CommonTableExpr, with, query->cteList) {
    if (((Query*)with->ctequery)->commandType != CMD_SELECT ||
        list_member(readers.names, makeString(with->ctename))) {
      needed = lappend(needed, with);
    }
  }
  return needed;
}

// From the inside out, since an inner one may be the only reader of an outer one.
static bool drop_within(Node* node, void* nothing) {
  if (node == NULL) {
    return false;
  }
  if (!IsA(node, Query)) {
    return expression_tree_walker(node, drop_within, NULL);
  }
  Query* query = (Query*)node;
  query_tree_walker(query, drop_within, NULL, 0);
  for (int count = 0; query->cteList != NIL && count != list_length(query->cteList);) {
    CHECK_FOR_INTERRUPTS();
    count = list_length(query->cteList);
    query->cteList = needed_with_queries(query);
  }
  return false;
}

void drop_unused_with_queries(Query* query) {
  drop_within((Node*)query, NULL);
}
