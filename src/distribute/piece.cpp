#include "distribute/piece.h"

#include <algorithm>

#include "base/error.h"
#include "optimize/patterns.h"

namespace trawl::cluster {
namespace {

// The keys as the columns that `outputs` make of them. Empty if one is lost.
std::vector<ColumnSet> renamed(std::span<const ColumnSet> keys,
                               std::span<const Assignment> outputs) {
  std::vector<ColumnSet> result;
  for (const ColumnSet& key : keys) {
    ColumnSet& columns = result.emplace_back();
    for (const auto& [column, value] : outputs) {
      if (const std::optional<ColumnId> source = as_column(value);
          source && key.contains(*source)) {
        columns.insert(column.id);
      }
    }
    if (columns.empty()) {
      return {};
    }
  }
  return result;
}

// Threads add floats up, and meet tied rows, in no fixed order.
bool depends_on_threads(const Plan& plan) {
  const auto* aggregate = plan.as<plan::Aggregate>();
  const auto is_inexact = [](const plan::AggregateCall& call) {
    return call.column.type.is_float() || call.column.type.is_nested() ||
           call.function->name == "any_value" || call.function->name == "string_agg";
  };
  return (aggregate != nullptr && std::ranges::any_of(aggregate->calls, is_inexact)) ||
         plan.is<plan::Limit>() || plan.is<plan::TopK>() || plan.is<plan::Window>() ||
         std::ranges::any_of(plan.inputs(), depends_on_threads);
}

}  // namespace

double typical_bytes(const Type& type) {
  constexpr double text_bytes = 24;
  constexpr double list_elements = 8;
  if (type.physical() == PhysicalType::String) {
    return text_bytes;
  }
  if (type.physical() == PhysicalType::List) {
    return typical_bytes(type.element()) * (type.width() > 0 ? type.width() : list_elements);
  }
  auto bytes = static_cast<double>(value_size(type.physical()));
  for (const Field& field : type.fields()) {
    bytes += typical_bytes(field.type);
  }
  return bytes;
}

bool is_routable(const Expr& value) {
  return !value.is_volatile();
}

bool is_repeatable(const Plan& plan, const ClusterOptions& options) {
  return !is_volatile(plan) && (options.task_threads == 1 || !depends_on_threads(plan));
}

double Piece::bytes() const {
  double width = 0;
  for (const Column& column : plan.columns()) {
    width += needed.contains(column.id) ? typical_bytes(column.type) : 0;
  }
  return rows * std::max(width, 1.0);
}

bool Piece::is_grouped_by(std::span<const Expr> values) const {
  ColumnSet columns;
  for (const Expr& value : values) {
    if (const std::optional<ColumnId> column = as_column(value)) {
      columns.insert(*column);
    }
  }
  const auto is_among_them = [&](const ColumnSet& key) { return key.intersects(columns); };
  return !is_spread || (!keys.empty() && std::ranges::all_of(keys, is_among_them));
}

Piece Piece::under(plan::Node node) && {
  if (const auto* project = std::get_if<plan::Project>(&node)) {
    keys = renamed(keys, project->columns);
  } else if (const auto* aggregate = std::get_if<plan::Aggregate>(&node)) {
    keys = renamed(keys, aggregate->groups);
  }
  plan = Plan(std::move(node), {plan});
  needed = plan.column_set();
  return std::move(*this);
}

Piece StageList::send(Piece piece, Route route, std::span<const Expr> keys) {
  check(piece.tied_to.empty(), "shared rows are read in the task that has them");
  plan::Project outputs;
  plan::Scan received;
  for (const Column& column : piece.plan.columns()) {
    if (piece.needed.contains(column.id)) {
      received.columns.push_back({column, outputs.columns.size()});
      outputs.columns.push_back(pass_on(column));
    }
  }
  Piece next{.needed = piece.needed, .rows = piece.rows};
  next.is_spread = route != Route::Gather && route != Route::Broadcast && route != Route::Copy;
  Routing routing{route, outputs.columns.size()};
  for (const Expr& key : keys) {
    const size_t place =
        std::ranges::find(outputs.columns, key, &Assignment::value) - outputs.columns.begin();
    if (place == outputs.columns.size()) {
      outputs.columns.push_back({ids_.make_column(key.type(), "key"), key});
    }
    routing.keys.push_back(place);
    if (route == Route::Hash) {
      next.keys.emplace_back(std::vector{outputs.columns[place].column.id});
    }
  }
  Stage& stage = stages_.emplace_back(Plan(std::move(outputs), {piece.plan}), std::move(routing),
                                      piece.is_spread);
  stage.bytes = piece.bytes();
  stage.notes = std::move(piece.notes);
  received.source = std::make_shared<StageInput>(stages_.size() - 1, stage);
  next.plan = Plan(std::move(received), {}, piece.rows);
  return next;
}

Piece StageList::gathered(Piece piece) {
  return piece.is_spread ? send(std::move(piece), Route::Gather) : piece;
}

Piece StageList::grouped_by(Piece piece, std::span<const Expr> values) {
  return piece.is_grouped_by(values) ? piece : send(std::move(piece), Route::Hash, values);
}

Piece StageList::dealt(Piece piece) {
  if (piece.is_spread && !piece.reads_frame) {
    return piece;
  }
  std::vector<Expr> whole_row;
  for (const Column& column : piece.plan.columns()) {
    if (piece.needed.contains(column.id)) {
      whole_row.push_back(column.reference());
    }
  }
  return send(std::move(piece), Route::Deal, whole_row);
}

Piece StageList::combine(plan::Node node, std::vector<Piece> inputs) {
  Piece whole{.is_self_contained = true};
  std::vector<Plan> plans;
  for (Piece& input : inputs) {
    plans.push_back(std::move(input.plan));
    whole.is_spread |= input.is_spread;
    whole.is_self_contained &= input.is_self_contained;
    whole.tied_to.merge(input.tied_to);
    std::ranges::move(input.notes, std::back_inserter(whole.notes));
  }
  whole.plan = Plan(std::move(node), std::move(plans));
  whole.needed = whole.plan.column_set();
  return whole;
}

Piece StageList::in_one_task(plan::Node node, std::vector<Piece> inputs, std::string_view reason) {
  const bool was_spread = std::ranges::any_of(inputs, &Piece::is_spread);
  for (Piece& input : inputs) {
    input = gathered(std::move(input));
  }
  Piece whole = combine(std::move(node), std::move(inputs));
  if (was_spread && !reason.empty()) {
    whole.notes.push_back(fmt::format("In one task: {}", reason));
  }
  return whole;
}

std::vector<Stage> StageList::finish(Piece result) && {
  const size_t columns = result.plan.columns().size();
  stages_.emplace_back(std::move(result.plan), Routing{Route::Result, columns}, result.is_spread)
      .notes = std::move(result.notes);
  return std::move(stages_);
}

}  // namespace trawl::cluster
