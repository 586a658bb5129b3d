// approx_count_distinct: a HyperLogLog sketch for each group, read by the estimator of Ertl, "New
// cardinality estimation algorithms for HyperLogLog sketches", which needs no tables of biases.

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "column/hashing.h"
#include "function/aggregate/aggregate_library.h"

namespace trawl {
namespace {

constexpr size_t register_count = 2048;
using Sketch = std::array<char, register_count>;

// What the empty registers, of this share, add to the sum.
double correction_for_empty(double share) {
  double sum = share;
  double weight = 1;
  for (int round = 0; round < 64; ++round) {
    share *= share;
    sum += share * weight;
    weight *= 2;
  }
  return sum;
}

int64_t estimate(const Sketch& sketch) {
  constexpr double count = register_count;
  double empty = 0;
  double sum = 0;
  for (const char rank : sketch) {
    empty += rank == 0 ? 1 : 0;
    sum += rank == 0 ? 0 : std::ldexp(1.0, -rank);
  }
  sum += count * correction_for_empty(empty / count);
  return std::llround(count * count / (2 * std::numbers::ln2 * sum));
}

class DistinctEstimator final : public GroupwiseAccumulator {
 public:
  explicit DistinctEstimator(const AccountPtr& account) : sketches_(account) {}

  void resize(size_t groups) override { sketches_.resize(groups, Sketch{}); }

  void update(Groups groups, Vectors arguments) override {
    Array<uint64_t> hashes(groups.size());
    hash_rows(arguments, groups.size(), hashes.data());
    for_each_valid(arguments[0], groups.size(), [&](size_t row) {
      // Evenly spaced keys have evenly spaced hashes, and the estimate needs random ones.
      const uint64_t hash = hash_word(hashes[row]);
      char& rank = sketches_[groups[row]][hash % register_count];
      rank = std::max(rank, static_cast<char>(std::countl_zero(hash | (register_count - 1)) + 1));
    });
  }

  std::vector<Vector> export_states(GroupId first, size_t count) const override {
    VectorBuilder states(TypeId::Binary);
    for (const Sketch& sketch : std::span(sketches_).subspan(first, count)) {
      states.append_string({sketch.data(), sketch.size()});
    }
    return {states.finish()};
  }

  void merge(Groups groups, Vectors states) override {
    for (size_t row = 0; row < groups.size(); ++row) {
      Sketch& sketch = sketches_[groups[row]];
      std::ranges::transform(sketch, value_at<std::string_view>(states[0], row), sketch.begin(),
                             [](char own, char other) { return std::max(own, other); });
    }
  }

  Vector results(GroupId first, size_t count) const override {
    Vector counts = Vector::allocate(TypeId::Int64, count);
    std::ranges::transform(std::span(sketches_).subspan(first, count),
                           counts.mutable_values<int64_t>(), estimate);
    return counts;
  }

 private:
  Array<Sketch> sketches_;
};

std::optional<Signature> resolve_estimate(Arguments arguments) {
  if (arguments.size() != 1) {
    return std::nullopt;
  }
  return Signature{{is_untyped(arguments[0].type) ? TypeId::Text : arguments[0].type},
                   TypeId::Int64};
}

}  // namespace

void add_distinct_estimates(AggregateLibrary& library) {
  library.add(
      {"approx_count_distinct", "approx_count_distinct(x)",
       "The number of distinct values, with a standard error of 2.3%, in 2 KB for each group."},
      resolve_estimate, [](const ResolvedCall&, const QueryContext& context) {
        return std::make_unique<DistinctEstimator>(context.memory);
      });
}

}  // namespace trawl
