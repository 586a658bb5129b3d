#include "postgres/search/marks.h"

#include <nodes/pathnodes.h>
#include <nodes/supportnodes.h>
#include <parser/parse_relation.h>

#include "postgres/search/analyzers.h"
#include "postgres/search/functions.h"
#include "postgres/search/origins.h"

static bool is_known(const Node* node) {
  return IsA(node, Const) && !((const Const*)node)->constisnull;
}

static Node* text_constant(const char* text) {
  return (Node*)makeConst(TEXTOID, -1, InvalidOid, -1, CStringGetTextDatum(text), false, false);
}

bool read_mark(const Node* node, Mark* out) {
  if (!has_role(node, ROLE_MARK)) {
    return false;
  }
  List* arguments = arguments_of(node);
  const Const* name = lsecond(arguments);
  const Const* can_rank = lfourth(arguments);
  // Anyone can write such a call.
  if (!is_known((const Node*)name) || !is_known((const Node*)can_rank) ||
      !(is_known(lthird(arguments)) || is_analyzer_lookup(lthird(arguments)))) {
    return false;
  }
  *out = (Mark){linitial(arguments), TextDatumGetCString(name->constvalue), lthird(arguments),
                DatumGetBool(can_rank->constvalue)};
  return true;
}

bool is_predicate(const Node* node) {
  if (node == NULL || !IsA(node, ScalarArrayOpExpr)) {
    return has_role(node, ROLE_PREDICATE);
  }
  const SearchFunction* function = find_search_function(function_of(node));
  return function != NULL && function->role == ROLE_PREDICATE;
}

// NULL unless the value is a column, or a whole row, of a FROM item.
static RangeTblEntry* entry_of(const Level* level, const Node* value) {
  if (!IsA(value, Var)) {
    return NULL;
  }
  const Var* column = (const Var*)value;
  level = level_above(level, column->varlevelsup);
  return level != NULL && column->varno <= list_length(level->query->rtable)
             ? rt_fetch(column->varno, level->query->rtable)
             : NULL;
}

static const char* name_of(const Level* level, Node* value) {
  value = IsA(value, RelabelType) ? (Node*)((RelabelType*)value)->arg : value;
  const RangeTblEntry* entry = entry_of(level, value);
  const int number = entry != NULL ? ((Var*)value)->varattno : 0;
#if PG_VERSION_NUM >= 180000
  if (number > 0 && entry->rtekind == RTE_GROUP && number <= list_length(entry->groupexprs)) {
    return name_of(level_above(level, ((Var*)value)->varlevelsup),
                   list_nth(entry->groupexprs, number - 1));
  }
#endif
  return number > 0 && number <= list_length(entry->eref->colnames)
             ? strVal(list_nth(entry->eref->colnames, number - 1))
             : "";
}

// `t` as `ROW(t.a, t.b)`. Any other value stays as it is.
static Node* with_columns_listed(const Level* level, Node* value) {
  RangeTblEntry* entry = entry_of(level, value);
  const Var* whole = (Var*)value;
  if (entry == NULL || whole->varattno != InvalidAttrNumber ||
      (entry->rtekind == RTE_SUBQUERY && entry->subquery == NULL)) {
    return value;
  }
  RowExpr* row = makeNode(RowExpr);
  row->row_typeid = RECORDOID;
  row->location = -1;
#if PG_VERSION_NUM >= 180000
  expandRTE(entry, whole->varno, (int)whole->varlevelsup, whole->varreturningtype, -1, false,
            &row->colnames, &row->args);
#else
  expandRTE(entry, whole->varno, (int)whole->varlevelsup, -1, false, &row->colnames, &row->args);
#endif
#if PG_VERSION_NUM >= 160000
  for_each(Var, column, row->args) {
    if (IsA(column, Var)) {
      column->varnullingrels = bms_copy(whole->varnullingrels);
    }
  }
#endif
  return find_origins(level, (Node*)row).involves_trawl ? (Node*)row : value;
}

// `searched` is the left side of a call of `predicate`, or a part of it. It may be changed.
static Node* marked(const Level* level, Oid predicate, Node* searched) {
  searched = with_columns_listed(level, searched);
  if (IsA(searched, RowExpr)) {
    ListCell* field = NULL;
    foreach (field, ((RowExpr*)searched)->args) {
      lfirst(field) = marked(level, predicate, lfirst(field));
    }
    return searched;
  }
  // PostgreSQL gives no type to a literal in a row.
  if (is_known(searched) && exprType(searched) == UNKNOWNOID) {
    return text_constant(DatumGetCString(((Const*)searched)->constvalue));
  }
  if (has_role(searched, ROLE_WEIGHT)) {
    List* operands =
        is_opclause(searched) ? ((OpExpr*)searched)->args : ((FuncExpr*)searched)->args;
    linitial(operands) = marked(level, predicate, linitial(operands));
    return searched;
  }
  const Origins origins =
      has_role(searched, ROLE_MARK) ? (Origins){0} : find_origins(level, searched);
  if (!origins.involves_trawl) {
    return searched;
  }
  List* arguments = list_make4(searched, text_constant(name_of(level, searched)),
                               make_analyzer(predicate, &origins),
                               makeBoolConst(!origins.has_other_corpus, false));
  const Oid mark = find_sibling(predicate, "trawl_searched",
                                list_make4_oid(ANYELEMENTOID, TEXTOID, TEXTOID, BOOLOID));
  return (Node*)makeFuncExpr(mark, exprType(searched), arguments, exprCollation(searched),
                             InvalidOid, COERCE_EXPLICIT_CALL);
}

static void mark_predicate(const Level* level, Node* predicate) {
  List* operands =
      is_funcclause(predicate) ? ((FuncExpr*)predicate)->args : arguments_of(predicate);
  linitial(operands) = marked(level, function_of(predicate), linitial(operands));
}

static bool mark_within(Node* node, Level* level) {
  if (node == NULL) {
    return false;
  }
  if (IsA(node, Query)) {
    Level inner = {level, (Query*)node};
    return query_tree_walker((Query*)node, mark_within, &inner, 0);
  }
  if (is_predicate(node)) {
    mark_predicate(level, node);
  }
  return expression_tree_walker(node, mark_within, level);
}

void mark_searched_columns(Query* query) {
  mark_within((Node*)query, NULL);
}

static const Level* level_of(const PlannerInfo* root) {
  if (root == NULL || root->parse == NULL) {
    return NULL;
  }
  Level* level = palloc(sizeof(Level));
  *level = (Level){level_of(root->parent_root), root->parse};
  return level;
}

// Marks the predicates that the planner hook has not seen: those of inlined SQL functions, and
// those of the statement that loads the extension.
PGDLLEXPORT PG_FUNCTION_INFO_V1(trawl_predicate_support);
PGDLLEXPORT Datum trawl_predicate_support(PG_FUNCTION_ARGS) {
  const SupportRequestSimplify* request = (SupportRequestSimplify*)PG_GETARG_POINTER(0);
  const Level* level = IsA(request, SupportRequestSimplify) ? level_of(request->root) : NULL;
  if (level == NULL) {
    PG_RETURN_POINTER(NULL);
  }
  FuncExpr* call = copyObject(request->fcall);
  mark_predicate(level, (Node*)call);
  PG_RETURN_POINTER(equal(call, request->fcall) ? NULL : call);
}

PGDLLEXPORT PG_FUNCTION_INFO_V1(trawl_searched);
PGDLLEXPORT Datum trawl_searched(PG_FUNCTION_ARGS) {
  return PG_GETARG_DATUM(0);
}
