// A table that is read through its indexes. Rules put it in place of a Scan's source.
//
// It has the table's fields, and then two hidden ones for each search: whether the row matches, and
// its score. Its scans give only the rows for which its conditions are true.

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "expr/rewrite.h"
#include "index/plan/lookups.h"
#include "index/read/indexed_scan.h"
#include "index/vector/nearest_search.h"
#include "plan/nearest_source.h"
#include "plan/selective_source.h"

namespace trawl::indexing {

struct AccessPath {
  struct Top {
    // Its predicate is one of the conditions.
    size_t search = 0;
    size_t count = 0;
    Ties ties = Ties::ByAddress;
    bool operator==(const Top&) const = default;
  };

  // Every text predicate of the conditions is among them.
  std::vector<Search> searches;
  // Indexes answer each.
  std::vector<Expr> conditions;
  double selectivity = 1;
  std::optional<Top> top;
  std::optional<NearestPath> nearest;

  // Its number, after adding it if it is new.
  size_t add_search(const Expr& predicate);
  // For new values of parameters. `rewrite` must leave the columns alone.
  void rewrite_expressions(const ExprRewriter& rewrite);
  bool operator==(const AccessPath&) const = default;
};

class IndexedSource final : public TableSource, public SelectiveSource, public NearestSource {
 public:
  struct SearchField {
    size_t search = 0;
    SearchColumn::Kind kind = SearchColumn::Kind::Match;
    bool operator==(const SearchField&) const = default;
  };

  IndexedSource(TableIndexesPtr table, AccessPath path);

  const TableIndexesPtr& table() const { return table_; }
  const AccessPath& path() const { return path_; }
  size_t field_of(SearchField field) const;
  // Empty for a field of the table.
  std::optional<SearchField> search_field(size_t field) const;

  // Those of its searches and conditions, each once.
  std::vector<const ColumnIndex*> used_indexes(const QueryContext& context) const;

  double selectivity() const override { return path_.selectivity; }

  bool takes_query(const Type& type) const override;
  uint64_t neighbor_count() const override { return path_.nearest ? path_.nearest->goal.count : 0; }
  Neighbors find_neighbors(const Vector& queries, std::optional<std::span<const int64_t>> allowed,
                           const QueryContext& context) const override;

  std::string describe() const override { return stored().describe(); }
  const Schema& schema() const override { return schema_; }
  size_t hidden_field_count() const override;
  std::optional<double> estimated_rows() const override { return stored().estimated_rows(); }
  ColumnStatistics statistics(size_t field) const override;
  std::unique_ptr<BatchSource> scan(ScanRequest request,
                                    const QueryContext& context) const override;
  // Empty under a top-k, where the scan fetches only the top rows by itself.
  std::optional<size_t> address_field() const override;
  std::unique_ptr<RowFetcher> open_fetcher(std::span<const size_t> fields,
                                           const QueryContext& context) const override;

 private:
  const TableSource& stored() const { return *table_->source(); }
  void look_up_join_keys(IndexedRead& read, Lookups& lookups, const QueryContext& context) const;

  TableIndexesPtr table_;
  AccessPath path_;
  Schema schema_;
};

// Null unless the scan's source is one.
const IndexedSource* indexed_source(const plan::Scan& scan);

}  // namespace trawl::indexing
