// Prints plans. Each node is taken apart by a structured binding, so a field that is added to a
// node and not printed does not compile.

#include "plan/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/names.h"
#include "expr/print.h"
#include "plan/column_names.h"
#include "plan/join_kind.h"
#include "plan/join_strategy.h"

namespace trawl {
namespace {

std::string_view to_string(plan::Ranking ranking) {
  switch (ranking) {
    case plan::Ranking::RowNumber:
      return "row_number";
    case plan::Ranking::Rank:
      return "rank";
    case plan::Ranking::DenseRank:
      return "dense_rank";
    case plan::Ranking::PercentRank:
      return "percent_rank";
    case plan::Ranking::CumeDist:
      return "cume_dist";
    case plan::Ranking::Ntile:
      return "ntile";
  }
  unreachable();
}

std::string_view to_string(Distribution distribution) {
  switch (distribution) {
    case Distribution::Any:
      return "";
    case Distribution::Broadcast:
      return "broadcast";
    case Distribution::Shuffle:
      return "shuffle";
  }
  unreachable();
}

// " label: text", or nothing for no text.
std::string field(std::string_view label, const std::string& text) {
  return text.empty() ? "" : fmt::format("  {}: {}", label, text);
}

std::string offset_field(uint64_t offset) {
  return field("offset", offset == 0 ? "" : std::to_string(offset));
}

std::string_view to_string(Materialization materialization) {
  switch (materialization) {
    case Materialization::Automatic:
      return "";
    case Materialization::Early:
      return "early";
    case Materialization::Late:
      return "late";
  }
  unreachable();
}

std::string option_fields(const ScanOptions& options) {
  const auto& [use_index, fast_search, nprobes, refine_factor, materialization] = options;
  const auto given = [](std::string_view label, const auto& option) {
    return field(label, option ? fmt::to_string(*option) : "");
  };
  return given("use_index", use_index) + given("fast_search", fast_search) +
         given("nprobes", nprobes) + given("refine_factor", refine_factor) +
         field("materialization", std::string(to_string(materialization)));
}

std::string table_name(const TableSource& source, const std::string& alias) {
  const std::string table = source.describe();
  return alias.empty() || same_name(alias, table) ? table : table + " AS " + alias;
}

// The line for one node.
class NodeText {
 public:
  NodeText(const Plan& plan, const ColumnNames& names) : plan_(plan), names_(names) {}

  std::string operator()(const plan::Scan& node) const {
    const auto& [source, alias, columns, filter_columns, filters, limit, options] = node;
    return "Scan " + table_name(*source, alias) + field("columns", list(columns)) +
           field("filter", conjunction(filters)) +
           field("limit", limit ? std::to_string(*limit) : "") + option_fields(options);
  }

  std::string operator()(const plan::Values& node) const {
    const auto& [columns, rows] = node;
    const std::string head = rows.empty()       ? "Empty"
                             : rows.size() == 1 ? "Values (" + list(rows[0]) + ")"
                                                : fmt::format("Values {} rows", rows.size());
    return head + field("columns", list(columns));
  }

  std::string operator()(const plan::Filter& node) const {
    const auto& [conjuncts] = node;
    return "Filter " + conjunction(conjuncts);
  }

  std::string operator()(const plan::Project& node) const {
    const auto& [columns] = node;
    return columns.empty() ? "Project" : "Project " + list(columns);
  }

  std::string operator()(const plan::Join& node) const {
    const JoinStrategy strategy =
        choose_join_strategy(node, plan_.input(0).column_set(), plan_.input(1).column_set());
    return fmt::format("{}Join {}", to_string(strategy.algorithm), text(node));
  }

  std::string operator()(const plan::DependentJoin& node) const {
    const auto& [join] = node;
    return "DependentJoin " + text(join);
  }

  std::string operator()(const plan::Aggregate& node) const {
    const auto& [groups, calls] = node;
    if (calls.empty() && !groups.empty()) {
      return "Distinct " + list(groups);
    }
    return "Aggregate " + list(calls) + field("groups", list(groups));
  }

  std::string operator()(const plan::Window& node) const {
    const auto& [partition, order, calls, aggregates, picks] = node;
    std::string all;
    for (const std::string& some : {list(calls), list(aggregates), list(picks)}) {
      all += (all.empty() || some.empty() ? "" : ", ") + some;
    }
    return "Window " + all + field("partition", list(partition)) + field("order", list(order));
  }

  std::string operator()(const plan::Unnest& node) const {
    const auto& [lists, ordinality] = node;
    return "Unnest " + list(lists) + field("ordinality", ordinality ? text(*ordinality) : "");
  }

  std::string operator()(const plan::Sort& node) const {
    const auto& [keys] = node;
    return "Sort " + list(keys);
  }

  std::string operator()(const plan::Limit& node) const {
    const auto& [count, offset] = node;
    return "Limit " + (count ? std::to_string(*count) : "ALL") + offset_field(offset);
  }

  std::string operator()(const plan::TopK& node) const {
    const auto& [keys, count, offset] = node;
    return "TopK " + std::to_string(count) + offset_field(offset) + field("order", list(keys));
  }

  std::string operator()(const plan::UnionAll& node) const {
    const auto& [columns, sources] = node;
    return "UnionAll " + list(columns) + field("from", list(sources));
  }

  std::string operator()(const plan::With& node) const {
    const auto& [id] = node;
    return fmt::format("With shared_{}", static_cast<uint32_t>(id));
  }

  std::string operator()(const plan::SharedScan& node) const {
    const auto& [id, columns] = node;
    return fmt::format("SharedScan shared_{}", static_cast<uint32_t>(id)) +
           field("columns", list(columns));
  }

  std::string operator()(const plan::Take& node) const {
    const auto& [source, alias, address, columns] = node;
    return "Take " + table_name(*source, alias) + field("columns", list(columns)) +
           field("at", text(address));
  }

  std::string operator()(const plan::NearestJoin& node) const {
    const auto& [distance, direction, nulls, count, conditions] = node;
    const SortKey key{distance.value, direction, nulls};
    return fmt::format("NearestJoin {}", count) +
           field("order", text(distance.column) + " := " + text(key)) +
           field("on", conjunction(conditions));
  }

  std::string operator()(const plan::IndexSearch& node) const {
    const auto& [source, alias, query, allowed, address, distance] = node;
    return "IndexSearch " + table_name(*source, alias) +
           field("columns", text(address) + ", " + text(distance)) + field("for", text(query)) +
           field("among", allowed ? text(*allowed) : "");
  }

  std::string operator()(const plan::Recursion& node) const {
    const auto& [id, columns, sources, duplicates] = node;
    return fmt::format("Recursion rounds_{}{}", static_cast<uint32_t>(id),
                       duplicates == plan::Duplicates::Remove ? " distinct" : "") +
           field("columns", list(columns)) + field("from", list(sources));
  }

  std::string operator()(const plan::WorkingRows& node) const {
    const auto& [id, columns] = node;
    return fmt::format("WorkingRows rounds_{}", static_cast<uint32_t>(id)) +
           field("columns", list(columns));
  }

  // A line for each.
  std::string operator()(const plan::Hints& node) const {
    const auto& [hints] = node;
    std::string lines;
    for (const auto& [kind, written, table_count, objection] : hints) {
      lines += fmt::format("{}Hint {}: {}", lines.empty() ? "" : "\n", written,
                           objection.empty() ? "used" : "unused, since " + objection);
    }
    return lines;
  }

 private:
  template <class Item>
  std::string list(const std::vector<Item>& items) const {
    std::string result;
    for (const Item& item : items) {
      result += (result.empty() ? "" : ", ") + text(item);
    }
    return result;
  }

  std::string conjunction(const std::vector<Expr>& conjuncts) const {
    return conjuncts.empty() ? "" : text(make_and(conjuncts));
  }

  std::string text(const Expr& expression) const {
    return to_string(expression, [&](ColumnId id) { return names_(id); });
  }
  std::string text(const std::vector<Expr>& row) const { return "(" + list(row) + ")"; }
  std::string text(const Column& column) const { return names_(column.id); }

  std::string text(const plan::ScanColumn& scanned) const {
    const auto& [column, schema_index] = scanned;
    return text(column);
  }

  std::string text(const Assignment& assignment) const {
    const auto& [column, value] = assignment;
    const std::string name = text(column);
    const std::string definition = text(value);
    return name == definition ? name : name + " := " + definition;
  }

  std::string text(const SortKey& key) const {
    const auto& [value, direction, nulls] = key;
    const bool descending = direction == SortDirection::Descending;
    const bool nulls_first = nulls == NullOrder::First;
    std::string result = text(value) + (descending ? " DESC" : "");
    if (nulls_first != descending) {
      result += nulls_first ? " NULLS FIRST" : " NULLS LAST";
    }
    return result;
  }

  std::string text(const plan::AggregateCall& call) const {
    const auto& [column, function, arguments, duplicates, filter, order] = call;
    return fmt::format("{} := {}({}{}{}){}", text(column), function->name,
                       duplicates == plan::Duplicates::Remove ? "DISTINCT " : "",
                       arguments.empty() ? "*" : list(arguments),
                       order.empty() ? "" : " ORDER BY " + list(order),
                       filter ? " FILTER (" + text(*filter) + ")" : "");
  }

  std::string text(const plan::WindowCall& call) const {
    const auto& [column, function, arguments] = call;
    return fmt::format("{} := {}({})", text(column), to_string(function), list(arguments));
  }

  std::string text(const plan::FrameBound& bound) const {
    const auto& [edge, arguments] = bound;
    constexpr std::array edges{"UNBOUNDED PRECEDING", "PRECEDING", "CURRENT ROW", "FOLLOWING",
                               "UNBOUNDED FOLLOWING"};
    if (arguments.size() > 1) {
      return text(arguments.back());
    }
    return (arguments.empty() ? "" : text(arguments[0]) + " ") +
           edges.at(static_cast<size_t>(edge));
  }

  // Nothing for the default.
  std::string text(const plan::Frame& frame) const {
    const auto& [unit, start, end, exclusion] = frame;
    constexpr std::array units{"ROWS", "RANGE", "GROUPS"};
    constexpr std::array exclusions{"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"};
    return frame == plan::Frame()
               ? ""
               : fmt::format(" {} BETWEEN {} AND {}{}", units.at(static_cast<size_t>(unit)),
                             text(start), text(end), exclusions.at(static_cast<size_t>(exclusion)));
  }

  std::string text(const plan::WindowAggregate& aggregate) const {
    const auto& [call, frame] = aggregate;
    return text(call) + text(frame);
  }

  std::string text(const plan::WindowPick& pick) const {
    const auto& [column, function, arguments, frame, nulls] = pick;
    constexpr std::array names{"lag", "lead", "first_value", "last_value", "nth_value"};
    return fmt::format("{} := {}({}){}{}", text(column), names.at(static_cast<size_t>(function)),
                       list(arguments), nulls == plan::NullTreatment::Ignore ? " IGNORE NULLS" : "",
                       text(frame));
  }

  std::string text(const plan::Join& join) const {
    const auto& [kind, conditions, membership, mark, build_side, alternatives, distribution,
                 hints] = join;
    return std::string(to_string(kind)) + field("build", std::string(to_string(build_side))) +
           field("distribution", std::string(to_string(distribution))) +
           field("on", conjunction(conditions)) + field("membership", conjunction(membership)) +
           field("alternatives", list(alternatives)) + field("mark", mark ? text(*mark) : "");
  }

  const Plan& plan_;
  const ColumnNames& names_;
};

class TreePrinter {
 public:
  TreePrinter(const Plan& root, const PlanAnnotator& annotate)
      : names_(root), annotate_(annotate) {}

  // `indent` starts the lines of the inputs.
  void print(const Plan& plan, const std::string& indent, std::string& out) const {
    const std::string text = std::visit(NodeText(plan, names_), plan.node());
    if (plan.is<plan::Hints>()) {
      print(plan.input(), indent, out);
      out += text + "\n";
      return;
    }
    out += text + facts(plan) + "\n";
    for (const Plan& input : plan.inputs()) {
      const bool last = &input == &plan.inputs().back();
      out += indent + (last ? "└─ " : "├─ ");
      print(input, indent + (last ? "   " : "│  "), out);
    }
  }

 private:
  std::string facts(const Plan& plan) const {
    Details details = annotate_ ? annotate_(plan) : Details{};
    if (const std::optional<double> rows = plan.estimated_rows()) {
      details.emplace(details.begin(), "estimate",
                      *rows < 1e15 ? fmt::format("{:.0f}", *rows) : fmt::format("{:.1e}", *rows));
    }
    std::string text;
    for (const auto& [label, value] : details) {
      text += fmt::format("{}{}: {}", text.empty() ? "" : ", ", label, value);
    }
    return text.empty() ? "" : "  [" + text + "]";
  }

  ColumnNames names_;
  const PlanAnnotator& annotate_;
};

}  // namespace

std::string explain(const Plan& plan, const PlanAnnotator& annotate) {
  std::string out;
  TreePrinter(plan, annotate).print(plan, "", out);
  return out;
}

}  // namespace trawl
