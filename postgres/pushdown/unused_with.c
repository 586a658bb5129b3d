#include "postgres/pushdown/unused_with.h"

// `blocks` are the queries around the node, the innermost first.
static bool release_references(Node* node, List* blocks) {
  if (node == NULL) {
    return false;
  }
  if (IsA(node, Query)) {
    return query_tree_walker((Query*)node, release_references, lcons(node, list_copy(blocks)),
                             QTW_EXAMINE_RTES_BEFORE);
  }
  if (!IsA(node, RangeTblEntry)) {
    return expression_tree_walker(node, release_references, blocks);
  }
  const RangeTblEntry* entry = (RangeTblEntry*)node;
  if (entry->rtekind == RTE_CTE && !entry->self_reference) {
    for_each(CommonTableExpr, with, list_nth_node(Query, blocks, entry->ctelevelsup)->cteList) {
      with->cterefcount -= same_text(with->ctename, entry->ctename) ? 1 : 0;
    }
  }
  return false;
}

static CommonTableExpr* find_unused(const Query* query) {
  for_each(CommonTableExpr, with, query->cteList) {
    if (with->cterefcount == 0 && ((Query*)with->ctequery)->commandType == CMD_SELECT) {
      return with;
    }
  }
  return NULL;
}

// From the inside out, since an inner one may be the only reader of an outer one.
static bool drop_within(Node* node, List* blocks) {
  if (node == NULL) {
    return false;
  }
  if (!IsA(node, Query)) {
    return expression_tree_walker(node, drop_within, blocks);
  }
  Query* query = (Query*)node;
  blocks = lcons(query, list_copy(blocks));
  query_tree_walker(query, drop_within, blocks, 0);
  for (CommonTableExpr* unused; (unused = find_unused(query)) != NULL;) {
    query->cteList = list_delete_ptr(query->cteList, unused);
    release_references(unused->ctequery, blocks);
  }
  return false;
}

void drop_unused_with_queries(Query* query) {
  // A rule may have copied references without counting them.
  if (query->commandType == CMD_SELECT) {
    drop_within((Node*)query, NIL);
  }
}
