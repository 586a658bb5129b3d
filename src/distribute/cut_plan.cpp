#include "distribute/cut_plan.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "distribute/task_counts.h"

namespace trawl::cluster {
namespace {

double scanned_bytes(const plan::Scan& scan) {
  constexpr double rows_if_unknown = 1e6;
  double width = 1;
  for (const auto* columns : {&scan.columns, &scan.filter_columns}) {
    for (const auto& [column, field] : *columns) {
      width += scan.source->statistics(field).average_size.value_or(typical_bytes(column.type));
    }
  }
  return width * scan.source->estimated_rows().value_or(rows_if_unknown);
}

// Tasks do not have the statement's list of hints.
plan::Node without_hints(plan::Node node) {
  if (auto* join = std::get_if<plan::Join>(&node)) {
    join->hints = {};
    join->distribution = Distribution::Any;
  }
  return node;
}

uint64_t with_offset(uint64_t count, uint64_t offset) {
  return count + std::min(offset, UINT64_MAX - count);
}

class Cutter {
 public:
  Cutter(const ReadingOf& reading_of, StageList& stages)
      : reading_of_(reading_of), stages_(stages) {}

  Piece cut(const Plan& plan, const ColumnSet& needed) {
    Piece piece = place(plan, needed);
    piece.needed = needed;
    piece.rows = plan.estimated_rows().value_or(piece.rows);
    piece.plan = piece.plan.with_estimate(piece.rows);
    return piece;
  }

 private:
  Piece place(const Plan& plan, const ColumnSet& needed) {
    if (const auto* scan = plan.as<plan::Scan>()) {
      return read(*scan);
    }
    if (const auto* with = plan.as<plan::With>()) {
      return share(plan, with->id, needed);
    }
    if (const auto* shared = plan.as<plan::SharedScan>()) {
      return read_shared(plan, *shared);
    }
    if (const auto* working = plan.as<plan::WorkingRows>()) {
      return {.plan = plan, .tied_to = {working->id}};
    }
    ColumnSet used = needed;
    for_each_expression(plan, [&](const Expr& value) { used.insert(referenced_columns(value)); });
    std::vector<Piece> inputs;
    for (const Plan& input : plan.inputs()) {
      inputs.push_back(cut(input, used));
    }
    const auto* join = plan.as<plan::Join>();
    const auto is_tied = [](const Piece& input) { return !input.tied_to.empty(); };
    if (const auto* recursion = plan.as<plan::Recursion>()) {
      Piece whole = stages_.in_one_task(*recursion, std::move(inputs), "a recursion");
      whole.tied_to.erase(recursion->id);
      return whole;
    }
    if (std::ranges::any_of(inputs, is_tied) ||
        (std::ranges::none_of(inputs, &Piece::is_spread) &&
         (join == nullptr || join->distribution == Distribution::Any))) {
      return stages_.in_one_task(without_hints(plan.node()), std::move(inputs),
                                 "what reads a recursion, or a WITH query that may not run twice");
    }
    return place_over_spread(plan, std::move(inputs));
  }

  Piece place_over_spread(const Plan& plan, std::vector<Piece> inputs) {
    Piece& input = inputs.front();
    if (plan.is<plan::Filter>() || plan.is<plan::Project>() || plan.is<plan::Unnest>()) {
      return std::move(input).under(plan.node());
    }
    if (plan.is<plan::Aggregate>()) {
      return cut_aggregate(plan, std::move(input), stages_);
    }
    if (plan.is<plan::Join>()) {
      return cut_join(plan, std::move(input), std::move(inputs[1]), stages_);
    }
    if (plan.is<plan::NearestJoin>()) {
      return cut_nearest_join(plan, std::move(input), std::move(inputs[1]), stages_);
    }
    if (plan.is<plan::UnionAll>()) {
      for (Piece& one : inputs) {
        one = stages_.dealt(std::move(one));
      }
      return StageList::combine(plan.node(), std::move(inputs));
    }
    if (const auto* window = plan.as<plan::Window>()) {
      if (window->partition.empty() || !std::ranges::all_of(window->partition, is_routable)) {
        return stages_.in_one_task(*window, std::move(inputs), "a window has no PARTITION BY");
      }
      return stages_.grouped_by(std::move(input), window->partition).under(*window);
    }
    if (plan.is<plan::Sort>()) {
      return stages_.in_one_task(plan.node(), std::move(inputs), "an ORDER BY has no LIMIT");
    }
    return keep_first_rows(plan, std::move(input));
  }

  // Each task keeps as many as the whole will. Tasks have the table's rows in its order, and are
  // gathered in theirs, so ties fall as they do on one machine.
  Piece keep_first_rows(const Plan& plan, Piece input) {
    const auto* top = plan.as<plan::TopK>();
    const auto* limit = plan.as<plan::Limit>();
    check(top != nullptr || limit != nullptr, "a plan to distribute has no index access");
    const ColumnSet needed = input.needed;
    std::string_view reason;
    if (top != nullptr && std::ranges::all_of(top->keys, is_routable, &SortKey::value)) {
      input = std::move(input).under(plan::TopK{top->keys, with_offset(top->count, top->offset)});
    } else if (limit != nullptr && limit->count) {
      input = std::move(input).under(plan::Limit{with_offset(*limit->count, limit->offset)});
    } else {
      reason = top != nullptr ? "an ORDER BY is volatile" : "an OFFSET has no LIMIT";
    }
    input.needed = needed;
    input.rows = reason.empty() ? plan.estimated_rows().value_or(0) : input.rows;
    return stages_.in_one_task(plan.node(), {std::move(input)}, reason);
  }

  Reading reading_for(const plan::Scan& scan) const {
    const Reading best = reading_of_(scan.source);
    return best == Reading::Divided && is_small(scan) ? Reading::Whole : best;
  }

  bool is_small(const plan::Scan& scan) const {
    return scanned_bytes(scan) <= static_cast<double>(stages_.options().undivided_bytes);
  }

  Piece read(plan::Scan scan) const {
    const Reading reading = reading_for(scan);
    Piece piece{.is_spread = reading != Reading::Whole,
                .is_self_contained = reading == Reading::Whole && is_small(scan),
                .reads_frame = reading == Reading::Frame};
    if (reading == Reading::Whole && !is_small(scan)) {
      piece.notes.push_back(
          fmt::format("In one task: {} has no parts to divide it into", scan.source->describe()));
    }
    const double bytes = scanned_bytes(scan);
    scan.source = std::make_shared<StageInput>(scan.source, reading, bytes);
    piece.plan = Plan(std::move(scan));
    return piece;
  }

  // Each reader gets a copy of the definition's last stage, if all copies will give the same rows.
  Piece share(const Plan& plan, SharedId id, const ColumnSet& needed) {
    const Plan& defining = plan.input(0);
    Piece definition = cut(defining, defining.column_set());
    const auto is_spread = [&](const plan::Scan* scan) {
      return reading_for(*scan) != Reading::Whole;
    };
    if (is_repeatable(defining, stages_.options()) && definition.tied_to.empty() &&
        std::ranges::any_of(scans_in(plan), is_spread)) {
      copied_.insert_or_assign(id, std::move(definition));
      return cut(plan.input(1), needed);
    }
    Piece body = cut(plan.input(1), needed);
    Piece whole = stages_.in_one_task(plan.node(), {std::move(definition), std::move(body)},
                                      "a WITH query may not run twice");
    whole.tied_to.erase(id);
    return whole;
  }

  Piece read_shared(const Plan& plan, const plan::SharedScan& scan) {
    const auto found = copied_.find(scan.id);
    if (found == copied_.end()) {
      return {.plan = plan, .tied_to = {scan.id}};
    }
    const Plan& original = found->second.plan;
    Piece copy = found->second;
    copy.plan = copy_with_new_ids(original, stages_.ids());
    copy.keys.clear();
    Substitution columns;
    for (size_t i = 0; i < original.columns().size(); ++i) {
      columns.emplace(original.columns()[i].id, copy.plan.columns()[i].reference());
    }
    plan::Project outputs;
    for (const auto& [column, value] : scan.columns) {
      outputs.columns.push_back({column, substitute(value, columns)});
    }
    return std::move(copy).under(std::move(outputs));
  }

  const ReadingOf& reading_of_;
  StageList& stages_;
  std::map<SharedId, Piece> copied_;
};

}  // namespace

std::vector<Stage> cut_plan(const Plan& plan, const ReadingOf& reading_of,
                            const ClusterOptions& options) {
  StageList list(options, IdAllocator(plan));
  Piece result = Cutter(reading_of, list).cut(plan, plan.column_set());
  if (result.plan.columns() != plan.columns()) {
    result.plan = make_selection(result.plan, plan.columns());
  }
  std::vector<Stage> stages = std::move(list).finish(std::move(result));
  count_tasks(stages, options);
  return stages;
}

}  // namespace trawl::cluster
