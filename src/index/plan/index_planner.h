// The rules that bring indexes into one statement's plan. Each has a file of its name.

#pragma once

#include <span>
#include <vector>

#include "index/plan/indexed_source.h"
#include "optimize/index_rules.h"

namespace trawl::indexing {

struct IndexSettings {
  bool use_index = true;
  // What a top-level, positive search does.
  UncoveredRows top_level = UncoveredRows::Search;
  size_t nprobes = 0;
  size_t refine_factor = 0;
};

class IndexPlanner final : public IndexRules {
 public:
  // `tables` and `context` outlive it.
  IndexPlanner(std::span<const TableIndexesPtr> tables, IndexSettings settings,
               const QueryContext& context)
      : tables_(tables), settings_(settings), context_(context) {}

  Plan index_scores(const Plan& plan, IdAllocator& ids) override;
  Plan index_scan(const Plan& plan, IdAllocator& ids) override;
  Plan index_top_k(const Plan& plan, IdAllocator& ids) override;
  Plan index_nearest(const Plan& plan, IdAllocator& ids) override;

  // What index_scan does to one scan.
  Plan choose_lookups(plan::Scan scan, IdAllocator& ids);
  // The part of that which depends on the values in its filters, for a scan that it has been done
  // to.
  void add_lookups(plan::Scan& scan);

  const QueryContext& context() const { return context_; }
  const IndexSettings& settings() const { return settings_; }
  // With the scan's own options.
  IndexSettings settings_for(const plan::Scan& scan) const;
  // Null if the scan's table has no index.
  TableIndexesPtr find_table(const plan::Scan& scan) const;
  // Null too if the scan may use none.
  const TableIndexes* table_of(const plan::Scan& scan) const;
  Lookups lookups(const TableIndexes& table) const { return {table, {}, context_}; }

  // For these two, the scan's table has indexes.
  void set_path(plan::Scan& scan, AccessPath path);
  // The scan's column for an indexed search, which it then outputs.
  Column search_column(plan::Scan& scan, const Expr& predicate, SearchColumn::Kind kind,
                       IdAllocator& ids);

  // Every source that the rules have made.
  const std::vector<std::shared_ptr<const IndexedSource>>& sources() const { return sources_; }

 private:
  std::span<const TableIndexesPtr> tables_;
  IndexSettings settings_;
  const QueryContext& context_;
  std::vector<std::shared_ptr<const IndexedSource>> sources_;
};

// Empty for a scan that uses no index.
AccessPath path_of(const plan::Scan& scan);

// In fast_search.cpp: has the top-level, positive searches skip their uncovered rows.
Plan skip_uncovered_rows(const Plan& plan, IndexPlanner& planner);

}  // namespace trawl::indexing
