#include "bind/column_definition.h"

#include "bind/column_assigner.h"

namespace trawl {
namespace {

bool is_literal(const syntax::Expr& value) {
  const auto* cast = value.as<syntax::Cast>();
  return cast != nullptr ? is_literal(*cast->operand) : value.as<syntax::Literal>() != nullptr;
}

// For the rows that a table has when it gets the column. They are filled by an expression alone,
// which cannot use a volatile value twice.
Expr refuse_old_rows(const Type& type) {
  static const ScalarFunction refusal{
      .name = "default",
      .make_kernel = [](const ResolvedCall&, const QueryContext&) -> Kernel {
        throw error(sqlstate::feature_not_supported,
                    "existing rows cannot get a default that compares one volatile value with "
                    "several others, or also returns it")
            .with_hint("Add the column, SET DEFAULT, and then UPDATE .. SET it = DEFAULT.");
      },
      .can_fail = [](const ResolvedCall&) { return true; },
      .volatility = Volatility::Volatile};
  return {expr::Call{&refusal}, type};
}

}  // namespace

std::optional<size_t> declared_length(const syntax::TypeName& type) {
  if (type.modifiers.empty() || bind_type(type).id() != TypeId::Text) {
    return std::nullopt;
  }
  return type.modifiers[0];
}

ColumnDefault bind_default(const syntax::DefaultValue& value, const Field& column,
                           const BindContext& context) {
  binding::StatementState state(context);
  const TableColumns table{.schema = {{column}}, .rules = {{.default_sql = value.sql}}};
  binding::Block block{.clause = binding::Clause::Constant};
  const binding::Scope scope{nullptr, &block};
  binding::ExprBinder binder(state, scope);
  Expr bound = binding::at_offset(value.expr->offset, [&] {
    return binding::ColumnAssigner(state, table).inserted_row(binder, {}, {})[0];
  });
  if (bound.has_columns()) {
    return {value.sql, refuse_old_rows(column.type)};
  }
  const bool is_fixed = is_literal(*value.expr);
  if (is_fixed && bound.literal() != nullptr && bound.literal()->is_null()) {
    return {};
  }
  return {value.sql, std::move(bound), is_fixed};
}

DefinedColumn bind_column(const syntax::ColumnDefinition& column, const BindContext& context) {
  DefinedColumn defined{{column.name.text, bind_type(column.type), !column.not_null},
                        declared_length(column.type)};
  if (column.default_value) {
    defined.default_value = bind_default(*column.default_value, defined.field, context);
  }
  return defined;
}

}  // namespace trawl
