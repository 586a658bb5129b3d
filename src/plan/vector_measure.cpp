#include "plan/vector_measure.h"

#include <array>
#include <string_view>

#include "function/scalar/max_similarity.h"

namespace trawl {
namespace {

using Form = VectorMeasure::Form;

constexpr std::array<std::pair<std::string_view, VectorMeasure>, 7> measures{{
    {"<->", {Metric::Euclidean}},
    {"<=>", {Metric::Cosine}},
    {"<#>", {Metric::NegativeDot}},
    {"<+>", {Metric::Taxicab}},
    {"inner_product", {Metric::NegativeDot, Form::Similarity}},
    {"cosine_similarity", {Metric::Cosine, Form::Similarity}},
    {"maxsim", {Metric::Cosine, Form::MaxSim}},
}};

}  // namespace

std::optional<VectorMeasure> measure_of(const Expr& value) {
  const auto* call = value.as<expr::Call>();
  if (call == nullptr) {
    return std::nullopt;
  }
  for (auto [name, measure] : measures) {
    if (name != call->function->name) {
      continue;
    }
    if (value.arguments().size() > 2) {
      const Value* metric = value.argument(2).literal();
      if (metric == nullptr || metric->is_null()) {
        return std::nullopt;
      }
      measure.metric = parse_maxsim_metric(metric->as_string());
    }
    return measure;
  }
  return std::nullopt;
}

std::optional<VectorMeasure> measure_of(const SortKey& key) {
  const std::optional<VectorMeasure> measure = measure_of(key.value);
  return measure && measure->nearest_first() == key.direction ? measure : std::nullopt;
}

std::optional<size_t> searched_argument(const Expr& measure, const ColumnSet& searched) {
  for (const size_t i : {0U, 1U}) {
    const Expr& vectors = measure.argument(i);
    if (vectors.has_columns() && searched.contains_all(referenced_columns(vectors)) &&
        !referenced_columns(measure.argument(1 - i)).intersects(searched)) {
      return measure.is_volatile() ? std::nullopt : std::optional(i);
    }
  }
  return std::nullopt;
}

}  // namespace trawl
