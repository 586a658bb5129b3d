#include "exec/nearest/nearest_pairs.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <tuple>

#include "exec/concatenate.h"

namespace trawl {
namespace {

// For fewer, a multiplication spares less than it costs.
constexpr size_t least_screened_queries = 6;
constexpr Row dropped = UINT32_MAX;

uint64_t null_rank(const plan::NearestJoin& join) {
  return join.nulls == NullOrder::First ? 0 : UINT64_MAX;
}

// In SQL's order: NaN is the greatest, and -0.0 is 0.0. No number has the rank of NULL.
uint64_t rank_of(std::optional<double> distance, const plan::NearestJoin& join) {
  if (!distance) {
    return null_rank(join);
  }
  constexpr uint64_t sign = uint64_t{1} << 63U;
  const auto bits = std::bit_cast<uint64_t>(std::isnan(*distance) ? double{NAN} : *distance + 0.0);
  const uint64_t ascending = (bits & sign) != 0 ? ~bits : bits | sign;
  return join.direction == SortDirection::Ascending ? ascending : ~ascending;
}

std::vector<Row> all_rows(size_t count) {
  std::vector<Row> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

}  // namespace

NearestQueries::NearestQueries(plan::NearestJoin node, Batch rows, Layout query_layout,
                               Layout candidate_layout, size_t kept_count,
                               const QueryContext& context)
    : join(std::move(node)),
      queries(std::move(rows)),
      layout(candidate_layout.begin(), candidate_layout.end()),
      kept_count(kept_count),
      context(context) {
  const Expr& key = join.distance.value;
  const std::optional<VectorMeasure> found = measure_of(SortKey{key, join.direction});
  const auto argument = found ? searched_argument(key, ColumnSet(layout)) : std::nullopt;
  layout.insert(layout.end(), query_layout.begin(), query_layout.end());
  if (found && argument && join.conditions.empty() && queries.size >= least_screened_queries &&
      found->form != VectorMeasure::Form::MaxSim && found->metric != Metric::Taxicab) {
    measure = *found;
    searched = key.argument(*argument);
    Evaluator query({&key.argument(1 - *argument), 1}, query_layout, context);
    screen.emplace(measure.metric, query.evaluate(queries).columns[0], context.memory);
  }
}

PairSelector::PairSelector(const NearestQueries& shared)
    : shared_(shared),
      distance_({&shared.join.distance.value, 1}, shared.layout, shared.context),
      best_(shared.queries.size, Best{.next_cut = shared.join.count}),
      costs_(shared.queries.size, INFINITY),
      charge_(shared.context.memory),
      kept_(shared.context.memory),
      positions_(shared.context.memory) {
  if (shared.screen) {
    searched_.emplace(std::span(&shared.searched, 1), shared.layout, shared.context);
  }
  if (!shared.join.conditions.empty()) {
    conditions_.emplace(shared.join.conditions, shared.layout, shared.context);
  }
}

void PairSelector::consume(Batch batch, MorselPosition position) {
  Rows screened;
  std::vector<Row> refused;
  if (shared_.screen && searched_) {
    screened = shared_.screen->taken_queries();
    refused = shared_.screen->run(searched_->evaluate(batch).columns[0], costs_,
                                  [&](Row query, Row row, double cost) {
                                    shared_.context.cancellation->check();
                                    offer(query, row, shared_.measure.value_at(cost));
                                    return costs_[query];
                                  });
  }
  const std::vector<Row> all = all_rows(batch.size);
  const Batch rest = batch.take(refused);
  for (Row query = 0; query < best_.size(); ++query) {
    if (screened.empty() || screened.front() != query) {
      compare(query, batch, all);
    } else {
      screened = screened.subspan(1);
      compare(query, rest, refused);
    }
  }
  keep(batch, position);
}

// `rows` are the candidates' places in the batch at hand.
void PairSelector::compare(Row query, const Batch& candidates, Rows rows) {
  if (rows.empty()) {
    return;
  }
  shared_.context.cancellation->check();
  Batch pairs = candidates;
  for (const Vector& column : shared_.queries.columns) {
    pairs.columns.push_back(Vector::repeat(column, query, pairs.size));
  }
  const Rows passing = conditions_ ? conditions_->select(pairs) : Rows();
  if (conditions_) {
    if (passing.empty()) {
      return;
    }
    pairs = pairs.take(passing);
  }
  const Vector distances = distance_.evaluate(pairs).columns[0].flatten();
  for (size_t i = 0; i < pairs.size; ++i) {
    offer(query, rows[conditions_ ? passing[i] : i],
          distances.is_null(i) ? std::nullopt : std::optional(distances.values<double>()[i]));
  }
}

void PairSelector::offer(Row query, Row row, std::optional<double> distance) {
  Best& best = best_[query];
  const uint64_t rank = rank_of(distance, shared_.join);
  if (rank > best.limit) {
    return;
  }
  touched_.push_back(query);
  best.pairs.push_back({rank, distance.value_or(NAN), static_cast<Row>(kept_.size() + row)});
  if (constexpr size_t step = 4096; ++pair_count_ % step == 0) {
    charge_.resize(2 * (pair_count_ + step) * sizeof(Pair));
  }
  if (best.pairs.size() >= best.next_cut) {
    cut(query);
  }
}

void PairSelector::cut(Row query) {
  Best& best = best_[query];
  const auto last = best.pairs.begin() + static_cast<ptrdiff_t>(shared_.join.count) - 1;
  std::ranges::nth_element(best.pairs, last, {}, &Pair::rank);
  best.limit = last->rank;
  costs_[query] = std::isnan(last->distance) ? INFINITY : shared_.measure.value_at(last->distance);
  // Two costs may give one similarity.
  costs_[query] += shared_.measure.form == VectorMeasure::Form::Similarity ? 1e-15 : 0;
  pair_count_ -=
      std::erase_if(best.pairs, [&](const Pair& pair) { return pair.rank > best.limit; });
  best.next_cut = best.pairs.size() + (best.pairs.size() / 2) + 1;
}

// Copies the rows of the batch that are in a pair.
void PairSelector::keep(const Batch& batch, MorselPosition position) {
  std::ranges::sort(touched_);
  touched_.erase(std::ranges::unique(touched_).begin(), touched_.end());
  const auto first = static_cast<Row>(kept_.size());
  const auto for_each_new = [&](const auto& visit) {
    for (const Row query : touched_) {
      for (Pair& pair : best_[query].pairs) {
        if (pair.candidate >= first) {
          visit(pair.candidate);
        }
      }
    }
  };
  std::vector<Row> places(batch.size, dropped);
  for_each_new([&](Row candidate) { places[candidate - first] = 0; });
  std::vector<Row> rows;
  for (Row row = 0; row < batch.size; ++row) {
    if (places[row] != dropped) {
      places[row] = static_cast<Row>(first + rows.size());
      rows.push_back(row);
    }
  }
  for_each_new([&](Row& candidate) { candidate = places[candidate - first]; });
  touched_.clear();
  Batch output = batch;
  output.columns.resize(shared_.kept_count);
  kept_.append(output, rows);
  positions_.resize(kept_.size(), position);
  if (kept_.size() > (4 * pair_count_) + shared_.context.batch_size) {
    compact();
  }
}

// Drops the kept rows whose pairs have all been cut.
void PairSelector::compact() {
  std::vector<Row> used;
  for (const Best& best : best_) {
    std::ranges::transform(best.pairs, std::back_inserter(used), &Pair::candidate);
  }
  std::ranges::sort(used);
  used.erase(std::ranges::unique(used).begin(), used.end());
  for (Best& best : best_) {
    for (Pair& pair : best.pairs) {
      pair.candidate =
          static_cast<Row>(std::ranges::lower_bound(used, pair.candidate) - used.begin());
    }
  }
  kept_.append(kept_.finish(), used);
  std::ranges::transform(used, positions_.begin(), [&](Row row) { return positions_[row]; });
  positions_.resize(used.size());
}

NearestPairs PairSelector::merge(const NearestQueries& shared,
                                 std::span<const std::unique_ptr<PairSelector>> selectors) {
  const AccountPtr& account = shared.context.memory;
  std::vector<Batch> kept;
  std::vector<Row> firsts;
  Array<MorselPosition> positions(account);
  for (const auto& selector : selectors) {
    firsts.push_back(static_cast<Row>(positions.size()));
    positions.append(selector->positions_);
    if (selector->kept_.size() > 0) {
      kept.push_back(selector->kept_.finish());
    }
  }
  NearestPairs result{Array<Row>(account)};
  Array<Row> candidates(account);
  VectorBuilder distances(TypeId::Float64, account);
  std::vector<Pair> pairs;
  for (Row query = 0; query < shared.queries.size; ++query) {
    pairs.clear();
    for (size_t i = 0; i < selectors.size(); ++i) {
      for (const Pair& pair : selectors[i]->best_[query].pairs) {
        pairs.push_back({pair.rank, pair.distance, firsts[i] + pair.candidate});
      }
    }
    std::ranges::sort(pairs, {}, [&](const Pair& pair) {
      return std::tuple(pair.rank, positions[pair.candidate], pair.candidate);
    });
    for (size_t i = 0; i < pairs.size(); ++i) {
      if (i >= shared.join.count && pairs[i].rank != pairs[i - 1].rank) {
        break;
      }
      result.queries.push_back(query);
      candidates.push_back(pairs[i].candidate);
      if (pairs[i].rank == null_rank(shared.join)) {
        distances.append_nulls();
      } else {
        distances.append_scalar(pairs[i].distance);
      }
    }
  }
  if (!candidates.empty()) {
    result.candidates = concatenate(std::move(kept), shared.context).take(candidates);
  }
  result.distances = distances.finish();
  return result;
}

}  // namespace trawl
