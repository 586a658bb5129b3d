#include "postgres/options.h"

#include <access/reloptions.h>
#include <catalog/pg_attribute.h>
#include <catalog/pg_authid.h>
#include <catalog/pg_foreign_server.h>
#include <catalog/pg_foreign_table.h>
#include <catalog/pg_user_mapping.h>
#include <commands/defrem.h>
#include <foreign/foreign.h>
#include <utils/acl.h>
#include <utils/syscache.h>

#include "postgres/bridge/quoting.h"
#include "postgres/search/functions.h"

typedef struct Option {
  const char* name;
  Oid catalog;
  // The server would read whatever it names.
  bool is_location;
} Option;

// Those that begin with s3_ are settings of the engine.
static const Option known_options[] = {
    {"warehouse", ForeignServerRelationId, true},
    {"s3_endpoint", ForeignServerRelationId, true},
    {"s3_region", ForeignServerRelationId, true},
    {"s3_access_key_id", UserMappingRelationId},
    {"s3_secret_access_key", UserMappingRelationId},
    {"s3_session_token", UserMappingRelationId},
    {"schema", ForeignTableRelationId},
    {"table", ForeignTableRelationId},
    {"path", ForeignTableRelationId, true},
    {"format", ForeignTableRelationId},
    {"allow_moved_paths", ForeignTableRelationId, true},
    {"column_name", AttributeRelationId},
};

static DefElem* find_element(List* options, const char* name) {
  for_each(DefElem, option, options) {
    if (same_text(option->defname, name)) {
      return option;
    }
  }
  return NULL;
}

const char* find_option(List* options, const char* name) {
  DefElem* option = find_element(options, name);
  return option != NULL ? defGetString(option) : NULL;
}

Oid trawl_server_of(Oid relation) {
  if (get_rel_relkind(relation) != RELKIND_FOREIGN_TABLE) {
    return InvalidOid;
  }
  const ForeignServer* server = GetForeignServer(GetForeignTable(relation)->serverid);
  const Oid handler = GetForeignDataWrapper(server->fdwid)->fdwhandler;
  return is_extension_function(handler) ? server->serverid : InvalidOid;
}

const char* warehouse_of(Oid server) {
  return OidIsValid(server) ? find_option(GetForeignServer(server)->options, "warehouse") : NULL;
}

static bool has_user_mapping(Oid user, Oid server) {
  return SearchSysCacheExists2(USERMAPPINGUSERSERVER, user, server);
}

List* engine_settings_of(Oid server) {
  if (!OidIsValid(server)) {
    return NIL;
  }
  List* options = GetForeignServer(server)->options;
  if (has_user_mapping(GetUserId(), server) || has_user_mapping(InvalidOid, server)) {
    options = list_concat(options, GetUserMapping(GetUserId(), server)->options);
  }
  return list_delete_ptr(options, find_element(options, "warehouse"));
}

const char* file_source_sql(List* options) {
  const char* path = quoted_text(find_option(options, "path"));
  const char* format = find_option(options, "format");
  if (format == NULL) {
    return path;
  }
  if (same_text(format, "iceberg")) {
    DefElem* moved = find_element(options, "allow_moved_paths");
    return psprintf("iceberg_scan(%s%s)", path,
                    moved != NULL && defGetBoolean(moved) ? ", allow_moved_paths => true" : "");
  }
  if (!same_text(format, "parquet") && !same_text(format, "csv") && !same_text(format, "json")) {
    ereport(ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
            errmsg("unknown format \"%s\"", format),
            errhint("The formats are parquet, iceberg, csv and json."));
  }
  return psprintf("read_%s(%s)", format, path);
}

static const char* remote_schema(const ForeignTable* table) {
  const char* schema = find_option(table->options, "schema");
  return schema != NULL ? schema : "default";
}

static const char* remote_name(const ForeignTable* table) {
  const char* name = find_option(table->options, "table");
  return name != NULL ? name : get_rel_name(table->relid);
}

const char* source_sql(Oid relation) {
  const ForeignTable* table = GetForeignTable(relation);
  if (find_option(table->options, "path") != NULL) {
    return file_source_sql(table->options);
  }
  if (warehouse_of(table->serverid) == NULL) {
    ereport(ERROR, errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
            errmsg("foreign table \"%s\" has no path, and its server has no warehouse",
                   get_rel_name(relation)));
  }
  return psprintf("%s.%s", quoted_name(remote_schema(table)), quoted_name(remote_name(table)));
}

const char* remote_column_name(Oid relation, AttrNumber column) {
  const char* name = find_option(GetForeignColumnOptions(relation, column), "column_name");
  return name != NULL ? name : get_attname(relation, column, false);
}

static void check_option(const DefElem* given, Oid catalog) {
  StringInfo valid = makeStringInfo();
  for (const Option* option = known_options; option < known_options + lengthof(known_options);
       ++option) {
    if (option->catalog != catalog) {
      continue;
    }
    if (!same_text(option->name, given->defname)) {
      append_item(valid, ", ", option->name);
    } else if (option->is_location && !has_privs_of_role(GetUserId(), ROLE_PG_READ_SERVER_FILES)) {
      ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
              errmsg("permission denied to set the option \"%s\"", option->name),
              errdetail("Only roles with the privileges of pg_read_server_files may name a path "
                        "or a URL."));
    } else {
      return;
    }
  }
  ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
          errmsg("invalid option \"%s\"", given->defname),
          errhint("Valid options here: %s.", valid->len > 0 ? valid->data : "none"));
}

static void check_options(List* options, Oid catalog) {
  for_each(DefElem, option, options) {
    check_option(option, catalog);
    // It would start at the server's data directory.
    if ((same_text(option->defname, "path") || same_text(option->defname, "warehouse")) &&
        !is_absolute_path(defGetString(option)) && strstr(defGetString(option), "://") == NULL) {
      raise_error(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE, "the %s \"%s\" is not absolute",
                  option->defname, defGetString(option));
    }
  }
}

void check_table_options(List* options) {
  check_options(options, ForeignTableRelationId);
  const bool has_path = find_option(options, "path") != NULL;
  for_each(DefElem, option, options) {
    const bool is_name =
        same_text(option->defname, "schema") || same_text(option->defname, "table");
    if (is_name == has_path) {
      raise_error(ERRCODE_FDW_INVALID_OPTION_NAME, "the option \"%s\" %s \"path\"", option->defname,
                  is_name ? "does not go with" : "needs");
    }
  }
  if (has_path) {
    file_source_sql(options);
  }
}

PGDLLEXPORT PG_FUNCTION_INFO_V1(trawl_validator);
PGDLLEXPORT Datum trawl_validator(PG_FUNCTION_ARGS) {
  List* options = untransformRelOptions(PG_GETARG_DATUM(0));
  if (PG_GETARG_OID(1) == ForeignTableRelationId) {
    check_table_options(options);
  } else {
    check_options(options, PG_GETARG_OID(1));
  }
  PG_RETURN_VOID();
}
