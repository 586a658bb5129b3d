#include "postgres/search/supply.h"

#include <optimizer/prep.h>

static Relids tables_under(Node* tree) {
#if PG_VERSION_NUM >= 160000
  return get_relids_in_jointree(tree, false, false);
#else
  return get_relids_in_jointree(tree, false);
#endif
}

static Relids tables_read_by(Node* node, int level) {
  Relids tables = NULL;
  for_each(Node, item, pull_vars_of_level(node, level)) {
    tables = IsA(item, Var) ? bms_add_member(tables, ((Var*)item)->varno)
                            : bms_add_members(tables, ((PlaceHolderVar*)item)->phrels);
  }
  return tables;
}

typedef struct Followers {
  int table;
  // The tables that must be joined after it.
  Relids found;
} Followers;

static bool collect_followers(Node* node, Followers* followers) {
  if (node == NULL || IsA(node, Query)) {
    return false;
  }
  if (IsA(node, JoinExpr) && ((JoinExpr*)node)->jointype != JOIN_INNER) {
    const JoinExpr* join = (JoinExpr*)node;
    if (bms_is_member(followers->table, tables_under(join->larg))) {
      followers->found = bms_add_members(followers->found, tables_under(join->rarg));
    } else if (join->jointype == JOIN_FULL &&
               bms_is_member(followers->table, tables_under(join->rarg))) {
      followers->found = bms_add_members(followers->found, tables_under(join->larg));
    }
  }
  // A search that was placed earlier, or an output of a LATERAL subquery.
  if (IsA(node, PlaceHolderVar)) {
    const PlaceHolderVar* placeholder = (PlaceHolderVar*)node;
    if (!bms_is_member(followers->table, placeholder->phrels) &&
        bms_is_member(followers->table, tables_read_by((Node*)placeholder->phexpr, 0))) {
      followers->found = bms_add_members(followers->found, placeholder->phrels);
    }
  }
  return expression_tree_walker(node, collect_followers, followers);
}

static Relids direct_followers(Query* query, int table) {
  Followers followers = {table};
  collect_followers((Node*)list_make3(query->jointree, query->targetList, query->havingQual),
                    &followers);
  for_each(RangeTblEntry, entry, query->rtable) {
    if (!entry->lateral) {
      continue;
    }
    Node* own_level = (Node*)list_make3(entry->functions, entry->values_lists, entry->tablefunc);
    if (bms_is_member(table, tables_read_by((Node*)entry->subquery, 1)) ||
        bms_is_member(table, tables_read_by(own_level, 0))) {
      followers.found = bms_add_member(followers.found, index_of(entry) + 1);
    }
  }
  return followers.found;
}

bool can_supply(Query* query, Index table, Node* call) {
  Relids suppliers = bms_del_member(tables_read_by(call, 0), (int)table);
  if (bms_is_empty(suppliers)) {
    return true;
  }
  Relids followers = NULL;
  Relids pending = bms_make_singleton((int)table);
  for (int next = (int)table; next >= 0; next = bms_next_member(pending, -1)) {
    followers = bms_add_member(followers, next);
    pending = bms_del_members(bms_add_members(pending, direct_followers(query, next)), followers);
  }
  return !bms_overlap(followers, suppliers);
}
