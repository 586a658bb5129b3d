#include "postgres/translate/collation.h"

#include <catalog/pg_collation.h>
#include <catalog/pg_database.h>
#include <mb/pg_wchar.h>
#include <utils/syscache.h>
#include <utils/typcache.h>

#ifdef __GLIBC__
#include <gnu/libc-version.h>
#endif

typedef struct Locale {
  char provider;
  // Empty unless the provider is libc.
  const char* order;
  const char* characters;
} Locale;

static const char* text_in(int cache, HeapTuple row, AttrNumber column) {
  bool is_null = false;
  const Datum value = SysCacheGetAttr(cache, row, column, &is_null);
  return is_null ? "" : TextDatumGetCString(value);
}

static Locale locale_of(Oid collation) {
  const bool is_default = collation == DEFAULT_COLLATION_OID;
  const int cache = is_default ? DATABASEOID : COLLOID;
  HeapTuple row = SearchSysCache1(cache, ObjectIdGetDatum(is_default ? MyDatabaseId : collation));
  if (!HeapTupleIsValid(row)) {
    return (Locale){0, "", ""};
  }
  bool is_null = false;
  Locale locale = {
      DatumGetChar(SysCacheGetAttr(
          cache, row, is_default ? Anum_pg_database_datlocprovider : Anum_pg_collation_collprovider,
          &is_null)),
      "", ""};
  if (locale.provider == COLLPROVIDER_LIBC) {
    locale.order = text_in(
        cache, row, is_default ? Anum_pg_database_datcollate : Anum_pg_collation_collcollate);
    locale.characters =
        text_in(cache, row, is_default ? Anum_pg_database_datctype : Anum_pg_collation_collctype);
  }
  ReleaseSysCache(row);
  return locale;
}

static bool is_c(const char* name) {
  return same_text(name, "C") || same_text(name, "POSIX");
}

static bool orders_by_code_point(Locale locale) {
#ifdef COLLPROVIDER_BUILTIN
  if (locale.provider == COLLPROVIDER_BUILTIN) {
    return true;
  }
#endif
#ifdef __GLIBC__
  if (pg_strcasecmp(locale.order, "C.UTF-8") == 0 || pg_strcasecmp(locale.order, "C.utf8") == 0) {
    return strverscmp(gnu_get_libc_version(), "2.35") >= 0;
  }
#endif
  return is_c(locale.order);
}

static const char* name_of(Oid collation) {
  const char* order = locale_of(collation).order;
  return collation == DEFAULT_COLLATION_OID && *order != '\0' ? order
         : OidIsValid(collation)                              ? get_collation_name(collation)
                                                              : "undetermined";
}

void require_equality(Translator* translator, Oid type, Oid collation) {
  if (!is_comparable(type)) {
    decline(translator, "a comparison of values of type %s", format_type_be(type));
  } else if (family_of(type) == FAMILY_TEXT &&
             (!OidIsValid(collation) || !get_collation_isdeterministic(collation))) {
    decline(translator, "text is compared under the nondeterministic collation \"%s\"",
            name_of(collation));
  }
}

void require_order(Translator* translator, Oid type, Oid collation) {
  require_equality(translator, type, collation);
  if (family_of(type) != FAMILY_TEXT) {
    return;
  }
  if (!orders_by_code_point(locale_of(collation))) {
    decline(translator, "text is ordered by the locale of the collation \"%s\", not by bytes",
            name_of(collation));
  } else if (GetDatabaseEncoding() != PG_UTF8 && GetDatabaseEncoding() != PG_SQL_ASCII) {
    decline(translator, "text is ordered by its bytes in the encoding %s",
            GetDatabaseEncodingName());
  }
}

void require_ascii_case(Translator* translator, Oid collation) {
  if (!is_c(locale_of(collation).characters)) {
    decline(translator, "letter case follows the locale of the collation \"%s\"",
            name_of(collation));
  }
}

void require_characters(Translator* translator) {
  if (GetDatabaseEncoding() == PG_SQL_ASCII) {
    decline(translator, "the encoding SQL_ASCII counts bytes as characters");
  }
}

const char* sort_direction(Translator* translator, Node* key, Oid sort_operator, bool nulls_first) {
  require_order(translator, exprType(key), exprCollation(key));
  const TypeCacheEntry* type =
      lookup_type_cache(exprType(key), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
  if (sort_operator != type->lt_opr && sort_operator != type->gt_opr) {
    decline(translator, "an order by an operator other than < and >");
  }
  return psprintf("%s NULLS %s", sort_operator == type->lt_opr ? "ASC" : "DESC",
                  nulls_first ? "FIRST" : "LAST");
}
