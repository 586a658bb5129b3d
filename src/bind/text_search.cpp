#include "bind/text_search.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/names.h"
#include "bind/call_form.h"
#include "bind/coercion.h"
#include "bind/lineage.h"
#include "plan/vector_measure.h"

namespace trawl::binding {
namespace {

// The arguments of a text predicate are its texts, then its query.
std::span<const Expr> texts_of(const Expr& predicate) {
  return std::span(predicate.arguments()).first(predicate.arguments().size() - 1);
}

// NOT p, p = false, p IS NOT TRUE and their kin.
bool negates_its_argument(const Expr& expression) {
  const auto* compare = expression.as<expr::Compare>();
  if (compare == nullptr) {
    return expression.is<expr::Not>();
  }
  const bool unequal = compare->op == CompareOp::NotEqual || compare->op == CompareOp::Distinct;
  const Expr negating = make_boolean(unequal);
  return std::ranges::find(expression.arguments(), negating) != expression.arguments().end();
}

struct GuardedPredicate {
  Expr predicate;
  // The CASE tests around it and the conjuncts before it.
  std::vector<Expr> guards;
};

void collect_positive_predicates(const Expr& condition, bool negated, std::vector<Expr>& guards,
                                 std::vector<GuardedPredicate>& found) {
  if (const auto* call = condition.as<expr::Call>(); call && call->function->name == "@@@") {
    if (!negated) {
      found.push_back({condition, guards});
    }
    return;
  }
  if (condition.is<expr::IsNull>()) {
    return;
  }
  const size_t outside = guards.size();
  for (size_t i = 0; i < condition.arguments().size(); ++i) {
    const Expr& argument = condition.argument(i);
    collect_positive_predicates(argument, negated != negates_its_argument(condition), guards,
                                found);
    if (condition.is<expr::And>() || (condition.is<expr::Case>() && i % 2 == 0)) {
      guards.push_back(argument);
    } else if (condition.is<expr::Case>()) {
      guards.back() = make_compare(CompareOp::Distinct, guards.back(), make_boolean(true));
    }
  }
  guards.resize(outside);
}

// For each ANY, ALL or IN over rows: its mark, and the test that one of the rows has to pass.
void collect_memberships(const Plan& plan, Substitution& found) {
  if (const auto* dependent = plan.as<plan::DependentJoin>();
      dependent != nullptr && dependent->join.mark && !dependent->join.membership.empty()) {
    found.emplace(dependent->join.mark->id, make_and(dependent->join.membership));
  }
  for (const Plan& input : plan.inputs()) {
    collect_memberships(input, found);
  }
}

// `body @@@ ANY (SELECT ..)` has no one query to rank or to mark by, and to pass over it would be
// wrong. `about` has the columns whose predicates matter, if not all do.
void reject_quantified_predicates(const Block& block, std::string_view function,
                                  const std::optional<ColumnSet>& about) {
  Substitution memberships;
  collect_memberships(DeferredSteps(block.steps).attach(block.input, block.conditions),
                      memberships);
  if (memberships.empty()) {
    return;
  }
  const Expr condition = make_and(block.conditions);
  std::vector<Expr> guards;
  std::vector<GuardedPredicate> own;
  std::vector<GuardedPredicate> all;
  collect_positive_predicates(condition, false, guards, own);
  collect_positive_predicates(substitute(condition, memberships), false, guards, all);
  const auto matters = [&](const GuardedPredicate& found) {
    return !about || about->intersects(referenced_columns(texts_of(found.predicate)));
  };
  if (std::ranges::count_if(all, matters) > std::ranges::count_if(own, matters)) {
    throw error(sqlstate::feature_not_supported,
                "{}() cannot go by a text predicate with ANY, ALL or IN over a subquery or a list "
                "that varies",
                function)
        .with_hint("Join the table of queries, or give them as ARRAY[..] or as a parameter.");
  }
}

// Scores and statistics evaluate a predicate's arguments anew, also for rows that never reached it.
// An argument that can fail becomes NULL for the rows that the guards on its own tables turn away.
Expr guard_arguments(const Plan& input, const GuardedPredicate& guarded) {
  return map_arguments(guarded.predicate, [&](const Expr& argument) {
    if (!argument.can_fail() || !argument.has_columns()) {
      return argument;
    }
    const Plan provider = find_provider(input, referenced_columns(argument));
    std::vector<Expr> tests;
    std::ranges::copy_if(guarded.guards, std::back_inserter(tests), [&](const Expr& guard) {
      return !guard.is_volatile() && provider.column_set().contains_all(referenced_columns(guard));
    });
    const Expr null = make_literal(Value::null(argument.type()));
    return tests.empty() ? argument : make_case({make_and(std::move(tests)), argument, null});
  });
}

// Those that count towards `score`. One in the ON of a semi or anti join may be about rows that are
// gone, and then does not.
std::vector<Expr> scored_predicates(Block& block, const Score& score) {
  std::vector<GuardedPredicate> found;
  std::vector<Expr> guards;
  for (const Expr& condition : block.conditions) {
    collect_positive_predicates(condition, false, guards, found);
  }
  std::vector<Expr> predicates;
  for (const GuardedPredicate& guarded : found) {
    predicates.push_back(guard_arguments(block.input, guarded));
  }
  block.input = block.steps.attach(std::move(block.input), predicates);
  ColumnSet visible = free_columns(block.input);
  visible.insert(block.input.column_set());
  std::erase_if(predicates, [&](const Expr& predicate) {
    return !visible.contains_all(referenced_columns(predicate)) ||
           (score.table && !score.table->intersects(referenced_columns(texts_of(predicate))));
  });
  return predicates;
}

// A plan whose one column holds the documents that `text` is ranked among.
Plan corpus_of(StatementState& state, const Plan& input, const Expr& text) {
  const std::optional<BaseColumn> base = find_base_column(state, input, text);
  const Assignment document{state.make_column(text.type(), "document"),
                            base ? base->column.reference() : text};
  const Plan rows = base ? base->scan : find_provider(input, referenced_columns(text));
  return state.copy(Plan(plan::Project{{document}}, {rows}));
}

Expr join_statistics(StatementState& state, Plan& input, const Expr& predicate, size_t column) {
  const Plan corpus = corpus_of(state, input, predicate.argument(column));
  std::vector<Expr> arguments{corpus.columns()[0].reference(), predicate.arguments().back()};
  if (column > 0) {
    arguments.push_back(make_literal(Value::integer(TypeId::Int32, column)));
  }
  const plan::AggregateCall call =
      make_aggregate_call(state, *find_aggregate_function("bm25_statistics"), std::move(arguments));
  const Plan statistics(plan::Aggregate{.calls = {call}}, {corpus});
  input = Plan(plan::DependentJoin{{JoinKind::Single}}, {input, statistics});
  return call.column.reference();
}

// 0 for a row that does not match.
Expr score_predicate(StatementState& state, Plan& input, const Expr& predicate) {
  std::vector<Expr> arguments;
  for (size_t column = 0; column < texts_of(predicate).size(); ++column) {
    arguments.push_back(predicate.argument(column));
    arguments.push_back(join_statistics(state, input, predicate, column));
  }
  arguments.push_back(predicate.arguments().back());
  return make_call("bm25", std::move(arguments));
}

// Whether no outer join padded all the searched tables. Empty if that always holds.
std::optional<Expr> has_searched_row(StatementState& state, Plan& input,
                                     const ColumnSet& searched) {
  Plan marked = input;
  std::vector<Expr> present;
  for (const ColumnId column : searched) {
    ExtendedPlan extended = expose_padding(marked, column, state.ids());
    if (extended.added.empty()) {
      return std::nullopt;
    }
    marked = std::move(extended.plan);
    present.push_back(make_is_not_null(extended.added[0].reference()));
  }
  input = std::move(marked);
  return present.empty() ? std::nullopt : std::optional(make_or(std::move(present)));
}

// The columns of the table that score(alias) names. Empty for score().
std::optional<ColumnSet> scored_table(const Names& names, const syntax::Call& call) {
  if (call.arguments.empty()) {
    return std::nullopt;
  }
  const auto* alias =
      call.arguments.size() == 1 ? call.arguments[0].value->as<syntax::ColumnName>() : nullptr;
  if (alias == nullptr || alias->parts.size() != 1) {
    throw error(sqlstate::undefined_function, "score() takes no argument, or the name of a table");
  }
  const NamedTable* table = names.find_table(alias->parts[0]);
  if (table == nullptr) {
    std::vector<std::string> known;
    std::ranges::transform(names.tables, std::back_inserter(known), &NamedTable::name);
    throw error(sqlstate::undefined_table, "score() names \"{}\", which is no table in FROM",
                alias->parts[0])
        .with_hint(suggest_name(alias->parts[0], known));
  }
  ColumnSet columns;
  for (const NamedColumn& column : table->columns) {
    columns.insert(referenced_columns(column.value));
  }
  return columns;
}

// The texts and vectors that `key` ranks.
void collect_searched(const Block& block, const Expr& key, std::vector<Expr>& searched) {
  if (measure_of(key)) {
    std::ranges::copy(key.arguments(), std::back_inserter(searched));
  }
  for (const Score& score : block.scores) {
    if (key == score.column.reference()) {
      std::ranges::copy(score.texts, std::back_inserter(searched));
    }
  }
  for (const Fusion& fusion : block.fusions) {
    if (key == fusion.column.reference()) {
      searched.push_back(key);
    }
  }
  for (const Expr& argument : key.arguments()) {
    collect_searched(block, argument, searched);
  }
}

Expr bind_snippet(ExprBinder& binder, const syntax::Call& call) {
  const std::vector<NamedParameter> parameters{{"column"},
                                               {"max_chars", Value::bigint(150)},
                                               {"start_tag", Value::text("<b>")},
                                               {"end_tag", Value::text("</b>")}};
  const std::vector<const syntax::Expr*> placed = place_arguments(call, parameters);
  std::vector<Expr> arguments;
  for (size_t i = 0; i < placed.size(); ++i) {
    arguments.push_back(placed[i] != nullptr
                            ? binder.bind(*placed[i])
                            : make_literal(parameters[i].fallback.value_or(Value())));
  }
  const Expr text = arguments[0];
  if (text.type().is_list()) {
    arguments[0] = binder.call("array_to_string", {text, make_literal(Value::text(", "))});
  }
  const std::array types{TypeId::Text, TypeId::Int64, TypeId::Text, TypeId::Text};
  for (size_t i = 0; i < types.size(); ++i) {
    arguments[i] = require_type(std::move(arguments[i]), types.at(i), "snippet", binder.query());
  }
  reject_quantified_predicates(binder.block(), "snippet", referenced_columns(text));
  const std::vector<Expr> predicates = scored_predicates(binder.block(), {});
  if (predicates.empty()) {
    throw error(sqlstate::invalid_column_reference, "snippet() has no text predicate to show")
        .with_hint(
            "Put one such as body @@@ 'words', not negated, in the WHERE or ON of the same "
            "SELECT.");
  }
  for (const Expr& predicate : predicates) {
    for (size_t column = 0; column < texts_of(predicate).size(); ++column) {
      if (predicate.argument(column) == text) {
        arguments.push_back(predicate.arguments().back());
        arguments.push_back(make_literal(Value::integer(TypeId::Int64, column)));
      }
    }
  }
  return binder.call("highlight", std::move(arguments));
}

}  // namespace

void define_score(StatementState& state, Block& block, Score& score) {
  at_offset(score.offset, [&] { reject_quantified_predicates(block, "score", score.table); });
  const std::vector<Expr> predicates = scored_predicates(block, score);
  if (predicates.empty()) {
    throw error(sqlstate::invalid_column_reference, "score() has no text predicate{} to rank by",
                score.table ? " on this table" : "")
        .with_hint(
            "Put one such as body @@@ 'words', not negated, in the WHERE or ON of the same SELECT.")
        .at(score.offset);
  }
  std::optional<Expr> sum;
  for (const Expr& predicate : predicates) {
    if (!block.input.column_set().contains_all(referenced_columns(texts_of(predicate)))) {
      throw error(sqlstate::feature_not_supported, "score() cannot rank a column of an outer query")
          .with_hint("Search and rank in the SELECT whose FROM has the table.")
          .at(score.offset);
    }
    const Expr term = score_predicate(state, block.input, predicate);
    sum = sum ? make_call("+", {*sum, term}) : term;
    std::ranges::copy(texts_of(predicate), std::back_inserter(score.texts));
  }
  if (const auto present = has_searched_row(state, block.input, referenced_columns(score.texts))) {
    sum = make_case({*present, *sum, make_literal(Value::null(TypeId::Float64))});
  }
  block.input = make_extension(std::move(block.input), {{score.column, *sum}});
}

bool is_text_search_function(std::string_view name) {
  return name == "score" || name == "snippet";
}

Expr bind_text_search_function(ExprBinder& binder, const syntax::Call& call, size_t offset) {
  Block& block = binder.block();
  const bool is_score = call.name == "score";
  if (!(is_score && block.clause == Clause::Where) && block.clause != Clause::GroupBy &&
      block.clause != Clause::Assignment && !follows_grouping(block.clause)) {
    throw error(sqlstate::invalid_column_reference, "{}() is not allowed in {}", call.name,
                to_string(block.clause));
  }
  require_plain_call(call);
  if (!is_score) {
    return bind_snippet(binder, call);
  }
  std::optional<ColumnSet> table = scored_table(binder.scope().names, call);
  auto score = std::ranges::find(block.scores, table, &Score::table);
  if (score == block.scores.end()) {
    const Column column = binder.state().make_column(TypeId::Float64, "score");
    score = block.scores.insert(score, {column, std::move(table), offset});
    // In WHERE, the predicates may be yet to come.
    if (block.clause != Clause::Where) {
      define_score(binder.state(), block, *score);
    }
  }
  if (follows_grouping(block.clause) && !block.inside_aggregate) {
    block.mentions.push_back({score->column.reference(), "score()", offset});
  }
  return score->column.reference();
}

void apply_where(ExprBinder& binder, std::vector<Expr> conjuncts) {
  Block& block = binder.block();
  block.conditions.push_back(make_and(conjuncts));
  std::vector<Expr> before_scores;
  std::vector<Expr> after_scores;
  for (Expr& conjunct : conjuncts) {
    const bool uses_score = std::ranges::any_of(block.scores, [&](const Score& score) {
      return block.steps.dependencies({&conjunct, 1}).contains(score.column.id);
    });
    const bool guarded =
        !after_scores.empty() && (conjunct.can_fail() || block.steps.needs_any(conjunct));
    (uses_score || guarded ? after_scores : before_scores).push_back(std::move(conjunct));
  }
  block.input = block.filter(std::move(block.input), std::move(before_scores));
  for (Score& score : block.scores) {
    define_score(binder.state(), block, score);
  }
  block.input = block.filter(std::move(block.input), std::move(after_scores));
}

std::vector<Expr> search_tie_breakers(const StatementState& state, Block& block,
                                      std::span<const Expr> sort_keys) {
  std::vector<Expr> searched;
  for (const Expr& key : sort_keys) {
    collect_searched(block, key, searched);
  }
  // Sorting is stable, so only a join can disturb the order of a table's rows.
  if (searched.empty() || !has_join(block.input)) {
    return {};
  }
  auto [input, addresses] = expose_row_addresses(block.input);
  block.input = std::move(input);
  std::ranges::stable_partition(addresses, [&](const Column& address) {
    return std::ranges::any_of(searched, [&](const Expr& value) {
      const std::optional<BaseColumn> base = find_base_column(state, block.input, value);
      return base && base->scan.column_set().contains(address.id);
    });
  });
  std::vector<Expr> keys;
  std::ranges::transform(addresses, std::back_inserter(keys), &Column::reference);
  return keys;
}

}  // namespace trawl::binding
