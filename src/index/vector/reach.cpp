#include "index/vector/reach.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "base/scheduler.h"
#include "function/dot_products.h"

namespace trawl::indexing {
namespace {

constexpr Reach neighbor_counts{10, 100, 1000};
constexpr size_t task_count = 4;
constexpr size_t queries_per_task = 64;
// The share of the neighbors to meet. A search goes on by itself where a query proves hard.
constexpr double wanted_recall = 0.97;
// So many codes are scanned in microseconds, and queries may be unlike the stored vectors.
constexpr size_t always_scanned = 8192;
constexpr uint32_t least_reach = 768;

struct Costed {
  float cost;
  uint32_t list;
};

// The lists of a query's nearest points.
class NeighborLists {
 public:
  void offer(float cost, uint32_t list) {
    if (cost < limit_) {
      found_.push_back({cost, list});
      if (found_.size() == 2 * size_t{neighbor_counts.back()}) {
        limit_ = nearest().back().cost;
      }
    }
  }

  std::span<const Costed> nearest() {
    std::ranges::sort(found_, {}, &Costed::cost);
    found_.resize(std::min<size_t>(found_.size(), neighbor_counts.back()));
    return found_;
  }

 private:
  std::vector<Costed> found_;
  float limit_ = std::numeric_limits<float>::infinity();
};

// For each neighbor count, how many vectors were scanned before each neighbor's list was begun.
using Depths = std::array<std::vector<uint32_t>, neighbor_counts.size()>;

class Trial {
 public:
  Trial(const Points& points, const Clusters& lists, CodedCost cost, std::span<const uint32_t> ids,
        const QueryContext& context)
      : points_(points),
        lists_(lists),
        cost_(cost),
        ids_(ids),
        context_(context),
        queries_(Matrix(ids.size(), points.dimensions, context.memory).load(points, ids),
                 points.dimensions, context.memory),
        products_(VectorPanel::rows_at_once * queries_.stride()) {}

  Depths run() {
    std::vector<NeighborLists> neighbors(ids_.size());
    std::vector<std::vector<Costed>> list_orders(ids_.size());
    Matrix rows(VectorPanel::rows_at_once, points_.dimensions, context_.memory);
    for (uint32_t list = 0; list < lists_.size(); ++list) {
      context_.cancellation->check();
      compare(lists_.centroids.rows().subspan(list, 1), [&](size_t, size_t query, float cost) {
        list_orders[query].push_back({cost, list});
      });
      for (std::span<const uint32_t> rest = lists_.list(list); !rest.empty();) {
        const std::span<const uint32_t> some = rest.first(std::min(rest.size(), rows.size()));
        compare(rows.load(points_, some), [&](size_t row, size_t query, float cost) {
          if (some[row] != ids_[query]) {
            neighbors[query].offer(cost, list);
          }
        });
        rest = rest.subspan(some.size());
      }
    }
    Depths depths;
    for (size_t query = 0; query < ids_.size(); ++query) {
      add_depths(list_orders[query], neighbors[query].nearest(), depths);
    }
    return depths;
  }

 private:
  template <class Visit>
  void compare(std::span<const float* const> rows, const Visit& visit) {
    queries_.multiply(rows, products_.data());
    for (size_t row = 0; row < rows.size(); ++row) {
      const float half_square =
          cost_ == CodedCost::NegativeDot ? 0 : squared_length(rows[row], points_.dimensions) / 2;
      for (size_t query = 0; query < queries_.size(); ++query) {
        visit(row, query, half_square - products_[(row * queries_.stride()) + query]);
      }
    }
  }

  void add_depths(std::span<Costed> order, std::span<const Costed> neighbors,
                  Depths& depths) const {
    std::ranges::sort(order, {}, &Costed::cost);
    std::vector<uint32_t> scanned_before(lists_.size());
    uint32_t scanned = 0;
    for (const Costed& next : order) {
      scanned_before[next.list] = scanned;
      scanned += lists_.list(next.list).size();
    }
    for (size_t i = 0; i < depths.size(); ++i) {
      for (const Costed& neighbor : neighbors.first(neighbor_counts[i])) {
        depths[i].push_back(scanned_before[neighbor.list]);
      }
    }
  }

  const Points& points_;
  const Clusters& lists_;
  CodedCost cost_;
  std::span<const uint32_t> ids_;
  const QueryContext& context_;
  VectorPanel queries_;
  Array<float> products_;
};

}  // namespace

Reach measure_reach(const Points& points, const Clusters& lists, CodedCost cost,
                    const QueryContext& context) {
  Reach reach;
  reach.fill(static_cast<uint32_t>(points.count));
  if (points.count <= always_scanned) {
    return reach;
  }
  std::vector<uint32_t> queries;
  std::ranges::sample(lists.members, std::back_inserter(queries), task_count * queries_per_task,
                      std::mt19937_64(points.count));
  std::array<Depths, task_count> found;
  parallel_for(context, task_count, [&](size_t task) {
    const auto ids = std::span(queries).subspan(task * queries_per_task, queries_per_task);
    found[task] = Trial(points, lists, cost, ids, context).run();
  });
  uint32_t least = least_reach;
  for (size_t i = 0; i < reach.size(); ++i) {
    std::vector<uint32_t> depths;
    for (const Depths& some : found) {
      depths.insert(depths.end(), some[i].begin(), some[i].end());
    }
    const auto quantile =
        depths.begin() + static_cast<ptrdiff_t>(wanted_recall * static_cast<double>(depths.size()));
    std::ranges::nth_element(depths, quantile);
    least = reach[i] = std::max({*quantile + 1, least, 2 * neighbor_counts[i]});
  }
  return reach;
}

double vectors_to_scan(const Reach& reach, double neighbors) {
  const double decades = std::log10(std::max(neighbors / neighbor_counts[0], 1.0));
  const size_t below = decades < 1 ? 0 : 1;
  const double growth = static_cast<double>(reach[below + 1]) / std::max(reach[below], 1U);
  return std::max(reach[below] * std::pow(growth, decades - static_cast<double>(below)),
                  2 * neighbors);
}

}  // namespace trawl::indexing
