// Carries a row's address in place of the columns that nothing needs until few rows are left, and
// fetches those columns then.
//
//                                            Project a, b, z := f(c)
//   TopK 10 order: x                           Take t (a, b, c)  at: _row_offset
//     Project x, a, b, z := f(c)       =>        TopK 10 order: x
//       Scan t (x, a, b, c)                        Scan t (x, _row_offset)
//
// A computed value moves up with its columns. There it sees only rows that it would have seen
// below, so its guards hold. It stays if it is volatile, or on the padded side of an outer join,
// where it would see NULLs that are no row's.
//
// Does not fire where about as many rows come out as went in, nor for a column that the scan
// decodes for a filter anyway. A scan's `materialization` overrules the estimates.

#include <algorithm>
#include <utility>

#include "optimize/estimate/estimator.h"
#include "optimize/patterns.h"
#include "optimize/rules.h"
#include "plan/join_kind.h"

namespace trawl {
namespace {

// A take costs a sort of its addresses and a second visit to the files.
constexpr double least_reduction = 8;
constexpr double least_saved_bytes = 64 << 10;
// A join's keys filter its scans as well, and its estimate may be far too low. So it takes more to
// justify a take, whose output is read by one thread.
constexpr double least_joined_row_bytes = 64;
constexpr double most_joined_rows = 100'000;
// Documents, embeddings and images are worth fetching late for any row that is spared.
constexpr double large_row_bytes = 1024;
// A take goes further down rather than fetch this many times the rows that it would there.
constexpr double most_growth = 2;

bool is_limit(const Plan& plan) {
  return plan.is<plan::TopK>() || plan.is<plan::Limit>();
}

bool is_late_filtered_scan(const Plan& plan) {
  const auto* scan = plan.as<plan::Scan>();
  return scan != nullptr && scan->options.materialization == Materialization::Late &&
         !scan->filters.empty();
}

// What lies between the node that gets the takes and a node below it.
struct Path {
  ColumnSet used;
  double fewest_rows = 0;
  bool is_limited = false;
  bool is_padded = false;
};

// Moves what it can from below one node to above it.
class Deferral {
 public:
  Deferral(Estimator& estimator, IdAllocator& ids) : estimator_(estimator), ids_(ids) {}

  // `plan` without the columns that restore() adds.
  Plan narrow(const Plan& plan) {
    rows_ = estimator_.rows(plan);
    Plan narrowed = narrow(plan, {.fewest_rows = rows_});
    // The estimator remembers the original nodes.
    return takes_.empty() ? plan : narrowed;
  }

  Plan restore(Plan plan) && {
    for (plan::Take& take : takes_) {
      plan = Plan(std::move(take), {plan});
    }
    for (std::vector<Assignment>& assignments : lifted_) {
      plan = make_extension(std::move(plan), std::move(assignments));
    }
    return plan;
  }

 private:
  Plan narrow(const Plan& plan, Path path) {
    if (const auto* scan = plan.as<plan::Scan>()) {
      return narrow_scan(plan, *scan, path);
    }
    if (const auto* project = plan.as<plan::Project>()) {
      return narrow_projection(plan, *project, path);
    }
    if (plan.is<plan::With>()) {
      return plan.with_inputs({plan.input(0), narrow(plan.input(1), path)});
    }
    const auto* join = plan.as<plan::Join>();
    if (join == nullptr && !is_limit(plan) && !plan.is<plan::Filter>() && !plan.is<plan::Sort>() &&
        !plan.is<plan::Window>()) {
      return plan;
    }
    for_each_expression(plan,
                        [&](const Expr& value) { path.used.insert(referenced_columns(value)); });
    path.fewest_rows = std::min(path.fewest_rows, estimator_.rows(plan));
    path.is_limited |= is_limit(plan);
    if (join == nullptr) {
      return map_inputs(plan, [&](const Plan& input) { return narrow(input, path); });
    }
    std::vector<Plan> inputs;
    for (const JoinSide side : {JoinSide::Left, JoinSide::Right}) {
      Path below = path;
      below.is_padded |= pads_side(join->kind, side);
      const Plan& input = input_on(plan, side);
      inputs.push_back(outputs_side(join->kind, side) ? narrow(input, below) : input);
    }
    return plan.with_inputs(std::move(inputs));
  }

  Plan narrow_projection(const Plan& plan, const plan::Project& project, const Path& path) {
    Path below = path;
    below.used = {};
    for (const auto& [column, value] : project.columns) {
      const bool can_move =
          value.is<expr::ColumnRef>() || (!path.is_padded && !value.is_volatile());
      if (!can_move || path.used.contains(column.id)) {
        below.used.insert(referenced_columns(value));
      }
    }
    const Plan input = narrow(plan.input(), below);

    plan::Project rest;
    std::vector<Assignment> lifted;
    for (const Assignment& assignment : project.columns) {
      if (uses_only(assignment.value, input.column_set())) {
        rest.columns.push_back(assignment);
      } else if (!is_passed_on(assignment)) {
        lifted.push_back(assignment);
        carried_.insert(referenced_columns(assignment.value));
      }
    }
    for (const Column& column : input.columns()) {
      if (carried_.contains(column.id) && find_definition(rest.columns, column.id) == nullptr) {
        rest.columns.push_back(pass_on(column));
      }
    }
    if (!lifted.empty()) {
      lifted_.push_back(std::move(lifted));
    }
    return Plan(std::move(rest), {input});
  }

  Plan narrow_scan(const Plan& plan, plan::Scan scan, const Path& path) {
    const std::optional<size_t> address_field = scan.source->address_field();
    const Materialization wanted = scan.options.materialization;
    if (!address_field || wanted == Materialization::Early) {
      return plan;
    }
    const size_t stored = scan.source->schema().fields.size() - scan.source->hidden_field_count();
    const ColumnSet filtered = referenced_columns(scan.filters);
    plan::Take take{scan.source, scan.alias};
    for (plan::ScanColumn& scanned : std::exchange(scan.columns, {})) {
      const ColumnId id = scanned.column.id;
      const bool is_late =
          scanned.field < stored && !path.used.contains(id) && !filtered.contains(id);
      (is_late ? take.columns : scan.columns).push_back(std::move(scanned));
    }
    if (take.columns.empty() ||
        (wanted != Materialization::Late && !pays(take, estimator_.rows(plan), path))) {
      return plan;
    }
    // The columns that are left are needed further down, and get no take that does not pay.
    scan.options.materialization = Materialization::Automatic;
    const Column address = output_field(scan, *address_field);
    take.address = address.reference();
    carried_.insert(address.id);
    takes_.push_back(std::move(take));
    return Plan(std::move(scan));
  }

  bool pays(const plan::Take& take, double scanned_rows, const Path& path) const {
    if (rows_ >= scanned_rows || rows_ > most_growth * path.fewest_rows) {
      return false;
    }
    double least_bytes = large_row_bytes;
    if (rows_ * least_reduction <= scanned_rows && (path.is_limited || rows_ <= most_joined_rows)) {
      least_bytes = path.is_limited ? 0 : least_joined_row_bytes;
    }
    least_bytes = std::max(least_bytes, least_saved_bytes / (scanned_rows - rows_));
    // Statistics take time to gather, and a few columns usually decide.
    double bytes = 0;
    return std::ranges::any_of(take.columns, [&](const plan::ScanColumn& late) {
      const PhysicalType physical = late.column.type.physical();
      bytes += static_cast<double>(value_size(physical));
      if (bytes < least_bytes &&
          (physical == PhysicalType::String || late.column.type.is_nested())) {
        bytes += take.source->statistics(late.field).average_size.value_or(0);
      }
      return bytes >= least_bytes;
    });
  }

  // Has the scan output `field`, unless it does already.
  Column output_field(plan::Scan& scan, size_t field) {
    const auto output = std::ranges::find(scan.columns, field, &plan::ScanColumn::field);
    if (output != scan.columns.end()) {
      return output->column;
    }
    const Field& wanted = scan.source->schema().fields[field];
    scan.columns.push_back({ids_.make_column(wanted.type, wanted.name), field});
    return scan.columns.back().column;
  }

  Estimator& estimator_;
  IdAllocator& ids_;
  // Of the node that gets the takes.
  double rows_ = 0;
  std::vector<plan::Take> takes_;
  // From each projection, the lowest first.
  std::vector<std::vector<Assignment>> lifted_;
  // What the takes and the lifted values need from below.
  ColumnSet carried_;
};

Plan add_takes(const Plan& plan, Estimator& estimator, IdAllocator& ids) {
  const auto descend = [&](const Plan& input) { return add_takes(input, estimator, ids); };
  if (!is_limit(plan) && !plan.is<plan::Join>() && !plan.is<plan::Filter>() &&
      !is_late_filtered_scan(plan)) {
    return map_inputs(plan, descend);
  }
  Deferral deferral(estimator, ids);
  const Plan narrowed = deferral.narrow(plan);
  return std::move(deferral).restore(map_inputs(narrowed, descend));
}

}  // namespace

Plan take(const Plan& plan, RuleContext& context) {
  Estimator estimator(plan);
  return add_takes(plan, estimator, context.ids);
}

}  // namespace trawl
