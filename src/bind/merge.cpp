// MERGE. Each joined row is given the number of the first clause that takes it:
//
//   Project       the address; each new value as a CASE over `clause`
//     Filter      clause IS NOT NULL
//       Project   clause := CASE WHEN matched AND condition THEN 1 .. END
//         Join    the target and the source
//
// The join gives only the kinds of rows that some clause acts on. Conditions and values are bound
// as the branches of a CASE are, so that they fail only for rows that reach them.

#include <algorithm>
#include <array>

#include "bind/changes.h"
#include "bind/column_assigner.h"
#include "bind/target_scan.h"
#include "bind/with_clause.h"

namespace trawl {
namespace {

using namespace binding;  // NOLINT(google-build-using-namespace)
using Action = syntax::MergeClause::Action;
using When = syntax::MergeClause::When;

constexpr std::array kinds_of_rows = {When::Matched, When::NotMatchedByTarget,
                                      When::NotMatchedBySource};

bool acts_on(const syntax::Merge& merge, When when) {
  return std::ranges::any_of(merge.clauses, [&](const syntax::MergeClause& clause) {
    return clause.when == when && clause.action != Action::Nothing;
  });
}

// The target is on the left.
JoinKind join_kind(const syntax::Merge& merge) {
  const bool keeps_target = acts_on(merge, When::NotMatchedBySource);
  const bool keeps_source = acts_on(merge, When::NotMatchedByTarget);
  if (keeps_target == keeps_source) {
    return keeps_target ? JoinKind::Full : JoinKind::Inner;
  }
  if (acts_on(merge, When::Matched)) {
    return keeps_target ? JoinKind::Left : JoinKind::Right;
  }
  return keeps_target ? JoinKind::LeftAnti : JoinKind::RightAnti;
}

Expr clause_number(size_t index) {
  return make_literal(Value::bigint(static_cast<int64_t>(index) + 1));
}

// What one clause writes, for the rows that pass `is_taken`.
struct WrittenRow {
  Expr is_taken;
  std::vector<Expr> values;
};

// The last clause's value serves as ELSE, so a value that all clauses agree on needs no CASE.
Expr choose_value(std::span<const WrittenRow> rows, size_t column, bool has_deleted_rows) {
  const Expr& last = rows.back().values[column];
  const Expr otherwise =
      has_deleted_rows && last.can_fail() ? make_literal(Value::null(last.type())) : last;
  std::vector<Expr> branches;
  for (const WrittenRow& row : rows) {
    if (row.values[column] != otherwise) {
      branches.insert(branches.end(), {row.is_taken, row.values[column]});
    }
  }
  branches.push_back(otherwise);
  return branches.size() == 1 ? otherwise : make_case(std::move(branches));
}

class MergeBinder {
 public:
  MergeBinder(const syntax::Merge& merge, const TableColumns& table, const ChangeTarget& target,
              const BindContext& context)
      : merge_(merge),
        state_(context),
        with_(state_, merge.with),
        assigner_(state_, table),
        target_(scan_target(state_, block_, merge.target, target)),
        kind_(join_kind(merge)) {}

  Plan bind() {
    join();
    const Expr clause = keep_taken_rows();
    return project_change(state_, block_, target_, bind_actions(clause));
  }

 private:
  void join() {
    const FromContext context{state_, block_, with_.scope(), with_.scope()};
    BoundFrom source = bind_from_item(context, *merge_.source);
    source_names_ = source.names;
    both_names_ = target_.table.names;
    at_offset(merge_.source->offset, [&] { both_names_.append(source_names_); });

    if (kind_ == JoinKind::Left || kind_ == JoinKind::Full) {
      const Column mark = state_.make_column(TypeId::Boolean, "in_source");
      source.plan = make_extension(source.plan, {{mark, make_boolean(true)}});
      lacks_source_ = make_is_null(mark.reference());
    }
    if (kind_ == JoinKind::Right || kind_ == JoinKind::Full) {
      lacks_target_ = make_is_null(target_.address.reference());
    }
    block_.input = join_on(context, kind_, target_.table, source, *merge_.on);
  }

  // Never NULL.
  Expr is_of_kind(When when) const {
    switch (when) {
      case When::Matched:
        return make_and({make_not(lacks_target_), make_not(lacks_source_)});
      case When::NotMatchedByTarget:
        return lacks_target_;
      case When::NotMatchedBySource:
        return lacks_source_;
    }
    unreachable();
  }

  // A clause cannot name the side that its rows lack.
  Scope scope_of(When when) {
    switch (when) {
      case When::Matched:
        return {with_.scope(), &block_, both_names_};
      case When::NotMatchedByTarget:
        return {with_.scope(), &block_, source_names_};
      case When::NotMatchedBySource:
        return {with_.scope(), &block_, target_.table.names};
    }
    unreachable();
  }

  // Returns the column that holds each row's clause.
  Expr keep_taken_rows() {
    block_.clause = Clause::MergeCondition;
    std::vector<Expr> branches;
    for (const When when : kinds_of_rows) {
      // Conditions are bound for their errors, even where the join gives them no rows.
      const Expr choice = choose_clause(when);
      if (acts_on(merge_, when)) {
        branches.insert(branches.end(), {is_of_kind(when), choice});
      }
    }
    branches.push_back(no_clause_);
    const Assignment clause{state_.make_column(TypeId::Int64, "clause"),
                            branches.size() == 1 ? no_clause_ : make_case(std::move(branches))};
    const Plan input = block_.steps.attach(block_.input, {&clause.value, 1});
    block_.input =
        make_filter(make_extension(input, {clause}), {make_is_not_null(clause.column.reference())});
    return clause.column.reference();
  }

  // For a row of this kind, the number of the first clause whose condition holds. NULL if there is
  // none, or if that does nothing.
  Expr choose_clause(When when) {
    const Scope scope = scope_of(when);
    ExprBinder binder(state_, scope);
    ExprBinder::Guard reached(binder);
    Expr is_reached = is_of_kind(when);
    reached.require_true(is_reached);
    std::vector<Expr> branches;
    std::optional<Expr> otherwise;
    for (size_t i = 0; i < merge_.clauses.size(); ++i) {
      const syntax::MergeClause& clause = merge_.clauses[i];
      if (clause.when != when) {
        continue;
      }
      if (otherwise) {
        throw error(sqlstate::syntax_error,
                    "unreachable WHEN clause specified after unconditional WHEN clause")
            .at(clause.offset);
      }
      const Expr number = clause.action == Action::Nothing ? no_clause_ : clause_number(i);
      if (clause.condition) {
        Expr test = binder.bind_condition(*clause.condition, "WHEN");
        reached.require_untaken(test);
        branches.insert(branches.end(), {test, number});
      } else {
        otherwise = number;
      }
    }
    branches.push_back(otherwise.value_or(no_clause_));
    return branches.size() == 1 ? branches[0] : make_case(std::move(branches));
  }

  RowChange bind_actions(const Expr& clause) {
    block_.clause = Clause::Assignment;
    std::vector<WrittenRow> written;
    std::vector<Expr> is_deleted;
    for (size_t i = 0; i < merge_.clauses.size(); ++i) {
      const Expr is_taken = make_compare(CompareOp::Equal, clause, clause_number(i));
      const Action action = merge_.clauses[i].action;
      if (action == Action::Delete) {
        is_deleted.push_back(is_taken);
      } else if (action != Action::Nothing) {
        written.push_back({is_taken, bind_row(merge_.clauses[i], is_taken)});
      }
    }
    RowChange change{kind_ == JoinKind::RightAnti ? make_literal(Value::null(TypeId::Int64))
                                                  : target_.address.reference(),
                     written.empty() ? make_boolean(false) : make_not(make_or(is_deleted))};
    for (size_t column = 0; !written.empty() && column < target_.row.size(); ++column) {
      change.row.push_back(choose_value(written, column, !is_deleted.empty()));
    }
    return change;
  }

  std::vector<Expr> bind_row(const syntax::MergeClause& clause, Expr is_taken) {
    const Scope scope = scope_of(clause.when);
    ExprBinder binder(state_, scope);
    ExprBinder::Guard taken(binder);
    taken.require_true(is_taken);
    if (clause.action == Action::Update && !clause.star) {
      return assigner_.updated_row(binder, clause.assignments, target_.old_values());
    }
    std::vector<Expr> row = clause.star ? source_row(clause.offset) : inserted_row(binder, clause);
    for (const Column& carried : std::span(target_.row).subspan(row.size())) {
      row.push_back(clause.action == Action::Update ? carried.reference()
                                                    : make_literal(Value::null(carried.type)));
    }
    return row;
  }

  std::vector<Expr> inserted_row(ExprBinder& binder, const syntax::MergeClause& clause) {
    const std::vector<size_t> columns =
        assigner_.inserted_columns(clause.columns, clause.values.size(), clause.offset);
    std::vector<Expr> values;
    for (size_t i = 0; i < columns.size(); ++i) {
      values.push_back(assigner_.bind(binder, *clause.values[i], columns[i]));
    }
    return assigner_.inserted_row(binder, columns, values);
  }

  // For `*`: the source's column of the same name, for each of the table's.
  std::vector<Expr> source_row(size_t offset) const {
    std::vector<Expr> row;
    for (const Field& field : assigner_.fields()) {
      const NamedColumn* column =
          at_offset(offset, [&] { return find_column(source_names_.columns, field.name); });
      if (column == nullptr || column->hidden) {
        throw error(sqlstate::undefined_column,
                    "the source of the MERGE has no column \"{}\", which * needs", field.name)
            .with_hint("List the columns to write.")
            .at(offset);
      }
      row.push_back(assigner_.assign(column->value, row.size(), offset));
    }
    return row;
  }

  const syntax::Merge& merge_;
  StatementState state_;
  WithClause with_;
  ColumnAssigner assigner_;
  Block block_;
  TargetScan target_;
  JoinKind kind_;
  Names source_names_;
  Names both_names_;
  Expr lacks_target_ = make_boolean(kind_ == JoinKind::RightAnti);
  Expr lacks_source_ = make_boolean(kind_ == JoinKind::LeftAnti);
  Expr no_clause_ = make_literal(Value::null(TypeId::Int64));
};

}  // namespace

BoundChange bind_change(const syntax::Merge& merge, const TableColumns& table,
                        const ChangeTarget& target, const BindContext& context) {
  return {MergeBinder(merge, table, target, context).bind(),
          acts_on(merge, When::Matched) ? Repeats::Fail : Repeats::Impossible};
}

}  // namespace trawl
