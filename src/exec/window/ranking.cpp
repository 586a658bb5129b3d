#include "exec/window/ranking.h"

#include <algorithm>

namespace trawl {
namespace {

constexpr SqlState invalid_ntile_argument{"22014"};

// The first buckets get one row more than the others.
int64_t bucket_of(int64_t index, int64_t rows, int64_t buckets) {
  const int64_t small = rows / buckets;
  const int64_t large_buckets = rows % buckets;
  const int64_t in_large = large_buckets * (small + 1);
  return 1 +
         (index < in_large ? index / (small + 1) : large_buckets + ((index - in_large) / small));
}

template <class Compute>
Vector for_each_standing(std::span<const Standing> standings, const Compute& compute) {
  using T = decltype(compute(standings.front()));
  Vector result =
      Vector::allocate(std::is_integral_v<T> ? TypeId::Int64 : TypeId::Float64, standings.size());
  std::ranges::transform(standings, result.mutable_values<T>(), compute);
  return result;
}

class Ranker final : public WindowFunction {
 public:
  Ranker(plan::Ranking ranking, size_t argument, const Partitions& partitions)
      : ranking_(ranking), argument_(argument), partitions_(partitions) {}

  Vector compute(std::span<const Standing> standings) const override {
    switch (ranking_) {
      case plan::Ranking::RowNumber:
        return for_each_standing(standings, [](const Standing& at) {
          return int64_t{at.place - at.partition_first} + 1;
        });
      case plan::Ranking::Rank:
        return for_each_standing(standings, [](const Standing& at) {
          return int64_t{at.peers_first - at.partition_first} + 1;
        });
      case plan::Ranking::DenseRank:
        return for_each_standing(standings, [](const Standing& at) {
          return int64_t{at.peer_set - at.first_peer_set} + 1;
        });
      case plan::Ranking::PercentRank:
        return for_each_standing(standings, [](const Standing& at) {
          return static_cast<double>(at.peers_first - at.partition_first) /
                 static_cast<double>(std::max<int64_t>(at.partition_rows() - 1, 1));
        });
      case plan::Ranking::CumeDist:
        return for_each_standing(standings, [](const Standing& at) {
          return static_cast<double>(at.peers_end - at.partition_first) /
                 static_cast<double>(at.partition_rows());
        });
      case plan::Ranking::Ntile:
        return compute_ntile(standings);
    }
    unreachable();
  }

 private:
  // The argument is that of the partition's first row.
  Vector compute_ntile(std::span<const Standing> standings) const {
    Array<Row> firsts(standings.size());
    std::ranges::transform(standings, firsts.begin(), &Standing::partition_first);
    const Vector arguments = partitions_.take(argument_, firsts);
    Vector result = Vector::allocate(TypeId::Int64, standings.size());
    uint8_t* validity = arguments.may_have_nulls() ? result.mutable_validity() : nullptr;
    for (size_t i = 0; i < standings.size(); ++i) {
      const Standing& at = standings[i];
      int64_t buckets = arguments.values<int64_t>()[i];
      if (validity != nullptr && arguments.is_null(i)) {
        validity[i] = 0;
        buckets = 1;
      } else if (buckets <= 0) {
        throw error(invalid_ntile_argument, "argument of ntile must be greater than zero, not {}",
                    buckets);
      }
      result.mutable_values<int64_t>()[i] =
          bucket_of(at.place - at.partition_first, at.partition_rows(), buckets);
    }
    return result;
  }

  plan::Ranking ranking_;
  size_t argument_;
  const Partitions& partitions_;
};

}  // namespace

std::unique_ptr<WindowFunction> make_ranking(plan::Ranking ranking, size_t argument,
                                             const Partitions& partitions) {
  return std::make_unique<Ranker>(ranking, argument, partitions);
}

}  // namespace trawl
