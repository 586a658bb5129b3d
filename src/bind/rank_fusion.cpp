#include "bind/rank_fusion.h"

#include <algorithm>
#include <cmath>

#include "base/names.h"
#include "bind/call_form.h"
#include "bind/coercion.h"
#include "bind/lineage.h"
#include "bind/text_search.h"
#include "plan/vector_measure.h"

namespace trawl::binding {
namespace {

constexpr int64_t default_depth = 100;
constexpr double rank_offset = 60;

Expr number(double value) {
  return make_literal(Value::floating(TypeId::Float64, value));
}

bool has_text_predicate(const Expr& value) {
  const auto* call = value.as<expr::Call>();
  return (call != nullptr && call->function->name == "@@@") ||
         std::ranges::any_of(value.arguments(), has_text_predicate);
}

Expr bind_arm(ExprBinder& binder, const syntax::Expr& written) {
  if (const auto* call = written.as<syntax::Call>(); call != nullptr && call->name == "score") {
    throw error(sqlstate::datatype_mismatch,
                "an arm of rrf() must be a text predicate or a distance, not score()")
        .with_hint(
            "Move the predicate from WHERE into rrf(), which scores it: rrf(body @@@ 'words', v "
            "<=> $1).")
        .at(written.offset);
  }
  const Expr arm = binder.bind(written);
  const std::optional<VectorMeasure> measure = measure_of(arm);
  const bool is_text = arm.type() == TypeId::Boolean && has_text_predicate(arm);
  if (!is_text && (!measure || measure->form == VectorMeasure::Form::Similarity) &&
      !(arm.literal() != nullptr && arm.literal()->is_null())) {
    throw error(sqlstate::datatype_mismatch,
                "an arm of rrf() must be a text predicate or a distance")
        .with_hint("As in rrf(body @@@ 'words', v <=> $1).")
        .at(written.offset);
  }
  const Block& block = binder.block();
  const auto is_in_arm = [&](const Fusion& fusion) {
    return block.steps.dependencies({&arm, 1}).contains(fusion.column.id);
  };
  if (block.needs_aggregate(arm) || block.steps.needs(arm, DeferredSteps::Kind::Window) ||
      block.steps.needs(arm, DeferredSteps::Kind::Unnest) ||
      std::ranges::any_of(block.fusions, is_in_arm)) {
    throw error(sqlstate::feature_not_supported,
                "an arm of rrf() cannot use an aggregate, a window function, UNNEST or rrf()")
        .with_hint("Compute that in a subquery.")
        .at(written.offset);
  }
  return arm;
}

uint64_t bind_depth(ExprBinder& binder, const syntax::Expr& written) {
  const Expr depth = fold(
      require_type(binder.bind(written), TypeId::Int64, "depth", binder.query()), binder.query());
  if (depth.literal() == nullptr || depth.literal()->is_null() ||
      depth.literal()->as_integer() < 1) {
    throw error(sqlstate::invalid_parameter_value, "the depth of rrf() must be a positive constant")
        .at(written.offset);
  }
  return depth.literal()->as<uint64_t>();
}

// `rows`, with the value that an arm ranks them by.
struct Ranked {
  Plan rows;
  SortKey key;
  // False or NULL for the rows that get no rank, which sort last.
  Expr has_rank;
};

class FusionPlanner {
 public:
  FusionPlanner(StatementState& state, Block& block, Fusion& fusion)
      : state_(state), block_(block), fusion_(fusion) {
    std::erase_if(arms_, [](const Expr& arm) { return arm.literal() != nullptr; });
  }

  void define(const std::optional<NeededRows>& needed) {
    const bool is_copied = !arms_.empty() && has_row_keys(block_.input) &&
                           !is_volatile(block_.steps.attach(block_.input, arms_)) &&
                           std::ranges::none_of(arms_, &Expr::is_volatile);
    const std::vector<Expr> ranks = is_copied ? rank_copies(needed) : rank_in_place();
    Expr sum = number(0);
    for (const Expr& rank : ranks) {
      const Expr place = make_call("+", {number(rank_offset), make_cast(rank, TypeId::Float64)});
      sum = make_call("+", {sum, make_coalesce({make_call("/", {number(1), place}), number(0)})});
    }
    block_.input = make_extension(std::move(block_.input), {{fusion_.column, sum}});
  }

 private:
  enum class Unranked : uint8_t { Keep, MayDrop };

  Ranked rank(const Plan& input, const Expr& arm, Unranked unranked) {
    Plan rows = block_.steps.attach(input, {&arm, 1});
    if (const std::optional<VectorMeasure> measure = measure_of(arm)) {
      const Column distance = state_.make_column(TypeId::Float64, "distance");
      return {make_extension(std::move(rows), {{distance, arm}}),
              {distance.reference(), measure->nearest_first()},
              make_compare(CompareOp::NotEqual, distance.reference(), number(NAN))};
    }
    const bool drops = unranked == Unranked::MayDrop;
    Block scored{.input = drops ? make_filter(std::move(rows), split_conjuncts(arm)) : rows,
                 .conditions = {arm}};
    Score score{state_.make_column(TypeId::Float64, "score"), std::nullopt, fusion_.offset};
    try {
      define_score(state_, scored, score);
    } catch (const Error& failure) {
      throw failure.sqlstate() != sqlstate::invalid_column_reference.code
          ? failure
          : error(sqlstate::invalid_column_reference,
                  "a text arm of rrf() needs a predicate that is not negated")
                .at(fusion_.offset);
    }
    if (drops) {
      return {
          scored.input, {score.column.reference(), SortDirection::Descending}, make_boolean(true)};
    }
    const Column key = state_.make_column(TypeId::Float64, "score");
    const Expr null = make_literal(Value::null(TypeId::Float64));
    return {make_extension(scored.input, {{key, make_case({arm, score.column.reference(), null})}}),
            {key.reference(), SortDirection::Descending},
            make_is_not_null(key.reference())};
  }

  static std::vector<SortKey> with_ties_broken(std::vector<SortKey> order,
                                               std::span<const Column> addresses) {
    for (const Column& address : addresses) {
      order.push_back({address.reference()});
    }
    return order;
  }

  std::vector<Expr> rank_in_place() {
    auto [input, addresses] = expose_row_addresses(block_.input);
    addresses.push_back(state_.make_column(TypeId::Int64, "position"));
    block_.input = Plan(plan::Window{.calls = {{addresses.back()}}}, {input});
    std::vector<Expr> ranks;
    for (const Expr& arm : arms_) {
      const Ranked ranked = rank(block_.input, arm, Unranked::Keep);
      const Column place = state_.make_column(TypeId::Int64, "rank");
      block_.input =
          Plan(plan::Window{.order = with_ties_broken({ranked.key}, addresses), .calls = {{place}}},
               {ranked.rows});
      const Expr depth = make_literal(Value::bigint(static_cast<int64_t>(fusion_.depth)));
      ranks.push_back(
          make_case({make_and({ranked.has_rank,
                               make_compare(CompareOp::LessEqual, place.reference(), depth)}),
                     place.reference(), make_literal(Value::null(TypeId::Int64))}));
    }
    return ranks;
  }

  static Plan first_rows(const Plan& rows, std::vector<SortKey> order, uint64_t count) {
    return Plan(plan::Limit{count},
                {order.empty() ? rows : Plan(plan::Sort{std::move(order)}, {rows})});
  }

  // A copy that outputs the addresses, and then a rank.
  Plan copy_arm(const Expr& arm, std::vector<Column> addresses) {
    const Ranked ranked = rank(block_.input, arm, Unranked::MayDrop);
    const std::vector<SortKey> order = with_ties_broken({ranked.key}, addresses);
    const Plan best = make_filter(first_rows(ranked.rows, order, fusion_.depth),
                                  split_conjuncts(ranked.has_rank));
    addresses.push_back(state_.make_column(TypeId::Int64, "rank"));
    return state_.copy(make_selection(
        Plan(plan::Window{.order = order, .calls = {{addresses.back()}}}, {best}), addresses));
  }

  // Rows that no arm has score 0. If they come last, the first few of them are enough: a copy with
  // the addresses of those.
  std::optional<Plan> copy_filler(const std::optional<NeededRows>& needed,
                                  std::span<const Column> addresses) {
    if (!needed || needed->order[0].value != fusion_.column.reference() ||
        needed->order[0].direction != SortDirection::Descending) {
      return std::nullopt;
    }
    std::vector<SortKey> order(needed->order.begin() + 1, needed->order.end());
    for (const SortKey& key : order) {
      if (key.value.is_volatile() ||
          !block_.input.column_set().contains_all(referenced_columns(key.value))) {
        return std::nullopt;
      }
    }
    if (!order.empty() || has_join(block_.input)) {
      order = with_ties_broken(std::move(order), addresses);
    }
    return state_.copy(
        make_selection(first_rows(block_.input, std::move(order), needed->count), addresses));
  }

  std::vector<Expr> rank_copies(const std::optional<NeededRows>& needed) {
    auto [input, addresses] = expose_row_addresses(block_.input);
    block_.input = std::move(input);
    std::vector<Plan> parts;
    for (const Expr& arm : arms_) {
      parts.push_back(copy_arm(arm, addresses));
    }
    const std::optional<Plan> filler = copy_filler(needed, addresses);
    if (filler) {
      parts.push_back(*filler);
    }

    plan::UnionAll all{.sources = std::vector<std::vector<Expr>>(parts.size())};
    plan::Aggregate by_row;
    plan::Join join{filler ? JoinKind::Inner : JoinKind::Left};
    const CompareOp equal = addresses.size() == 1 ? CompareOp::Equal : CompareOp::NotDistinct;
    for (size_t i = 0; i < addresses.size(); ++i) {
      all.columns.push_back(state_.make_column(TypeId::Int64, "address"));
      by_row.groups.push_back(pass_on(all.columns.back()));
      join.conditions.push_back(
          make_compare(equal, addresses[i].reference(), all.columns.back().reference()));
      for (size_t part = 0; part < parts.size(); ++part) {
        all.sources[part].push_back(parts[part].columns()[i].reference());
      }
    }
    std::vector<Expr> ranks;
    for (size_t arm = 0; arm < arms_.size(); ++arm) {
      all.columns.push_back(state_.make_column(TypeId::Int64, "rank"));
      by_row.calls.push_back(make_aggregate_call(state_, *find_aggregate_function("min"),
                                                 {all.columns.back().reference()}));
      ranks.push_back(by_row.calls.back().column.reference());
      for (size_t part = 0; part < parts.size(); ++part) {
        all.sources[part].push_back(part == arm ? parts[part].columns().back().reference()
                                                : make_literal(Value::null(TypeId::Int64)));
      }
    }
    const Plan fused(std::move(by_row), {Plan(std::move(all), std::move(parts))});
    block_.input = Plan(std::move(join), {block_.input, fused});
    return ranks;
  }

  StatementState& state_;
  Block& block_;
  const Fusion& fusion_;
  // Without those that are NULL, and rank nothing.
  std::vector<Expr> arms_ = fusion_.arms;
};

}  // namespace

Expr bind_rank_fusion(ExprBinder& binder, const syntax::Call& call, size_t offset) {
  Block& block = binder.block();
  if (block.clause != Clause::GroupBy && !follows_grouping(block.clause)) {
    throw error(sqlstate::invalid_column_reference, "rrf() is not allowed in {}",
                to_string(block.clause))
        .with_hint("It ranks the rows that pass WHERE. Filter by it outside a subquery.");
  }
  require_plain_call(call);
  // The arms are about rows, also where the call is about groups.
  const size_t mentions = block.mentions.size();
  Fusion fusion{.depth = default_depth, .offset = offset};
  for (const auto& argument : call.arguments) {
    if (argument.name.empty()) {
      fusion.arms.push_back(bind_arm(binder, *argument.value));
    } else if (same_name(argument.name, "depth")) {
      fusion.depth = bind_depth(binder, *argument.value);
    } else {
      throw error(sqlstate::undefined_function, "rrf() has no parameter \"{}\"", argument.name)
          .with_hint("Its one named parameter is depth.");
    }
  }
  block.mentions.resize(mentions);
  if (fusion.arms.empty()) {
    throw error(sqlstate::undefined_function,
                "rrf() needs a text predicate or a distance to rank by");
  }
  auto known = std::ranges::find_if(block.fusions, [&](const Fusion& other) {
    return other.arms == fusion.arms && other.depth == fusion.depth;
  });
  if (known == block.fusions.end()) {
    fusion.column = binder.state().make_column(TypeId::Float64, "rrf");
    known = block.fusions.insert(known, std::move(fusion));
  }
  if (follows_grouping(block.clause) && !block.inside_aggregate) {
    block.mentions.push_back({known->column.reference(), "rrf()", offset});
  }
  return known->column.reference();
}

void define_fusions(StatementState& state, Block& block, const std::optional<NeededRows>& needed) {
  for (Fusion& fusion : block.fusions) {
    // Another fusion would miss the rows that the first one leaves out.
    FusionPlanner(state, block, fusion).define(block.fusions.size() == 1 ? needed : std::nullopt);
  }
}

}  // namespace trawl::binding
