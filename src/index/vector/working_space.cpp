#include "index/vector/working_space.h"

#include <cmath>

#include "base/vectorize.h"
#include "index/vector/k_means.h"

namespace trawl::indexing {
namespace {

template <class T>
[[gnu::always_inline]] inline void move_values(std::span<const T> vector, double shrink,
                                               const double* center, double scale, float* placed) {
  for (size_t i = 0; i < vector.size(); ++i) {
    placed[i] = static_cast<float>(((vector[i] * shrink) - center[i]) * scale);
  }
}

TRAWL_VECTORIZED void move(std::span<const float> vector, double shrink, const double* center,
                           double scale, float* placed) {
  move_values(vector, shrink, center, scale, placed);
}

TRAWL_VECTORIZED void move(std::span<const double> vector, double shrink, const double* center,
                           double scale, float* placed) {
  move_values(vector, shrink, center, scale, placed);
}

}  // namespace

size_t dimensions_of(const VectorView& vector) {
  return std::visit([](auto values) { return values.size(); }, vector);
}

double length_of(const VectorView& vector) {
  const auto negated_square = [](auto values) {
    return distance(Metric::NegativeDot, values.data(), values.data(), values.size());
  };
  return std::sqrt(-std::visit(negated_square, vector));
}

void WorkingSpace::place(const VectorView& vector, float* placed) const {
  const double shrink = metric == Metric::Cosine ? 1 / length_of(vector) : 1;
  std::visit([&](auto values) { move(values, shrink, center.data(), scale, placed); }, vector);
}

WorkingQuery::WorkingQuery(const WorkingSpace& space, const VectorView& query)
    : space_(space), values_(space.center.size()) {
  if (space.metric == Metric::NegativeDot) {
    // Only its direction matters, and moving the center shifts all products alike.
    length_ = length_of(query);
    const auto place = [&](auto values) {
      for (size_t i = 0; i < values.size(); ++i) {
        values_[i] = static_cast<float>(values[i] / length_);
        along_center_ += values[i] * space.center[i];
      }
    };
    std::visit(place, query);
  } else {
    space.place(query, values_.data());
  }
  squared_length_ = indexing::squared_length(values_.data(), values_.size());
}

bool WorkingQuery::is_within_reach() const {
  constexpr float farthest = 1e3;
  return squared_length_ < farthest * farthest;
}

float WorkingQuery::cost_of(const float* placed) const {
  if (space_.metric == Metric::NegativeDot) {
    return static_cast<float>(distance(Metric::NegativeDot, values(), placed, values_.size()));
  }
  const double apart = distance(Metric::Euclidean, values(), placed, values_.size());
  return static_cast<float>(apart * apart);
}

float WorkingQuery::cost_at(double distance) const {
  const double scaled = distance * space_.scale;
  if (space_.metric == Metric::NegativeDot) {
    return static_cast<float>((distance + along_center_) * space_.scale / length_);
  }
  return static_cast<float>(
      scaled * (space_.metric == Metric::Cosine ? 2 * space_.scale : std::abs(scaled)));
}

}  // namespace trawl::indexing
