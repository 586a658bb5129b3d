#include "postgres/translate/from.h"

#include <catalog/pg_attribute.h>
#include <catalog/pg_inherits.h>

#include "postgres/bridge/engine.h"
#include "postgres/bridge/quoting.h"
#include "postgres/options.h"
#include "postgres/translate/calls.h"
#include "postgres/translate/numeric.h"
#include "postgres/translate/query.h"

Scope make_scope(const Scope* outer, Query* query) {
  return (Scope){outer, query, palloc0(sizeof(Source) * (list_length(query->rtable) + 1)),
                 palloc0(sizeof(Source) * list_length(query->cteList))};
}

static const Scope* scope_above(const Scope* scope, Index levels) {
  for (; scope != NULL && levels > 0; --levels) {
    scope = scope->outer;
  }
  return scope;
}

static const char* translate_table(Translator* translator, const RangeTblEntry* entry) {
  const Oid server = trawl_server_of(entry->relid);
  const char* name = get_rel_name(entry->relid);
  if (entry->securityQuals != NIL) {
    decline(translator, "row security on \"%s\"", name);
  } else if (!OidIsValid(server)) {
    decline(translator, "\"%s\" is not a Trawl table", name);
  } else if (entry->inh && has_subclass(entry->relid)) {
    decline(translator, "\"%s\" has child tables", name);
  } else if (OidIsValid(translator->remote.server) && translator->remote.server != server) {
    decline(translator, "the tables are on several servers");
  } else {
    translator->remote.server = server;
    return source_sql(entry->relid);
  }
  return "";
}

static Block translate_rows(Translator* translator, const RangeTblEntry* entry) {
  const int count = list_length(entry->values_lists);
  const int width = list_length(entry->coltypes);
  Fragment* cells = palloc(sizeof(Fragment) * width * count);
  StringInfo rows = makeStringInfo();
  for_each(List, row, entry->values_lists) {
    StringInfo values = makeStringInfo();
    for_each(Node, value, row) {
      const Fragment cell = cells[(index_of(value) * count) + index_of(row)] =
          translate_expr(translator, value);
      append_item(values, ", ", cell.sql);
    }
    append_item(rows, ", ", psprintf("(%s)", values->data));
  }
  Block block = {.columns = palloc(sizeof(Fragment) * width), .column_count = width};
  StringInfo names = makeStringInfo();
  for (int i = 0; i < width; ++i) {
    block.columns[i] = one_of(translator, psprintf("c%d", i + 1), list_nth_oid(entry->coltypes, i),
                              &cells[(ptrdiff_t)i * count], count);
    append_item(names, ", ", block.columns[i].sql);
  }
  block.sql = psprintf("SELECT * FROM (VALUES %s) AS v(%s)", rows->data, names->data);
  return block;
}

static const char* translate_with_reference(Translator* translator, const RangeTblEntry* entry,
                                            Source* source) {
  const Scope* scope = scope_above(translator->scope, entry->ctelevelsup);
  for_each(CommonTableExpr, with, scope != NULL ? scope->query->cteList : NIL) {
    const Source* definition = &scope->with_queries[index_of(with)];
    if (same_text(with->ctename, entry->ctename) && definition->columns != NULL) {
      const Block block = {.columns = definition->columns,
                           .column_count = list_length(with->ctecoltypes)};
      source->columns = columns_under(source->alias, block);
      return definition->alias;
    }
  }
  return decline(translator, "the WITH query \"%s\" is defined outside", entry->ctename).sql;
}

static const char* translate_entry(Translator* translator, int index) {
  const RangeTblEntry* entry = rt_fetch(index, translator->scope->query->rtable);
  Source* source = &translator->scope->sources[index];
  source->alias = make_name(translator, entry->eref->aliasname);
  const char* sql = "";
  if (entry->rtekind == RTE_RELATION) {
    sql = translate_table(translator, entry);
  } else if (entry->rtekind == RTE_CTE) {
    sql = translate_with_reference(translator, entry, source);
  } else if (entry->security_barrier) {
    decline(translator, "the view \"%s\" is a security barrier", entry->eref->aliasname);
  } else if (entry->rtekind == RTE_SUBQUERY || entry->rtekind == RTE_VALUES) {
    const Block block = entry->rtekind == RTE_VALUES
                            ? translate_rows(translator, entry)
                            : translate_block(translator, entry->subquery, OUTPUTS_WITH_SCALES);
    source->columns = columns_under(source->alias, block);
    sql = psprintf("%s(%s)", entry->lateral ? "LATERAL " : "", block.sql);
  } else {
    decline(translator, "the function \"%s\" in FROM", entry->eref->aliasname);
  }
  return psprintf("%s AS %s", sql, source->alias);
}

static const char* translate_item(Translator* translator, Node* item) {
  check_stack_depth();
  if (IsA(item, RangeTblRef)) {
    return translate_entry(translator, ((RangeTblRef*)item)->rtindex);
  }
  const JoinExpr* join = castNode(JoinExpr, item);
  const char* kind = join->jointype == JOIN_LEFT    ? "LEFT "
                     : join->jointype == JOIN_RIGHT ? "RIGHT "
                     : join->jointype == JOIN_FULL  ? "FULL "
                                                    : "";
  const char* left = translate_item(translator, join->larg);
  const char* right = translate_item(translator, join->rarg);
  return psprintf("(%s %sJOIN %s ON %s)", left, kind, right,
                  join->quals != NULL ? translate_expr(translator, join->quals).sql : "TRUE");
}

const char* translate_from(Translator* translator, const FromExpr* from) {
  StringInfo items = makeStringInfo();
  for_each(Node, item, from->fromlist) {
    append_item(items, ", ", translate_item(translator, item));
  }
  return items->data;
}

// A numeric with no declared precision has that of Trawl's column, if that is exact.
static bool find_precision(Oid table, const Var* column, const char* name, int* precision,
                           int* scale) {
  if (column->vartypmod >= 0) {
    return decode_numeric_typmod(column->vartypmod, precision, scale);
  }
  const char* sql = psprintf("DESCRIBE SELECT %s FROM %s", name, source_sql(table));
  const char* type = lsecond(linitial(fetch_texts(trawl_server_of(table), sql, NIL)));
  *precision = 20;
  *scale = 0;
  return sscanf(type, "DECIMAL(%d,%d)", precision, scale) == 2 ||
         has_word("TINYINT SMALLINT INTEGER BIGINT UTINYINT USMALLINT UINTEGER UBIGINT", type);
}

static Fragment table_column(Translator* translator, Oid table, const char* alias,
                             const Var* column, const char* name) {
  const char* sql = psprintf("%s.%s", alias, name);
#ifdef ATTRIBUTE_GENERATED_VIRTUAL
  if (get_attgenerated(table, column->varattno) == ATTRIBUTE_GENERATED_VIRTUAL) {
    return decline(translator, "the virtual column %s", name);
  }
#endif
  const Oid type = column->vartype;
  const Family family = family_of(type);
  int precision = 0;
  int scale = 0;
  if (family == FAMILY_NUMERIC && find_precision(table, column, name, &precision, &scale)) {
    return decimal_fragment(psprintf("CAST(%s AS DECIMAL(%d, %d))", sql, precision, scale),
                            precision, scale);
  }
  if (family == FAMILY_NUMERIC || (column->vartypmod >= 0 && family != FAMILY_TEXT)) {
    // It would be rounded on its way in, so it can be shown but not worked on.
    return (Fragment){psprintf("CAST(%s AS TEXT%s)", sql, type_is_array(type) ? "[]" : ""),
                      UNKNOWNOID};
  }
  // A vector may have a fixed length or narrower floats, and a cast would hide its index.
  if (family == FAMILY_OPAQUE || type == FLOAT4ARRAYOID || type == FLOAT8ARRAYOID) {
    return (Fragment){sql, type};
  }
  return make_fragment(type, "CAST(%s AS %s)", sql, engine_type_name(type));
}

// Of a join or of GROUP BY, which are expressions of their own query block.
static Fragment translate_in(Translator* translator, const Scope* scope, Node* definition) {
  const Scope* present = translator->scope;
  translator->scope = scope;
  const Fragment fragment = translate_expr(translator, definition);
  translator->scope = present;
  return fragment;
}

Fragment translate_column(Translator* translator, const Var* column) {
  const Scope* scope = scope_above(translator->scope, column->varlevelsup);
  if (scope == NULL) {
    return decline(translator, "a column of an outer query");
  }
  if (column->varattno <= 0) {
    return decline(translator, column->varattno == 0 ? "a whole row" : "a system column");
  }
  const RangeTblEntry* entry = rt_fetch(column->varno, scope->query->rtable);
  const Source* source = &scope->sources[column->varno];
  if (entry->rtekind == RTE_JOIN) {
    return translate_in(translator, scope, list_nth(entry->joinaliasvars, column->varattno - 1));
  }
#if PG_VERSION_NUM >= 180000
  if (entry->rtekind == RTE_GROUP) {
    return translate_in(translator, scope, list_nth(entry->groupexprs, column->varattno - 1));
  }
#endif
  if (entry->rtekind != RTE_RELATION) {
    return source->columns[column->varattno - 1];
  }
  const char* name = quoted_name(remote_column_name(entry->relid, column->varattno));
  Fragment stored = table_column(translator, entry->relid, source->alias, column, name);
  stored.column_name = name;
  return stored;
}
