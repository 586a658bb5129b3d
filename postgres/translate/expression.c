// translate_expr(): the kinds of expression, and those that need no file of their own.

#include "postgres/translate/translator.h"

#include <nodes/pathnodes.h>
#include <utils/array.h>

#include "postgres/translate/aggregates.h"
#include "postgres/translate/calls.h"
#include "postgres/translate/collation.h"
#include "postgres/translate/conditional.h"
#include "postgres/translate/from.h"
#include "postgres/translate/numeric.h"
#include "postgres/translate/subquery.h"
#include "postgres/translate/values.h"

// False unless the array's elements are written out, in one dimension.
static bool find_elements(Translator* translator, Node* array, List** elements) {
  if (is_value(translator, array) && translator->scanned_table == 0) {
    array = eval_const_expressions(NULL, array);
  }
  if (IsA(array, ArrayExpr) && !((ArrayExpr*)array)->multidims) {
    *elements = ((ArrayExpr*)array)->elements;
    return *elements != NIL;
  }
  if (!IsA(array, Const) || ((Const*)array)->constisnull) {
    return false;
  }
  ArrayType* values = DatumGetArrayTypeP(((Const*)array)->constvalue);
  ArrayIterator iterator = array_create_iterator(values, 0, NULL);
  Datum value = 0;
  for (bool is_null = false; array_iterate(iterator, &value, &is_null);) {
    Const* element = makeNullConst(ARR_ELEMTYPE(values), -1, exprCollation(array));
    element->constvalue = value;
    element->constisnull = is_null;
    *elements = lappend(*elements, element);
  }
  return *elements != NIL;
}

static Fragment translate_array_test(Translator* translator, const ScalarArrayOpExpr* test) {
  const Fragment left = translate_expr(translator, linitial(test->args));
  Node* array = lsecond(test->args);
  const char* name = comparison_operator(translator, test->opno, left.type,
                                         get_element_type(exprType(array)), test->inputcollid);
  if (!same_text(name, test->useOr ? "=" : "<>")) {
    return decline(translator, "%s %s over an array", name, test->useOr ? "ANY" : "ALL");
  }
  List* elements = NIL;
  const char* sql = find_elements(translator, array, &elements)
                        ? psprintf("%s IN (%s)", left.sql, translate_list(translator, elements))
                        : psprintf("%s = ANY(%s)", left.sql, translate_expr(translator, array).sql);
  return make_fragment(BOOLOID, test->useOr ? "(%s)" : "(NOT (%s))", sql);
}

static Fragment translate_array(Translator* translator, const ArrayExpr* array) {
  if (array->multidims || family_of(array->array_typeid) != FAMILY_ARRAY) {
    return decline(translator, "an array of numerics, of arrays or of a type that Trawl lacks");
  }
  return make_fragment(array->array_typeid, "CAST([%s] AS %s)",
                       translate_list(translator, array->elements),
                       engine_type_name(array->array_typeid));
}

// IS DISTINCT FROM and NULLIF.
static Fragment translate_equality_test(Translator* translator, const OpExpr* test) {
  const Fragment* sides = translate_all(translator, test->args);
  comparison_operator(translator, test->opno, sides[0].type, sides[1].type, test->inputcollid);
  if (IsA(test, DistinctExpr)) {
    return make_fragment(BOOLOID, "(%s IS DISTINCT FROM %s)", sides[0].sql, sides[1].sql);
  }
  Fragment result = sides[0];
  result.sql = psprintf("nullif(%s, %s)", sides[0].sql, sides[1].sql);
  result.constant = NULL;
  return result;
}

static Fragment translate_extreme(Translator* translator, const MinMaxExpr* extreme) {
  require_order(translator, extreme->minmaxtype, extreme->inputcollid);
  const int count = list_length(extreme->args);
  const Fragment* choices = translate_all(translator, extreme->args);
  const char* sql = psprintf("%s(%s)", extreme->op == IS_GREATEST ? "greatest" : "least",
                             list_sql(choices, count));
  return one_of(translator, sql, extreme->minmaxtype, choices, count);
}

static Fragment translate_null_test(Translator* translator, const NullTest* test) {
  const Fragment tested = translate_expr(translator, (Node*)test->arg);
  if (test->argisrow) {
    return decline(translator, "IS NULL on a row");
  }
  return make_fragment(BOOLOID, "(%s IS %sNULL)", tested.sql,
                       test->nulltesttype == IS_NULL ? "" : "NOT ");
}

static Fragment translate_truth_test(Translator* translator, const BooleanTest* test) {
  static const char* const truths[] = {[IS_TRUE] = "TRUE",       [IS_NOT_TRUE] = "NOT TRUE",
                                       [IS_FALSE] = "FALSE",     [IS_NOT_FALSE] = "NOT FALSE",
                                       [IS_UNKNOWN] = "UNKNOWN", [IS_NOT_UNKNOWN] = "NOT UNKNOWN"};
  return make_fragment(BOOLOID, "(%s IS %s)", translate_expr(translator, (Node*)test->arg).sql,
                       truths[test->booltesttype]);
}

static Fragment translate_text_cast(Translator* translator, const CoerceViaIO* cast) {
  const Fragment value = translate_expr(translator, (Node*)cast->arg);
  const Family family = family_of(value.type);
  if (family_of(cast->resulttype) == FAMILY_TEXT &&
      (family == FAMILY_INTEGER || family == FAMILY_UUID)) {
    return make_fragment(cast->resulttype, "CAST(%s AS TEXT)", value.sql);
  }
  return decline(translator, "the cast from %s to %s", format_type_be(value.type),
                 format_type_be(cast->resulttype));
}

static Fragment translate_array_cast(Translator* translator, const ArrayCoerceExpr* cast) {
  const Fragment array = translate_expr(translator, (Node*)cast->arg);
  if ((array.type == FLOAT4ARRAYOID && cast->resulttype == FLOAT8ARRAYOID) ||
      (array.type == FLOAT8ARRAYOID && cast->resulttype == FLOAT4ARRAYOID)) {
    return make_fragment(cast->resulttype, "CAST(%s AS %s)", array.sql,
                         engine_type_name(cast->resulttype));
  }
  return decline(translator, "the cast from %s to %s", format_type_be(array.type),
                 format_type_be(cast->resulttype));
}

static const char* describe_kind(const Node* node) {
  switch (nodeTag(node)) {
    case T_SubscriptingRef:
      return "a subscript";
    case T_FieldSelect:
      return "a field of a row";
    case T_RowExpr:
      return "a row value";
    case T_RowCompareExpr:
      return "an ordered comparison of rows";
    case T_CoerceToDomain:
      return "a cast to a domain";
    case T_SubPlan:
    case T_AlternativeSubPlan:
      return "a subquery";
    default:
      return psprintf("an expression of type %s that Trawl does not have",
                      format_type_be(exprType(node)));
  }
}

static Fragment translate_by_kind(Translator* translator, Node* node) {
  switch (nodeTag(node)) {
    case T_Const:
      return translate_constant(translator, (Const*)node);
    case T_Var:
      return translate_column(translator, (Var*)node);
    case T_PlaceHolderVar:
      return translate_expr(translator, (Node*)((PlaceHolderVar*)node)->phexpr);
    case T_Param:
      return ((Param*)node)->paramkind == PARAM_SUBLINK
                 ? translator->subquery_columns[((Param*)node)->paramid - 1]
                 : decline(translator, "an assignment to several columns");
    case T_CaseTestExpr:
      return *translator->case_operand;
    case T_FuncExpr:
    case T_OpExpr:
      return translate_call(translator, node);
    case T_DistinctExpr:
    case T_NullIfExpr:
      return translate_equality_test(translator, (OpExpr*)node);
    case T_ScalarArrayOpExpr:
      return translate_array_test(translator, (ScalarArrayOpExpr*)node);
    case T_ArrayExpr:
      return translate_array(translator, (ArrayExpr*)node);
    case T_BoolExpr:
      return translate_logic(translator, (BoolExpr*)node);
    case T_CaseExpr:
      return translate_case(translator, (CaseExpr*)node);
    case T_CoalesceExpr:
      return translate_coalesce(translator, (CoalesceExpr*)node);
    case T_MinMaxExpr:
      return translate_extreme(translator, (MinMaxExpr*)node);
    case T_NullTest:
      return translate_null_test(translator, (NullTest*)node);
    case T_BooleanTest:
      return translate_truth_test(translator, (BooleanTest*)node);
    case T_RelabelType:
      return convert(translator, translate_expr(translator, (Node*)((RelabelType*)node)->arg),
                     exprType(node));
    case T_CollateExpr:  // whatever compares the value has the collation
      return translate_expr(translator, (Node*)((CollateExpr*)node)->arg);
    case T_CoerceViaIO:
      return translate_text_cast(translator, (CoerceViaIO*)node);
    case T_ArrayCoerceExpr:
      return translate_array_cast(translator, (ArrayCoerceExpr*)node);
    case T_Aggref:
      return translate_aggregate(translator, (Aggref*)node);
    case T_WindowFunc:
      return translate_window_call(translator, (WindowFunc*)node);
    case T_GroupingFunc:
      return translate_grouping(translator, (GroupingFunc*)node);
    case T_SubLink:
      return translate_subquery(translator, (SubLink*)node);
    default:
      return decline(translator, "%s", describe_kind(node));
  }
}

// Trawl computes what it can of a value, since a CASE there guards what may fail.
static Fragment translate_before_running(Translator* translator, Node* node) {
  if (translator->scanned_table == 0) {
    node = eval_const_expressions(NULL, node);
  }
  if (IsA(node, Const)) {
    return translate_constant(translator, (Const*)node);
  }
  if (!IsA(node, Param) && !IsA(node, Var) && !IsA(node, PlaceHolderVar)) {
    const int value_count = list_length(translator->remote.values);
    Translator trial = *translator;
    trial.remote.may_overflow = trial.remote.needs_utc = false;
    const Fragment fragment = translate_by_kind(&trial, node);
    translator->remote.values = trial.remote.values;
    translator->highest_parameter = trial.highest_parameter;
    if (trial.objection == NULL && !trial.remote.may_overflow && !trial.remote.needs_utc) {
      return fragment;
    }
    translator->remote.values = list_truncate(translator->remote.values, value_count);
  }
  return translate_value(translator, node);
}

Fragment translate_expr(Translator* translator, Node* node) {
  check_stack_depth();
  CHECK_FOR_INTERRUPTS();
  if (translator->objection != NULL) {
    return (Fragment){"NULL", UNKNOWNOID};
  }
  return is_value(translator, node) ? translate_before_running(translator, node)
                                    : translate_by_kind(translator, node);
}
