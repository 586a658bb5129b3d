#include "postgres/translate/translator.h"

#include "postgres/bridge/quoting.h"
#include "postgres/translate/numeric.h"

#define format_arguments(out, last)                                  \
  for (int needed = 1; needed > 0; enlargeStringInfo(out, needed)) { \
    va_list arguments;                                               \
    va_start(arguments, last);                                       \
    needed = appendStringInfoVA(out, last, arguments);               \
    va_end(arguments);                                               \
  }

Fragment decline(Translator* translator, const char* format, ...) {
  if (translator->objection == NULL) {
    StringInfo reason = makeStringInfo();
    format_arguments(reason, format);
    translator->objection = reason->data;
  }
  return (Fragment){"NULL", UNKNOWNOID};
}

Fragment make_fragment(Oid type, const char* format, ...) {
  StringInfo sql = makeStringInfo();
  format_arguments(sql, format);
  return (Fragment){sql->data, type};
}

const char* make_name(Translator* translator, const char* stem) {
  return quoted_name(psprintf("%s_%d", stem, ++translator->name_count));
}

Fragment* translate_all(Translator* translator, List* nodes) {
  Fragment* fragments = palloc(sizeof(Fragment) * list_length(nodes));
  for_each(Node, node, nodes) {
    fragments[index_of(node)] = translate_expr(translator, node);
  }
  return fragments;
}

const char* list_sql(const Fragment* fragments, int count) {
  StringInfo list = makeStringInfo();
  for (int i = 0; i < count; ++i) {
    append_item(list, ", ", fragments[i].sql);
  }
  return list->data;
}

const char* translate_list(Translator* translator, List* nodes) {
  return list_sql(translate_all(translator, nodes), list_length(nodes));
}

Fragment convert(Translator* translator, Fragment fragment, Oid type) {
  const Family from = family_of(fragment.type);
  const Family to = family_of(type);
  if (fragment.type == type || (from == FAMILY_TEXT && to == FAMILY_TEXT)) {
    fragment.type = type;
    return fragment;
  }
  if (from == FAMILY_INTEGER && to == FAMILY_NUMERIC) {
    return integer_as_numeric(fragment);
  }
  const bool is_number = from == FAMILY_INTEGER || from == FAMILY_FLOAT || from == FAMILY_NUMERIC;
  if ((is_number && (to == FAMILY_INTEGER || to == FAMILY_FLOAT)) ||
      (from == FAMILY_DATE && to == FAMILY_TIMESTAMP)) {
    return make_fragment(type, "CAST(%s AS %s)", fragment.sql, engine_type_name(type));
  }
  return decline(translator, "the cast from %s to %s", format_type_be(fragment.type),
                 format_type_be(type));
}
