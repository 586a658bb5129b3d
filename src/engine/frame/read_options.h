// Carries a step's options down to the scans that they are about.

#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "engine/frame/binding.h"
#include "engine/frame/rows.h"
#include "trawl/steps.h"

namespace trawl::frame {

// Empty unless the source has such a metadata column.
std::optional<size_t> hidden_field(const TableSource& source, std::string_view name);
// Throws if there is none.
const binding::NamedColumn& metadata_column(const binding::Names& names, std::string_view name);

// For all the scans of a table or a view.
void read_all_with(Binding& binding, StepRows& rows, const ReadOptions& options);
// Adds the metadata columns, and puts descriptors in place of binary columns.
void present_columns(Binding& binding, StepRows& rows, const ReadOptions& options);

struct SearchedColumn {
  Expr value;
  // The kind of index that serves the search.
  std::string_view method;
};

// For the scans of the searched columns. One that lies below a limit gives candidates to re-rank,
// and stays as it is. Returns the metric that is asked for, or else that of the vector index.
std::optional<VectorMetric> prepare_search(Binding& binding, StepRows& rows,
                                           std::span<const SearchedColumn> columns,
                                           const SearchOptions& options);

std::string_view to_string(VectorMetric metric);
[[noreturn]] void fail_search_of_deleted_rows();

}  // namespace trawl::frame
