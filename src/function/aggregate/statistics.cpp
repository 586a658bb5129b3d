// Variance, covariance and what follows from them. The states are means and sums of products of
// deviations (Welford; Chan et al. for merging), which large means do not swamp.

#include <array>
#include <cmath>

#include "function/aggregate/aggregate_library.h"

namespace trawl {
namespace {

// With one argument, x and y are the same.
struct Moments {
  double count = 0;
  double mean_x = 0;
  double mean_y = 0;
  double xx = 0;
  double yy = 0;
  double xy = 0;

  void add(const Moments& other) {
    if (other.count == 0) {
      return;
    }
    const double share = other.count / (count + other.count);
    const double weight = count * share;
    const double dx = other.mean_x - mean_x;
    const double dy = other.mean_y - mean_y;
    xx += other.xx + (dx * weight * dx);
    yy += other.yy + (dy * weight * dy);
    xy += other.xy + (dx * weight * dy);
    mean_x += dx * share;
    mean_y += dy * share;
    count += other.count;
  }
};

constexpr std::array moment_fields = {&Moments::count, &Moments::mean_x, &Moments::mean_y,
                                      &Moments::xx,    &Moments::yy,     &Moments::xy};

// Of at least one row.
using Statistic = std::optional<double> (*)(const Moments&);

class MomentAccumulator final : public GroupwiseAccumulator {
 public:
  MomentAccumulator(Statistic statistic, const AccountPtr& account)
      : statistic_(statistic), states_(account) {}

  void resize(size_t groups) override { states_.resize(groups, {}); }

  void update(Groups groups, Vectors arguments) override {
    const Vector& y = arguments.front();
    const Vector& x = arguments.back();
    for_each_valid(y, groups.size(), [&](size_t row) {
      if (!x.is_null(row)) {
        states_[groups[row]].add({1, x.values<double>()[row], y.values<double>()[row]});
      }
    });
  }

  std::vector<Vector> export_states(GroupId first, size_t count) const override {
    std::vector<Vector> states;
    for (const auto field : moment_fields) {
      auto* values =
          states.emplace_back(Vector::allocate(TypeId::Float64, count)).mutable_values<double>();
      for (size_t i = 0; i < count; ++i) {
        values[i] = states_[first + i].*field;
      }
    }
    return states;
  }

  void merge(Groups groups, Vectors states) override {
    for (size_t row = 0; row < groups.size(); ++row) {
      Moments moments;
      for (size_t i = 0; i < moment_fields.size(); ++i) {
        moments.*moment_fields[i] = states[i].values<double>()[row];
      }
      states_[groups[row]].add(moments);
    }
  }

  Vector results(GroupId first, size_t count) const override {
    Output output(TypeId::Float64, {}, count);
    for (size_t i = 0; i < count; ++i) {
      const Moments& moments = states_[first + i];
      if (std::isinf(moments.xx) || std::isinf(moments.yy)) {
        throw_out_of_range(TypeId::Float64);
      }
      output.set(i, moments.count == 0 ? std::nullopt : statistic_(moments));
    }
    return output.finish();
  }

 private:
  Statistic statistic_;
  Array<Moments> states_;
};

std::optional<double> of_population(const Moments& moments) {
  return moments.xy / moments.count;
}

std::optional<double> of_sample(const Moments& moments) {
  return moments.count > 1 ? std::optional(moments.xy / (moments.count - 1)) : std::nullopt;
}

template <Statistic variance>
std::optional<double> deviation(const Moments& moments) {
  const std::optional<double> squared = variance(moments);
  return squared ? std::optional(std::sqrt(*squared)) : std::nullopt;
}

std::optional<double> correlation(const Moments& moments) {
  if (moments.xx == 0 || moments.yy == 0) {
    return std::nullopt;
  }
  // One root rounds less than two, but the product under it may overflow or vanish.
  const double product = moments.xx * moments.yy;
  return moments.xy / (std::isnormal(product) ? std::sqrt(product)
                                              : std::sqrt(moments.xx) * std::sqrt(moments.yy));
}

std::optional<double> slope(const Moments& moments) {
  return moments.xx == 0 ? std::nullopt : std::optional(moments.xy / moments.xx);
}

std::optional<double> intercept(const Moments& moments) {
  const std::optional<double> rise = slope(moments);
  return rise ? std::optional(moments.mean_y - (*rise * moments.mean_x)) : std::nullopt;
}

}  // namespace

void add_statistics(AggregateLibrary& library) {
  const auto add = [&](const Manual& manual, size_t arguments, Statistic statistic) {
    library.add(manual,
                fixed_signature(std::vector<Type>(arguments, TypeId::Float64), TypeId::Float64),
                [statistic](const ResolvedCall&, const QueryContext& context) {
                  return std::make_unique<MomentAccumulator>(statistic, context.memory);
                });
  };
  add({"var_samp variance", "var_samp(number)", "The variance of a sample."}, 1, of_sample);
  add({"var_pop", "var_pop(number)", "The variance of a population."}, 1, of_population);
  add({"stddev_samp stddev", "stddev_samp(number)", "The standard deviation of a sample."}, 1,
      deviation<of_sample>);
  add({"stddev_pop", "stddev_pop(number)", "The standard deviation of a population."}, 1,
      deviation<of_population>);
  add({"covar_samp", "covar_samp(y, x)", "The covariance of a sample."}, 2, of_sample);
  add({"covar_pop", "covar_pop(y, x)", "The covariance of a population."}, 2, of_population);
  add({"corr", "corr(y, x)", "Pearson's correlation coefficient."}, 2, correlation);
  add({"regr_slope", "regr_slope(y, x)", "The slope of the least-squares line."}, 2, slope);
  add({"regr_intercept", "regr_intercept(y, x)", "The intercept of the least-squares line."}, 2,
      intercept);
}

}  // namespace trawl
