#include "storage/parquet/write/chunk_statistics.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <parquet/bloom_filter.h>

#include <bit>

#include "storage/arrow_bridge.h"
#include "storage/parquet/write/plain_encoder.h"

namespace trawl::pq {
namespace {

constexpr size_t chunk_bound_length = 256;
constexpr size_t page_bound_length = 64;

struct StoredBounds {
  std::string min;
  std::string max;
  bool is_min_exact = true;
  bool is_max_exact = true;
};

std::optional<StoredBounds> stored_bounds(const ValueSummary& summary, const OutputLeaf& leaf,
                                          size_t length) {
  // A value of fixed length cannot be cut short.
  if (summary.min.is_null() || leaf.width > length) {
    return std::nullopt;
  }
  Value min = shorten_lower_bound(summary.min, length);
  std::optional<Value> max = shorten_upper_bound(summary.max, length);
  if (!max) {
    return std::nullopt;
  }
  // The format asks that a bound of zero take in both zeros.
  if (const Type type = min.type(); type.is_float()) {
    min = min.as_double() == 0 ? Value::floating(type, -0.0) : min;
    max = max->as_double() == 0 ? Value::floating(type, 0.0) : max;
  }
  return StoredBounds{encode_statistic(min, leaf), encode_statistic(*max, leaf), min == summary.min,
                      *max == summary.max};
}

}  // namespace

void write_statistics(const ValueSummary& summary, const OutputLeaf& leaf, ThriftWriter& out) {
  out.i64(3, summary.null_count);
  if (const auto bounds = stored_bounds(summary, leaf, chunk_bound_length)) {
    out.binary(5, bounds->max);
    out.binary(6, bounds->min);
    out.boolean(7, bounds->is_max_exact);
    out.boolean(8, bounds->is_min_exact);
  }
}

void trim_for_statistics(ValueSummary& summary) {
  if (!summary.min.is_null()) {
    summary.min = shorten_lower_bound(summary.min, chunk_bound_length + 1);
    summary.max = shorten_lower_bound(summary.max, chunk_bound_length + 1);
  }
}

void ColumnIndexBuilder::add_page(const ValueSummary& summary) {
  Page& page = pages_.emplace_back(summary.null_count, summary.null_count == summary.count);
  if (auto bounds = stored_bounds(summary, leaf_, page_bound_length)) {
    page.min = std::move(bounds->min);
    page.max = std::move(bounds->max);
  } else if (!page.is_all_null) {
    is_complete_ = false;
  }
}

std::string ColumnIndexBuilder::finish() const {
  if (!is_complete_) {
    return {};
  }
  ThriftWriter out;
  out.list(1, Wire::True, pages_.size());
  for (const Page& page : pages_) {
    out.boolean_element(page.is_all_null);
  }
  for (const auto& [field, bound] : {std::pair{2, &Page::min}, std::pair{3, &Page::max}}) {
    out.list(field, Wire::Binary, pages_.size());
    for (const Page& page : pages_) {
      out.binary_element(page.*bound);
    }
  }
  constexpr int32_t unordered = 0;
  out.i32(4, unordered);
  out.list(5, Wire::Int64, pages_.size());
  for (const Page& page : pages_) {
    out.integer_element(page.null_count);
  }
  return out.finish();
}

std::string encode_bloom_filter(const Vector& values, const OutputLeaf& leaf,
                                double false_positive_rate, size_t most_bytes) {
  if (values.type().physical() == PhysicalType::Bool) {
    return {};
  }
  Array<char> plain;
  if (values.type().physical() != PhysicalType::String) {
    encode_plain(values, leaf, plain);
  }
  return translating_exceptions(sqlstate::data_exception, [&] {
    parquet::BlockSplitBloomFilter filter;
    filter.Init(std::min<size_t>(
        parquet::BlockSplitBloomFilter::OptimalNumOfBytes(values.size(), false_positive_rate),
        std::bit_floor(most_bytes)));
    for (size_t row = 0; row < values.size(); ++row) {
      const std::string_view stored = plain.empty()
                                          ? values.values<StringView>()[row].text()
                                          : std::string_view(&plain[row * leaf.width], leaf.width);
      filter.InsertHash(filter.Hash(stored));
    }
    const auto out = value_or_throw(arrow::io::BufferOutputStream::Create(), sqlstate::io_error);
    filter.WriteTo(out.get());
    return value_or_throw(out->Finish(), sqlstate::io_error)->ToString();
  });
}

}  // namespace trawl::pq
