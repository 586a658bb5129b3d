// Costs are for each row of the table. The unit is what a scan pays to test one number.
//
// Both ways skip the row groups and pages that have no wanted row: a scan by their bounds, and a
// lookup by its set of rows. So the scan's cost here is what it pays where its bounds do not help,
// and where they do, the lookup loses at most what it spends on the rows that it finds.

#include "index/plan/lookup_cost.h"

#include <algorithm>

namespace trawl::indexing {
namespace {

constexpr double found_row_cost = 2;
constexpr double fetched_row_cost = 24;
constexpr double scanned_text_cost = 2;
constexpr double scanned_list_cost = 16;

double scan_cost(const ColumnIndex& index) {
  const Type& type = index.column().type;
  if (type.is_nested()) {
    return scanned_list_cost;
  }
  return type.physical() == PhysicalType::String ? scanned_text_cost : 1;
}

}  // namespace

size_t count_worthwhile(std::span<LookupCandidate> candidates, FoundRows found,
                        const QueryContext& context) {
  std::ranges::stable_sort(candidates, {}, &LookupCandidate::selectivity);
  size_t best_count = 0;
  double best_saving = 0;
  double spared = 0;
  double selectivity = 1;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const LookupCandidate& candidate = candidates[i];
    for (const ColumnIndex* index : candidate.lookup->indexes()) {
      // A lookup scans the rows that its index does not cover.
      spared += scan_cost(*index) * index->coverage(context).share();
    }
    spared -= found_row_cost * candidate.selectivity;
    selectivity *= candidate.selectivity;
    const double saving =
        spared - (found == FoundRows::Fetched ? fetched_row_cost * selectivity : 0);
    if (saving > best_saving) {
      best_saving = saving;
      best_count = i + 1;
    }
  }
  return best_count;
}

}  // namespace trawl::indexing
