// Filters that indexes answer are a mask for the search. The others are first tried on a few times
// as many hits as are wanted: if enough pass, those are the best that pass. Otherwise the filters
// are applied to all matches, and what passes is the mask.

#include "index/read/top_rows.h"

#include <algorithm>

#include "index/read/ready_rows.h"
#include "index/read/row_completer.h"

namespace trawl::indexing {
namespace {

constexpr size_t trial_factor = 8;

PartialRows rows_of(std::vector<Hit> hits, const TextSearch& search, const Completion& completion) {
  std::ranges::sort(hits, {}, &Hit::row);
  PartialRows rows{Vector::allocate(TypeId::Int64, hits.size())};
  Vector scores = Vector::allocate(TypeId::Float64, hits.size());
  std::ranges::transform(hits, rows.addresses.mutable_values<int64_t>(), &Hit::row);
  std::ranges::transform(hits, scores.mutable_values<double>(), &Hit::score);
  for (const Completion::Column& column : completion.columns) {
    rows.columns.push_back(column.search.get() == &search ? std::optional(scores) : std::nullopt);
  }
  return rows;
}

}  // namespace

std::unique_ptr<BatchSource> scan_top_rows(const TableIndexes& table, IndexedRead read,
                                           const TopRows& top, const QueryContext& context) {
  // The only one is the threshold of the top-k, which has seen no row yet.
  read.request.runtime_filters.clear();
  std::vector<std::shared_ptr<Lookup>> others = read.lookups;
  std::erase(others, top.search);
  const std::optional<RowBitmap> mask = intersect(others);
  const bool has_filters = !read.request.filters.empty();

  const Completion completion(table, read);
  RowCompleter completer(completion, context);
  const size_t tried = has_filters ? top.count * trial_factor : top.count;
  PartialRows rows =
      rows_of(top.search->best(tried, top.ties, mask ? &*mask : nullptr), *top.search, completion);
  const bool has_all_matches = rows.size() < tried;
  Details details{{"best hits", std::to_string(rows.size())}};
  completer.filter(rows);
  if (rows.size() < top.count && !has_all_matches) {
    const RowBitmap passing = passing_rows(table, read, context);
    details.emplace_back("matches that pass the filters", std::to_string(passing.count()));
    rows = rows_of(top.search->best(top.count, top.ties, &passing), *top.search, completion);
    completer.filter(rows);
  }
  Batch batch = rows.size() > 0 ? completer.output(std::move(rows)) : Batch();
  details.emplace_back("rows fetched", std::to_string(completer.rows_fetched()));
  return make_ready_rows(std::move(batch), std::move(details));
}

}  // namespace trawl::indexing
