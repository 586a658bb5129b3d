#include "postgres/fdw/plan.h"

#include "postgres/server.h"

#include <access/table.h>
#include <optimizer/planmain.h>
#include <optimizer/tlist.h>
#include <utils/rel.h>

#include "postgres/fdw/callbacks.h"
#include "postgres/fdw/paths.h"
#include "postgres/pushdown/planner.h"
#include "postgres/search/functions.h"
#include "postgres/search/placement.h"

// What the plan above, and the conditions that stay behind, read of the scan.
typedef struct Needs {
  ScanWalk walk;
  Bitmapset* columns;
  Var* whole_row;
  List* computed;
} Needs;

static bool collect_needs(Node* node, Needs* needs) {
  if (node == NULL) {
    return false;
  }
  enter_node(&needs->walk, node);
  Node* call = node;
  if (IsA(node, PlaceHolderVar)) {
    if (!bms_is_member((int)needs->walk.table, ((PlaceHolderVar*)node)->phrels)) {
      return false;
    }
    call = (Node*)((PlaceHolderVar*)node)->phexpr;
  }
  if (is_computed_by_scan(&needs->walk, call)) {
    needs->computed = list_append_unique(needs->computed, node);
    return false;
  }
  if (IsA(node, Var) && ((Var*)node)->varno == (int)needs->walk.table) {
    Var* column = (Var*)node;
    if (column->varattno == InvalidAttrNumber) {
      needs->whole_row = column;
    } else if (column->varattno > 0) {
      needs->columns = bms_add_member(needs->columns, column->varattno);
    }
  }
  return expression_tree_walker(node, collect_needs, needs);
}

typedef struct Layout {
  // Those of the remote query, and their places in the scan tuple.
  List* outputs;
  List* places;
  // NIL where the scan tuple is just the table's.
  List* tuple;
  int whole_row_place;
} Layout;

static Layout lay_out(const Needs* needs, Oid relation) {
  Layout layout = {.whole_row_place = -1};
  List* tuple = NIL;
  Relation table = table_open(relation, NoLock);
  for (int i = 0; i < RelationGetNumberOfAttributes(table); ++i) {
    const FormData_pg_attribute* column = TupleDescAttr(RelationGetDescr(table), i);
    if (column->attisdropped) {
      tuple = lappend(tuple, makeNullConst(INT4OID, -1, InvalidOid));
      continue;
    }
    tuple = lappend(tuple, makeVar((int)needs->walk.table, column->attnum, column->atttypid,
                                   column->atttypmod, column->attcollation, 0));
    if (needs->whole_row != NULL || bms_is_member(column->attnum, needs->columns)) {
      layout.outputs = lappend(layout.outputs, llast(tuple));
      layout.places = lappend_int(layout.places, i);
    }
  }
  table_close(table, NoLock);
  if (needs->computed == NIL) {
    return layout;
  }
  for_each(Node, computed, needs->computed) {
    layout.outputs = lappend(layout.outputs, computed);
    layout.places = lappend_int(layout.places, list_length(tuple));
    tuple = lappend(tuple, computed);
  }
  if (needs->whole_row != NULL) {
    layout.whole_row_place = list_length(tuple);
    tuple = lappend(tuple, needs->whole_row);
  }
  for_each(Expr, item, tuple) {
    layout.tuple =
        lappend(layout.tuple,
                makeTargetEntry(copyObject(item), (AttrNumber)(index_of(item) + 1), NULL, false));
  }
  return layout;
}

static ForeignScan* make_plan(PlannerInfo* root, RelOptInfo* rel, Oid relation, ForeignPath* path,
                              List* targets, List* clauses, Plan* outer_plan) {
  List* by_shipping[SHIPPED_ALWAYS + 1] = {0};
  List* shipped = NIL;
  List* rechecked = NIL;
  for_each(RestrictInfo, condition, clauses) {
    if (condition->pseudoconstant) {
      continue;
    }
    const Shipping shipping = classify_condition(root, rel, condition);
    by_shipping[shipping] = lappend(by_shipping[shipping], condition->clause);
    if (shipping != SHIPPED_NEVER) {
      shipped = lappend(shipped, condition->clause);
      if (!contains_search((Node*)condition->clause)) {
        rechecked = lappend(rechecked, condition->clause);
      }
    }
  }
  const bool has_doubt = by_shipping[SHIPPED_IF_BOUND] != NIL;
  Needs needs = {{root->parse, rel->relid}};
  collect_needs((Node*)list_make3(rel->reltarget->exprs, by_shipping[SHIPPED_NEVER],
                                  has_doubt ? rechecked : NIL),
                &needs);
  const Layout layout = lay_out(&needs, relation);

  List* pathkeys = path->path.pathkeys;
  ScanRequest request = {root->parse,
                         rel->relid,
                         layout.outputs,
                         shipped,
                         sort_keys_for(root, rel, pathkeys),
                         limit_for(root, rel, pathkeys)};
  const RemoteQuery usual = make_scan_query(&request);
  request.conditions = by_shipping[SHIPPED_ALWAYS];
  request.limit = NULL;
  const RemoteQuery cautious = has_doubt ? make_scan_query(&request) : (RemoteQuery){0};

  const char* reason = reason_for_declining();
  List* items = list_make5(pack_remote_query(&usual), makeInteger(list_length(usual.values)),
                           has_doubt ? pack_remote_query(&cautious) : NIL, layout.places,
                           makeInteger(layout.whole_row_place));
  items = lappend(items, makeString(pstrdup(reason != NULL ? reason : "it is in a function")));
  return make_foreignscan(targets, by_shipping[SHIPPED_NEVER], rel->relid,
                          list_concat_copy(usual.values, cautious.values), items, layout.tuple,
                          rechecked, outer_plan);
}

void add_plan_callbacks(FdwRoutine* routine) {
  routine->GetForeignPlan = make_plan;
}
