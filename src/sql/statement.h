// The syntax tree of statements.

#pragma once

#include "sql/syntax.h"

namespace trawl::syntax {

struct Statement;

// What CREATE does when the name is taken.
enum class OnConflict : uint8_t { Fail, Replace, Ignore };

struct ColumnDefinition {
  Name name;
  TypeName type;
  bool not_null = false;
};

struct CreateTable {
  QualifiedName name;
  OnConflict on_conflict = OnConflict::Fail;
  bool temporary = false;
  std::vector<ColumnDefinition> columns;  // empty if there is a query
  std::vector<Name> column_aliases;       // CREATE TABLE t (a, b) AS ..
  QueryPtr query;                         // may be null
};

struct CreateView {
  QualifiedName name;
  OnConflict on_conflict = OnConflict::Fail;
  bool temporary = false;
  std::vector<Name> column_aliases;
  QueryPtr query;
  std::string sql;  // the text of `query`
};

struct Insert {
  QualifiedName table;
  std::vector<Name> columns;  // empty for all
  QueryPtr query;
};

struct Drop {
  enum class Kind : uint8_t { Table, View };
  Kind kind;
  std::vector<QualifiedName> names;
  bool if_exists = false;
  bool cascade = false;
};

// `format parquet`, `delimiter = ';'`, `header`
struct Option {
  Name name;          // in lower case
  std::string value;  // a word, string or number; "true" if none was written
};

// `COPY t (a, b) TO ..` is parsed as `COPY (SELECT a, b FROM t) TO ..`.
struct CopyTo {
  QueryPtr query;
  std::string path;
  std::vector<Option> options;
};

// `SET TIME ZONE x` sets "timezone". `SET name = DEFAULT` is parsed as a Reset.
struct Set {
  Name name;          // in lower case
  std::string value;  // words, strings or numbers, with commas between them
};

struct Reset {
  std::optional<Name> name;  // none for RESET ALL
};

struct Show {
  std::optional<Name> name;  // none for SHOW ALL
};

struct ShowTables {};

// `DESCRIBE t` is parsed as `DESCRIBE SELECT * FROM t`.
struct Describe {
  QueryPtr query;
};

struct Explain {
  bool analyze = false;
  std::unique_ptr<Statement> statement;  // a query, CREATE TABLE AS, INSERT or COPY
};

struct Statement {
  using Node = std::variant<QueryPtr, CreateTable, CreateView, Insert, Drop, CopyTo, Set, Reset,
                            Show, ShowTables, Describe, Explain>;
  Node node;
  size_t parameter_count = 0;  // the highest `$n`, or the number of `?`
};

}  // namespace trawl::syntax
