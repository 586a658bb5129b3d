#include "storage/multifile/file_filter.h"

#include <algorithm>

#include "base/error.h"
#include "storage/scan/filter_steps.h"
#include "storage/scan/range_filter.h"

namespace trawl {
namespace {

void collect_columns(const Expr& expression, const ScanRequest& request,
                     std::vector<size_t>& positions) {
  if (const auto* column = expression.as<expr::ColumnRef>()) {
    positions.push_back(position_of(request, column->id));
  }
  for (const Expr& argument : expression.arguments()) {
    collect_columns(argument, request, positions);
  }
}

const Value* constant_of(const ScanRequest& request, const FileLayout& file, ColumnId column) {
  return file.constant(request.columns[position_of(request, column)].field);
}

}  // namespace

FileFilter::FileFilter(const ScanRequest& request, const QueryContext& context)
    : request_(request), context_(context), tests_(request.filters.size()) {
  for (size_t filter = 0; filter < tests_.size(); ++filter) {
    collect_columns(request.filters[filter], request, tests_[filter].columns);
  }
}

std::optional<std::vector<bool>> FileFilter::judge(const FileLayout& file) {
  const auto ranges = [&](ColumnId column) {
    const Value* value = constant_of(request_, file, column);
    return value == nullptr ? ValueRange() : range_of_constant(*value);
  };
  std::vector<bool> proven;
  for (size_t filter = 0; filter < tests_.size(); ++filter) {
    const std::optional<bool> holds = evaluate(filter, file);
    if (holds ? !*holds
              : judge_by_ranges(request_.filters[filter], ranges, context_) ==
                    RangeVerdict::NonePass) {
      return std::nullopt;
    }
    proven.push_back(holds.has_value());
  }
  return proven;
}

// Empty unless the constants alone decide.
std::optional<bool> FileFilter::evaluate(size_t filter, const FileLayout& file) {
  Test& test = tests_[filter];
  const auto value_at = [&](size_t column) {
    return file.constant(request_.columns[column].field);
  };
  if (request_.filters[filter].is_volatile() || !std::ranges::all_of(test.columns, value_at)) {
    return std::nullopt;
  }
  Batch row{std::vector<Vector>(request_.columns.size()), 1};
  for (const size_t column : test.columns) {
    row.columns[column] = Vector::constant(*value_at(column), 1);
  }
  try {
    if (!test.predicate) {
      std::vector<ColumnId> layout;
      std::ranges::transform(request_.columns, std::back_inserter(layout),
                             &ScanRequest::Column::id);
      test.predicate.emplace(std::span(&request_.filters[filter], 1), layout, context_);
    }
    return !test.predicate->select(row).empty();
  } catch (const Error&) {
    context_.cancellation->check();
    test.predicate.reset();
    return std::nullopt;
  }
}

bool may_pass_runtime_filters(const ScanRequest& request, const FileLayout& file) {
  return std::ranges::all_of(request.runtime_filters, [&](const ScanRequest::ColumnFilter& test) {
    const Value* value = constant_of(request, file, test.column);
    return value == nullptr ||
           test.filter->select(Vector::constant(*value, 1), Array<Row>(1).data()) > 0;
  });
}

std::vector<bool> filtered_columns(const ScanRequest& request) {
  std::vector<size_t> positions;
  for (const Expr& filter : request.filters) {
    collect_columns(filter, request, positions);
  }
  for (const ScanRequest::ColumnFilter& test : request.runtime_filters) {
    positions.push_back(position_of(request, test.column));
  }
  std::vector<bool> is_filtered(request.columns.size());
  for (const size_t position : positions) {
    is_filtered[position] = true;
  }
  return is_filtered;
}

}  // namespace trawl
