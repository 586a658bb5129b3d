#include "postgres/translate/aggregates.h"

#include <access/transam.h>
#include <utils/fmgroids.h>
#include <utils/regproc.h>

#include "postgres/translate/calls.h"
#include "postgres/translate/collation.h"
#include "postgres/translate/numeric.h"
#include "postgres/translate/query.h"

#define COMPARABLE "b i f n t y u d h s z v"

// Names, and the signatures that they may have. A star stands for any, and a dash for no arguments.
static const char* const allowed_functions[][2] = {
    {"count", "*"},
    {"sum", "i f n"},
    {"avg var_samp variance var_pop stddev stddev_samp stddev_pop", "f"},
    {"min max", COMPARABLE},
    {"bool_and bool_or every", "b"},
    {"bit_and bit_or", "i"},
    {"array_agg", "b i f t y u d h s z v"},
    {"string_agg", "tt"},
    {"row_number rank dense_rank percent_rank cume_dist", "-"},
    {"ntile", "i"},
    {"lag lead first_value last_value nth_value", "*"},
};

typedef struct Call {
  Oid function;
  Oid type;
  Oid collation;
  List* arguments;
  // What stands before and after the arguments, and after the parentheses.
  const char* before;
  const char* after;
  const char* clauses;
} Call;

static bool is_allowed(Oid function, const char* name, const char* signature) {
  // PostgreSQL adds reals up as reals, and Trawl as doubles.
  if (function >= FirstGenbkiObjectId || function == F_SUM_FLOAT4) {
    return false;
  }
  for (size_t i = 0; i < lengthof(allowed_functions); ++i) {
    const char* signatures = allowed_functions[i][1];
    if (has_word(allowed_functions[i][0], name)) {
      return *signatures == '*' ? same_text(name, "count") || !strchr(signature, FAMILY_OPAQUE)
                                : has_word(signatures, *signature != '\0' ? signature : "-");
    }
  }
  return false;
}

static Fragment translate_any_call(Translator* translator, Call call) {
  const char* name = get_func_name(call.function);
  const int count = list_length(call.arguments);
  const Fragment* arguments = translate_all(translator, call.arguments);
  if (!is_allowed(call.function, name, signature_of(arguments, count))) {
    return decline(translator, "%sthe aggregate %s",
                   call.type == NUMERICOID ? "numeric precision: " : "",
                   format_procedure(call.function));
  }
  if (has_word("min max", name)) {
    require_order(translator, call.type, call.collation);
  }
  const char* sql =
      psprintf("%s(%s%s%s)%s", name, call.before,
               count == 0 && same_text(name, "count") ? "*" : list_sql(arguments, count),
               call.after, call.clauses);
  if (call.function == F_NTILE) {
    return make_fragment(INT4OID, "CAST(%s AS INTEGER)", sql);
  }
  if (call.type != NUMERICOID) {
    return (Fragment){sql, call.type};
  }
  if (same_text(name, "sum")) {
    const bool is_distinct = *call.before != '\0';
    return exact_sum(translator, sql, is_distinct ? with_any_scale(arguments[0]) : arguments[0],
                     call.clauses);
  }
  // The third is the default of lag() or lead().
  const Fragment choices[] = {arguments[0], arguments[count == 3 ? 2 : 0]};
  return one_of(translator, sql, call.type, choices, lengthof(choices));
}

static const char* filter_clause(Translator* translator, Expr* filter) {
  return filter != NULL
             ? psprintf(" FILTER (WHERE %s)", translate_expr(translator, (Node*)filter).sql)
             : "";
}

Fragment translate_aggregate(Translator* translator, const Aggref* call) {
  if (call->agglevelsup != 0) {
    return decline(translator, "an aggregate of an outer query block");
  }
  if (call->aggdirectargs != NIL || call->aggkind != 'n') {
    return decline(translator, "the ordered-set aggregate %s", get_func_name(call->aggfnoid));
  }
  List* arguments = NIL;
  for_each(TargetEntry, argument, call->args) {
    if (!argument->resjunk) {
      arguments = lappend(arguments, argument->expr);
    }
  }
  require_equal_keys(translator, call->aggdistinct, call->args);
  // To find duplicates PostgreSQL sorts, which shows in what keeps the order of its input.
  const bool keeps_order = has_word("array_agg string_agg", get_func_name(call->aggfnoid));
  List* order = call->aggdistinct != NIL && keeps_order ? call->aggdistinct : call->aggorder;
  return translate_any_call(translator,
                            (Call){call->aggfnoid, call->aggtype, call->inputcollid, arguments,
                                   call->aggdistinct != NIL ? "DISTINCT " : "",
                                   order_clause(translator, order, call->args),
                                   filter_clause(translator, call->aggfilter)});
}

static const char* frame_clause(Translator* translator, const WindowClause* window) {
  const int options = window->frameOptions;
  if (!(options & FRAMEOPTION_NONDEFAULT)) {
    return "";
  }
  const char* start =
      options & FRAMEOPTION_START_UNBOUNDED_PRECEDING ? "UNBOUNDED PRECEDING" : "CURRENT ROW";
  if (options & FRAMEOPTION_START_OFFSET) {
    start = psprintf("%s %s", translate_expr(translator, window->startOffset).sql,
                     options & FRAMEOPTION_START_OFFSET_PRECEDING ? "PRECEDING" : "FOLLOWING");
  }
  const char* end =
      options & FRAMEOPTION_END_UNBOUNDED_FOLLOWING ? "UNBOUNDED FOLLOWING" : "CURRENT ROW";
  if (options & FRAMEOPTION_END_OFFSET) {
    end = psprintf("%s %s", translate_expr(translator, window->endOffset).sql,
                   options & FRAMEOPTION_END_OFFSET_PRECEDING ? "PRECEDING" : "FOLLOWING");
  }
  const char* unit = options & FRAMEOPTION_ROWS     ? "ROWS"
                     : options & FRAMEOPTION_GROUPS ? "GROUPS"
                                                    : "RANGE";
  const char* exclusion = options & FRAMEOPTION_EXCLUDE_CURRENT_ROW ? " EXCLUDE CURRENT ROW"
                          : options & FRAMEOPTION_EXCLUDE_GROUP     ? " EXCLUDE GROUP"
                          : options & FRAMEOPTION_EXCLUDE_TIES      ? " EXCLUDE TIES"
                                                                    : "";
  return psprintf(" %s BETWEEN %s AND %s%s", unit, start, end, exclusion);
}

static const char* over_clause(Translator* translator, const WindowClause* window) {
  List* targets = translator->scope->query->targetList;
  require_equal_keys(translator, window->partitionClause, targets);
  const char* partition =
      translate_list(translator, get_sortgrouplist_exprs(window->partitionClause, targets));
  const char* order = order_clause(translator, window->orderClause, targets);
  // A day in a distance has the length that the zone gives it.
  if ((window->frameOptions & FRAMEOPTION_RANGE) && (window->startOffset || window->endOffset) &&
      exprType(get_sortgroupclause_expr(linitial(window->orderClause), targets)) ==
          TIMESTAMPTZOID) {
    require_utc(translator);
  }
  return psprintf(" OVER (%s%s%s%s)", *partition != '\0' ? "PARTITION BY " : "", partition, order,
                  frame_clause(translator, window));
}

Fragment translate_window_call(Translator* translator, const WindowFunc* call) {
  for_each(WindowClause, window, translator->scope->query->windowClause) {
    if (window->winref == call->winref) {
      const char* clauses = psprintf("%s%s", filter_clause(translator, call->aggfilter),
                                     over_clause(translator, window));
      return translate_any_call(translator, (Call){call->winfnoid, call->wintype, call->inputcollid,
                                                   call->args, "", "", clauses});
    }
  }
  elog(ERROR, "a window function has no window");
}

Fragment translate_grouping(Translator* translator, const GroupingFunc* call) {
  if (call->agglevelsup != 0) {
    return decline(translator, "GROUPING() of an outer query block");
  }
  return make_fragment(INT4OID, "CAST(grouping(%s) AS INTEGER)",
                       translate_list(translator, call->args));
}
