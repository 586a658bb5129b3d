// The items of a FROM clause: tables, views, WITH queries, files, functions and subqueries.

#include <algorithm>

#include "base/names.h"
#include "base/overloaded.h"
#include "bind/coercion.h"
#include "bind/expr_binder.h"
#include "bind/from.h"
#include "bind/query.h"
#include "expr/evaluator.h"
#include "sql/parser.h"

namespace trawl::binding {
namespace {

// The last `hidden` columns are left out of `*`.
BoundFrom name_columns(Plan plan, std::vector<std::string> names, const std::string& table,
                       size_t hidden = 0) {
  BoundFrom bound{std::move(plan)};
  const std::vector<Column>& columns = bound.plan.columns();
  bound.names.columns.reserve(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    bound.names.columns.push_back(
        {std::move(names[i]), columns[i].reference(), i + hidden >= columns.size()});
  }
  if (!table.empty()) {
    bound.names.tables.push_back({table, bound.names.columns});
  }
  return bound;
}

BoundFrom name_columns(const Plan& plan, const std::string& table, size_t hidden = 0) {
  return name_columns(plan, column_names(plan, {}), table, hidden);
}

BoundFrom scan(StatementState& state, const TableSourcePtr& source, const syntax::FromItem& item,
               const std::string& name) {
  plan::Scan node{source, item.alias ? item.alias->text : name};
  for (const Field& field : source->schema().fields) {
    node.columns.push_back({state.make_column(field.type, field.name), node.columns.size()});
  }
  return name_columns(Plan(std::move(node)), name, source->hidden_field_count());
}

BoundFrom expand_view(StatementState& state, const ViewDefinition& view, const std::string& name) {
  if (!state.enter_view(view)) {
    throw error(sqlstate::invalid_object_definition, "view \"{}\" refers to itself", name);
  }
  try {
    const Plan plan = bind_query(state, *parse_query(view.sql), nullptr).plan;
    std::vector<syntax::Name> aliases;
    for (const std::string& alias : view.column_aliases) {
      aliases.push_back({alias});
    }
    state.leave_view();
    return name_columns(plan, column_names(plan, aliases), name);
  } catch (const Error& failure) {
    // Its position is one in the view's text, which the user does not see.
    const bool named = failure.message().starts_with("in view ");
    throw Error(failure.sqlstate(), (named ? "" : "in view \"" + name + "\": ") + failure.message())
        .with_hint(failure.hint());
  }
}

std::string hint_for_missing(const FromContext& context, const syntax::QualifiedName& name) {
  const std::string text = name.to_string();
  if (text.find('/') != std::string::npos) {
    return "A path is written in single quotes.";
  }
  Catalog& catalog = context.state.context().catalog;
  std::vector<std::string> candidates;
  for (const Scope* scope = context.outer; scope != nullptr; scope = scope->parent) {
    if (scope->common_table != nullptr) {
      candidates.push_back(scope->common_table->name);
    }
  }
  if (name.parts.size() > 1 || suggest_name(text, candidates).empty()) {
    return catalog.hint_for_missing(name);
  }
  std::ranges::move(catalog.table_names(), std::back_inserter(candidates));
  return suggest_name(text, candidates);
}

Error missing_table(const FromContext& context, const syntax::QualifiedName& name) {
  return error(sqlstate::undefined_table, "table \"{}\" does not exist", name.to_string())
      .with_hint(hint_for_missing(context, name));
}

TableSourcePtr find_version(const FromContext& context, const syntax::NamedTable& table) {
  const syntax::AsOf& as_of = *table.as_of;
  const Scope scope{context.left, &context.block};
  ExprBinder binder(context.state, scope);
  const Expr bound = binder.bind(*as_of.point);
  const Value point = at_offset(as_of.point->offset, [&] {
    if (bound.has_columns()) {
      throw error(sqlstate::feature_not_supported, "AS OF takes a constant or a parameter");
    }
    Value value = evaluate_constant(settle(bound), binder.query());
    if (value.is_null()) {
      throw error(sqlstate::null_not_allowed, "AS OF cannot be NULL");
    }
    return value;
  });
  TableSourcePtr source =
      context.state.context().catalog.find_version(table.name, as_of.kind, point);
  if (!source) {
    throw missing_table(context, table.name);
  }
  return source;
}

BoundFrom bind_in_catalog(const FromContext& context, const syntax::NamedTable& table,
                          const syntax::FromItem& item) {
  const std::string& last = table.name.parts.back();
  if (table.as_of) {
    return scan(context.state, find_version(context, table), item, last);
  }
  const CatalogEntry* entry = context.state.find_table(table.name);
  if (entry == nullptr) {
    throw missing_table(context, table.name);
  }
  if (const auto* view = std::get_if<ViewDefinition>(entry)) {
    return expand_view(context.state, *view, last);
  }
  return scan(context.state, std::get<TableSourcePtr>(*entry), item, last);
}

BoundFrom bind_named(const FromContext& context, const syntax::NamedTable& named,
                     const syntax::FromItem& item) {
  const syntax::QualifiedName& name = named.name;
  const std::string& last = name.parts.back();
  for (const Scope* scope = context.outer; scope != nullptr; scope = scope->parent) {
    CommonTable* table = scope->common_table;
    if (table != nullptr && name.parts.size() == 1 && same_name(table->name, last)) {
      if (named.as_of) {
        throw error(sqlstate::wrong_object_type,
                    "time travel needs an Iceberg table, and \"{}\" is a WITH query", last);
      }
      const bool taken = std::exchange(table->taken, true);
      return name_columns(taken ? context.state.copy(table->plan) : table->plan,
                          table->column_names, last);
    }
  }
  BoundFrom bound = bind_in_catalog(context, named, item);
  if (!item.alias && !bound.names.tables.empty()) {
    bound.names.tables[0].schema = context.state.context().catalog.schema_of(name);
  }
  return bound;
}

// 'data/orders.parquet' may be called `orders`.
BoundFrom bind_path(const FromContext& context, const std::string& path,
                    const syntax::FromItem& item) {
  std::string stem = path.substr(path.find_last_of('/') + 1);
  stem.resize(std::min(stem.find('.'), stem.size()));
  BoundFrom bound = scan(context.state, context.state.open_path(path), item, stem);
  for (NamedTable& table : bound.names.tables) {
    table.yields = true;
  }
  return bound;
}

BoundFrom unnest(const FromContext& context, const syntax::TableFunction& function,
                 const std::vector<Expr>& lists) {
  plan::Unnest node;
  for (const Expr& list : lists) {
    node.lists.push_back(make_unnested(context.state, list, function.name));
  }
  std::vector<Column> columns;
  std::ranges::transform(node.lists, std::back_inserter(columns), &Assignment::column);
  if (function.with_ordinality) {
    node.ordinality = columns.emplace_back(context.state.make_column(TypeId::Int64, "ordinality"));
  }
  const Plan input = context.block.steps.attach(Plan(), lists);
  const Plan rows(std::move(node), {input});
  BoundFrom bound =
      name_columns(input.columns().empty() ? rows : make_selection(rows, columns), function.name);
  bound.lateral = true;
  return bound;
}

TableArguments evaluate_arguments(const syntax::TableFunction& function,
                                  std::span<const Expr> values, const QueryContext& context) {
  TableArguments arguments;
  for (size_t i = 0; i < values.size(); ++i) {
    const syntax::Argument& argument = function.arguments[i];
    Value value = at_offset(argument.value->offset, [&] {
      if (values[i].has_columns()) {
        throw error(sqlstate::feature_not_supported, "the arguments of {} must be constants",
                    function.name);
      }
      return evaluate_constant(settle(values[i]), context);
    });
    std::string name = fold_name(argument.name);
    if (name.empty()) {
      arguments.positional.push_back(std::move(value));
    } else if (std::ranges::any_of(arguments.named, [&](auto& n) { return n.first == name; })) {
      throw error(sqlstate::syntax_error, "argument \"{}\" is given more than once", name)
          .at(argument.value->offset);
    } else {
      arguments.named.emplace_back(std::move(name), std::move(value));
    }
  }
  return arguments;
}

BoundFrom call_function(const FromContext& context, const syntax::TableFunction& function,
                        const syntax::FromItem& item) {
  const Scope scope{context.left, &context.block};
  ExprBinder binder(context.state, scope);
  std::vector<Expr> values;
  for (const syntax::Argument& argument : function.arguments) {
    values.push_back(binder.bind(*argument.value));
  }
  if (function.name == "unnest") {
    if (values.empty() || !function.arguments.back().name.empty()) {
      throw error(sqlstate::undefined_function, "unnest is called as unnest(list, ..)");
    }
    return unnest(context, function, values);
  }
  // A series that differs from row to row is made as a list.
  const bool varies = std::ranges::any_of(values, &Expr::has_columns);
  if (function.name == "generate_series" && (varies || function.with_ordinality)) {
    return unnest(context, function, {binder.call(function.name, std::move(values))});
  }
  const TableSourcePtr source = context.state.call_table_function(
      function.name, evaluate_arguments(function, values, binder.query()));
  if (!source) {
    std::vector<std::string> candidates = context.state.context().catalog.table_function_names();
    candidates.emplace_back("unnest");
    throw error(sqlstate::undefined_function, "table function {} does not exist", function.name)
        .with_hint(suggest_name(function.name, candidates));
  }
  if (function.with_ordinality) {
    throw error(sqlstate::feature_not_supported, "{} does not support WITH ORDINALITY",
                function.name);
  }
  return scan(context.state, source, item, function.name);
}

// In `generate_series(1, 3) g` the alias also names the column. Its own name still finds it.
BoundFrom bind_function(const FromContext& context, const syntax::TableFunction& function,
                        const syntax::FromItem& item) {
  BoundFrom bound = call_function(context, function, item);
  bound.names.tables[0].yields = true;
  std::vector<NamedColumn>& columns = bound.names.columns;
  const size_t values = columns.size() - (function.with_ordinality ? 1 : 0);
  if (item.alias && item.column_aliases.empty() && values == 1 &&
      columns[0].name == function.name) {
    columns.push_back({function.name, columns[0].value, true});
    columns[0].name = item.alias->text;
  }
  return bound;
}

BoundFrom bind_derived(const FromContext& context, const syntax::DerivedTable& table) {
  const Scope* scope = table.lateral ? context.left : context.outer;
  BoundFrom bound = name_columns(bind_query(context.state, *table.query, scope).plan, "");
  bound.lateral = table.lateral;
  return bound;
}

void apply_alias(Names& names, const syntax::FromItem& item) {
  const auto visible = std::ranges::count(names.columns, false, &NamedColumn::hidden);
  if (std::ssize(item.column_aliases) > visible) {
    throw error(sqlstate::invalid_column_reference,
                "table \"{}\" has {} columns available but {} columns specified", item.alias->text,
                visible, item.column_aliases.size())
        .at(item.alias->offset);
  }
  auto alias = item.column_aliases.begin();
  for (NamedColumn& column : names.columns) {
    if (!column.hidden && alias != item.column_aliases.end()) {
      column.name = (alias++)->text;
    }
  }
  names.tables = {{item.alias->text, names.columns}};
}

}  // namespace

BoundFrom bind_from_item(const FromContext& context, const syntax::FromItem& item) {
  const StatementState::Recursion recursion(context.state);
  const Overloaded bind_node{
      [&](const syntax::NamedTable& table) { return bind_named(context, table, item); },
      [&](const syntax::FilePath& file) { return bind_path(context, file.path, item); },
      [&](const syntax::TableFunction& call) { return bind_function(context, call, item); },
      [&](const syntax::DerivedTable& table) { return bind_derived(context, table); },
      [&](const syntax::Join& join) { return bind_join(context, join); },
  };
  context.state.spend(1);
  BoundFrom bound = at_offset(item.offset, [&] { return std::visit(bind_node, item.node); });
  if (item.alias) {
    apply_alias(bound.names, item);
  }
  if (!std::holds_alternative<syntax::Join>(item.node)) {
    const std::vector<NamedTable>& named = bound.names.tables;
    context.block.tables.push_back({named.empty() ? "" : named[0].name, bound.plan});
  }
  return bound;
}

}  // namespace trawl::binding
