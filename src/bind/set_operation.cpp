// Set operations, in which NULL equals NULL:
//
//   a UNION b        =  DISTINCT (a UNION ALL b)
//   a INTERSECT b    =  DISTINCT (a SEMI JOIN b)
//   a EXCEPT b       =  DISTINCT (a ANTI JOIN b)
//
// With ALL, the last two number each side's copies of a row, and join on that number too.

#include "bind/coercion.h"
#include "bind/query.h"

namespace trawl::binding {
namespace {

using Kind = syntax::SetOperation::Kind;

std::string_view keyword(Kind kind) {
  switch (kind) {
    case Kind::Union:
      return "UNION";
    case Kind::Intersect:
      return "INTERSECT";
    case Kind::Except:
      return "EXCEPT";
  }
  unreachable();
}

std::vector<BoundQuery> bind_inputs(StatementState& state, Kind kind,
                                    std::span<const syntax::QueryPtr> queries, const Scope* outer) {
  std::vector<BoundQuery> inputs;
  for (const syntax::QueryPtr& input : queries) {
    inputs.push_back(bind_query(state, *input, outer));
    if (inputs.back().values.size() != inputs.front().values.size()) {
      throw error(sqlstate::syntax_error, "each {} query must have the same number of columns",
                  keyword(kind))
          .at(input->offset);
    }
  }
  return inputs;
}

void unify_columns(const StatementState& state, Kind kind, std::span<BoundQuery> inputs) {
  for (size_t column = 0; column < inputs[0].values.size(); ++column) {
    std::vector<Expr> values;
    for (const BoundQuery& input : inputs) {
      values.push_back(input.values[column]);
    }
    unify(values, keyword(kind), state.query());
    for (size_t i = 0; i < inputs.size(); ++i) {
      inputs[i].values[column] = std::move(values[i]);
    }
  }
}

// A new column for each of the query's values.
std::vector<Assignment> define_columns(StatementState& state, const BoundQuery& query) {
  std::vector<Assignment> columns;
  for (const Expr& value : query.values) {
    const std::string& name = query.plan.columns()[columns.size()].name;
    columns.push_back({state.make_column(value.type(), name), value});
  }
  return columns;
}

Plan number_copies(StatementState& state, Plan rows) {
  plan::Window window{.calls = {{state.make_column(TypeId::Int64, "copy")}}};
  for (const Column& column : rows.columns()) {
    window.partition.push_back(column.reference());
  }
  return Plan(std::move(window), {std::move(rows)});
}

Plan match(StatementState& state, const syntax::SetOperation& operation,
           std::span<BoundQuery> inputs) {
  unify_columns(state, operation.kind, inputs);
  Plan left(plan::Project{define_columns(state, inputs[0])}, {inputs[0].plan});
  Plan right(plan::Project{define_columns(state, inputs[1])}, {inputs[1].plan});
  const std::vector<Column> columns = left.columns();
  if (operation.all) {
    left = number_copies(state, std::move(left));
    right = number_copies(state, std::move(right));
  }
  plan::Join join{operation.kind == Kind::Intersect ? JoinKind::LeftSemi : JoinKind::LeftAnti};
  for (size_t i = 0; i < left.columns().size(); ++i) {
    join.conditions.push_back(make_compare(CompareOp::NotDistinct, left.columns()[i].reference(),
                                           right.columns()[i].reference()));
  }
  return make_selection(Plan(std::move(join), {std::move(left), std::move(right)}), columns);
}

}  // namespace

Plan concatenate(StatementState& state, std::vector<BoundQuery> inputs) {
  unify_columns(state, Kind::Union, inputs);
  plan::UnionAll node;
  for (Assignment& column : define_columns(state, inputs[0])) {
    node.columns.push_back(std::move(column.column));
  }
  std::vector<Plan> plans;
  for (BoundQuery& input : inputs) {
    node.sources.push_back(std::move(input.values));
    plans.push_back(std::move(input.plan));
  }
  return Plan(std::move(node), std::move(plans));
}

Plan remove_duplicates(StatementState& state, Plan rows) {
  plan::Aggregate distinct;
  for (const Column& column : rows.columns()) {
    distinct.groups.push_back({state.make_column(column.type, column.name), column.reference()});
  }
  return Plan(std::move(distinct), {std::move(rows)});
}

BoundQuery bind_union_all(StatementState& state, std::span<const syntax::QueryPtr> queries,
                          const Scope* outer) {
  if (queries.size() == 1) {
    return bind_query(state, *queries[0], outer);
  }
  BoundQuery all{concatenate(state, bind_inputs(state, Kind::Union, queries, outer))};
  std::ranges::transform(all.plan.columns(), std::back_inserter(all.values), &Column::reference);
  return all;
}

Plan bind_set_operation(StatementState& state, const syntax::SetOperation& operation,
                        const Scope* outer) {
  std::vector<BoundQuery> inputs = bind_inputs(state, operation.kind, operation.inputs, outer);
  Plan rows = operation.kind == Kind::Union ? concatenate(state, std::move(inputs))
                                            : match(state, operation, inputs);
  return operation.all ? rows : remove_duplicates(state, std::move(rows));
}

}  // namespace trawl::binding
