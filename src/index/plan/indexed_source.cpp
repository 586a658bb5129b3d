#include "index/plan/indexed_source.h"

#include <algorithm>

#include "base/error.h"
#include "base/names.h"
#include "index/plan/lookup_cost.h"
#include "index/plan/text_calls.h"
#include "index/read/nearest_rows.h"
#include "index/read/neighbors.h"
#include "plan/key_list_filter.h"

namespace trawl::indexing {
namespace {

constexpr size_t fields_per_search = 2;

// A serialized plan finds its fields by name.
std::string unused_name(const Schema& schema, std::string name) {
  const auto has_name = [&](const Field& field) { return same_name(field.name, name); };
  while (std::ranges::any_of(schema.fields, has_name)) {
    name.insert(0, "_");
  }
  return name;
}

RowBitmap live_among(std::span<const Value> addresses, const TableIndexes& table,
                     const QueryContext& context) {
  const RowBitmap& live = table.live_rows(context);
  RowBitmap rows(context.memory);
  for (const Value& address : addresses) {
    if (const auto row = address.as<int64_t>(); row >= 0 && live.contains(row)) {
      rows.add(row);
    }
  }
  return rows;
}

}  // namespace

size_t AccessPath::add_search(const Expr& predicate) {
  const size_t number =
      std::ranges::find(searches, predicate, &Search::predicate) - searches.begin();
  if (number == searches.size()) {
    searches.push_back({predicate});
  }
  return number;
}

void AccessPath::rewrite_expressions(const ExprRewriter& rewrite) {
  for (Search& search : searches) {
    search.predicate = rewrite(search.predicate);
  }
  std::ranges::transform(conditions, conditions.begin(), std::cref(rewrite));
  if (nearest && nearest->query) {
    nearest->query = rewrite(*nearest->query);
  }
}

IndexedSource::IndexedSource(TableIndexesPtr table, AccessPath path)
    : table_(std::move(table)), path_(std::move(path)), schema_(stored().schema()) {
  for (size_t i = 0; i < path_.searches.size(); ++i) {
    const std::string number = i == 0 ? "" : std::to_string(i + 1);
    schema_.fields.push_back({unused_name(schema_, "_match" + number), TypeId::Boolean});
    schema_.fields.push_back({unused_name(schema_, "_score" + number), TypeId::Float64});
  }
}

size_t IndexedSource::field_of(SearchField field) const {
  return stored().schema().fields.size() + (fields_per_search * field.search) +
         (field.kind == SearchColumn::Kind::Score ? 1 : 0);
}

std::optional<IndexedSource::SearchField> IndexedSource::search_field(size_t field) const {
  const size_t first = stored().schema().fields.size();
  if (field < first) {
    return std::nullopt;
  }
  const bool is_score = (field - first) % fields_per_search == 1;
  return SearchField{(field - first) / fields_per_search,
                     is_score ? SearchColumn::Kind::Score : SearchColumn::Kind::Match};
}

std::vector<const ColumnIndex*> IndexedSource::used_indexes(const QueryContext& context) const {
  Lookups lookups(*table_, path_.searches, context);
  std::vector<const ColumnIndex*> used;
  const auto add = [&](const ColumnIndex* index) {
    if (std::ranges::count(used, index) == 0) {
      used.push_back(index);
    }
  };
  if (path_.nearest) {
    add(table_->indexes()[path_.nearest->index].get());
  }
  // Each execution asks, so no query is analyzed for this.
  for (const Search& search : path_.searches) {
    for (const Expr& text : texts_of(search.predicate)) {
      add(find_text_index(*table_, static_cast<size_t>(text.as<expr::ColumnRef>()->id)));
    }
  }
  for (const Expr& condition : path_.conditions) {
    if (!is_text_predicate(condition)) {
      std::ranges::for_each(lookups.open(condition)->indexes(), add);
    }
  }
  return used;
}

size_t IndexedSource::hidden_field_count() const {
  return stored().hidden_field_count() + (fields_per_search * path_.searches.size());
}

ColumnStatistics IndexedSource::statistics(size_t field) const {
  return search_field(field) ? ColumnStatistics() : stored().statistics(field);
}

std::unique_ptr<BatchSource> IndexedSource::scan(ScanRequest request,
                                                 const QueryContext& context) const {
  Lookups lookups(*table_, path_.searches, context);
  IndexedRead read{.request = std::move(request)};
  for (const Search& search : path_.searches) {
    check(lookups.search(search.predicate) != nullptr, "indexes answer an access path's searches");
  }
  for (const Expr& condition : path_.conditions) {
    read.lookups.push_back(lookups.open(condition));
    check(read.lookups.back() != nullptr, "indexes answer each condition of an access path");
  }
  for (const auto& [id, field] : read.request.columns) {
    if (const std::optional<SearchField> found = search_field(field)) {
      read.search_columns.push_back(
          {id, found->kind, lookups.search(path_.searches[found->search].predicate)});
    }
  }
  if (const auto& top = path_.top) {
    read.top = {lookups.search(path_.searches[top->search].predicate), top->count, top->ties};
  }
  if (path_.nearest) {
    const bool skips =
        std::ranges::count(path_.searches, UncoveredRows::Skip, &Search::uncovered) > 0;
    return scan_nearest_rows(*table_, std::move(read), *path_.nearest,
                             skips ? std::span<const Expr>() : path_.conditions, context);
  }
  look_up_join_keys(read, lookups, context);
  return read.lookups.empty() && read.search_columns.empty()
             ? stored().scan(std::move(read.request), context)
             : scan_with_indexes(*table_, std::move(read), context);
}

void IndexedSource::look_up_join_keys(IndexedRead& read, Lookups& lookups,
                                      const QueryContext& context) const {
  std::vector<LookupCandidate> candidates;
  for (const ScanRequest::ColumnFilter& filter : read.request.runtime_filters) {
    const auto* list = dynamic_cast<const KeyListFilter*>(filter.filter.get());
    const size_t field =
        std::ranges::find(read.request.columns, filter.column, &ScanRequest::Column::id)->field;
    if (list != nullptr && field == table_->offset_field() && !list->listed_keys().empty()) {
      read.lookups.push_back(make_lookup(live_among(list->listed_keys(), *table_, context)));
      continue;
    }
    const auto is_on_field = [&](const auto& index) { return index->definition().field == field; };
    if (list == nullptr || std::ranges::none_of(table_->indexes(), is_on_field)) {
      continue;
    }
    const std::span<const Value> keys = list->listed_keys();
    if (keys.empty() || keys.front().type() != schema_.fields[field].type) {
      continue;
    }
    const Expr condition = make_in_list(field_reference(*this, field), {keys.begin(), keys.end()});
    if (const std::shared_ptr<Lookup> lookup = lookups.open(condition)) {
      candidates.push_back({condition, lookup, lookups.selectivity(*lookup)});
    }
  }
  candidates.resize(count_worthwhile(candidates, FoundRows::Fetched, context));
  std::ranges::transform(candidates, std::back_inserter(read.lookups), &LookupCandidate::lookup);
}

bool IndexedSource::takes_query(const Type& type) const {
  const auto is_query = [&](const Expr& argument) {
    return argument == make_column(query_column(*table_), type);
  };
  return path_.nearest && std::ranges::any_of(path_.nearest->distance.arguments(), is_query);
}

Neighbors IndexedSource::find_neighbors(const Vector& queries,
                                        std::optional<std::span<const int64_t>> allowed,
                                        const QueryContext& context) const {
  if (!path_.nearest) {
    internal_error("an index search has no path");
  }
  RowBitmap rows(context.memory);
  for (const int64_t address : allowed.value_or(std::span<const int64_t>())) {
    rows.add(address);
  }
  return indexing::find_neighbors(*table_, *path_.nearest, queries, allowed ? &rows : nullptr,
                                  context);
}

std::optional<size_t> IndexedSource::address_field() const {
  return path_.top || (path_.nearest && path_.nearest->query) ? std::nullopt
                                                              : stored().address_field();
}

std::unique_ptr<RowFetcher> IndexedSource::open_fetcher(std::span<const size_t> fields,
                                                        const QueryContext& context) const {
  return stored().open_fetcher(fields, context);
}

const IndexedSource* indexed_source(const plan::Scan& scan) {
  return dynamic_cast<const IndexedSource*>(scan.source.get());
}

}  // namespace trawl::indexing
