#include "postgres/translate/conditional.h"

#include "postgres/translate/numeric.h"
#include "postgres/translate/values.h"

static bool is_always(Fragment test, bool truth) {
  return test.constant != NULL && !test.constant->constisnull &&
         DatumGetBool(test.constant->constvalue) == truth;
}

static bool is_always_null(Fragment value) {
  return value.constant != NULL && value.constant->constisnull;
}

static Expr* truth_test(Expr* tested, BoolTestType truth) {
  BooleanTest* test = makeNode(BooleanTest);
  test->arg = tested;
  test->booltesttype = truth;
  return (Expr*)test;
}

static Expr* null_test(Expr* tested) {
  NullTest* test = makeNode(NullTest);
  test->arg = tested;
  test->nulltesttype = IS_NULL;
  return (Expr*)test;
}

Node* only_if(Expr* test, Node* value) {
  CaseWhen* arm = makeNode(CaseWhen);
  arm->expr = test;
  arm->result = (Expr*)value;
  CaseExpr* choice = makeNode(CaseExpr);
  choice->casetype = exprType(value);
  choice->casecollid = exprCollation(value);
  choice->args = list_make1(arm);
  choice->defresult = (Expr*)makeNullConst(choice->casetype, -1, choice->casecollid);
  return (Node*)choice;
}

// The arm's test, in a form that stands without the CASE around it.
static Expr* test_of_arm(const CaseExpr* choice, const CaseWhen* arm) {
  CaseWhen* only_arm = makeNode(CaseWhen);
  only_arm->expr = arm->expr;
  only_arm->result = (Expr*)makeBoolConst(true, false);
  CaseExpr* test = makeNode(CaseExpr);
  test->casetype = BOOLOID;
  test->arg = choice->arg;
  test->args = list_make1(only_arm);
  test->defresult = (Expr*)makeBoolConst(false, false);
  return (Expr*)test;
}

Fragment translate_logic(Translator* translator, const BoolExpr* logic) {
  if (logic->boolop == NOT_EXPR) {
    return make_fragment(BOOLOID, "(NOT %s)",
                         translate_expr(translator, linitial(logic->args)).sql);
  }
  const bool is_or = logic->boolop == OR_EXPR;
  StringInfo operands = makeStringInfo();
  List* const outer_guards = translator->guards;
  for_each(Node, argument, logic->args) {
    const Fragment operand = translate_expr(translator, argument);
    append_item(operands, is_or ? " OR " : " AND ", operand.sql);
    if (is_always(operand, is_or)) {
      break;
    }
    if (operand.constant == NULL) {
      guard_values(translator, truth_test((Expr*)argument, is_or ? IS_NOT_TRUE : IS_NOT_FALSE));
    }
  }
  translator->guards = outer_guards;
  return make_fragment(BOOLOID, "(%s)", operands->data);
}

// `sql` gives the result after the first of `tests` that holds, and else the last one.
static Fragment chosen(Translator* translator, const char* sql, Oid type, List* tests,
                       const Fragment* results) {
  const int last = list_length(tests);
  Fragment result = one_of(translator, sql, type, results, last + 1);
  if (result.scale_kind == SCALE_FIXED) {
    return result;
  }
  StringInfo arms = makeStringInfo();
  for (int i = 0; i <= last; ++i) {
    if (results[i].scale_kind == SCALE_LOST) {
      return result;
    }
    appendStringInfo(arms, "%s %s ",
                     i < last ? psprintf("WHEN %s THEN", (char*)list_nth(tests, i)) : "ELSE",
                     scale_sql(results[i]));
  }
  result.scale_kind = SCALE_COMPUTED;
  result.shown_scale = psprintf("CASE %sEND", arms->data);
  return result;
}

Fragment translate_case(Translator* translator, const CaseExpr* choice) {
  const Fragment* outer_operand = translator->case_operand;
  Fragment operand = {0};
  if (choice->arg != NULL) {
    operand = translate_expr(translator, (Node*)choice->arg);
  }
  List* tests = NIL;
  Fragment* results = palloc(sizeof(Fragment) * (list_length(choice->args) + 1));
  StringInfo arms = makeStringInfo();
  Expr* otherwise = choice->defresult;
  List* const outer_guards = translator->guards;
  for_each(CaseWhen, arm, choice->args) {
    translator->case_operand = choice->arg != NULL ? &operand : outer_operand;
    const Fragment test = translate_expr(translator, (Node*)arm->expr);
    translator->case_operand = outer_operand;
    if (is_always(test, true)) {
      otherwise = arm->result;
      break;
    }
    if (!is_always(test, false) && !is_always_null(test)) {
      List* const earlier_guards = translator->guards;
      guard_values(translator, test_of_arm(choice, arm));
      const Fragment result = results[list_length(tests)] =
          translate_expr(translator, (Node*)arm->result);
      translator->guards = earlier_guards;
      guard_values(translator, make_notclause(test_of_arm(choice, arm)));
      appendStringInfo(arms, "WHEN %s THEN %s ", test.sql, result.sql);
      tests = lappend(tests, unconstify(char*, test.sql));
    }
  }
  const Fragment last = results[list_length(tests)] = translate_expr(translator, (Node*)otherwise);
  translator->guards = outer_guards;
  // As a bare column it would be searched with that column's analyzer.
  if (tests == NIL && last.constant == NULL &&
      (family_of(last.type) == FAMILY_TEXT || last.type == TEXTARRAYOID)) {
    return make_fragment(last.type, "CASE WHEN TRUE THEN %s END", last.sql);
  }
  return tests == NIL ? last
                      : chosen(translator, psprintf("CASE %sELSE %s END", arms->data, last.sql),
                               choice->casetype, tests, results);
}

Fragment translate_coalesce(Translator* translator, const CoalesceExpr* coalesce) {
  List* tests = NIL;
  Fragment* results = palloc(sizeof(Fragment) * list_length(coalesce->args));
  StringInfo operands = makeStringInfo();
  List* const outer_guards = translator->guards;
  for_each(Node, argument, coalesce->args) {
    const Fragment result = results[index_of(argument)] = translate_expr(translator, argument);
    append_item(operands, ", ", result.sql);
    tests = lappend(tests, psprintf("%s IS NOT NULL", result.sql));
    if (result.constant != NULL && !is_always_null(result)) {
      break;
    }
    guard_values(translator, null_test((Expr*)argument));
  }
  translator->guards = outer_guards;
  tests = list_delete_last(tests);
  return tests == NIL ? results[0]
                      : chosen(translator, psprintf("coalesce(%s)", operands->data),
                               coalesce->coalescetype, tests, results);
}
