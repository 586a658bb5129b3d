// Filters that indexes answer are a mask for the search, and bounds of the distance are its range.
// The others are applied to the whole table, and what passes is the mask. But in a large table they
// are first tried on a few times as many hits as are wanted: if enough pass, those are the nearest
// that pass.

#include "index/read/nearest_rows.h"

#include <algorithm>

#include "expr/rewrite.h"
#include "index/read/ready_rows.h"
#include "index/read/row_completer.h"

namespace trawl::indexing {
namespace {

constexpr size_t trial_factor = 3;
// For each hit of a trial: the rows that a scan can test in the time that it takes.
constexpr int64_t rows_per_tried_hit = 8000;

// Narrows `bounds` if the filter compares `distance` with a number.
bool add_bound(const Expr& filter, const Expr& distance, ValueBounds& bounds) {
  const auto* compare = filter.as<expr::Compare>();
  if (compare == nullptr) {
    return false;
  }
  const bool is_mirrored = filter.argument(1) == distance;
  const Value* number = filter.argument(is_mirrored ? 0 : 1).literal();
  if ((!is_mirrored && filter.argument(0) != distance) || number == nullptr || number->is_null() ||
      !std::isfinite(number->as_double())) {
    return false;
  }
  const CompareOp op = compare->op;
  const bool is_less = op == CompareOp::Less || op == CompareOp::LessEqual;
  if (!is_less && op != CompareOp::Greater && op != CompareOp::GreaterEqual) {
    return false;
  }
  const bool is_strict = op == CompareOp::Less || op == CompareOp::Greater;
  const double bound = number->as_double();
  if (is_less != is_mirrored) {
    bounds.most = std::min(bounds.most, is_strict ? std::nextafter(bound, -INFINITY) : bound);
  } else {
    bounds.least = std::max(bounds.least, is_strict ? std::nextafter(bound, INFINITY) : bound);
  }
  return true;
}

// Takes those filters out of the request.
ValueBounds take_bounds(ScanRequest& request, const TableIndexes& table, const NearestPath& path) {
  ValueBounds bounds;
  const size_t field = table.indexes()[path.index]->definition().field;
  const auto column = std::ranges::find(request.columns, field, &ScanRequest::Column::field);
  if (request.filters.empty() || column == request.columns.end() || !path.query) {
    return bounds;
  }
  const Type& type = table.source()->schema().fields[field].type;
  const Expr distance =
      substitute(path.distance, {{static_cast<ColumnId>(field), make_column(column->id, type)},
                                 {query_column(table), *path.query}});
  std::erase_if(request.filters,
                [&](const Expr& filter) { return add_bound(filter, distance, bounds); });
  return bounds;
}

// The segments hold the vectors, which spares reading the table's largest column.
Vector vectors_of(std::span<const NearHit> hits, const Type& type) {
  const auto dimensions = static_cast<uint32_t>(hits.empty() ? 0 : hits[0].segment->dimensions());
  Vector lists = Vector::allocate(type, hits.size());
  Vector numbers = Vector::allocate(type.element(), hits.size() * dimensions);
  auto* next = numbers.mutable_values<std::byte>();
  for (uint32_t i = 0; i < hits.size(); ++i) {
    lists.mutable_values<ListEntry>()[i] = {i * dimensions, dimensions};
    const std::span<const std::byte> bytes = hits[i].segment->vector_bytes(hits[i].slot);
    next = std::copy(bytes.begin(), bytes.end(), next);
  }
  lists.set_children({std::move(numbers)});
  return lists;
}

// Turns hits into the rows of the scan.
class HitCompleter {
 public:
  HitCompleter(const TableIndexes& table, const IndexedRead& read, const NearestPath& path,
               const QueryContext& context)
      : index_(*table.indexes()[path.index]),
        completion_(table, read),
        vector_place_(take_over_vectors(path)),
        completer_(completion_, context) {}

  PartialRows filter(std::vector<NearHit> hits) {
    std::ranges::sort(hits, {}, &NearHit::row);
    PartialRows rows{Vector::allocate(TypeId::Int64, hits.size())};
    std::ranges::transform(hits, rows.addresses.mutable_values<int64_t>(), &NearHit::row);
    rows.columns.resize(completion_.columns.size());
    if (vector_place_ < rows.columns.size()) {
      rows.columns[vector_place_] = vectors_of(hits, index_.column().type);
    }
    completer_.filter(rows);
    return rows;
  }

  Batch output(PartialRows rows) {
    return rows.size() > 0 ? completer_.output(std::move(rows)) : Batch();
  }

 private:
  // A segment leaves out some of a row's several vectors, so those are fetched.
  size_t take_over_vectors(const NearestPath& path) {
    const auto column = std::ranges::find(completion_.columns, index_.definition().field,
                                          &Completion::Column::field);
    if (column == completion_.columns.end() ||
        path.goal.measure.form == VectorMeasure::Form::MaxSim) {
      return SIZE_MAX;
    }
    column->field.reset();
    return column - completion_.columns.begin();
  }

  const ColumnIndex& index_;
  Completion completion_;
  size_t vector_place_;
  RowCompleter completer_;
};

SearchableRowsPtr look_up(const VectorCoverage& coverage, const IndexedRead& read,
                          std::span<const Expr> conditions) {
  if (read.lookups.empty()) {
    return coverage.all();
  }
  const auto find_rows = [&] { return intersect(read.lookups).value_or(RowBitmap()); };
  return conditions.empty() ? coverage.among(find_rows()) : coverage.where(conditions, find_rows);
}

}  // namespace

std::unique_ptr<BatchSource> scan_nearest_rows(const TableIndexes& table, IndexedRead read,
                                               const NearestPath& path,
                                               std::span<const Expr> conditions,
                                               const QueryContext& context) {
  const Vector queries =
      Vector::constant(evaluate_constant(path.query.value_or(Expr()), context), 1);
  const auto& coverage = VectorCoverage::of(*table.indexes()[path.index], context);
  const SearchableRowsPtr searched = look_up(coverage, read, conditions);
  const std::optional<RowBitmap>& mask = searched->allowed;
  const NearestSearch search(coverage, searched, path, context);
  const std::vector<VectorView> query = search.read_query(queries, 0);
  if (query.empty()) {
    return scan_with_indexes(table, std::move(read), context);
  }
  // The only one is the threshold of the top-k, which has seen no row yet.
  read.request.runtime_filters.clear();
  read.lookups.assign(mask ? 1 : 0, mask ? make_lookup(*mask) : nullptr);
  IndexedRead unbounded = read;
  const ValueBounds bounds = take_bounds(unbounded.request, table, path);
  HitCompleter completer(table, unbounded, path, context);

  const size_t count = path.goal.count;
  const bool has_filters = !unbounded.request.filters.empty();
  const size_t tried = has_filters ? count * trial_factor : count;
  SearchWork work;
  std::optional<PartialRows> rows;
  if (!has_filters || (mask ? mask->count() : table.row_end(context)) >
                          static_cast<int64_t>(tried) * rows_per_tried_hit) {
    rows = completer.filter(search.find(query, tried, bounds, work));
  }
  if (!rows || (has_filters && rows->size() < count)) {
    const NearestSearch among_passing(
        coverage, coverage.among(passing_rows(table, std::move(unbounded), context)), path,
        context);
    rows = completer.filter(among_passing.find(query, count, bounds, work));
  }

  std::unique_ptr<BatchSource> rest;
  if (RowBitmap others = search.other_rows(rows->size()); !others.empty()) {
    read.lookups.push_back(make_lookup(std::move(others)));
    rest = scan_with_indexes(table, std::move(read), context);
  }
  return make_ready_rows(completer.output(std::move(*rows)), describe(work), std::move(rest));
}

}  // namespace trawl::indexing
