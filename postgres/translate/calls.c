#include "postgres/translate/calls.h"

#include <access/transam.h>
#include <utils/fmgroids.h>
#include <utils/regproc.h>

#include "postgres/bridge/quoting.h"
#include "postgres/search/functions.h"
#include "postgres/translate/collation.h"
#include "postgres/translate/numeric.h"
#include "postgres/translate/search.h"

// What must hold for a call to mean the same.
typedef enum Need {
  NEEDS_UTC = 1,
  NEEDS_CHARACTERS = 2,  // it counts them
  NEEDS_ASCII_CASE = 4,
  NEEDS_EQUALITY = 8,  // of text
} Need;

typedef struct Allowed {
  const char* names;
  const char* signatures;
  // Without one, the call is spelled as in PostgreSQL.
  const char* pattern;
  int needs;
} Allowed;

#define UPPER "'ABCDEFGHIJKLMNOPQRSTUVWXYZ'"
#define LOWER "'abcdefghijklmnopqrstuvwxyz'"
#define LOWERED(text) "translate(" text ", " UPPER ", " LOWER ")"

static const Allowed allowed_calls[] = {
    {"+", "i f n ii ff nn di id dv vd sv vs vv hv"},
    {"-", "i f n v ii ff nn di dd dv ss zz sv vv hv"},
    {"+ -", "zv vz", NULL, NEEDS_UTC},
    {"*", "ii ff nn"},
    {"/", "ii ff"},
    {"% mod", "ii nn"},
    {"& | #", "ii"},
    {"abs", "i f n"},
    {"round trunc floor ceil ceiling", "f n ni"},
    {"sqrt", "f"},

    {"int2", "i f n", "CAST({0} AS SMALLINT)"},
    {"int4", "i f n b", "CAST({0} AS INTEGER)"},
    {"int8", "i f n", "CAST({0} AS BIGINT)"},
    {"float4", "i f", "CAST({0} AS REAL)"},
    {"float8", "i f n", "CAST({0} AS DOUBLE)"},
    {"numeric", "i ni"},
    {"text", "b", "CAST({0} AS TEXT)"},
    {"date", "s", "CAST({0} AS DATE)"},
    {"date", "z", "CAST({0} AS DATE)", NEEDS_UTC},
    {"timestamp", "d", "CAST({0} AS TIMESTAMP)"},
    {"timestamp", "z", "CAST({0} AS TIMESTAMP)", NEEDS_UTC},
    {"timestamptz", "d s", "CAST({0} AS TIMESTAMPTZ)", NEEDS_UTC},

    {"||", "tt"},
    {"~~ !~~", "tt", NULL, NEEDS_EQUALITY},
    {"~~*", "tt", "(" LOWERED("{0}") " ~~ " LOWERED("{1}") ")", NEEDS_ASCII_CASE},
    {"!~~*", "tt", "(" LOWERED("{0}") " !~~ " LOWERED("{1}") ")", NEEDS_ASCII_CASE},
    {"lower", "t", LOWERED("{0}"), NEEDS_ASCII_CASE},
    {"upper", "t", "translate({0}, " LOWER ", " UPPER ")", NEEDS_ASCII_CASE},
    {"length char_length character_length reverse", "t", NULL, NEEDS_CHARACTERS},
    {"length octet_length", "y"},
    {"substring substr", "ti tii", NULL, NEEDS_CHARACTERS},
    {"left right", "ti", NULL, NEEDS_CHARACTERS},
    {"strpos position", "tt", "strpos({0}, {1})", NEEDS_CHARACTERS | NEEDS_EQUALITY},
    {"starts_with ^@", "tt", NULL, NEEDS_EQUALITY},
    {"btrim ltrim rtrim", "t tt", NULL, NEEDS_CHARACTERS},
    {"replace", "ttt", NULL, NEEDS_EQUALITY},
    {"split_part", "tti", NULL, NEEDS_EQUALITY},

    {"extract date_part", "td ts"},
    {"date_trunc", "ts"},
    {"extract date_part date_trunc", "tz", NULL, NEEDS_UTC},

    {"&& @> <@", "aa", NULL, NEEDS_EQUALITY},
    {"cardinality", "a"},
};

static const char comparisons[] = "= <> < <= > >=";
static const char truncation_units[] = "year quarter month week day hour minute second";
static const char whole_fields[] = "year quarter month week day hour minute dow isodow doy isoyear";

bool has_word(const char* words, const char* word) {
  return strchr(word, ' ') == NULL && strstr(psprintf(" %s ", words), psprintf(" %s ", word));
}

const char* signature_of(const Fragment* arguments, int count) {
  char* signature = palloc0(count + 1);
  for (int i = 0; i < count; ++i) {
    signature[i] = (char)family_of(arguments[i].type);
  }
  return signature;
}

const char* fill_pattern(const char* pattern, const Fragment* arguments) {
  StringInfo sql = makeStringInfo();
  for (const char* at = pattern; *at != '\0'; ++at) {
    if (*at == '{') {
      appendStringInfoString(sql, arguments[at[1] - '0'].sql);
      at += 2;
    } else {
      appendStringInfoChar(sql, *at);
    }
  }
  return sql->data;
}

void require_utc(Translator* translator) {
  translator->remote.needs_utc = true;
  if (!session_is_in_utc()) {
    decline(translator, "an expression depends on the time zone, which is not UTC");
  }
}

const char* comparison_operator(Translator* translator, Oid compare, Oid left, Oid right,
                                Oid collation) {
  const char* name = get_opname(compare);
  if (compare >= FirstGenbkiObjectId || !has_word(comparisons, name) || !is_comparable(left) ||
      !is_comparable(right)) {
    return decline(translator, "the operator %s", format_operator(compare)).sql;
  }
  if (has_word("= <>", name)) {
    require_equality(translator, left, collation);
  } else {
    require_order(translator, left, collation);
  }
  if ((left == TIMESTAMPTZOID) != (right == TIMESTAMPTZOID)) {
    require_utc(translator);
  }
  return name;
}

static void require(Translator* translator, int needs, Oid collation) {
  if (needs & NEEDS_UTC) {
    require_utc(translator);
  }
  if (needs & NEEDS_CHARACTERS) {
    require_characters(translator);
  }
  if (needs & NEEDS_ASCII_CASE) {
    require_ascii_case(translator, collation);
  }
  if ((needs & NEEDS_EQUALITY) && OidIsValid(collation)) {
    require_equality(translator, TEXTOID, collation);
  }
}

// NULL unless it is a constant.
static const char* known_text(Fragment value) {
  return value.constant != NULL && !value.constant->constisnull
             ? TextDatumGetCString(value.constant->constvalue)
             : NULL;
}

static Fragment time_field(Translator* translator, const char* name, Oid type,
                           const Fragment* arguments) {
  char* field = unconstify(char*, known_text(arguments[0]));
  for (char* letter = field; letter != NULL && *letter != '\0'; ++letter) {
    *letter = (char)pg_ascii_tolower(*letter);
  }
  const bool is_truncation = same_text(name, "date_trunc");
  if (field == NULL || !has_word(is_truncation ? truncation_units : whole_fields, field) ||
      (arguments[1].type == DATEOID && has_word("hour minute", field))) {
    return decline(translator, "%s() of the field %s", name,
                   field != NULL ? field : "that is not a constant");
  }
  if (type == NUMERICOID) {
    return decimal_fragment(
        psprintf("CAST(extract(%s FROM %s) AS DECIMAL(9, 0))", field, arguments[1].sql), 9, 0);
  }
  return make_fragment(type, "%s(%s, %s)", name, quoted_text(field), arguments[1].sql);
}

static const char* spell_call(const char* name, bool is_operator, const Fragment* arguments,
                              int count) {
  if (is_operator) {
    return count == 1 ? psprintf("(%s %s)", name, arguments[0].sql)
                      : psprintf("(%s %s %s)", arguments[0].sql, name, arguments[1].sql);
  }
  return psprintf("%s(%s)", name, list_sql(arguments, count));
}

static const Allowed* find_allowed(const char* name, const char* signature) {
  for (size_t i = 0; i < lengthof(allowed_calls); ++i) {
    if (has_word(allowed_calls[i].names, name) &&
        has_word(allowed_calls[i].signatures, signature)) {
      return &allowed_calls[i];
    }
  }
  return NULL;
}

static Fragment decline_call(Translator* translator, Node* call, Oid function) {
  if (function == F_NUMERIC_DIV) {
    return decline(translator, "numeric precision: a division of numerics");
  }
  return IsA(call, OpExpr)
             ? decline(translator, "the operator %s", format_operator(((OpExpr*)call)->opno))
             : decline(translator, "the function %s", format_procedure(function));
}

Fragment translate_call(Translator* translator, Node* call) {
  const Oid function = function_of(call);
  if (search_function_of(call) != NULL) {
    return translate_search_call(translator, call);
  }
  if (function >= FirstGenbkiObjectId) {
    return decline_call(translator, call, function);
  }
  const bool is_operator = IsA(call, OpExpr);
  const char* name = is_operator ? get_opname(((OpExpr*)call)->opno) : get_func_name(function);
  const int count = list_length(arguments_of(call));
  const Fragment* arguments = translate_all(translator, arguments_of(call));
  const Oid collation = exprInputCollation(call);
  const Oid type = exprType(call);

  if (is_operator && count == 2 && has_word(comparisons, name)) {
    name = comparison_operator(translator, ((OpExpr*)call)->opno, arguments[0].type,
                               arguments[1].type, collation);
    return (Fragment){spell_call(name, true, arguments, count), type};
  }
  const Allowed* allowed = find_allowed(name, signature_of(arguments, count));
  if (allowed == NULL || family_of(type) == FAMILY_OPAQUE) {
    return decline_call(translator, call, function);
  }
  require(translator, allowed->needs, collation);
  if (strstr(name, "~~") != NULL &&
      (known_text(arguments[1]) == NULL || strchr(known_text(arguments[1]), '_') != NULL)) {
    require_characters(translator);
  }
  if (has_word("extract date_part date_trunc", name)) {
    return time_field(translator, name, type, arguments);
  }
  const char* sql = allowed->pattern != NULL ? fill_pattern(allowed->pattern, arguments)
                                             : spell_call(name, is_operator, arguments, count);
  return type == NUMERICOID ? numeric_call(translator, name, sql, arguments, count)
                            : (Fragment){sql, type};
}
