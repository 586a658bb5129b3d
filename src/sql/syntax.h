// The syntax tree of queries and expressions: what was written, with no name looked up and no type
// known. An `offset` is a byte position in the statement's text, for an error's caret.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace trawl::syntax {

struct Expr;
struct Query;
struct FromItem;

// Out of line, so that the tree's destructors are compiled once.
struct Delete {
  void operator()(Expr* expr) const;
  void operator()(Query* query) const;
  void operator()(FromItem* item) const;
};
using ExprPtr = std::unique_ptr<Expr, Delete>;
using QueryPtr = std::unique_ptr<Query, Delete>;
using FromItemPtr = std::unique_ptr<FromItem, Delete>;

// As spelled, without its quotes.
struct Name {
  std::string text;
  size_t offset = 0;
};

// `a` or `a.b.c`.
struct QualifiedName {
  std::vector<std::string> parts;
  size_t offset = 0;

  std::string to_string() const;
};

struct TypeName {
  // In lower case, with one spelling for each name of several words: "double", "varchar",
  // "timestamptz". `T[]` is "list" and `T[n]` is "array" with the modifier n.
  std::string name;
  std::vector<int64_t> modifiers;
  std::vector<TypeName> children;  // a list's element, a map's key and value, a struct's fields
  std::vector<std::string> field_names;
  size_t offset = 0;
};

// Expressions

struct Literal {
  enum class Kind : uint8_t { Null, True, False, Number, String };
  Kind kind;
  std::string text;  // a number with its sign, or a string with its escapes resolved
};

struct Parameter {
  size_t number;  // from 1
};

struct ColumnName {
  std::vector<std::string> parts;
};

// `*` or `t.*`
struct Star {
  std::vector<std::string> qualifier;
  std::vector<QualifiedName> excluded;
};

// DEFAULT, in the VALUES of an INSERT or after SET.
struct Default {};

// A prefix or infix operator other than a comparison. LIKE is `~~` and ILIKE is `~~*`.
struct Operator {
  std::string symbol;
  std::vector<ExprPtr> operands;
};

// A chain of ANDs or of ORs is one node.
struct Logical {
  enum class Kind : uint8_t { And, Or };
  Kind kind;
  std::vector<ExprPtr> operands;
};

// Also stands for the NOT of NOT IN, NOT LIKE, NOT BETWEEN and IS NOT TRUE.
struct Not {
  ExprPtr operand;
};

enum class Comparator : uint8_t {
  Equal,
  NotEqual,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  Distinct,
  NotDistinct,
};

struct Comparison {
  Comparator comparator;
  ExprPtr left;
  ExprPtr right;
};

struct IsTest {
  // For a row, IS NOT NULL is not the negation of IS NULL.
  enum class Kind : uint8_t { Null, NotNull, True, False, Unknown };
  Kind kind;
  ExprPtr operand;
};

struct Between {
  ExprPtr operand;
  ExprPtr low;
  ExprPtr high;
  bool symmetric = false;
};

struct InList {
  ExprPtr operand;
  std::vector<ExprPtr> items;
};

// `operand < ANY (..)` over a subquery or a list. `IN (subquery)` is `= ANY`.
struct Quantified {
  enum class Kind : uint8_t { Any, All };
  Kind kind;
  std::variant<Comparator, std::string> test;  // or an Operator's symbol; `!~~` is NOT LIKE
  ExprPtr operand;
  std::variant<QueryPtr, ExprPtr> candidates;
};

struct Subquery {
  enum class Kind : uint8_t { Scalar, Exists, Array };
  Kind kind;
  QueryPtr query;
};

struct Case {
  struct Branch {
    ExprPtr when;
    ExprPtr then;
  };
  ExprPtr operand;  // may be null
  std::vector<Branch> branches;
  ExprPtr otherwise;  // may be null
};

// Also a typed literal, such as `DATE '2020-01-31'`.
struct Cast {
  enum class Kind : uint8_t { Strict, Try };
  ExprPtr operand;
  TypeName type;
  Kind kind = Kind::Strict;
};

struct OrderKey {
  ExprPtr expr;
  bool descending = false;
  bool nulls_first = false;  // with the default filled in
};

struct FrameBound {
  enum class Kind : uint8_t {
    UnboundedPreceding,
    Preceding,
    CurrentRow,
    Following,
    UnboundedFollowing,
  };
  Kind kind;
  ExprPtr distance;  // for Preceding and Following
};

struct Frame {
  enum class Unit : uint8_t { Rows, Range, Groups };
  enum class Exclusion : uint8_t { None, CurrentRow, Group, Ties };
  Unit unit;
  FrameBound start;
  FrameBound end;
  Exclusion exclusion = Exclusion::None;
  size_t offset = 0;
};

struct Window {
  std::optional<Name> base;  // a window of the WINDOW clause
  std::vector<ExprPtr> partition_by;
  std::vector<OrderKey> order_by;
  std::optional<Frame> frame;
};

struct Argument {
  std::string name;  // of `name => value`, else empty
  ExprPtr value;
};

// Forms with keywords, such as `trim(LEADING 'x' FROM s)`, become calls of plain functions.
struct Call {
  std::string name;  // in lower case
  std::vector<Argument> arguments;
  bool star = false;  // count(*)
  bool distinct = false;
  std::vector<OrderKey> order_by;
  ExprPtr filter;                // may be null
  std::unique_ptr<Window> over;  // may be null
  bool ignores_nulls = false;
};

// `[1, 2]` or `ARRAY[1, 2]`
struct ListLiteral {
  std::vector<ExprPtr> elements;
};

// `{'a': 1, b: 2}`
struct StructLiteral {
  std::vector<Argument> fields;
};

// `(a, b)` or `ROW(a)`
struct Row {
  std::vector<ExprPtr> fields;
};

struct Subscript {
  ExprPtr operand;
  ExprPtr index;
};

// `operand[first:last]`. Either bound may be null.
struct Slice {
  ExprPtr operand;
  ExprPtr first;
  ExprPtr last;
};

// `(operand).name`. Plain `a.b` is a ColumnName, whatever `a` turns out to be.
struct FieldAccess {
  ExprPtr operand;
  std::string name;
};

struct Expr {
  using Node = std::variant<Literal, Parameter, ColumnName, Star, Default, Operator, Logical, Not,
                            Comparison, IsTest, Between, InList, Quantified, Subquery, Case, Cast,
                            Call, ListLiteral, StructLiteral, Row, Subscript, Slice, FieldAccess>;
  Node node;
  size_t offset = 0;  // of the operator, if there is one; else of the first token

  template <class T>
  const T* as() const {
    return std::get_if<T>(&node);
  }
};

ExprPtr make_expr(Expr::Node node, size_t offset);

// FROM

// `FOR VERSION AS OF` a snapshot's id, a tag or a branch; or `FOR TIMESTAMP AS OF`.
struct AsOf {
  enum class Kind : uint8_t { Version, Timestamp };
  Kind kind;
  ExprPtr point;
};

struct NamedTable {
  QualifiedName name;
  std::optional<AsOf> as_of;
};

// `FROM 'a/*.parquet'`
struct FilePath {
  std::string path;
};

struct TableFunction {
  std::string name;  // in lower case
  std::vector<Argument> arguments;
  bool with_ordinality = false;
};

struct DerivedTable {
  QueryPtr query;
  bool lateral = false;
};

struct Join {
  enum class Kind : uint8_t { Cross, Inner, Left, Right, Full, Semi, Anti, RightSemi, RightAnti };
  Kind kind;
  FromItemPtr left;
  FromItemPtr right;
  // Any join but a cross join has exactly one of these three.
  ExprPtr on;
  std::vector<Name> using_columns;
  bool natural = false;
  bool as_of = false;
};

struct FromItem {
  using Node = std::variant<NamedTable, FilePath, TableFunction, DerivedTable, Join>;
  Node node;
  size_t offset = 0;
  std::optional<Name> alias;
  std::vector<Name> column_aliases;
};

FromItemPtr make_from_item(FromItem::Node node, size_t offset);

// Queries

struct SelectItem {
  ExprPtr expr;
  std::optional<Name> alias;
};

struct NamedWindow {
  Name name;
  Window window;
};

struct Select {
  std::string hints;  // the inside of a /*+ .. */ comment that follows SELECT
  bool distinct = false;
  std::vector<ExprPtr> distinct_on;  // `distinct` is false where there are any
  std::vector<SelectItem> items;
  std::vector<FromItemPtr> from;
  ExprPtr where;
  // `()` is a Row with no fields. ROLLUP, CUBE and GROUPING SETS are Calls of those names.
  std::vector<ExprPtr> group_by;
  bool group_by_all = false;
  ExprPtr having;
  std::vector<NamedWindow> windows;
  ExprPtr qualify;
};

struct Values {
  std::vector<std::vector<ExprPtr>> rows;
};

// A chain of UNIONs or of UNION ALLs is one node. The other kinds have two inputs.
struct SetOperation {
  enum class Kind : uint8_t { Union, Intersect, Except };
  Kind kind;
  bool all = false;
  std::vector<QueryPtr> inputs;
};

struct CommonTable {
  Name name;
  std::vector<Name> column_aliases;
  QueryPtr query;
  bool materialized = false;
};

struct Query {
  // A QueryPtr is a query in parentheses whose clauses cannot be merged with those around it.
  using Body = std::variant<Select, Values, SetOperation, QueryPtr>;
  Body body;
  size_t offset = 0;
  std::vector<CommonTable> with;
  bool recursive = false;
  std::vector<OrderKey> order_by;
  ExprPtr limit;  // may be null
  ExprPtr skip;   // OFFSET; may be null
  bool with_ties = false;
};

QueryPtr make_query(Query::Body body, size_t offset);

}  // namespace trawl::syntax
