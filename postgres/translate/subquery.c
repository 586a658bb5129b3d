#include "postgres/translate/subquery.h"

#include "postgres/translate/calls.h"
#include "postgres/translate/query.h"

static Fragment translate_scalar(Translator* translator, Query* query) {
  const Block block = translate_block(translator, query, OUTPUTS_WITH_SCALES);
  if (translator->objection != NULL) {
    return (Fragment){block.sql, UNKNOWNOID};
  }
  Fragment value = block.columns[0];
  if (value.scale_kind == SCALE_COMPUTED) {
    value.sql = psprintf("(SELECT %s FROM (%s))", value.sql, block.sql);
    value.shown_scale = psprintf("(SELECT %s FROM (%s))", value.shown_scale, block.sql);
  } else {
    value.sql = psprintf("(%s)", block.sql);
  }
  return value;
}

// IN, ANY and ALL. PostgreSQL's test compares each operand with a parameter for the subquery's
// column, which may be under a cast.
static Fragment translate_quantified(Translator* translator, const SubLink* link) {
  const bool is_any = link->subLinkType == ANY_SUBLINK;
  const bool is_row = IsA(link->testexpr, BoolExpr);
  List* tests = is_row ? ((BoolExpr*)link->testexpr)->args : list_make1(link->testexpr);
  const Block block = translate_block(translator, (Query*)link->subselect, OUTPUTS_VALUES);
  const char* alias = make_name(translator, "candidates");

  StringInfo operands = makeStringInfo();
  StringInfo candidates = makeStringInfo();
  const char* name = "";
  bool has_cast = false;
  for_each(OpExpr, test, tests) {
    if (!IsA(test, OpExpr)) {
      return decline(translator, "an ordered comparison of rows");
    }
    const Fragment operand = translate_expr(translator, linitial(test->args));
    translator->subquery_columns = columns_under(alias, block);
    const Fragment candidate = translate_expr(translator, lsecond(test->args));
    name = comparison_operator(translator, test->opno, operand.type, candidate.type,
                               test->inputcollid);
    append_item(operands, ", ", operand.sql);
    append_item(candidates, ", ", candidate.sql);
    has_cast |= !IsA(lsecond(test->args), Param);
  }
  const char* sql = has_cast
                        ? psprintf("SELECT %s FROM (%s) AS %s", candidates->data, block.sql, alias)
                        : block.sql;
  if (same_text(name, is_any ? "=" : "<>")) {
    return make_fragment(BOOLOID, "((%s) %sIN (%s))", operands->data, is_any ? "" : "NOT ", sql);
  }
  if (is_row) {
    return decline(translator, "%s %s over rows", name, is_any ? "ANY" : "ALL");
  }
  return make_fragment(BOOLOID, "(%s %s %s (%s))", operands->data, name, is_any ? "ANY" : "ALL",
                       sql);
}

Fragment translate_subquery(Translator* translator, const SubLink* link) {
  Query* query = (Query*)link->subselect;
  switch (link->subLinkType) {
    case EXISTS_SUBLINK:
      return make_fragment(BOOLOID, "(EXISTS (%s))",
                           translate_block(translator, query, OUTPUTS_ANY).sql);
    case EXPR_SUBLINK:
      return translate_scalar(translator, query);
    case ANY_SUBLINK:
    case ALL_SUBLINK:
      return translate_quantified(translator, link);
    case ARRAY_SUBLINK:
      return decline(translator, "ARRAY(subquery)");
    case ROWCOMPARE_SUBLINK:
    case MULTIEXPR_SUBLINK:
    case CTE_SUBLINK:
      break;
  }
  return decline(translator, "a subquery that gives a row value");
}
