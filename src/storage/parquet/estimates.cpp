#include "storage/parquet/estimates.h"

#include <algorithm>
#include <cmath>

#include "storage/file_system.h"

namespace trawl::pq {
namespace {

constexpr size_t most_sampled_fields = 256;
constexpr size_t most_inspected_groups = 256;

struct InspectedChunk {
  double rows = 0;
  double bytes_per_row = 0;
  ChunkStatistics statistics;
};

// Row groups spread evenly over the table, from the first to the last.
std::vector<InspectedChunk> inspect_chunks(const FileSet& set, size_t field) {
  size_t groups = 0;
  for (const TableFile& file : set.files) {
    groups += file.footer->row_groups().size();
  }
  const size_t stride = ceil_divide(groups, most_inspected_groups);
  std::vector<InspectedChunk> chunks;
  size_t seen = 0;
  for (const TableFile& file : set.files) {
    const FileColumn* column = file.columns[field];
    for (size_t group = 0; group < file.footer->row_groups().size(); ++group, ++seen) {
      const int64_t rows = file.footer->row_groups()[group].row_count;
      if (seen % stride != 0 && seen + 1 != groups) {
        continue;
      }
      if (column == nullptr) {
        chunks.push_back({static_cast<double>(rows), 0, {.null_count = rows}});
      } else if (column->field.type == set.schema.fields[field].type) {
        chunks.push_back({static_cast<double>(rows), file.footer->bytes_per_row(group, *column),
                          file.footer->statistics(group, *column)});
      }
    }
  }
  return chunks;
}

// The number of equally likely values, up to `most`, for which `draws` show `seen` different ones.
// With n values, n * (1 - exp(-draws / n)) are expected.
double population_behind(double seen, double draws, double most) {
  double low = seen;
  double high = std::max(seen, most);
  for (int step = 0; step < 30; ++step) {
    const double middle = std::sqrt(low * high);
    (-middle * std::expm1(-draws / middle) < seen ? low : high) = middle;
  }
  return std::round(low);
}

// Ranges that merely touch, as those of sorted data do, share next to no values.
bool share_values(const ChunkStatistics& a, const ChunkStatistics& b) {
  if (a.min.is_null() || b.min.is_null() || (a.min == b.min && a.max == b.max)) {
    return true;
  }
  return compare_values(a.min, b.max) < 0 && compare_values(b.min, a.max) < 0;
}

// The sampled row group stands for those whose ranges overlap its own. The rest of the table is
// taken to have as many distinct values per row, but other ones.
std::optional<double> distinct_by_dictionary(const FileSet& set, size_t field,
                                             const DictionarySample& sample,
                                             std::span<const InspectedChunk> chunks) {
  if (field >= sample.sizes.size() || sample.sizes[field].value_or(0) == 0) {
    return std::nullopt;
  }
  const TableFile& file = set.files[sample.file];
  const FileColumn& column = *file.columns[field];
  const ChunkStatistics sampled = file.footer->statistics(sample.row_group, column);
  double rows = 0;
  double similar_rows = 0;
  if (!sampled.may_be_all_codes || column.field.type != set.schema.fields[field].type) {
    return std::nullopt;
  }
  for (const InspectedChunk& chunk : chunks) {
    rows += chunk.rows;
    similar_rows += share_values(chunk.statistics, sampled) ? chunk.rows : 0;
  }
  const auto sampled_rows =
      static_cast<double>(file.footer->row_groups()[sample.row_group].row_count);
  const auto table_rows = static_cast<double>(set.row_count);
  similar_rows = std::max(sampled_rows, table_rows * similar_rows / std::max(rows, 1.0));
  const double seen = sample.sizes[field].value_or(0);
  const double draws = sampled_rows - static_cast<double>(sampled.null_count.value_or(0));
  const double population = population_behind(seen, draws, 1e3 * similar_rows);
  const double similar_draws = draws * similar_rows / sampled_rows;
  const double distinct = -population * std::expm1(-similar_draws / population);
  return std::max(seen, distinct * table_rows / similar_rows);
}

void widen(Value& bound, const Value& value, int direction) {
  if (!value.is_null() && (bound.is_null() || compare_values(value, bound) * direction > 0)) {
    bound = value;
  }
}

bool is_countable(const Type& type) {
  const PhysicalType physical = type.physical();
  return physical == PhysicalType::Bool || physical == PhysicalType::Int32 ||
         physical == PhysicalType::Int64 || physical == PhysicalType::Int128;
}

}  // namespace

DictionarySample sample_dictionaries(const FileSet& set, const QueryContext& query) {
  DictionarySample sample;
  int64_t largest = 0;
  for (size_t file = 0; file < set.files.size(); ++file) {
    const auto groups = set.files[file].footer->row_groups();
    for (size_t group = 0; group < groups.size(); ++group) {
      if (groups[group].row_count > largest) {
        largest = groups[group].row_count;
        sample = {file, group};
      }
    }
  }
  if (largest == 0 || is_remote(set.files[sample.file].footer->identity().path)) {
    return sample;
  }
  const TableFile& file = set.files[sample.file];
  const auto input = reopen_file(file.footer->identity(), query);
  ReadCounters counters;
  const ReadContext context{*input, nullptr, counters, file.footer->cache()};
  sample.sizes.resize(std::min(file.columns.size(), most_sampled_fields));
  for (size_t field = 0; field < sample.sizes.size(); ++field) {
    const FileColumn* column = file.columns[field];
    if (column == nullptr || !column->is_flat()) {
      continue;
    }
    try {
      PageReader pages(context, file.footer->locate_chunk(sample.row_group, column->leaves[0]), {});
      pages.next_page();
      sample.sizes[field] = pages.dictionary_size();
    } catch (const Error&) {
      // A damaged column is reported by the query that reads it.
      sample.sizes[field] = std::nullopt;
    }
  }
  return sample;
}

ColumnStatistics estimate_column(const FileSet& set, size_t field, const DictionarySample& sample) {
  const auto table_rows = static_cast<double>(set.row_count);
  std::vector<const FileLayout*> layouts;
  for (const TableFile& file : set.files) {
    layouts.push_back(&file.layout);
  }
  if (const auto statistics = estimate_constants(layouts, field)) {
    return *statistics;
  }
  if (set.hidden_column(field)) {
    return {.null_fraction = 0, .distinct_values = table_rows};
  }
  const std::vector<InspectedChunk> chunks = inspect_chunks(set, field);
  ColumnStatistics result;
  double rows = 0;
  double bytes = 0;
  double counted_rows = 0;
  double nulls = 0;
  for (const InspectedChunk& chunk : chunks) {
    widen(result.min, chunk.statistics.min, -1);
    widen(result.max, chunk.statistics.max, 1);
    rows += chunk.rows;
    bytes += chunk.rows * chunk.bytes_per_row;
    counted_rows += chunk.statistics.null_count ? chunk.rows : 0;
    nulls += static_cast<double>(chunk.statistics.null_count.value_or(0));
  }
  if (counted_rows > 0) {
    result.null_fraction = nulls / counted_rows;
  }

  // Writers give up on a dictionary when most values differ.
  const double values = table_rows * (1 - result.null_fraction.value_or(0));
  double distinct = distinct_by_dictionary(set, field, sample, chunks).value_or(values);
  const Type& type = set.schema.fields[field].type;
  if (is_countable(type) && !result.min.is_null()) {
    const UInt128 span = static_cast<UInt128>(result.max.as_integer()) - result.min.as_integer();
    distinct = std::min(distinct, static_cast<double>(span) + 1);
  }
  result.distinct_values = std::max(1.0, std::round(std::min(distinct, values)));

  if (rows > 0 && (type.is_nested() || type.physical() == PhysicalType::String)) {
    // Codes are far shorter than their strings, for which the bounds are the only samples.
    const size_t bounds =
        result.min.is_null() ? 0 : result.min.as_string().size() + result.max.as_string().size();
    result.average_size = std::max(bytes / rows, static_cast<double>(bounds) / 2);
  }
  return result;
}

}  // namespace trawl::pq
