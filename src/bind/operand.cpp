// Literals, parameters, column names, casts, and the parts of lists and structs.

#include <limits>

#include "bind/coercion.h"
#include "bind/expr_binder.h"
#include "bind/number_literal.h"
#include "bind/template_catalog.h"

namespace trawl::binding {
namespace {

Expr make_quoted(std::string text) {
  return make_literal(Value::string(TypeId::Unknown, std::move(text)));
}

// An input column comes first, so that an alias never changes what PostgreSQL would answer.
std::optional<Expr> find_alias(ExprBinder& binder, const std::string& name) {
  Block& block = binder.block();
  const bool sees_aliases = block.clause == Clause::GroupBy ||
                            (follows_grouping(block.clause) && block.clause != Clause::SelectList);
  Output* output = sees_aliases && !block.inside_aggregate ? block.find_output(name) : nullptr;
  if (output == nullptr) {
    return std::nullopt;
  }
  output->value = ExprBinder(binder.state(), binder.scope()).share(output->value);
  return settle(output->value);
}

// In a cast, NUMERIC with no precision keeps the digits of an exact operand.
Type cast_target(const syntax::TypeName& name, const Expr& operand, const QueryContext& context) {
  Type type = bind_type(name);
  if (type.id() != TypeId::Decimal || !name.modifiers.empty()) {
    return type;
  }
  const Type exact = read_beside(operand, type, context).type();
  if (exact.is_integer()) {
    return common_type(exact, Type::decimal(1, 0)).value();
  }
  return exact.id() == TypeId::Decimal ? exact : type;
}

}  // namespace

Expr bind_literal(ExprBinder& binder, const syntax::Literal& literal) {
  switch (literal.kind) {
    case syntax::Literal::Kind::Null:
      return {};
    case syntax::Literal::Kind::True:
      return make_boolean(true);
    case syntax::Literal::Kind::False:
      return make_boolean(false);
    case syntax::Literal::Kind::String:
      return make_quoted(literal.text);
    case syntax::Literal::Kind::Number:
      return make_literal(read_number(literal.text, binder.query()).value());
  }
  unreachable();
}

Expr bind_parameter(ExprBinder& binder, const syntax::Parameter& parameter) {
  const std::span<const Value> values = binder.state().context().parameters;
  if (parameter.number > values.size()) {
    throw error(sqlstate::undefined_parameter, "there is no value for parameter ${}",
                parameter.number);
  }
  if (TemplateCatalog* catalog = TemplateCatalog::of(binder)) {
    catalog->fixed_uses.push_back(parameter.number - 1);
  }
  const Value& value = values[parameter.number - 1];
  if (value.type().id() != TypeId::Text && value.type().id() != TypeId::Unknown) {
    return make_literal(value);
  }
  return value.is_null() ? Expr() : make_quoted(value.as_string());
}

Expr bind_column(ExprBinder& binder, const syntax::ColumnName& name, size_t offset) {
  const std::optional<ResolvedName> resolved = resolve_name(binder.scope(), name.parts);
  std::optional<Expr> value =
      resolved ? resolved->column->value : find_alias(binder, name.parts[0]);
  if (!value) {
    fail_unknown_name(binder.scope(), name.parts);
  }
  if (resolved) {
    Block& owner = *resolved->scope->block;
    if (follows_grouping(owner.clause) && !owner.inside_aggregate) {
      owner.mentions.push_back({*value, resolved->column->name, offset});
    }
  }
  for (const std::string& field :
       std::span(name.parts).subspan(resolved ? resolved->parts_used : 1)) {
    value = binder.field_of(std::move(*value), field);
  }
  return *value;
}

Expr bind_cast(ExprBinder& binder, const syntax::Cast& cast) {
  Expr operand = binder.bind(*cast.operand);
  const Type type = cast_target(cast.type, operand, binder.query());
  if (!can_cast(operand.type(), type, CastContext::Explicit)) {
    const Type& from = operand.type();
    const bool is_matrix =
        from.is_list() && from.element().is_list() && type.is_list() && type.element().is_float();
    throw error(sqlstate::cannot_coerce, "cannot cast type {} to {}", from.to_string(),
                type.to_string())
        .with_hint(is_matrix
                       ? "That is a list of vectors. Of an array of shape (1, n), pass array[0]."
                       : "");
  }
  Expr result = cast.kind == syntax::Cast::Kind::Try
                    ? make_cast(settle(std::move(operand)), type, CastFailure::GiveNull)
                    : at_offset(cast.operand->offset,
                                [&] { return convert(std::move(operand), type, binder.query()); });
  if (type.id() == TypeId::Text && !cast.type.modifiers.empty()) {
    const Value length = Value::integer(TypeId::Int32, cast.type.modifiers[0]);
    return binder.call("left", {std::move(result), make_literal(length)});
  }
  return result;
}

Expr bind_struct(ExprBinder& binder, const syntax::StructLiteral& literal) {
  std::vector<std::string> names;
  std::vector<Expr> values;
  for (const syntax::Argument& field : literal.fields) {
    names.push_back(field.name);
    values.push_back(binder.bind(*field.value));
  }
  return binder.make_struct(names, std::move(values));
}

Expr bind_row_as_struct(ExprBinder& binder, const syntax::Row& row) {
  if (row.fields.empty()) {
    throw error(sqlstate::feature_not_supported, "a row needs at least one value");
  }
  std::vector<std::string> names;
  for (size_t i = 1; i <= row.fields.size(); ++i) {
    names.push_back("f" + std::to_string(i));
  }
  return binder.make_struct(names, binder.bind_all(row.fields));
}

Expr bind_subscript(ExprBinder& binder, const syntax::Subscript& subscript) {
  Expr operand = binder.bind_value(*subscript.operand);
  Expr index = binder.bind(*subscript.index);
  const Type& type = operand.type();
  if (type.id() == TypeId::Struct && index.type().id() == TypeId::Unknown) {
    return binder.field_of(std::move(operand), index.literal()->as_string());
  }
  if (!type.is_list() && type.id() != TypeId::Map) {
    throw error(sqlstate::datatype_mismatch, "cannot subscript type {}", type.to_string());
  }
  return binder.call("list_extract", {std::move(operand), std::move(index)});
}

Expr bind_slice(ExprBinder& binder, const syntax::Slice& slice) {
  Expr operand = binder.bind_value(*slice.operand);
  if (!operand.type().is_list()) {
    throw error(sqlstate::datatype_mismatch, "cannot slice type {}", operand.type().to_string());
  }
  const auto bound = [&](const syntax::ExprPtr& written, int32_t otherwise) {
    return written ? binder.bind(*written) : make_literal(Value::integer(TypeId::Int32, otherwise));
  };
  return binder.call("list_slice", {std::move(operand), bound(slice.first, 1),
                                    bound(slice.last, std::numeric_limits<int32_t>::max())});
}

}  // namespace trawl::binding
