#include "postgres/translate/numeric.h"

// Ten trillion rows.
enum { DIGITS_OF_A_ROW_COUNT = 13 };
// Where a result keeps fewer, overflow is to be expected.
enum { LEAST_WHOLE_DIGITS = 18 };

Fragment decimal_fragment(const char* sql, int precision, int scale) {
  return (Fragment){sql, NUMERICOID, .whole_digits = precision - scale, .scale = scale};
}

bool decode_numeric_typmod(int32 typmod, int* precision, int* scale) {
  *precision = (typmod - VARHDRSZ) >> 16;
  *scale = (typmod - VARHDRSZ) & 0xffff;  // a negative one comes out above any precision
  return typmod >= VARHDRSZ && *precision <= MOST_DECIMAL_DIGITS && *scale <= *precision;
}

Fragment numeric_parameter(const char* sql) {
  Fragment number = decimal_fragment(sql, MOST_DECIMAL_DIGITS, 0);
  number.scale_kind = SCALE_COMPUTED;
  number.shown_scale = psprintf("length(split_part(CAST(%s AS TEXT), '.', 2))", sql);
  return number;
}

static int digits_of_integer(Oid type) {
  return type == INT2OID ? 5 : type == INT4OID ? 10 : 19;
}

Fragment integer_as_numeric(Fragment integer) {
  const int digits = digits_of_integer(integer.type);
  return decimal_fragment(psprintf("CAST(%s AS DECIMAL(%d, 0))", integer.sql, digits), digits, 0);
}

const char* scale_sql(Fragment number) {
  return number.scale_kind == SCALE_COMPUTED ? number.shown_scale : psprintf("%d", number.scale);
}

Fragment with_any_scale(Fragment number) {
  if (number.scale_kind == SCALE_COMPUTED) {
    number.scale_kind = SCALE_LOST;
  }
  return number;
}

static Fragment checked(Translator* translator, Fragment number) {
  if (number.whole_digits + number.scale <= MOST_DECIMAL_DIGITS) {
    return number;
  }
  if (MOST_DECIMAL_DIGITS - number.scale < LEAST_WHOLE_DIGITS) {
    return decline(translator, "numeric precision: a result of scale %d may need %d digits",
                   number.scale, number.whole_digits + number.scale);
  }
  translator->remote.may_overflow = true;
  number.whole_digits = MOST_DECIMAL_DIGITS - number.scale;
  return number;
}

Fragment one_of(Translator* translator, const char* sql, Oid type, const Fragment* choices,
                int count) {
  Fragment result = {sql, type};
  for (int i = 0; i < count; ++i) {
    if (family_of(choices[i].type) == FAMILY_OPAQUE) {
      return decline(translator, "a choice among values of type %s", format_type_be(type));
    }
  }
  if (type != NUMERICOID) {
    return result;
  }
  const Fragment* last = NULL;
  bool has_parameter = false;
  for (const Fragment* choice = choices; choice < choices + count; ++choice) {
    if (choice->constant != NULL && choice->constant->constisnull) {
      continue;
    }
    if (choice->scale_kind != SCALE_FIXED || (last != NULL && last->scale != choice->scale)) {
      result.scale_kind = SCALE_LOST;
    }
    has_parameter |= choice->whole_digits == MOST_DECIMAL_DIGITS;
    result.whole_digits = Max(result.whole_digits, choice->whole_digits);
    result.scale = Max(result.scale, choice->scale);
    last = choice;
  }
  translator->remote.may_overflow |= has_parameter;
  return checked(translator, result);
}

static Fragment binary(Translator* translator, const char* name, const char* sql, Fragment left,
                       Fragment right) {
  const bool is_product = same_text(name, "*");
  Fragment result = {sql, NUMERICOID, .scale_kind = Max(left.scale_kind, right.scale_kind)};
  result.scale = is_product ? left.scale + right.scale : Max(left.scale, right.scale);
  result.whole_digits = is_product ? left.whole_digits + right.whole_digits
                                   : Max(left.whole_digits, right.whole_digits) + 1;
  if (result.scale_kind == SCALE_COMPUTED) {
    result.shown_scale =
        psprintf(is_product ? "(%s + %s)" : "greatest(%s, %s)", scale_sql(left), scale_sql(right));
  }
  return checked(translator, result);
}

static const Const* known_integer(Fragment argument) {
  return argument.constant != NULL && !argument.constant->constisnull ? argument.constant : NULL;
}

static Fragment rounded(Translator* translator, const char* sql, const Fragment* arguments,
                        int count) {
  const Const* given = count == 2 ? known_integer(arguments[1]) : NULL;
  const int scale = given != NULL ? DatumGetInt32(given->constvalue) : 0;
  if (count == 2 && (given == NULL || scale < 0 || scale > MOST_DECIMAL_DIGITS)) {
    return decline(translator, "numeric precision: rounding to other than 0 to 38 constant digits");
  }
  const Fragment result =
      checked(translator, decimal_fragment(sql, arguments[0].whole_digits + 1 + scale, scale));
  const int precision = result.whole_digits + scale;
  return decimal_fragment(psprintf("CAST(%s AS DECIMAL(%d, %d))", sql, Max(precision, 1), scale),
                          precision, scale);
}

static Fragment with_typmod(Translator* translator, Fragment number, Fragment typmod) {
  int precision = 0;
  int scale = 0;
  if (known_integer(typmod) == NULL ||
      !decode_numeric_typmod(DatumGetInt32(typmod.constant->constvalue), &precision, &scale)) {
    return decline(translator, "numeric precision: a cast to over 38 digits or a negative scale");
  }
  return decimal_fragment(psprintf("CAST(%s AS DECIMAL(%d, %d))", number.sql, precision, scale),
                          precision, scale);
}

Fragment numeric_call(Translator* translator, const char* name, const char* sql,
                      const Fragment* arguments, int count) {
  if (same_text(name, "numeric")) {
    return count == 1 ? integer_as_numeric(arguments[0])
                      : with_typmod(translator, arguments[0], arguments[1]);
  }
  if (same_text(name, "round") || same_text(name, "trunc") || same_text(name, "floor") ||
      strncmp(name, "ceil", 4) == 0) {
    return rounded(translator, sql, arguments, count);
  }
  if (count == 2) {
    return binary(translator, name, sql, arguments[0], arguments[1]);
  }
  Fragment result = arguments[0];
  result.sql = sql;
  result.constant = NULL;
  return result;
}

Fragment exact_sum(Translator* translator, const char* sql, Fragment argument,
                   const char* clauses) {
  Fragment sum = argument.type == NUMERICOID ? argument : integer_as_numeric(argument);
  if (sum.scale_kind == SCALE_COMPUTED) {
    sum.shown_scale = psprintf("max(CASE WHEN %s IS NOT NULL THEN %s END)%s", argument.sql,
                               argument.shown_scale, clauses);
  }
  sum.sql = sql;
  sum.constant = NULL;
  sum.whole_digits += DIGITS_OF_A_ROW_COUNT;
  return checked(translator, sum);
}
