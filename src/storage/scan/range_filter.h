// Decides from bounds on its columns what a filter does to a group of rows.

#pragma once

#include <cstdint>
#include <functional>

#include "plan/table_source.h"

namespace trawl {

enum class RangeVerdict : uint8_t { NonePass, SomeMayPass, AllPass };

using RangeOfColumn = std::function<ValueRange(ColumnId)>;

// Understands comparisons, IN, IS NULL, AND, OR, NOT, prefix tests and lossless casts. Anything
// else may be true, false or NULL.
RangeVerdict judge_by_ranges(const Expr& filter, const RangeOfColumn& range_of,
                             const QueryContext& context);

// Whether a row may pass all of the request's filters, the run-time ones included.
bool may_pass_filters(const ScanRequest& request, const RangeOfColumn& range_of,
                      const QueryContext& context);

ValueRange range_of_constant(const Value& value);

// The range of a lossless cast's result.
ValueRange cast_range(ValueRange range, const Type& type, const QueryContext& context);

}  // namespace trawl
