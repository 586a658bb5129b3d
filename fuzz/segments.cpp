// Opens arbitrary bytes, under a right checksum, as an index segment, and searches it. The first
// byte picks the kind of index and the column's type. A search may find any rows of the table.

#include <xxhash.h>

#include <array>

#include "checks.h"
#include "index/scalar/scalar_kinds.h"
#include "index/scalar/scalar_lookup.h"
#include "index/text/bm25_kind.h"
#include "index/text/matching_rows.h"
#include "index/text/top_search.h"
#include "index/vector/nearest_search.h"
#include "index/vector/vector_kind.h"
#include "storage/file_cache.h"

namespace trawl::fuzz {
namespace {

using namespace indexing;

// One column, in one file that the seeds call "live". Only its index can be read.
class Table final : public TableSource, public FileBacked {
 public:
  Table(const Type& type, int64_t rows) : schema_{{{"c", type}}}, rows_(rows) {}

  std::string describe() const override { return "t"; }
  const Schema& schema() const override { return schema_; }
  std::optional<double> estimated_rows() const override { return rows_; }
  ColumnStatistics statistics(size_t /*field*/) const override { return {}; }
  std::vector<SourceFile> files(const QueryContext& /*context*/) const override {
    return {{{"live"}, 0, rows_}};
  }
  std::optional<size_t> offset_field() const override { return 1; }
  std::string column_key(size_t /*field*/) const override { return {}; }
  std::unique_ptr<BatchSource> scan(ScanRequest request,
                                    const QueryContext& context) const override {
    return scan_stored(std::move(request), context);
  }
  std::unique_ptr<BatchSource> scan_stored(ScanRequest /*request*/,
                                           const QueryContext& /*context*/) const override {
    throw error(sqlstate::io_error, "the table has no data");
  }

 private:
  Schema schema_;
  int64_t rows_;
};

void require_row(int64_t row, const ColumnIndex& index, const QueryContext& context) {
  require(row >= 0 && row < index.table().row_end(context), "a hit is no row of the table");
}

void require_rows(const RowBitmap& rows, const ColumnIndex& index, const QueryContext& context) {
  require(rows.next(index.table().row_end(context)) == INT64_MAX, "a match is no row of the table");
}

RowBitmap every_nth_row(int64_t step, const ColumnIndex& index, const QueryContext& context) {
  RowBitmap rows;
  for (int64_t row = 0; row < index.table().row_end(context); row += step) {
    rows.add(row);
  }
  return rows;
}

void search_text(const ColumnIndex& index, const QueryContext& context) {
  static const std::array queries = [] {
    const auto analyzed = [](const char* text) {
      return analyze_query(parse_lucene_query(text), 1);
    };
    return std::array{analyzed("red fox w3"), analyzed("+red -w3 w1*"), analyzed("\"red fox\""),
                      analyzed("\"fox red\"~2 rex~1")};
  }();
  const RowBitmap few = every_nth_row(90, index, context);
  for (const TextQuery& query : queries) {
    accepts([&] {
      const ResolvedQuery resolved(query, std::array{&index}, UncoveredRows::Skip, context);
      for (const RowBitmap* among : {static_cast<const RowBitmap*>(nullptr), &few}) {
        for (const Hit& hit : find_best(resolved, 2, Ties::KeepAll, among)) {
          require_row(hit.row, index, context);
        }
        require_rows(matching_rows(resolved, among), index, context);
      }
      require_rows(searched_rows(resolved), index, context);
    });
  }
}

void search_keys(const ColumnIndex& index, const QueryContext& context) {
  const Type& type = index.column().type;
  const Expr column = make_column(ColumnId{0}, type);
  std::vector<Expr> predicates{make_is_null(column)};
  if (type.is_list()) {
    const Expr keys = make_literal(Value::nested(type, {Value::bigint(1), Value::bigint(5)}));
    predicates.push_back(make_call("&&", {column, keys}));
    predicates.push_back(make_call("@>", {column, keys}));
  } else {
    const Value key = type.id() == TypeId::Text ? Value::text("k15") : Value::integer(type, 15);
    predicates.push_back(make_compare(CompareOp::Equal, column, make_literal(key)));
    predicates.push_back(make_compare(CompareOp::Greater, column, make_literal(key)));
  }
  for (const Expr& predicate : predicates) {
    const auto lookup = open_scalar_lookup(predicate, ColumnId{0}, index, context);
    require(lookup != nullptr, "the index does not answer a predicate");
    for (const Truth truth : {Truth::True, Truth::False}) {
      accepts([&] {
        lookup->estimated_rows(truth);
        require_rows(lookup->rows(truth), index, context);
      });
    }
  }
}

void search_vectors(const ColumnIndex& index, const QueryContext& context) {
  const VectorShape shape = VectorShape::of(index.column().type).value();
  const size_t dimensions = index.segments(context)[0]->body<VectorSegment>().dimensions();
  const std::vector<float> floats(dimensions, 0.5);
  const std::vector<double> doubles(dimensions, 0.5);
  const VectorView query = shape.has_doubles ? VectorView(doubles) : VectorView(floats);
  const VectorMeasure measure{
      metric_of(index.definition().options),
      shape.is_multivector ? VectorMeasure::Form::MaxSim : VectorMeasure::Form::Distance};
  const VectorCoverage& coverage = VectorCoverage::of(index, context);
  const auto search = [&](const SearchableRowsPtr& rows, NearestGoal goal, ValueBounds bounds) {
    const NearestPath path{.distance = make_boolean(true), .goal = goal};
    const NearestSearch nearest(coverage, rows, path, context);
    SearchWork work;
    for (const NearHit& hit : nearest.find({&query, 1}, goal.count, bounds, work)) {
      require_row(hit.row, index, context);
    }
    require_rows(nearest.other_rows(0), index, context);
  };
  search(coverage.all(), {measure, 1}, {});
  search(coverage.all(), {measure, 3, TiedRows::KeepAll, 2, 2}, {});
  search(coverage.among(every_nth_row(2, index, context)), {measure, 3}, {0.1, 0.5});
  search(coverage.among(every_nth_row(30, index, context)), {measure, 3}, {});
}

struct Case {
  const IndexKind& kind;
  Type type;
  void (*search)(const ColumnIndex&, const QueryContext&);
  std::string options;
};

// In the order of the columns in seeds.py.
const Case& case_of(uint8_t number) {
  static const Case cases[] = {
      {bm25_kind(), TypeId::Text, search_text, bm25_kind().check_options({})},
      {btree_kind(), TypeId::Int64, search_keys},
      {btree_kind(), TypeId::Text, search_keys},
      {btree_kind(), Type::decimal(30, 2), search_keys},
      {bitmap_kind(), Type::list(TypeId::Int64), search_keys},
      {vector_kind(), Type::list(TypeId::Float32), search_vectors, "metric=l2"},
      {vector_kind(), Type::list(TypeId::Float64), search_vectors, "metric=cosine"},
      {vector_kind(), Type::list(Type::list(TypeId::Float32)), search_vectors, "metric=dot"}};
  return cases[number % std::size(cases)];
}

Buffer with_checksum(const uint8_t* data, size_t size) {
  const uint64_t checksum = XXH3_64bits(data, size - sizeof(uint64_t));
  Buffer bytes(size);
  std::memcpy(bytes.data(), data, size);
  std::memcpy(bytes.data() + size - sizeof(checksum), &checksum, sizeof(checksum));
  return bytes;
}

void open_and_search(const Case& chosen, Buffer bytes) {
  static FileCache cache(std::make_shared<MemoryAccount>());
  const SegmentPtr segment = Segment::hold(std::move(bytes), {}, chosen.kind, chosen.type);
  const int64_t rows = segment->ranges().empty() ? 0 : segment->ranges().back().count;
  const QueryContext context;
  TableIndexes table("t", std::make_shared<Table>(chosen.type, std::min<int64_t>(rows, 5000)),
                     context.memory, cache);
  table.add({"i", &chosen.kind, chosen.options}, [&](auto&&...) { return std::vector{segment}; });
  chosen.search(*table.indexes()[0], context);
}

}  // namespace
}  // namespace trawl::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace trawl::fuzz;
  if (size <= sizeof(uint64_t)) {
    return -1;
  }
  accepts([&] { open_and_search(case_of(data[0]), with_checksum(data + 1, size - 1)); });
  return 0;
}
