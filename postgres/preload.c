#include "postgres/preload.h"

#include "postgres/server.h"

#include <catalog/objectaccess.h>
#include <catalog/pg_db_role_setting.h>
#include <catalog/pg_extension.h>
#include <commands/extension.h>
#include <executor/spi.h>
#include <utils/guc.h>
#include <utils/varlena.h>

static const char setting[] = "session_preload_libraries";
static const char library[] = "trawl";

static object_access_hook_type next_object_access_hook;

// The libraries of a setting's value, as String nodes.
static List* libraries_in(const char* value) {
  List* names = NIL;
  List* libraries = NIL;
  if (value != NULL && SplitDirectoriesString(pstrdup(value), ',', &names)) {
    for_each(char, name, names) {
      libraries = lappend(libraries, makeString(name));
    }
  }
  return libraries;
}

static bool is_among(List* libraries) {
  return list_member(libraries, makeString(pstrdup(library)));
}

// The database's own value if it has one, and else the server's.
static List* preloaded_libraries(void) {
  SPI_connect();
  SPI_execute(psprintf("SELECT option_value FROM pg_catalog.pg_db_role_setting, "
                       "pg_catalog.pg_options_to_table(setconfig) "
                       "WHERE setdatabase OPERATOR(pg_catalog.=) %u "
                       "AND setrole OPERATOR(pg_catalog.=) 0 "
                       "AND option_name OPERATOR(pg_catalog.=) '%s'",
                       MyDatabaseId, setting),
              false, 1);
  const char* value = SPI_processed > 0
                          ? SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1)
                          : GetConfigOption(setting, false, false);
  char* kept = SPI_palloc(strlen(value) + 1);
  strcpy(kept, value);
  SPI_finish();
  return libraries_in(kept);
}

static void preload(List* libraries) {
  VariableSetStmt* set = makeNode(VariableSetStmt);
  set->kind = libraries == NIL ? VAR_RESET : VAR_SET_VALUE;
  set->name = pstrdup(setting);
  for_each(String, name, libraries) {
    A_Const* value = makeNode(A_Const);
    value->val.sval = *name;
    set->args = lappend(set->args, value);
  }
  AlterSetting(MyDatabaseId, InvalidOid, set);
}

PGDLLEXPORT PG_FUNCTION_INFO_V1(trawl_preload);
PGDLLEXPORT Datum trawl_preload(PG_FUNCTION_ARGS) {
  List* libraries = preloaded_libraries();
  if (!is_among(libraries) && !is_among(libraries_in(shared_preload_libraries_string))) {
    preload(lappend(libraries, makeString(pstrdup(library))));
  }
  PG_RETURN_VOID();
}

static void on_object_access(ObjectAccessType access, Oid catalog, Oid object, int part,
                             void* details) {
  if (next_object_access_hook != NULL) {
    next_object_access_hook(access, catalog, object, part, details);
  }
  if (access == OAT_DROP && catalog == ExtensionRelationId &&
      object == get_extension_oid("trawl", true) && superuser()) {
    List* libraries = preloaded_libraries();
    if (is_among(libraries)) {
      preload(list_delete(libraries, makeString(pstrdup(library))));
    }
  }
}

void install_preload_removal(void) {
  next_object_access_hook = object_access_hook;
  object_access_hook = on_object_access;
}
