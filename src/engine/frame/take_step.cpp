// Rows by their numbers, in the order asked:
//
//   Sort place
//     Join key = wanted
//       Unnest wanted, with its place
//       Filter key IN (..)        which lets a scan skip files, row groups and pages
//         the input
//
// The key is a metadata column. For positions that are not addresses, the rows are numbered.

#include <algorithm>

#include "bind/coercion.h"
#include "engine/frame/read_options.h"
#include "engine/frame/step.h"
#include "storage/file_backed.h"

namespace trawl::frame {
namespace {

// Empty unless the rows are all those of a table whose addresses have no gaps.
std::optional<Expr> address_as_position(const StepRows& rows) {
  Plan plan = rows.plan;
  while (plan.is<plan::Project>()) {
    plan = plan.input();
  }
  const auto* scan = plan.as<plan::Scan>();
  const binding::NamedColumn* address = binding::find_column(rows.names.columns, "_row_offset");
  if (scan == nullptr || address == nullptr || !rows.order.empty()) {
    return std::nullopt;
  }
  const auto* storage = dynamic_cast<const FileBacked*>(scan->source.get());
  const std::optional<size_t> field = hidden_field(*scan->source, "_row_offset");
  const auto is_address = [&](const plan::ScanColumn& scanned) {
    return scanned.field == field && scanned.column.reference() == address->value;
  };
  const bool has_gaps = storage != nullptr && storage->has_deletes();
  if (has_gaps || !scan->filters.empty() || std::ranges::none_of(scan->columns, is_address)) {
    return std::nullopt;
  }
  return address->value;
}

class TakeStep final : public Step {
 public:
  TakeStep(StepPtr input, const std::vector<int64_t>& rows, TakeBy by)
      : Step({std::move(input)}), by_(by) {
    std::vector<Value> wanted;
    wanted.reserve(rows.size());
    for (const int64_t row : rows) {
      if (row < 0) {
        throw error(sqlstate::invalid_parameter_value, "take needs numbers from 0, not {}", row);
      }
      wanted.push_back(Value::bigint(row));
      end_ = std::max(end_, std::min(row, INT64_MAX - 1) + 1);
    }
    wanted_ = make_literal(Value::nested(Type::list(TypeId::Int64), std::move(wanted)));
  }

  StepRows apply(Binding& binding, std::vector<StepRows> inputs) const override {
    binding::StatementState& state = binding.state();
    StepRows& rows = inputs[0];
    const Expr key = by_ == TakeBy::Position ? position_of(state, rows) : id_of(binding, rows);
    const std::span<const Value> values = wanted_.literal()->children();
    const Expr is_wanted =
        values.empty() ? make_boolean(false) : make_in_list(key, {values.begin(), values.end()});

    const Column wanted = state.make_column(TypeId::Int64, "wanted");
    const Column place = state.make_column(TypeId::Int64, "place");
    const Plan asked(plan::Unnest{{{wanted, wanted_}}, place}, {Plan()});
    const Expr matches = make_compare(CompareOp::Equal, key, wanted.reference());
    rows.plan = Plan(plan::Join{JoinKind::Inner, {matches}},
                     {make_filter(std::move(rows.plan), {is_wanted}), asked});
    rows.order = {{place.reference()}};
    rows.is_sorted = false;
    return std::move(rows);
  }

 private:
  Expr position_of(binding::StatementState& state, StepRows& rows) const {
    if (const std::optional<Expr> address = address_as_position(rows)) {
      return *address;
    }
    apply_limit(rows, {static_cast<uint64_t>(end_)});
    const Column number = state.make_column(TypeId::Int64, "row_number");
    rows.plan = Plan(plan::Window{.calls = {{number}}}, {std::move(rows.plan)});
    return make_call("-", {number.reference(), make_literal(Value::bigint(1))});
  }

  Expr id_of(Binding& binding, const StepRows& rows) const {
    const std::string_view name = by_ == TakeBy::Address ? "_row_offset" : "_row_id";
    return binding::require_type(metadata_column(rows.names, name).value, TypeId::Int64, "take",
                                 binding.query());
  }

  TakeBy by_;
  // A list.
  Expr wanted_;
  // Past the greatest of them.
  int64_t end_ = 0;
};

}  // namespace

StepPtr take_step(StepPtr input, const std::vector<int64_t>& rows, TakeBy by) {
  return std::make_shared<TakeStep>(std::move(input), rows, by);
}

}  // namespace trawl::frame
