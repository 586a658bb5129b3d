#include "postgres/translate/conditional.h"

#include "postgres/translate/numeric.h"

static bool is_always(Fragment test, bool truth) {
  return test.constant != NULL && !test.constant->constisnull &&
         DatumGetBool(test.constant->constvalue) == truth;
}

static bool is_always_null(Fragment value) {
  return value.constant != NULL && value.constant->constisnull;
}

Fragment translate_logic(Translator* translator, const BoolExpr* logic) {
  if (logic->boolop == NOT_EXPR) {
    return make_fragment(BOOLOID, "(NOT %s)",
                         translate_expr(translator, linitial(logic->args)).sql);
  }
  const bool is_or = logic->boolop == OR_EXPR;
  StringInfo operands = makeStringInfo();
  for_each(Node, argument, logic->args) {
    const Fragment operand = translate_expr(translator, argument);
    append_item(operands, is_or ? " OR " : " AND ", operand.sql);
    if (is_always(operand, is_or)) {
      break;
    }
  }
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
  for_each(CaseWhen, arm, choice->args) {
    translator->case_operand = choice->arg != NULL ? &operand : outer_operand;
    const Fragment test = translate_expr(translator, (Node*)arm->expr);
    translator->case_operand = outer_operand;
    if (is_always(test, true)) {
      otherwise = arm->result;
      break;
    }
    if (!is_always(test, false) && !is_always_null(test)) {
      const Fragment result = results[list_length(tests)] =
          translate_expr(translator, (Node*)arm->result);
      appendStringInfo(arms, "WHEN %s THEN %s ", test.sql, result.sql);
      tests = lappend(tests, unconstify(char*, test.sql));
    }
  }
  const Fragment last = results[list_length(tests)] = translate_expr(translator, (Node*)otherwise);
  return tests == NIL ? last
                      : chosen(translator, psprintf("CASE %sELSE %s END", arms->data, last.sql),
                               choice->casetype, tests, results);
}

Fragment translate_coalesce(Translator* translator, const CoalesceExpr* coalesce) {
  List* tests = NIL;
  Fragment* results = palloc(sizeof(Fragment) * list_length(coalesce->args));
  StringInfo operands = makeStringInfo();
  for_each(Node, argument, coalesce->args) {
    const Fragment result = results[index_of(argument)] = translate_expr(translator, argument);
    append_item(operands, ", ", result.sql);
    tests = lappend(tests, psprintf("%s IS NOT NULL", result.sql));
    if (result.constant != NULL && !is_always_null(result)) {
      break;
    }
  }
  tests = list_delete_last(tests);
  return tests == NIL ? results[0]
                      : chosen(translator, psprintf("coalesce(%s)", operands->data),
                               coalesce->coalescetype, tests, results);
}
