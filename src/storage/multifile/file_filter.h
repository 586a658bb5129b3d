// Rules out whole files by their constants: partition values, `_file` and missing columns.

#pragma once

#include <optional>
#include <vector>

#include "expr/evaluator.h"
#include "storage/multifile/table_layout.h"

namespace trawl {

// Belongs to one thread. It never raises for a filter that fails: the scan does, if a row gets
// there.
class FileFilter {
 public:
  // Both arguments outlive the filter.
  FileFilter(const ScanRequest& request, const QueryContext& context);

  // Empty if no row of the file can pass. Otherwise, for each of the request's filters, whether all
  // rows do, as SelectiveScan::start() takes it.
  std::optional<std::vector<bool>> judge(const FileLayout& file);

 private:
  struct Test {
    // The positions in the request of the columns that the filter names.
    std::vector<size_t> columns;
    std::optional<Predicate> predicate;
  };

  std::optional<bool> evaluate(size_t filter, const FileLayout& file);

  const ScanRequest& request_;
  const QueryContext& context_;
  std::vector<Test> tests_;
};

// Thread-safe. Ask when the file's turn has come, since these filters grow stricter.
bool may_pass_runtime_filters(const ScanRequest& request, const FileLayout& file);

// For each of the request's columns, whether a filter of either kind names it.
std::vector<bool> filtered_columns(const ScanRequest& request);

}  // namespace trawl
