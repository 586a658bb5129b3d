#include "optimize/estimate/selectivity.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "optimize/patterns.h"
#include "optimize/simplify_logic.h"

namespace trawl {
namespace {

// Guesses, for where the statistics say nothing.
constexpr double unknown_test = 0.5;
constexpr double unknown_bound = 0.2;
constexpr double unknown_pattern = 0.1;
constexpr double unknown_text_values = 25;

// Two upper bounds within this factor are taken to describe one set of keys, with gaps.
constexpr double key_sparseness = 8;

bool is_discrete(const Type& type) {
  const PhysicalType physical = type.physical();
  return physical == PhysicalType::Bool || physical == PhysicalType::Int32 ||
         physical == PhysicalType::Int64 || physical == PhysicalType::Int128;
}

std::optional<double> as_number(const Value& value) {
  if (value.is_null()) {
    return std::nullopt;
  }
  if (is_discrete(value.type())) {
    return static_cast<double>(value.as_integer());
  }
  const bool is_finite = value.type().is_float() && std::abs(value.as_double()) < 1e300;
  return is_finite ? std::optional(value.as_double()) : std::nullopt;
}

// The bounds that the conjuncts of a filter put on one column. `x >= 3 AND x < 5` is one interval,
// and not two independent tests.
class Bounds {
 public:
  explicit Bounds(const ColumnEstimate& column) : column_(column), kept_(*column.range) {}

  // The column, if the conjunct bounds one by a number.
  static std::optional<ColumnId> bounded_column(const Expr& conjunct) {
    const bool is_bound = is_comparison(conjunct, CompareOp::Less) ||
                          is_comparison(conjunct, CompareOp::LessEqual) ||
                          is_comparison(conjunct, CompareOp::Greater) ||
                          is_comparison(conjunct, CompareOp::GreaterEqual);
    const Value* limit = is_bound ? conjunct.argument(1).literal() : nullptr;
    return limit != nullptr && as_number(*limit) ? as_column(conjunct.argument(0)) : std::nullopt;
  }

  void add(const Expr& bound) {
    const Value& value = *bound.argument(1).literal();
    const CompareOp op = bound.as<expr::Compare>()->op;
    step_ = is_discrete(value.type()) ? 1 : 0;
    const double gap = op == CompareOp::Less || op == CompareOp::Greater ? step_ : 0;
    if (op == CompareOp::Less || op == CompareOp::LessEqual) {
      kept_.max = std::min(kept_.max, *as_number(value) - gap);
    } else {
      kept_.min = std::max(kept_.min, *as_number(value) + gap);
    }
  }

  const ColumnEstimate::Range& kept() const { return kept_; }

  double selectivity() const {
    if (kept_.max < kept_.min) {
      return kept_.outliers;
    }
    const double width = column_.range->max - column_.range->min + step_;
    const double share = width > 0 ? (kept_.max - kept_.min + step_) / width : 1;
    return std::max({share, 1 / column_.distinct, kept_.outliers}) * (1 - column_.null_fraction);
  }

 private:
  ColumnEstimate column_;
  ColumnEstimate::Range kept_;
  double step_ = 0;
};

// The share of rows that equal one constant.
double point_selectivity(const ColumnEstimate& column) {
  const bool is_known = column.is_counted || column.range;
  return (1 - column.null_fraction) /
         (is_known ? column.distinct : std::min(column.distinct, unknown_text_values));
}

double equality_selectivity(const Expr& left, const Expr& right, const ColumnLookup& lookup) {
  if (!right.has_columns()) {
    return point_selectivity(estimate_value(left, lookup));
  }
  const KeyEstimate key{estimate_value(left, lookup), estimate_value(right, lookup)};
  return key_selectivity({&key, 1});
}

double comparison_selectivity(const Expr& comparison, const ColumnLookup& lookup) {
  const Expr& left = comparison.argument(0);
  const Expr& right = comparison.argument(1);
  if (is_equality(comparison)) {
    return equality_selectivity(left, right, lookup);
  }
  if (is_comparison(comparison, CompareOp::NotEqual) ||
      is_comparison(comparison, CompareOp::Distinct)) {
    return std::max(1 - equality_selectivity(left, right, lookup), unknown_test);
  }
  return right.has_columns() ? unknown_test : unknown_bound;
}

double test_selectivity(const Expr& test, const ColumnLookup& lookup) {
  if (test.literal() != nullptr) {
    return is_true(test) ? 1 : 0;
  }
  if (test.is<expr::And>()) {
    return selectivity(test.arguments(), lookup);
  }
  if (test.is<expr::Or>()) {
    double rejected = 1;
    for (const Expr& disjunct : test.arguments()) {
      rejected *= 1 - selectivity({&disjunct, 1}, lookup);
    }
    return 1 - rejected;
  }
  if (test.is<expr::Not>()) {
    return std::max(1 - selectivity(test.arguments(), lookup), unknown_pattern);
  }
  if (test.is<expr::IsNull>()) {
    return std::max(estimate_value(test.argument(0), lookup).null_fraction, 0.001);
  }
  if (const auto* list = test.as<expr::InList>()) {
    const double each = point_selectivity(estimate_value(test.argument(0), lookup));
    return std::min(1.0, each * static_cast<double>(list->values.size()));
  }
  if (test.is<expr::Compare>()) {
    return comparison_selectivity(test, lookup);
  }
  return test.is<expr::Call>() ? unknown_pattern : unknown_test;
}

// A calendar holds far more days than the facts refer to. Whoever filters it down to fewer rows
// than that means days that have facts, and not a random sample of all.
bool is_filtered_to_range(const ColumnEstimate& key, const ColumnEstimate& reference) {
  const auto width = [](const ColumnEstimate::Range& range) { return range.max - range.min; };
  return key.range && reference.range && key.distinct >= key.origin_rows &&
         width(*reference.range) * key_sparseness < width(*key.range) &&
         key.origin_rows * key.kept_share <= reference.distinct;
}

// The number of values that two keys draw from together.
double key_domain(const KeyEstimate& key) {
  const bool left_is_larger = key.left.distinct > key.right.distinct;
  const ColumnEstimate& larger = left_is_larger ? key.left : key.right;
  const ColumnEstimate& smaller = left_is_larger ? key.right : key.left;
  // A foreign key's range counts the gaps between the keys, and the other table's rows do not.
  const bool is_foreign_key = !larger.is_counted && smaller.distinct >= smaller.origin_rows &&
                              larger.distinct <= smaller.distinct * key_sparseness;
  return is_foreign_key || is_filtered_to_range(larger, smaller) ? smaller.distinct
                                                                 : larger.distinct;
}

}  // namespace

ColumnEstimate estimate_from(const ColumnStatistics& statistics, double rows) {
  ColumnEstimate estimate{.null_fraction = statistics.null_fraction.value_or(0),
                          .origin_rows = rows};
  double bound = rows * (1 - estimate.null_fraction);
  const std::optional<double> min = as_number(statistics.min);
  const std::optional<double> max = as_number(statistics.max);
  if (min && max && *min <= *max) {
    estimate.range = {*min, *max};
    if (is_discrete(statistics.min.type())) {
      bound = std::min(bound, *max - *min + 1);
    }
  }
  // A source that reports the bound itself knows no more than we do.
  estimate.is_counted = statistics.distinct_values.value_or(bound) + 1 < bound;
  estimate.distinct = std::max(estimate.is_counted ? *statistics.distinct_values : bound, 1.0);
  return estimate;
}

ColumnEstimate estimate_value(const Expr& expression, const ColumnLookup& lookup) {
  if (const auto column = as_column(expression)) {
    return lookup(*column);
  }
  // A function has no more values than its most varied argument, if the others follow from that.
  ColumnEstimate widest;
  for (const ColumnId column : referenced_columns(expression)) {
    if (const ColumnEstimate estimate = lookup(column); estimate.distinct >= widest.distinct) {
      widest = estimate;
    }
  }
  if (!expression.is<expr::Cast>()) {
    widest.is_counted = false;
  }
  if (expression.type().id() == TypeId::Boolean) {
    widest.distinct = 2;
  }
  if (!expression.is<expr::Cast>() || !expression.type().is_integer() ||
      !expression.argument(0).type().is_integer() || !as_column(expression.argument(0))) {
    widest.range.reset();
  }
  return widest;
}

double selectivity(std::span<const Expr> conjuncts, const ColumnLookup& lookup) {
  double share = 1;
  std::map<ColumnId, Bounds> intervals;
  for (const Expr& conjunct : conjuncts) {
    if (const auto column = Bounds::bounded_column(conjunct)) {
      if (const ColumnEstimate estimate = lookup(*column); estimate.range) {
        intervals.try_emplace(*column, estimate).first->second.add(conjunct);
        continue;
      }
    }
    share *= test_selectivity(conjunct, lookup);
  }
  for (const auto& [column, interval] : intervals) {
    share *= interval.selectivity();
  }
  return share;
}

ColumnEstimate after_filter(ColumnEstimate estimate, ColumnId column,
                            std::span<const Expr> conjuncts) {
  const ColumnSet only({column});
  std::vector<Expr> tests;
  for (const Expr& conjunct : conjuncts) {
    if (conjunct.has_columns() && uses_only(conjunct, only)) {
      tests.push_back(conjunct);
    } else if (conjunct.is<expr::Or>()) {
      std::ranges::copy(split_conjuncts(weaken(conjunct, only)), std::back_inserter(tests));
    }
  }
  if (tests.empty()) {
    return estimate;
  }
  const double share = selectivity(tests, [&](ColumnId) { return estimate; });
  if (estimate.range) {
    Bounds interval(estimate);
    for (const Expr& test : tests) {
      if (Bounds::bounded_column(test)) {
        interval.add(test);
      }
    }
    estimate.range = interval.kept();
  }
  estimate.distinct = std::max(estimate.distinct * share, 1.0);
  estimate.null_fraction = 0;
  return estimate;
}

double key_selectivity(std::span<const KeyEstimate> keys) {
  double combinations = 1;
  double widest = 1;
  double present = 1;
  bool is_composite = true;
  for (const KeyEstimate& key : keys) {
    combinations *= key_domain(key);
    widest = std::max(widest, key_domain(key));
    present *= (1 - key.left.null_fraction) * (1 - key.right.null_fraction);
    is_composite = is_composite && key.left.origin == keys[0].left.origin &&
                   key.right.origin == keys[0].right.origin;
  }
  if (is_composite && keys.size() > 1) {
    // The parts of a composite key are not independent: there are no more keys than rows.
    const double rows = std::min(keys[0].left.origin_rows, keys[0].right.origin_rows);
    combinations = std::clamp(rows, widest, combinations);
  }
  return present / combinations;
}

}  // namespace trawl
