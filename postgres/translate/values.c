#include "postgres/translate/values.h"

#include <nodes/pathnodes.h>

#include "postgres/bridge/quoting.h"
#include "postgres/translate/conditional.h"
#include "postgres/translate/numeric.h"

typedef struct Search {
  Index scanned_table;
  // Within an expression that gives CaseTestExpr its meaning.
  bool has_case_operand;
} Search;

static bool varies_by_row(Node* node, Search* search) {
  if (node == NULL) {
    return false;
  }
  const int scanned = (int)search->scanned_table;
  switch (nodeTag(node)) {
    case T_Var:
      return scanned == 0 || ((Var*)node)->varno == scanned;
    case T_PlaceHolderVar:
      return bms_is_member(scanned, ((PlaceHolderVar*)node)->phrels);
    case T_Param:
      return ((Param*)node)->paramkind != PARAM_EXTERN && ((Param*)node)->paramkind != PARAM_EXEC;
    case T_CaseTestExpr:
      return !search->has_case_operand;
    case T_Aggref:
    case T_GroupingFunc:
    case T_WindowFunc:
    case T_SubLink:
    case T_SubPlan:
    case T_AlternativeSubPlan:
    case T_CurrentOfExpr:
      return true;
    default: {
      Search inner = *search;
      inner.has_case_operand |=
          IsA(node, ArrayCoerceExpr) || (IsA(node, CaseExpr) && ((CaseExpr*)node)->arg != NULL);
      return expression_tree_walker(node, varies_by_row, &inner);
    }
  }
}

bool is_value(const Translator* translator, Node* node) {
  Search search = {translator->scanned_table};
  return !varies_by_row(node, &search) && !contain_volatile_functions(node) &&
         !expression_returns_set(node);
}

static Fragment literal(Oid type, const char* text) {
  if (type == NUMERICOID) {
    int whole = 0;
    int scale = 0;
    count_digits(text, &whole, &scale);
    return decimal_fragment(
        psprintf("CAST('%s' AS DECIMAL(%d, %d))", text, Max(whole + scale, 1), scale),
        whole + scale, scale);
  }
  if (type == INT4OID && *text != '-') {
    return (Fragment){text, type};
  }
  return make_fragment(type, "CAST(%s AS %s)", quoted_text(text), engine_type_name(type));
}

Fragment translate_constant(Translator* translator, const Const* constant) {
  const Oid type = constant->consttype;
  if (family_of(type) == FAMILY_OPAQUE) {
    return decline(translator, "a constant of type %s", format_type_be(type));
  }
  Fragment fragment = make_fragment(type, "CAST(NULL AS %s)",
                                    type == NUMERICOID ? "DECIMAL(1, 0)" : engine_type_name(type));
  if (!constant->constisnull) {
    const char* text = value_text(type, constant->constvalue);
    if (text == NULL) {
      return type == NUMERICOID
                 ? decline(translator, "numeric precision: a constant that 38 digits do not hold")
                 : decline(translator, "a constant that Trawl's %s does not hold",
                           engine_type_name(type));
    }
    fragment = literal(type, text);
  }
  fragment.constant = constant;
  return fragment;
}

void guard_values(Translator* translator, Expr* test) {
  if (is_value(translator, (Node*)test)) {
    translator->guards = lappend(list_copy(translator->guards), test);
  }
}

// NULL unless all guards hold.
static Node* guarded(const Translator* translator, Node* value) {
  if (translator->guards == NIL || IsA(value, Param) || IsA(value, Var)) {
    return value;
  }
  return only_if(make_ands_explicit(copyObject(translator->guards)), value);
}

// Equal expressions must be spelled alike, or they would not match a key of GROUP BY.
static int place_among_values(Translator* translator, Node* node) {
  List** values = &translator->remote.values;
  const Param* parameter = IsA(node, Param) ? (Param*)node : NULL;
  // A driver may send a list of tens of thousands, and the search would be quadratic.
  if (parameter != NULL && parameter->paramkind == PARAM_EXTERN &&
      parameter->paramid > translator->highest_parameter) {
    translator->highest_parameter = parameter->paramid;
  } else {
    for_each(Node, value, *values) {
      if (equal(value, node)) {
        return index_of(value);
      }
    }
  }
  *values = lappend(*values, node);
  return list_length(*values) - 1;
}

Fragment translate_value(Translator* translator, Node* node) {
  const Oid type = exprType(node);
  if (family_of(type) == FAMILY_OPAQUE) {
    return decline(translator, "a value of type %s", format_type_be(type));
  }
  const int place = place_among_values(translator, guarded(translator, node));
  const char* sql = psprintf("CAST($%d AS %s)", place + 1, engine_type_name(type));
  return type == NUMERICOID ? numeric_parameter(sql) : (Fragment){sql, type};
}
