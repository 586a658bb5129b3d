#include "postgres/translate/set_operation.h"

#include "postgres/translate/collation.h"
#include "postgres/translate/from.h"
#include "postgres/translate/numeric.h"
#include "postgres/translate/query.h"

static const char* column_name(int column) {
  return psprintf("c%d", column + 1);
}

static Block translate_operation(Translator* translator, const SetOperationStmt* operation);

// With columns of these types, named by their places.
static Block translate_operand(Translator* translator, Node* operand, List* types) {
  check_stack_depth();
  const Block inner = IsA(operand, SetOperationStmt)
                          ? translate_operation(translator, (SetOperationStmt*)operand)
                          : translate_block(translator,
                                            rt_fetch(((RangeTblRef*)operand)->rtindex,
                                                     translator->scope->query->rtable)
                                                ->subquery,
                                            OUTPUTS_VALUES);
  const char* alias = make_name(translator, "operand");
  Block block = {.columns = columns_under(alias, inner), .column_count = inner.column_count};
  StringInfo list = makeStringInfo();
  for (int i = 0; i < block.column_count; ++i) {
    if (family_of(block.columns[i].type) == FAMILY_OPAQUE) {
      decline(translator, "a set operation on values of type %s",
              format_type_be(list_nth_oid(types, i)));
    }
    block.columns[i] = convert(translator, block.columns[i], list_nth_oid(types, i));
    append_item(list, ", ", psprintf("%s AS %s", block.columns[i].sql, column_name(i)));
    block.columns[i].sql = column_name(i);
  }
  block.sql = psprintf("SELECT %s FROM (%s) AS %s", list->data, inner.sql, alias);
  return block;
}

static Block translate_operation(Translator* translator, const SetOperationStmt* operation) {
  const Block left = translate_operand(translator, operation->larg, operation->colTypes);
  const Block right = translate_operand(translator, operation->rarg, operation->colTypes);
  Block block = {.columns = palloc(sizeof(Fragment) * left.column_count)};
  for (int i = 0; translator->objection == NULL && i < left.column_count; ++i) {
    const Oid type = list_nth_oid(operation->colTypes, i);
    if (operation->groupClauses != NIL) {
      require_equality(translator, type, list_nth_oid(operation->colCollations, i));
    }
    const Fragment sides[] = {left.columns[i], right.columns[i]};
    block.columns[block.column_count++] = one_of(translator, column_name(i), type, sides, 2);
  }
  const char* keyword = operation->op == SETOP_UNION       ? "UNION"
                        : operation->op == SETOP_INTERSECT ? "INTERSECT"
                                                           : "EXCEPT";
  block.sql = psprintf("%s %s%s %s", left.sql, keyword, operation->all ? " ALL" : "", right.sql);
  return block;
}

const char* set_operation_as_source(Translator* translator) {
  Node* leftmost = translator->scope->query->setOperations;
  const Block block = translate_operation(translator, (SetOperationStmt*)leftmost);
  while (IsA(leftmost, SetOperationStmt)) {
    leftmost = ((SetOperationStmt*)leftmost)->larg;
  }
  Source* source = &translator->scope->sources[((RangeTblRef*)leftmost)->rtindex];
  source->alias = make_name(translator, "combined");
  source->columns = columns_under(source->alias, block);
  return psprintf("(%s) AS %s", block.sql, source->alias);
}

// Its columns are known before its body is, which refers to them.
static const char* translate_recursion(Translator* translator, const CommonTableExpr* with,
                                       Source* definition) {
  Query* query = (Query*)with->ctequery;
  if (with->search_clause != NULL || with->cycle_clause != NULL || query->cteList != NIL) {
    return decline(translator, "SEARCH, CYCLE or WITH in a recursive query").sql;
  }
  if (list_member_oid(with->ctecoltypes, NUMERICOID)) {
    return decline(translator, "numeric precision: a recursive query with a numeric column").sql;
  }
  definition->columns = palloc(sizeof(Fragment) * list_length(with->ctecoltypes));
  for (int i = 0; i < list_length(with->ctecoltypes); ++i) {
    definition->columns[i] = (Fragment){column_name(i), list_nth_oid(with->ctecoltypes, i)};
  }
  const Scope scope = make_scope(translator->scope, query);
  translator->scope = &scope;
  const Block block = translate_operation(translator, (SetOperationStmt*)query->setOperations);
  translator->scope = scope.outer;
  return block.sql;
}

const char* translate_with_clause(Translator* translator) {
  const Scope* scope = translator->scope;
  StringInfo list = makeStringInfo();
  for_each(CommonTableExpr, with, scope->query->cteList) {
    Source* definition = &scope->with_queries[index_of(with)];
    definition->alias = make_name(translator, with->ctename);
    const char* sql = NULL;
    if (with->cterecursive) {
      sql = translate_recursion(translator, with, definition);
    } else {
      const Block block = translate_block(translator, (Query*)with->ctequery, OUTPUTS_WITH_SCALES);
      definition->columns = block.columns;
      sql = block.sql;
    }
    if (translator->objection != NULL) {
      definition->columns = NULL;
    }
    // PostgreSQL computes it once, which shows if ties or the order of sums are left open.
    const bool is_shared =
        with->ctematerialized == CTEMaterializeAlways ||
        (with->ctematerialized == CTEMaterializeDefault && with->cterefcount > 1);
    append_item(list, ", ",
                psprintf("%s AS %s(%s)", definition->alias,
                         is_shared && !with->cterecursive ? "MATERIALIZED " : "", sql));
  }
  return list->len > 0
             ? psprintf("WITH %s%s ", scope->query->hasRecursive ? "RECURSIVE " : "", list->data)
             : "";
}
