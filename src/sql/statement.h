// The syntax tree of statements.

#pragma once

#include "sql/syntax.h"

namespace trawl::syntax {

struct Statement;

// What CREATE does when the name is taken.
enum class OnConflict : uint8_t { Fail, Replace, Ignore };

// `format parquet`, `delimiter = ';'`, `header`, `'write.target-file-size-bytes' = 1000`
struct Option {
  Name name;          // in lower case, unless it was a string
  std::string value;  // a word, string or number; "true" if none was written
};

struct DefaultValue {
  ExprPtr expr;
  std::string sql;  // the text of `expr`
};

struct ColumnDefinition {
  Name name;
  TypeName type;
  bool not_null = false;
  std::optional<DefaultValue> default_value;
};

// `region`, `day(ts)`, `bucket(16, id)` or `bucket(id, 16)`
struct PartitionTerm {
  Name transform;  // in lower case; "identity" for a bare column
  QualifiedName column;
  std::optional<int64_t> parameter;
};

// PRIMARY KEY or UNIQUE, written after a column or by itself.
struct KeyConstraint {
  std::vector<Name> columns;
  bool is_primary = false;
  bool is_enforced = true;
  size_t offset = 0;
};

struct CreateTable {
  QualifiedName name;
  OnConflict on_conflict = OnConflict::Fail;
  bool temporary = false;
  std::vector<ColumnDefinition> columns;  // empty if there is a query
  std::vector<Name> column_aliases;       // CREATE TABLE t (a, b) AS ..
  QueryPtr query;                         // may be null
  std::vector<PartitionTerm> partitioned_by;
  std::vector<Option> options;
  std::vector<KeyConstraint> keys;
};

struct CreateExternalTable {
  QualifiedName name;
  OnConflict on_conflict = OnConflict::Fail;
  bool temporary = false;
  std::string location;
  std::vector<Option> options;
};

struct CreateIndex {
  std::optional<Name> name;
  OnConflict on_conflict = OnConflict::Fail;
  QualifiedName table;
  Name method;  // in lower case; "btree" if there is no USING
  std::vector<Name> columns;
  std::vector<Option> options;
};

// `REINDEX TABLE t` or `REINDEX INDEX i`
struct Reindex {
  enum class Kind : uint8_t { Table, Index };
  Kind kind;
  QualifiedName name;
};

struct DropIndex {
  std::vector<QualifiedName> names;
  bool if_exists = false;
};

struct CreateSchema {
  QualifiedName name;
  OnConflict on_conflict = OnConflict::Fail;
};

// A column's name has several parts where it is a struct's field.
namespace alter {

struct AddColumn {
  std::vector<std::string> parent;
  ColumnDefinition column;
  bool if_not_exists = false;
};

struct DropColumn {
  QualifiedName column;
  bool if_exists = false;
};

struct RenameColumn {
  QualifiedName column;
  Name new_name;
};

struct SetType {
  QualifiedName column;
  TypeName type;
};

// SET NOT NULL or DROP NOT NULL
struct SetNotNull {
  QualifiedName column;
  bool not_null;
};

struct SetDefault {
  QualifiedName column;
  std::optional<DefaultValue> value;  // none for DROP DEFAULT
};

struct RenameTable {
  QualifiedName new_name;
};

// `SET PARTITIONED BY (..)`
struct SetPartitioning {
  std::vector<PartitionTerm> terms;
};

// `SET (name = value, ..)`
struct SetOptions {
  std::vector<Option> options;
};

// `RESET (name, ..)`
struct ResetOptions {
  std::vector<Name> names;
};

using Action = std::variant<AddColumn, DropColumn, RenameColumn, SetType, SetNotNull, SetDefault,
                            RenameTable, SetPartitioning, SetOptions, ResetOptions>;

}  // namespace alter

struct AlterTable {
  QualifiedName name;
  bool if_exists = false;
  std::vector<alter::Action> actions;  // a RenameTable stands alone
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
  QueryPtr query;             // DEFAULT VALUES is a VALUES of one row with nothing in it
  bool by_name = false;
};

// The table whose rows a statement changes.
struct Target {
  QualifiedName name;
  std::optional<Name> alias;
};

// `a = 1`, `(a, b) = (1, 2)` or `(a, b) = (SELECT ..)`
struct Assignment {
  std::vector<Name> columns;
  ExprPtr value;
};

struct Update {
  std::vector<CommonTable> with;
  Target target;
  std::vector<Assignment> assignments;
  std::vector<FromItemPtr> from;
  ExprPtr where;  // may be null
};

// Also TRUNCATE.
struct DeleteFrom {
  std::vector<CommonTable> with;
  Target target;
  std::vector<FromItemPtr> from;  // USING
  ExprPtr where;                  // may be null
  bool is_truncate = false;
};

struct MergeClause {
  enum class When : uint8_t { Matched, NotMatchedByTarget, NotMatchedBySource };
  enum class Action : uint8_t { Update, Delete, Insert, Nothing };
  When when;
  ExprPtr condition;  // may be null
  Action action;
  bool star = false;                    // `UPDATE SET *` or `INSERT *`: the source's, by name
  std::vector<Assignment> assignments;  // of an Update
  std::vector<Name> columns;            // of an Insert; empty for all
  std::vector<ExprPtr> values;          // of an Insert; empty for DEFAULT VALUES
  size_t offset = 0;
};

struct Merge {
  std::vector<CommonTable> with;
  Target target;
  FromItemPtr source;
  ExprPtr on;
  std::vector<MergeClause> clauses;
};

// `OPTIMIZE [TABLE] t [WITH (..)]`
struct Optimize {
  QualifiedName table;
  std::vector<Option> options;
};

// `CALL expire_snapshots('t', older_than => ..)`
struct CallProcedure {
  QualifiedName name;
  std::vector<Argument> arguments;
};

struct Attach {
  std::string uri;
  Name name;
  OnConflict on_conflict = OnConflict::Fail;
  std::vector<Option> options;
};

struct Detach {
  Name name;
  bool if_exists = false;
};

// `USE schema`, `USE catalog` or `USE catalog.schema`
struct Use {
  QualifiedName name;
};

// BEGIN or START TRANSACTION
struct Begin {
  bool read_only = false;
};

struct EndTransaction {
  enum class Kind : uint8_t { Commit, Rollback };
  Kind kind;
};

struct Drop {
  enum class Kind : uint8_t { Table, View, Schema };
  Kind kind;
  std::vector<QualifiedName> names;
  bool if_exists = false;
  bool cascade = false;
  bool purge = false;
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

struct ShowTables {
  std::optional<QualifiedName> schema;  // FROM or IN
};

struct ShowSchemas {
  std::optional<Name> catalog;  // FROM or IN
};

// `DESCRIBE t` is parsed as `DESCRIBE SELECT * FROM t`.
struct Describe {
  QueryPtr query;
};

struct Summarize {
  QueryPtr query;
};

struct Explain {
  bool analyze = false;
  std::unique_ptr<Statement> statement;  // a query, or one that writes rows
};

struct Statement {
  using Node =
      std::variant<QueryPtr, CreateTable, CreateExternalTable, CreateView, CreateSchema, AlterTable,
                   Drop, Insert, Update, DeleteFrom, Merge, CopyTo, Optimize, CallProcedure, Attach,
                   Detach, Use, Begin, EndTransaction, Set, Reset, Show, ShowTables, ShowSchemas,
                   Describe, Explain, CreateIndex, Reindex, DropIndex, Summarize>;
  Node node;
  size_t parameter_count = 0;  // the highest `$n`, or the number of `?`
};

}  // namespace trawl::syntax
