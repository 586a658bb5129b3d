#include "engine/frame/searched_indexes.h"

#include <algorithm>

#include "engine/frame/read_options.h"
#include "engine/segment_listing.h"
#include "index/vector/vector_kind.h"

namespace trawl::frame {
namespace {

using indexing::ColumnIndex;

// Empty unless it is a vector index.
std::optional<VectorMetric> metric_of(const ColumnIndex& index) {
  const ColumnIndex::Definition& definition = index.definition();
  if (definition.kind->name() != "vector") {
    return std::nullopt;
  }
  const std::string_view name = indexing::metric_name(indexing::metric_of(definition.options));
  for (const VectorMetric metric : {VectorMetric::L2, VectorMetric::Cosine, VectorMetric::Dot}) {
    if (name == to_string(metric)) {
      return metric;
    }
  }
  return std::nullopt;
}

bool is_part_of(const NamedSegment& segment, const ColumnIndex& index) {
  return segment.index.name == index.definition().name &&
         segment.index.columns.at(segment.record.column) ==
             index.table().storage().column_key(index.definition().field);
}

}  // namespace

void SearchedIndexes::add(const TableSource& source, size_t field, std::string_view method) {
  for (const indexing::TableIndexesPtr& table : context_.indexes()) {
    for (const auto& index : table->indexes()) {
      const ColumnIndex::Definition& definition = index->definition();
      if (table->source().get() == &source && definition.field == field &&
          definition.kind->name() == method) {
        indexes_.push_back(index.get());
      }
    }
  }
}

std::vector<indexing::RowRange> SearchedIndexes::keep_segments(std::span<const std::string> names,
                                                               std::optional<VectorMetric> metric) {
  const QueryContext& query = context_.query();
  const indexing::TableIndexes* table = nullptr;
  std::vector<indexing::SegmentPtr> segments;
  for (const std::string& name : names) {
    const NamedSegment named = find_segment(name, context_);
    const auto owner = std::ranges::find_if(
        indexes_, [&](const ColumnIndex* index) { return is_part_of(named, *index); });
    if (owner == indexes_.end()) {
      throw error(sqlstate::invalid_parameter_value,
                  "segment \"{}\" of {} index \"{}\" is not of the searched column", name,
                  named.index.method, named.index.name);
    }
    if (const std::optional<VectorMetric> own = metric_of(**owner)) {
      if (metric && metric != own) {
        throw error(sqlstate::invalid_parameter_value,
                    "segment \"{}\" of index \"{}\" has the metric {}, but the search has {}", name,
                    named.index.name, to_string(*own), to_string(*metric));
      }
      metric = metric_of_segments_ = own;
    }
    table = &(*owner)->table();
    segments.push_back(named.store->open_segment(named.index, named.record, **owner, query));
  }
  std::vector<indexing::RowRange> ranges;
  if (table == nullptr) {
    return ranges;
  }
  for (const indexing::Part& part : indexing::cover(table->files(query), segments).parts) {
    if (!ranges.empty() && ranges.back().end() == part.rows.first) {
      ranges.back().count += part.rows.count;
    } else {
      ranges.push_back(part.rows);
    }
  }
  return ranges;
}

std::optional<VectorMetric> SearchedIndexes::metric() const {
  if (metric_of_segments_) {
    return metric_of_segments_;
  }
  std::optional<VectorMetric> found;
  for (const ColumnIndex* index : indexes_) {
    const std::optional<VectorMetric> own = metric_of(*index);
    if (own && found && own != found) {
      throw error(sqlstate::invalid_parameter_value,
                  "column \"{}\" has indexes for the metrics {} and {}", index->column().name,
                  to_string(*found), to_string(*own))
          .with_hint("Give the search a metric.");
    }
    found = own ? own : found;
  }
  return found;
}

}  // namespace trawl::frame
