#include "postgres/translate/search.h"

#include "postgres/bridge/quoting.h"
#include "postgres/search/functions.h"
#include "postgres/search/marks.h"
#include "postgres/translate/calls.h"
#include "postgres/translate/values.h"

// Whether it is the one stored column that the mark is about, and Trawl will see it as such.
static bool is_scanned_column(const Translator* translator, const Mark* mark) {
  Node* value = mark->value;
  while (IsA(value, RelabelType)) {
    value = (Node*)((RelabelType*)value)->arg;
  }
  return mark->can_rank && !IsA(mark->analyzer, Const) && IsA(value, Var) &&
         ((Var*)value)->varno == (int)translator->scanned_table;
}

// A parameter, so that a cached plan follows the indexes. It needs no guard.
static Fragment translate_analyzer(Translator* translator, Node* analyzer) {
  List* guards = translator->guards;
  translator->guards = NIL;
  const Fragment options = translate_expr(translator, analyzer);
  translator->guards = guards;
  return options;
}

static Fragment translate_marked(Translator* translator, Node* call, const Mark* mark) {
  const Fragment value = translate_expr(translator, mark->value);
  const bool has_its_analyzer =
      translator->scanned_table == 0 || is_scanned_column(translator, mark);
  const bool has_its_name =
      *mark->name == '\0' ||
      (value.column_name != NULL && same_text(value.column_name, quoted_name(mark->name)));
  if (has_its_analyzer && has_its_name) {
    return value;
  }
  const Fragment arguments[] = {value,
                                has_its_analyzer
                                    ? make_fragment(TEXTOID, "analyzer_of(%s)", value.sql)
                                    : translate_analyzer(translator, mark->analyzer),
                                {quoted_text(mark->name)}};
  return (Fragment){fill_pattern(search_function_of(call)->pattern, arguments), value.type};
}

// The left side of a text predicate, or a part of it. PostgreSQL must not compute a weight or a
// mark, even of a value that is the same in all rows.
static Fragment translate_searched(Translator* translator, Node* node) {
  Mark mark;
  if (read_mark(node, &mark)) {
    return translate_marked(translator, node, &mark);
  }
  if (has_role(node, ROLE_WEIGHT)) {
    const Fragment sides[] = {translate_searched(translator, linitial(arguments_of(node))),
                              translate_expr(translator, lsecond(arguments_of(node)))};
    return (Fragment){fill_pattern(search_function_of(node)->pattern, sides), TEXTOID};
  }
  if (!IsA(node, RowExpr)) {
    return translate_expr(translator, node);
  }
  StringInfo columns = makeStringInfo();
  for_each(Node, column, ((RowExpr*)node)->args) {
    append_item(columns, ", ", translate_searched(translator, column).sql);
  }
  return make_fragment(RECORDOID, "(%s)", columns->data);
}

static bool lacks_statistics(Node* node, void* nothing) {
  Mark mark;
  return node != NULL &&
         (read_mark(node, &mark) ? !mark.can_rank
                                 : expression_tree_walker(node, lacks_statistics, NULL));
}

// Without its cast from real[] a column keeps its index. Trawl brings the two sides to one type.
static List* without_widening(const Translator* translator, List* vectors) {
  List* bare = NIL;
  for_each(Node, vector, vectors) {
    Node* operand = IsA(vector, ArrayCoerceExpr) ? (Node*)((ArrayCoerceExpr*)vector)->arg : vector;
    const bool is_widened = exprType(operand) == FLOAT4ARRAYOID && !is_value(translator, operand);
    bare = lappend(bare, is_widened ? operand : vector);
  }
  return bare;
}

static Fragment translate_score(Translator* translator, List* arguments) {
  if (arguments == NIL) {
    return make_fragment(FLOAT8OID, "score()");
  }
  const Var* row = linitial(arguments);
  if (!IsA(row, Var) || row->varattno != InvalidAttrNumber || row->varlevelsup != 0) {
    return decline(translator, "score() of something other than a table of its query block");
  }
  return make_fragment(FLOAT8OID, "score(%s)", translator->scope->sources[row->varno].alias);
}

// Gives the column of the layer that has `predicates` in its WHERE.
static Fragment add_to_layer(Translator* translator, Fragment output, List* predicates) {
  RankingLayer* layer = NULL;
  for_each(RankingLayer, known, translator->ranking_layers) {
    if (equal(known->predicates, predicates)) {
      layer = known;
    }
  }
  if (layer == NULL) {
    layer = palloc(sizeof(RankingLayer));
    *layer = (RankingLayer){predicates, makeStringInfo()};
    translator->ranking_layers = lappend(translator->ranking_layers, layer);
  }
  // Now, so that what they decline is known.
  translate_list(translator, predicates);
  const char* name = make_name(translator, "trawl ranking");
  append_item(layer->outputs, ", ", psprintf("%s AS %s", output.sql, name));
  return make_fragment(output.type, "%s.%s",
                       translator->scope->sources[translator->scanned_table].alias, name);
}

Fragment translate_search_call(Translator* translator, Node* call) {
  const SearchFunction* function = search_function_of(call);
  List* arguments = arguments_of(call);
  const bool is_scan = translator->scanned_table != 0;
  switch (function->role) {
    case ROLE_PREDICATE: {
      const Fragment sides[] = {translate_searched(translator, linitial(arguments)),
                                translate_expr(translator, lsecond(arguments))};
      return (Fragment){fill_pattern(function->pattern, sides), BOOLOID};
    }
    case ROLE_SCORE:
    case ROLE_SNIPPET:
    case ROLE_FUSION:
      if (is_scan) {
        return decline(translator, "%s() needs its whole query block", function->name);
      }
      if (function->role == ROLE_SCORE) {
        return translate_score(translator, arguments);
      }
      break;
    case ROLE_BOUND_SCORE:
    case ROLE_BOUND_SNIPPET: {
      const int own = function->role == ROLE_BOUND_SNIPPET ? SNIPPET_ARGUMENTS : 0;
      if (!is_scan || list_length(arguments) <= own) {
        return decline(translator, "the function %s", function->name);
      }
      if (function->role == ROLE_BOUND_SCORE && lacks_statistics((Node*)arguments, NULL)) {
        return decline(translator, "score() needs the statistics of other rows than the table's");
      }
      const Fragment* fragments = translate_all(translator, list_copy_head(arguments, own));
      return add_to_layer(translator,
                          (Fragment){fill_pattern(function->pattern, fragments), exprType(call)},
                          list_copy_tail(arguments, own));
    }
    case ROLE_PUSHED_QUERY:
    case ROLE_MARK:
      return decline(translator, "the function %s", function->name);
    case ROLE_DISTANCE:
      arguments = without_widening(translator, arguments);
      break;
    case ROLE_BUILDER:
    case ROLE_WEIGHT:
      break;
  }
  return (Fragment){fill_pattern(function->pattern, translate_all(translator, arguments)),
                    exprType(call)};
}
