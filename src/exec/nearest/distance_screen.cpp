// For each metric, a pair can be within its query's limit only if
//
//   base - factor * (q.x) - slack * |q|  <=  threshold
//
// where the first three depend on the candidate x alone, and the threshold on the query q.

#include "exec/nearest/distance_screen.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "base/vectorize.h"
#include "function/scalar/list_rows.h"

namespace trawl {
namespace {

// As many as stay in the second-level cache beside the candidates.
constexpr size_t panel_bytes = 512 << 10;

size_t panel_size(size_t dimensions) {
  return std::clamp<size_t>(panel_bytes / (sizeof(float) * dimensions) / 32, 1, 16) * 32;
}

struct Terms {
  float base = 0;
  float factor = 1;
  float slack = 0;

  float bound(float product, float length) const {
    return base - (factor * product) - (slack * length);
  }
};

TRAWL_VECTORIZED bool any_within(Terms terms, const float* products, const float* lengths,
                                 const float* thresholds, size_t count) {
  int32_t within = 0;
  for (size_t i = 0; i < count; ++i) {
    within |= terms.bound(products[i], lengths[i]) <= thresholds[i] ? 1 : 0;
  }
  return within != 0;
}

ListEntry entry_at(const Vector& lists, size_t row) {
  return lists.is_null(row) ? ListEntry{} : lists.base().values<ListEntry>()[lists.base_row(row)];
}

template <class T>
const T* numbers_at(const Vector& lists, size_t row) {
  return lists.base().child().values<T>() + entry_at(lists, row).offset;
}

bool has_floats(const Vector& lists) {
  return lists.type().element().physical() == PhysicalType::Float;
}

}  // namespace

// The vectors of a range of rows that the screen takes, as floats.
class DistanceScreen::Taken {
 public:
  Taken(const DistanceScreen& screen, const Vector& lists, Row first, Row end,
        std::vector<Row>& refused, AccountPtr account)
      : narrowed_(has_floats(lists) ? 0 : (end - first) * screen.dimensions_, std::move(account)) {
    const size_t dimensions = screen.dimensions_;
    for (Row row = first; row < end; ++row) {
      const ListEntry entry = entry_at(lists, row);
      if (entry.length != dimensions || entry.length == 0 ||
          find_null(lists.base().child(), entry) != no_row) {
        refused.push_back(row);
        continue;
      }
      const float* vector = has_floats(lists) ? numbers_at<float>(lists, row)
                                              : narrow(numbers_at<double>(lists, row), dimensions);
      const double length = std::sqrt(-distance(Metric::NegativeDot, vector, vector, dimensions));
      if (length > 1e-12 && length < 1e15) {
        rows.push_back(row);
        vectors.push_back(vector);
        lengths.push_back(static_cast<float>(length));
      } else {
        refused.push_back(row);
      }
    }
  }

  std::vector<Row> rows;
  std::vector<const float*> vectors;
  std::vector<float> lengths;

 private:
  const float* narrow(const double* vector, size_t dimensions) {
    float* narrowed = &narrowed_[rows.size() * dimensions];
    std::transform(vector, vector + dimensions, narrowed,
                   [](double value) { return static_cast<float>(value); });
    return narrowed;
  }

  Array<float> narrowed_;
};

DistanceScreen::DistanceScreen(Metric metric, Vector queries, const AccountPtr& account)
    : metric_(metric), queries_(std::move(queries)) {
  for (size_t row = 0; row < queries_.size() && dimensions_ == 0; ++row) {
    dimensions_ = entry_at(queries_, row).length;
  }
  // The worst case of the multiplication, the lengths and the true distance together.
  tolerance_ = static_cast<float>(dimensions_ + 32) * FLT_EPSILON;
  std::vector<Row> refused;
  Taken taken(*this, queries_, 0, static_cast<Row>(queries_.size()), refused, account);
  for (std::span<const float* const> rest = taken.vectors; !rest.empty();) {
    const size_t count = std::min(rest.size(), panel_size(dimensions_));
    panels_.emplace_back(rest.first(count), dimensions_, account);
    rest = rest.subspan(count);
  }
  taken_ = std::move(taken.rows);
  lengths_ = std::move(taken.lengths);
}

double DistanceScreen::measure(Row query, const Vector& candidates, Row candidate) const {
  return has_floats(queries_) ? distance(metric_, numbers_at<float>(candidates, candidate),
                                         numbers_at<float>(queries_, query), dimensions_)
                              : distance(metric_, numbers_at<double>(candidates, candidate),
                                         numbers_at<double>(queries_, query), dimensions_);
}

float DistanceScreen::threshold(size_t taken, double limit) const {
  const double length = lengths_[taken];
  if (metric_ == Metric::Euclidean) {
    limit = (limit * limit * (1 + tolerance_)) - (length * length * (1 - tolerance_));
  } else if (metric_ == Metric::Cosine) {
    limit = (limit - 1 + tolerance_) * length;
  }
  return std::nextafter(static_cast<float>(limit), INFINITY);
}

std::vector<Row> DistanceScreen::run(const Vector& candidates, std::span<const double> limits,
                                     const Offer& offer) const {
  const auto terms_for = [&](float length) {
    if (metric_ == Metric::Euclidean) {
      return Terms{.base = length * length * (1 - tolerance_), .factor = 2};
    }
    return metric_ == Metric::Cosine ? Terms{.factor = 1 / length}
                                     : Terms{.slack = tolerance_ * length};
  };
  std::vector<float> thresholds;
  for (size_t i = 0; i < taken_.size(); ++i) {
    thresholds.push_back(threshold(i, limits[taken_[i]]));
  }
  std::vector<Row> refused;
  constexpr auto step = static_cast<Row>(VectorPanel::rows_at_once);
  Array<float> products(step * (panels_.empty() ? 0 : panels_[0].stride()));
  const auto size = static_cast<Row>(candidates.size());
  for (Row first = 0; first < size; first += step) {
    const Taken some(*this, candidates, first, std::min(first + step, size), refused, nullptr);
    size_t start = 0;
    for (const VectorPanel& panel : panels_) {
      panel.multiply(some.vectors, products.data());
      for (size_t i = 0; i < some.rows.size(); ++i) {
        const Terms terms = terms_for(some.lengths[i]);
        const float* row = &products[i * panel.stride()];
        if (!any_within(terms, row, &lengths_[start], &thresholds[start], panel.size())) {
          continue;
        }
        for (size_t j = start; j < start + panel.size(); ++j) {
          if (terms.bound(row[j - start], lengths_[j]) <= thresholds[j]) {
            const double apart = measure(taken_[j], candidates, some.rows[i]);
            thresholds[j] = threshold(j, offer(taken_[j], some.rows[i], apart));
          }
        }
      }
      start += panel.size();
    }
  }
  return refused;
}

}  // namespace trawl
