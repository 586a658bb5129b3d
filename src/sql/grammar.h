// The rules of the grammar that one file of the parser lends to another. Each takes the tokens of
// what it names, or throws.

#pragma once

#include <string>
#include <utility>
#include <vector>

#include "sql/statement.h"
#include "sql/token_stream.h"

namespace trawl::syntax {

// From the loosest to the tightest.
enum class Precedence : uint8_t {
  None,
  Or,
  And,
  Not,
  Is,
  Comparison,
  Range,  // BETWEEN, IN, LIKE
  OtherOperator,
  Additive,
  Multiplicative,
  Power,
  TimeZone,
  Sign,
};

// operator_grammar.cpp

// Stops at an operator that binds no tighter than `floor`.
ExprPtr read_expr(TokenStream& tokens, Precedence floor = Precedence::None);
std::vector<ExprPtr> read_expr_list(TokenStream& tokens);

// operand_grammar.cpp

// With its subscripts, field accesses and `::` casts.
ExprPtr read_operand(TokenStream& tokens);
ExprPtr make_string(std::string text, size_t offset);

// call_grammar.cpp

ExprPtr read_call(TokenStream& tokens);
// What `name = value` is among arguments. No table function has a use for a comparison.
enum class EqualsSign : uint8_t { Compares, Names };
std::vector<Argument> read_arguments(TokenStream& tokens,
                                     EqualsSign equals = EqualsSign::Compares);  // up to a ")"
Window read_window(TokenStream& tokens);  // with its parentheses

template <class... Operands>
std::vector<ExprPtr> expr_list(Operands... operands) {
  std::vector<ExprPtr> list;
  list.reserve(sizeof...(operands));
  (list.push_back(std::move(operands)), ...);
  return list;
}
ExprPtr make_call(std::string name, std::vector<ExprPtr> arguments, size_t offset);

// type_grammar.cpp

TypeName read_type(TokenStream& tokens);
// Such as `DATE '2020-01-31'` or `INTERVAL '3' DAY`. Null, with nothing taken, if none is next.
ExprPtr try_read_typed_literal(TokenStream& tokens);

// query_grammar.cpp

// Tells `((SELECT 1) UNION ..)` from `((SELECT 1) + 1)`.
bool at_query(const TokenStream& tokens, size_t ahead = 0);
std::vector<CommonTable> read_common_tables(TokenStream& tokens);  // after WITH
QueryPtr read_query(TokenStream& tokens);
QueryPtr read_parenthesized_query(TokenStream& tokens);
OrderKey read_order_key(TokenStream& tokens);
std::vector<OrderKey> read_order_by(TokenStream& tokens);           // or nothing
QueryPtr make_select(std::vector<Name> columns, FromItemPtr from);  // no columns means `*`

// from_grammar.cpp

QualifiedName read_schema_name(TokenStream& tokens);
QualifiedName read_table_name(TokenStream& tokens);
FromItemPtr read_from_item(TokenStream& tokens);

// option_grammar.cpp

std::string read_plain_value(TokenStream& tokens);
Name read_folded_name(TokenStream& tokens);
Name read_option_name(TokenStream& tokens);
std::vector<Option> read_options(TokenStream& tokens);  // with their parentheses

// definition_grammar.cpp. Each follows its statement's first word.

Statement::Node read_create(TokenStream& tokens);
AlterTable read_alter(TokenStream& tokens);
Statement::Node read_drop(TokenStream& tokens);

// index_grammar.cpp. Each follows its statement's keywords.

CreateIndex read_create_index(TokenStream& tokens);
DropIndex read_drop_index(TokenStream& tokens);
Reindex read_reindex(TokenStream& tokens);

// change_grammar.cpp

// INSERT, UPDATE, DELETE, MERGE or TRUNCATE, which may follow a WITH clause.
bool at_change(const TokenStream& tokens);
Statement::Node read_change(TokenStream& tokens);

// statement_grammar.cpp

Statement read_statement(TokenStream& tokens);

}  // namespace trawl::syntax
