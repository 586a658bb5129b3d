#include "bind/column_assigner.h"

#include <algorithm>
#include <numeric>

#include "base/names.h"
#include "bind/coercion.h"
#include "sql/parser.h"

namespace trawl::binding {
namespace {

void require_width(size_t values, size_t columns, size_t offset) {
  if (values != columns) {
    throw error(sqlstate::syntax_error, "SET has {} values for {} columns", values, columns)
        .at(offset);
  }
}

size_t count_uses(const Expr& expression, const Expr& column) {
  size_t uses = expression == column ? 1 : 0;
  for (const Expr& argument : expression.arguments()) {
    uses += count_uses(argument, column);
  }
  return uses;
}

// `value` with the volatile parts back in place that the binder has set aside in case they are
// needed twice. Empty if one is.
std::optional<Expr> inline_steps(DeferredSteps& steps, Expr value) {
  const Plan all = steps.attach(Plan(), {&value, 1});
  for (const Plan* step = &all; step->is<plan::Project>(); step = &step->input()) {
    const Assignment& part = step->as<plan::Project>()->columns.back();
    if (count_uses(value, part.column.reference()) > 1) {
      return std::nullopt;
    }
    value = substitute(value, {{part.column.id, part.value}});
  }
  return value;
}

}  // namespace

size_t ColumnAssigner::find(const syntax::Name& name) const {
  auto found = std::ranges::find(fields(), name.text, &Field::name);
  if (found == fields().end()) {
    found = std::ranges::find_if(
        fields(), [&](const Field& field) { return same_name(field.name, name.text); });
  }
  if (found != fields().end()) {
    return found - fields().begin();
  }
  std::vector<std::string> names;
  std::ranges::transform(fields(), std::back_inserter(names), &Field::name);
  throw error(sqlstate::undefined_column, "column \"{}\" of table \"{}\" does not exist", name.text,
              table_.table)
      .at(name.offset)
      .with_hint(suggest_name(name.text, names));
}

std::vector<size_t> ColumnAssigner::inserted_columns(std::span<const syntax::Name> listed,
                                                     size_t value_count, size_t offset) const {
  std::vector<size_t> columns;
  std::vector<bool> is_listed(fields().size());
  for (const syntax::Name& name : listed) {
    const size_t column = columns.emplace_back(find(name));
    if (is_listed[column]) {
      throw error(sqlstate::duplicate_column, "column \"{}\" specified more than once", name.text)
          .at(name.offset);
    }
    is_listed[column] = true;
  }
  if (listed.empty()) {
    columns.resize(std::min(value_count, fields().size()));
    std::iota(columns.begin(), columns.end(), 0);
  }
  if (value_count != columns.size()) {
    throw error(sqlstate::syntax_error, "INSERT has {} expressions for {} target columns",
                value_count, columns.size())
        .at(offset);
  }
  return columns;
}

std::vector<Expr> ColumnAssigner::inserted_row(ExprBinder& binder, std::span<const size_t> columns,
                                               std::span<const Expr> values) {
  std::vector<Expr> row;
  for (size_t column = 0; column < fields().size(); ++column) {
    const auto given = std::ranges::find(columns, column);
    row.push_back(given != columns.end() ? values[given - columns.begin()]
                                         : default_value(binder, column));
  }
  return row;
}

std::vector<Expr> ColumnAssigner::updated_row(ExprBinder& binder,
                                              std::span<const syntax::Assignment> assignments,
                                              std::vector<Expr> row) {
  std::vector<bool> is_assigned(fields().size());
  for (const syntax::Assignment& assignment : assignments) {
    std::vector<size_t> columns;
    for (const syntax::Name& name : assignment.columns) {
      const size_t column = columns.emplace_back(find(name));
      if (is_assigned[column]) {
        throw error(sqlstate::syntax_error, "multiple assignments to same column \"{}\"", name.text)
            .at(name.offset);
      }
      is_assigned[column] = true;
    }
    const std::vector<Expr> values = bind_values(binder, *assignment.value, columns);
    for (size_t i = 0; i < columns.size(); ++i) {
      row[columns[i]] = values[i];
    }
  }
  return row;
}

std::vector<Expr> ColumnAssigner::bind_values(ExprBinder& binder, const syntax::Expr& value,
                                              std::span<const size_t> columns) {
  const auto* row = value.as<syntax::Row>();
  // In `SET s = (1, 2)` the row is a struct. In `SET (a) = ROW(1)` it is a list of values.
  if (columns.size() == 1 && (row == nullptr || fields()[columns[0]].type.id() == TypeId::Struct)) {
    return {bind(binder, value, columns[0])};
  }
  std::vector<Expr> values;
  if (row != nullptr) {
    require_width(row->fields.size(), columns.size(), value.offset);
    for (size_t i = 0; i < columns.size(); ++i) {
      values.push_back(bind(binder, *row->fields[i], columns[i]));
    }
    return values;
  }
  const auto* subquery = value.as<syntax::Subquery>();
  if (subquery == nullptr || subquery->kind != syntax::Subquery::Kind::Scalar) {
    throw error(sqlstate::feature_not_supported,
                "the source of a multiple-column SET must be a subquery or a row")
        .at(value.offset);
  }
  values = bind_row_subquery(binder, *subquery->query);
  require_width(values.size(), columns.size(), value.offset);
  for (size_t i = 0; i < columns.size(); ++i) {
    values[i] = assign(std::move(values[i]), columns[i], value.offset);
  }
  return values;
}

Expr ColumnAssigner::bind(ExprBinder& binder, const syntax::Expr& value, size_t column) {
  return value.as<syntax::Default>() != nullptr ? default_value(binder, column)
                                                : assign(binder.bind(value), column, value.offset);
}

Expr ColumnAssigner::assign(Expr value, size_t column, size_t offset) const {
  const Field& field = fields()[column];
  const std::optional<Type>& narrower = table_.rules[column].declared_type;
  const Type& declared = narrower ? *narrower : field.type;
  if (!is_untyped(value.type()) && !can_cast(value.type(), declared, CastContext::Assignment)) {
    throw error(sqlstate::datatype_mismatch,
                "column \"{}\" is of type {} but the expression is of type {}", field.name,
                declared.to_string(), value.type().to_string())
        .with_hint("Cast the expression.")
        .at(offset);
  }
  return at_offset(offset, [&] {
    return convert(convert(std::move(value), declared, state_.query()), field.type, state_.query());
  });
}

Expr ColumnAssigner::default_value(ExprBinder& binder, size_t column) {
  // This also finds a default that names a column, which `binder` might take for one of its own.
  const std::optional<Expr>& known = default_without_steps(column);
  return known ? *known : bind_default(binder, column);
}

const std::optional<Expr>& ColumnAssigner::default_without_steps(size_t column) {
  std::optional<Expr>& known = defaults_[column];
  if (!known) {
    Block block{.clause = Clause::Constant};
    const Scope scope{nullptr, &block};
    ExprBinder binder(state_, scope);
    known = inline_steps(block.steps, bind_default(binder, column));
  }
  return known;
}

Expr ColumnAssigner::bind_default(ExprBinder& binder, size_t column) const {
  const std::string& sql = table_.rules[column].default_sql;
  try {
    return assign(sql.empty() ? Expr() : binder.bind(*parse_expression(sql)), column, 0);
  } catch (const Error& failure) {
    // Its position is one in the default's text, which the user does not see.
    throw Error(failure.sqlstate(), fmt::format("in the default of column \"{}\": {}",
                                                fields()[column].name, failure.message()))
        .with_hint(failure.hint());
  }
}

}  // namespace trawl::binding
