// The index answers each query on some thread. The rows that it leaves to the table are then read
// once for all queries, and so is the whole table for those queries that the index cannot take.

#include "index/read/neighbors.h"

#include <algorithm>
#include <mutex>

#include "base/scheduler.h"
#include "exec/nearest/nearest_pairs.h"
#include "index/read/indexed_scan.h"

namespace trawl::indexing {
namespace {

struct Neighbor {
  std::optional<double> value;
  int64_t address = 0;
};

class NeighborFinder {
 public:
  NeighborFinder(const TableIndexes& table, const NearestPath& path, const Vector& queries,
                 const RowBitmap* allowed, const QueryContext& context)
      : table_(table),
        path_(path),
        queries_(queries),
        allowed_(allowed),
        context_(context),
        found_(queries.size()),
        charge_(context.memory) {}

  Neighbors run() {
    const auto& coverage = VectorCoverage::of(*table_.indexes()[path_.index], context_);
    const NearestSearch search(coverage,
                               allowed_ != nullptr ? coverage.among(*allowed_) : coverage.all(),
                               path_, context_);
    charge_.resize(found_.size() * std::min<size_t>(path_.goal.count, table_.row_end(context_)) *
                   sizeof(Neighbor));
    std::vector<uint8_t> is_answered(found_.size());
    parallel_for(context_, found_.size(),
                 [&](size_t query) { is_answered[query] = ask_index(search, query) ? 1 : 0; });
    std::vector<Row> answered;
    std::vector<Row> refused;
    size_t fewest = SIZE_MAX;
    for (Row query = 0; query < found_.size(); ++query) {
      (is_answered[query] != 0 ? answered : refused).push_back(query);
      fewest = is_answered[query] != 0 ? std::min(fewest, found_[query].size()) : fewest;
    }
    ask_table(answered, search.other_rows(fewest));
    ask_table(refused, table_.live_rows(context_));
    return finish();
  }

 private:
  bool ask_index(const NearestSearch& search, size_t query) {
    context_.cancellation->check();
    const std::vector<VectorView> vectors = search.read_query(queries_, query);
    if (vectors.empty()) {
      return false;
    }
    SearchWork work;
    for (const NearHit& hit : search.find(vectors, path_.goal.count, {}, work)) {
      found_[query].push_back({path_.goal.measure.value_at(hit.cost), hit.row});
    }
    const std::scoped_lock lock(mutex_);
    work_ = {work_.lists + work.lists, work_.codes + work.codes, work_.distances + work.distances};
    return true;
  }

  void ask_table(Rows chosen, RowBitmap rows) {
    if (allowed_ != nullptr) {
      rows &= *allowed_;
    }
    if (chosen.empty() || rows.empty()) {
      return;
    }
    const size_t field = table_.indexes()[path_.index]->definition().field;
    const std::array layout{static_cast<ColumnId>(table_.offset_field()),
                            static_cast<ColumnId>(field)};
    const ColumnId query = query_column(table_);
    const NearestQueries shared({.distance = {{}, path_.distance},
                                 .direction = path_.goal.measure.nearest_first(),
                                 .nulls = path_.nulls,
                                 .count = path_.goal.count},
                                {{queries_.take(chosen)}, chosen.size()}, {&query, 1}, layout, 1,
                                context_);
    const auto source = scan_with_indexes(
        table_,
        {.lookups = {make_lookup(std::move(rows))},
         .request = {.columns = {{layout[0], table_.offset_field()}, {layout[1], field}},
                     .output_count = 2}},
        context_);
    std::vector<std::unique_ptr<PairSelector>> selectors(
        std::clamp<size_t>(source->max_cursors(), 1, context_.threads));
    parallel_for(context_, selectors.size(), [&](size_t thread) {
      selectors[thread] = std::make_unique<PairSelector>(shared);
      const auto cursor = source->open_cursor();
      while (const std::optional<size_t> morsel = cursor->next_morsel()) {
        while (std::optional<Batch> batch = cursor->next_batch()) {
          selectors[thread]->consume(std::move(*batch), MorselPosition{*morsel});
        }
      }
    });
    const NearestPairs pairs = PairSelector::merge(shared, selectors);
    charge_.grow(pairs.queries.size() * sizeof(Neighbor));
    for (size_t i = 0; i < pairs.queries.size(); ++i) {
      const double distance = pairs.distances.values<double>()[i];
      found_[chosen[pairs.queries[i]]].push_back(
          {pairs.distances.is_null(i) ? std::nullopt : std::optional(distance),
           pairs.candidates.columns[0].values<int64_t>()[i]});
    }
  }

  // Equal for neighbors that tie.
  std::pair<int, double> rank_of(const Neighbor& neighbor) const {
    if (!neighbor.value) {
      return {path_.nulls == NullOrder::First ? -2 : 2, 0};
    }
    const int sign = path_.goal.measure.nearest_first() == SortDirection::Ascending ? 1 : -1;
    return std::isnan(*neighbor.value) ? std::pair(sign, 0.0)
                                       : std::pair(0, sign * *neighbor.value);
  }

  Neighbors finish() {
    Array<Row> queries(context_.memory);
    VectorBuilder addresses(TypeId::Int64, context_.memory);
    VectorBuilder values(TypeId::Float64, context_.memory);
    for (Row query = 0; query < found_.size(); ++query) {
      std::vector<Neighbor>& found = found_[query];
      std::ranges::sort(found, {}, [&](const Neighbor& neighbor) {
        return std::pair(rank_of(neighbor), neighbor.address);
      });
      for (size_t i = 0; i < found.size(); ++i) {
        if (i >= path_.goal.count && (path_.goal.ties == TiedRows::KeepFirst ||
                                      rank_of(found[i]) != rank_of(found[i - 1]))) {
          break;
        }
        queries.push_back(query);
        addresses.append_scalar(found[i].address);
        if (const std::optional<double> value = found[i].value) {
          values.append_scalar(*value);
        } else {
          values.append_nulls();
        }
      }
    }
    return {std::move(queries), addresses.finish(), values.finish(), describe(work_)};
  }

  const TableIndexes& table_;
  const NearestPath& path_;
  const Vector& queries_;
  const RowBitmap* allowed_;
  const QueryContext& context_;
  std::vector<std::vector<Neighbor>> found_;
  MemoryCharge charge_;
  std::mutex mutex_;
  SearchWork work_;
};

}  // namespace

Neighbors find_neighbors(const TableIndexes& table, const NearestPath& path, const Vector& queries,
                         const RowBitmap* allowed, const QueryContext& context) {
  return NeighborFinder(table, path, queries, allowed, context).run();
}

}  // namespace trawl::indexing
