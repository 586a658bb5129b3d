// IMPORT FOREIGN SCHEMA: the tables and views of a warehouse's schema or, given a path, one table
// that is named as the schema is.

#include "postgres/fdw/callbacks.h"

#include <catalog/heap.h>
#include <commands/defrem.h>
#include <foreign/foreign.h>

#include "postgres/bridge/engine.h"
#include "postgres/bridge/quoting.h"
#include "postgres/bridge/types.h"
#include "postgres/options.h"

// `options` are those of the foreign table, as SQL.
static char* create_statement(Oid server, const char* name, const char* source,
                              const char* options) {
  StringInfo columns = makeStringInfo();
  for_each(List, column, fetch_texts(server, psprintf("DESCRIBE SELECT * FROM %s", source), NIL)) {
    const char* column_name = linitial(column);
    // Such as xmin and xmax, which bounding boxes have too.
    const bool is_reserved = SystemAttributeByName(column_name) != NULL;
    const char* local_name = is_reserved ? psprintf("%s_", column_name) : column_name;
    append_item(columns, ", ",
                psprintf("%s %s OPTIONS (column_name %s)", quote_identifier(local_name),
                         declared_type_for(lsecond(column)), quote_literal_cstr(column_name)));
  }
  return psprintf("CREATE FOREIGN TABLE %s (%s) SERVER %s OPTIONS (%s)", quote_identifier(name),
                  columns->data, quote_identifier(GetForeignServer(server)->servername), options);
}

static List* import_path(ImportForeignSchemaStmt* statement, Oid server) {
  check_table_options(statement->options);
  if (find_option(statement->options, "path") == NULL) {
    raise_error(ERRCODE_FDW_OPTION_NAME_NOT_FOUND, "the options of an import must have a path");
  }
  StringInfo options = makeStringInfo();
  for_each(DefElem, option, statement->options) {
    append_item(options, ", ",
                psprintf("%s %s", option->defname, quote_literal_cstr(defGetString(option))));
  }
  return list_make1(create_statement(server, statement->remote_schema,
                                     file_source_sql(statement->options), options->data));
}

static List* import_schema(ImportForeignSchemaStmt* statement, Oid server) {
  if (statement->options != NIL) {
    return import_path(statement, server);
  }
  if (warehouse_of(server) == NULL) {
    ereport(ERROR, errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
            errmsg("server \"%s\" has no warehouse", statement->server_name),
            errhint("To import files, add OPTIONS (path '..')."));
  }
  const char* schema = statement->remote_schema;
  List* tables = fetch_texts(server, psprintf("SHOW TABLES FROM %s", quoted_name(schema)), NIL);
  // The engine takes a folder that does not exist for a warehouse that nobody has written to yet.
  if (tables == NIL) {
    ereport(
        WARNING,
        errmsg("the warehouse \"%s\" has no tables in the schema \"%s\"", warehouse_of(server),
               schema),
        errhint("Check the option \"warehouse\" of the server \"%s\".", statement->server_name));
  }
  List* statements = NIL;
  for_each(List, table, tables) {
    const char* name = linitial(table);
    if (IsImportableForeignTable(name, statement)) {
      statements = lappend(
          statements,
          create_statement(server, name, psprintf("%s.%s", quoted_name(schema), quoted_name(name)),
                           psprintf("schema %s, \"table\" %s", quote_literal_cstr(schema),
                                    quote_literal_cstr(name))));
    }
  }
  return statements;
}

void add_import_callbacks(FdwRoutine* routine) {
  routine->ImportForeignSchema = import_schema;
}
