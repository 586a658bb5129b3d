// Comparing each point with each of thousands of centroids would take most of a build. So the
// points are first cut into about sqrt(k) regions, and each region into lists by its size, which
// also keeps the lists even. A few rounds of Lloyd's algorithm then mend the regions' borders, in
// which a point is compared only with the centroids near its own.

#include "index/vector/k_means.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "base/numeric.h"
#include "base/scheduler.h"
#include "base/vectorize.h"
#include "function/distance.h"
#include "function/dot_products.h"

namespace trawl::indexing {
namespace {

constexpr size_t sampled_per_centroid = 96;
constexpr size_t training_rounds = 8;
// For each round of mending. The last decides where a point stays.
constexpr std::array<size_t, 4> compared_neighbors{64, 64, 64, 256};
constexpr size_t chunk = VectorPanel::rows_at_once;

using Ids = std::span<const uint32_t>;

Ids chunk_at(Ids ids, size_t first, size_t size = chunk) {
  return ids.subspan(first, std::min(size, ids.size() - first));
}

TRAWL_VECTORIZED void add_scaled(const float* __restrict vector, float scale, float* __restrict sum,
                                 size_t dimensions) {
  for (size_t i = 0; i < dimensions; ++i) {
    sum[i] += vector[i] * scale;
  }
}

// Ranks centroids by their distance from a point. Thread-safe.
class CentroidPanel {
 public:
  CentroidPanel(std::span<const float* const> centroids, size_t dimensions, AccountPtr account)
      : panel_(centroids, dimensions, std::move(account)) {
    for (const float* centroid : centroids) {
      half_squares_.push_back(squared_length(centroid, dimensions) / 2);
    }
  }

  // Calls `visit(row, costs)`, where the costs order the centroids as their distances do.
  template <class Visit>
  void compare(std::span<const float* const> rows, const Visit& visit) const {
    Array<float> products(chunk * panel_.stride());
    for (size_t first = 0; first < rows.size(); first += chunk) {
      const size_t count = std::min(chunk, rows.size() - first);
      panel_.multiply(rows.subspan(first, count), products.data());
      for (size_t row = 0; row < count; ++row) {
        const std::span<float> costs(&products[row * panel_.stride()], panel_.size());
        std::ranges::transform(half_squares_, costs, costs.begin(), std::minus());
        visit(first + row, costs);
      }
    }
  }

  // Calls `visit(row, nearest centroid)`.
  template <class Visit>
  void assign(std::span<const float* const> rows, const Visit& visit) const {
    compare(rows, [&](size_t row, std::span<const float> costs) {
      visit(row, static_cast<uint32_t>(std::ranges::min_element(costs) - costs.begin()));
    });
  }

 private:
  VectorPanel panel_;
  std::vector<float> half_squares_;
};

class Clusterer {
 public:
  Clusterer(const Points& points, const QueryContext& context)
      : points_(points), context_(context), labels_(points.count, context.memory) {}

  Clusters run(size_t wanted) {
    const Clusters regions = cut_into_regions(std::lround(std::sqrt(wanted)));
    Clusters lists = cut_into_lists(regions, wanted);
    for (const size_t neighbors : compared_neighbors) {
      center(lists);
      reassign(lists, std::min(neighbors, lists.size()));
      lists = group_by_label(lists.size(), &lists.centroids);
    }
    return lists;
  }

 private:
  Matrix make_matrix(size_t rows) const { return {rows, points_.dimensions, context_.memory}; }
  CentroidPanel make_panel(std::span<const float* const> centroids) const {
    return {centroids, points_.dimensions, context_.memory};
  }

  // Lloyd's algorithm on a sample. There are at least `count` ids.
  Matrix train(Ids ids, size_t count) const {
    std::vector<uint32_t> chosen;
    std::mt19937_64 random(ids.size());
    std::ranges::sample(ids, std::back_inserter(chosen),
                        static_cast<ptrdiff_t>(count * sampled_per_centroid), random);
    std::ranges::shuffle(chosen, random);
    Matrix sample = make_matrix(chosen.size());
    sample.load(points_, chosen);
    Matrix centroids = make_matrix(count);
    centroids.load(points_, Ids(chosen).first(count));
    for (size_t round = 0; round < training_rounds; ++round) {
      context_.cancellation->check();
      std::vector<std::vector<const float*>> members(count);
      make_panel(centroids.rows()).assign(sample.rows(), [&](size_t row, uint32_t nearest) {
        members[nearest].push_back(sample[row]);
      });
      for (size_t i = 0; i < count; ++i) {
        std::fill_n(centroids[i], members[i].empty() ? 0 : points_.dimensions, 0.0F);
        for (const float* member : members[i]) {
          add_scaled(member, 1 / static_cast<float>(members[i].size()), centroids[i],
                     points_.dimensions);
        }
      }
    }
    return centroids;
  }

  // Gives each point the label of its nearest centroid.
  template <class LabelOf>
  void label(Ids ids, const CentroidPanel& centroids, const LabelOf& label_of) {
    Matrix rows = make_matrix(chunk);
    for (size_t first = 0; first < ids.size(); first += chunk) {
      context_.cancellation->check();
      centroids.assign(rows.load(points_, chunk_at(ids, first)), [&](size_t row, uint32_t nearest) {
        labels_[ids[first + row]] = label_of(nearest);
      });
    }
  }

  Clusters cut_into_regions(size_t count) {
    constexpr size_t task_points = 64 * chunk;
    Array<uint32_t> all(points_.count, context_.memory);
    std::iota(all.begin(), all.end(), 0);
    const CentroidPanel centroids = make_panel(train(all, count).rows());
    parallel_for(context_, ceil_divide(all.size(), task_points), [&](size_t task) {
      label(chunk_at(all, task * task_points, task_points), centroids, std::identity());
    });
    return group_by_label(count, nullptr);
  }

  Clusters cut_into_lists(const Clusters& regions, size_t wanted) {
    std::vector<uint32_t> firsts{0};
    for (size_t i = 0; i < regions.size(); ++i) {
      const size_t share = (regions.list(i).size() * wanted + (points_.count / 2)) / points_.count;
      firsts.push_back(firsts.back() + std::max<uint32_t>(share, 1));
    }
    parallel_for(context_, regions.size(), [&](size_t i) {
      label(regions.list(i), make_panel(train(regions.list(i), firsts[i + 1] - firsts[i]).rows()),
            [&](uint32_t nearest) { return firsts[i] + nearest; });
    });
    return group_by_label(firsts.back(), nullptr);
  }

  void center(Clusters& lists) const {
    parallel_for(context_, lists.size(), [&](size_t i) {
      Array<float> point(points_.dimensions);
      std::fill_n(lists.centroids[i], points_.dimensions, 0.0F);
      for (const uint32_t member : lists.list(i)) {
        points_.load(member, point.data());
        add_scaled(point.data(), 1 / static_cast<float>(lists.list(i).size()), lists.centroids[i],
                   points_.dimensions);
      }
    });
  }

  void reassign(const Clusters& lists, size_t neighbor_count) {
    const std::span<const float* const> centroids = lists.centroids.rows();
    const CentroidPanel all = make_panel(centroids);
    parallel_for(context_, ceil_divide(lists.size(), chunk), [&](size_t task) {
      const size_t first = task * chunk;
      all.compare(centroids.subspan(first, std::min(chunk, lists.size() - first)),
                  [&](size_t row, std::span<const float> costs) {
                    std::vector<uint32_t> near(costs.size());
                    std::iota(near.begin(), near.end(), 0);
                    std::ranges::nth_element(near, near.begin() + std::ptrdiff_t(neighbor_count),
                                             {}, [&](uint32_t list) { return costs[list]; });
                    std::vector<const float*> rows;
                    for (const uint32_t list : Ids(near).first(neighbor_count)) {
                      rows.push_back(centroids[list]);
                    }
                    label(lists.list(first + row), make_panel(rows),
                          [&](uint32_t nearest) { return near[nearest]; });
                  });
    });
  }

  // Leaves out the labels that no point has. Without `centroids`, the result's are not set.
  Clusters group_by_label(size_t label_count, const Matrix* centroids) const {
    std::vector<uint32_t> places(label_count);
    for (const uint32_t label : labels_) {
      ++places[label];
    }
    Clusters lists{make_matrix(label_count - std::ranges::count(places, 0U)),
                   Array<uint32_t>(points_.count, context_.memory),
                   {0}};
    for (size_t label = 0; label < label_count; ++label) {
      if (places[label] == 0) {
        continue;
      }
      if (centroids != nullptr) {
        std::copy_n((*centroids)[label], points_.dimensions, lists.centroids[lists.size()]);
      }
      const uint32_t start = lists.starts.back();
      lists.starts.push_back(start + std::exchange(places[label], start));
    }
    for (uint32_t point = 0; point < points_.count; ++point) {
      lists.members[places[labels_[point]]++] = point;
    }
    return lists;
  }

  const Points& points_;
  const QueryContext& context_;
  Array<uint32_t> labels_;
};

}  // namespace

Matrix::Matrix(size_t rows, size_t dimensions, AccountPtr account)
    : dimensions_(dimensions), values_(rows * dimensions, std::move(account)), rows_(rows) {
  for (size_t row = 0; row < rows; ++row) {
    rows_[row] = values_.data() + (row * dimensions);
  }
}

std::span<const float* const> Matrix::load(const Points& points, std::span<const uint32_t> chosen) {
  for (size_t row = 0; row < chosen.size(); ++row) {
    points.load(chosen[row], (*this)[row]);
  }
  return rows().first(chosen.size());
}

Clusters cluster(const Points& points, size_t wanted, const QueryContext& context) {
  if (points.count == 0) {
    return {Matrix(0, points.dimensions, nullptr), {}, {0}};
  }
  return Clusterer(points, context).run(std::clamp<size_t>(wanted, 1, points.count));
}

float squared_length(const float* vector, size_t dimensions) {
  return static_cast<float>(-distance(Metric::NegativeDot, vector, vector, dimensions));
}

}  // namespace trawl::indexing
