#include "index/plan/index_report.h"

#include <algorithm>

#include "base/error.h"
#include "expr/print.h"
#include "function/search/query_form.h"
#include "index/plan/nearest_key.h"
#include "index/plan/text_calls.h"

namespace trawl::indexing {
namespace {

constexpr std::string_view use_index_is_off = "use_index is off";
constexpr double low_coverage = 0.8;
// So few rows are searched in no time, whatever their share.
constexpr int64_t few_uncovered_rows = 1000;

// Rounded down, so that 100% means every row.
std::string percentage(const Coverage& coverage) {
  const int64_t rows = coverage.covered_rows + coverage.uncovered_rows;
  return fmt::format("{}%", rows == 0 ? 100 : 100 * coverage.covered_rows / rows);
}

// Literals are printed only up to a length, which the columns' options would use up.
Expr with_bare_query(const Expr& part) {
  const Value* query = is_text_predicate(part) ? part.arguments().back().literal() : nullptr;
  if (query == nullptr || query->is_null() || query->type() != text_query_type()) {
    return part;
  }
  const QueryForm form = form_of(*query);
  const QueryForm& bare = form.kind == QueryForm::Kind::Over ? form.children.back() : form;
  const bool is_plain = bare.kind == QueryForm::Kind::Any && bare.number == 0;
  std::vector<Expr> arguments = part.arguments();
  arguments.back() = make_literal(Value::text(is_plain ? bare.text : to_string(bare)));
  return make_call("@@@", std::move(arguments));
}

std::string print_condition(const Expr& condition, const TableSource& source) {
  return to_string(rewrite_bottom_up(condition, with_bare_query), [&](ColumnId field) {
    return source.schema().fields[static_cast<size_t>(field)].name;
  });
}

bool searches_below(const Plan& plan) {
  return plan.is<plan::IndexSearch>() || std::ranges::any_of(plan.inputs(), searches_below);
}

// Null unless the node is an IndexSearch.
const IndexedSource* searched_source(const Plan& node) {
  const auto* search = node.as<plan::IndexSearch>();
  return search != nullptr ? dynamic_cast<const IndexedSource*>(search->source.get()) : nullptr;
}

void explain_nearest(const NearestPath& path, const IndexedSource& source, Details& details) {
  const NearestGoal& goal = path.goal;
  details.emplace_back("nearest",
                       fmt::format("{}{} by {}, approximate", goal.count,
                                   goal.ties == TiedRows::KeepAll ? " and ties" : "",
                                   source.table()->indexes()[path.index]->column().name));
  if (goal.nprobes > 0) {
    details.emplace_back("nprobes", std::to_string(goal.nprobes));
  }
  if (goal.refine_factor > 0) {
    details.emplace_back("refine_factor", std::to_string(goal.refine_factor));
  }
  if (path.uncovered == UncoveredRows::Skip) {
    details.emplace_back("fast_search", "skips uncovered rows");
  }
}

// Empty unless the node ranks a column that has a vector index, and does not use it.
std::string why_not_nearest(const Plan& node, const IndexPlanner& planner,
                            std::string_view why_off) {
  std::optional<NearestKey> key;
  const auto* join = node.as<plan::NearestJoin>();
  if (join != nullptr) {
    key = trace_nearest_key(node.input(1), {join->distance.value, join->direction},
                            node.input(0).column_set());
  } else if (const auto* top_k = node.as<plan::TopK>()) {
    key = trace_nearest_key(node.input(), top_k->keys[0], {});
  } else if (const auto* sort = node.as<plan::Sort>()) {
    key = trace_nearest_key(node.input(), sort->keys[0], {});
  }
  const plan::Scan* scan = key ? key->scan.as<plan::Scan>() : nullptr;
  const TableIndexesPtr table = scan != nullptr ? planner.find_table(*scan) : nullptr;
  if (!key || table == nullptr || path_of(*scan).nearest || searches_below(node)) {
    return "";
  }
  if (!find_vector_index(*table, *key)) {
    return why_no_vector_index(*table, *key);
  }
  if (planner.table_of(*scan) == nullptr || !why_off.empty()) {
    return std::string(why_off.empty() ? use_index_is_off : why_off);
  }
  return join != nullptr && !join->conditions.empty()
             ? "a condition depends on the query"
             : fmt::format("it needs a LIMIT of at most {}, and nothing volatile", most_top_rows);
}

void explain_path(const IndexedSource& source, const QueryContext& context, Details& details) {
  const AccessPath& path = source.path();
  if (!path.conditions.empty()) {
    details.emplace_back("lookup", print_condition(make_and(path.conditions), source));
  }
  if (path.top) {
    const bool keeps_ties = path.top->ties == Ties::KeepAll;
    details.emplace_back("top", std::to_string(path.top->count) + (keeps_ties ? " and ties" : ""));
  }
  if (path.nearest) {
    explain_nearest(*path.nearest, source, details);
  }
  for (const ColumnIndex* index : source.used_indexes(context)) {
    details.emplace_back("index", fmt::format("{} ({}) covers {}", index->definition().name,
                                              index->definition().kind->name(),
                                              percentage(index->coverage(context))));
  }
  for (const Search& search : path.searches) {
    if (search.uncovered == UncoveredRows::Skip) {
      details.emplace_back("fast_search",
                           print_condition(search.predicate, source) + " skips uncovered rows");
    }
  }
}

// For a text predicate that is still a function call. `scan` is null if another node has it.
std::string why_not_searched(const Expr& predicate, const plan::Scan* scan,
                             const TableIndexes* table) {
  if (!has_fixed_query(predicate)) {
    return "the query is not a constant";
  }
  for (const Expr& text : texts_of(predicate)) {
    if (!text.is<expr::ColumnRef>()) {
      return "the text is an expression";
    }
    if (scan != nullptr) {
      const auto field = static_cast<size_t>(as_condition(text, *scan).as<expr::ColumnRef>()->id);
      if (table == nullptr || find_text_index(*table, field) == nullptr) {
        return scan->source->schema().fields[field].name + " has no bm25 index";
      }
    }
  }
  return scan != nullptr ? "the query's options are not those of the index"
                         : "the texts are not indexed columns of one table";
}

void warn_about(const ColumnIndex& index, Warnings& warnings, const QueryContext& context) {
  for (const std::string& problem : index.problems(context)) {
    warnings.add(problem);
  }
  const Coverage& coverage = index.coverage(context);
  if (coverage.share() < low_coverage && coverage.uncovered_rows > few_uncovered_rows) {
    warnings.add(fmt::format(
        "index \"{}\" covers only {} of the table's rows. REINDEX TABLE {} indexes the rest.",
        index.definition().name, percentage(coverage), index.table().name()));
  }
}

}  // namespace

Details explain_indexes(const Plan& node, const IndexPlanner& planner, std::string_view why_off) {
  Details details;
  const auto add_reason = [&](const std::string& reason) {
    const Details::value_type line{"index not used", reason};
    if (std::ranges::count(details, line) == 0) {
      details.push_back(line);
    }
  };
  if (const IndexedSource* source = searched_source(node)) {
    explain_path(*source, planner.context(), details);
  }
  if (const std::string reason = why_not_nearest(node, planner, why_off); !reason.empty()) {
    add_reason(reason);
  }
  const auto* scan = node.as<plan::Scan>();
  const TableIndexes* table = scan != nullptr ? planner.find_table(*scan).get() : nullptr;
  if (why_off.empty() &&
      !(scan != nullptr ? planner.settings_for(*scan) : planner.settings()).use_index) {
    why_off = use_index_is_off;
  }
  if (table != nullptr) {
    if (const IndexedSource* source = indexed_source(*scan)) {
      explain_path(*source, planner.context(), details);
    }
    Lookups lookups = planner.lookups(*table);
    for (const Expr& filter : scan->filters) {
      const Expr condition = as_condition(filter, *scan);
      if (lookups.open(condition) != nullptr) {
        add_reason(why_off.empty()
                       ? "a scan costs less for " + print_condition(condition, *scan->source)
                       : std::string(why_off));
      }
    }
  }
  for_each_expression(node, [&](const Expr& value) {
    for_each_text_predicate(value, [&](const Expr& predicate) {
      add_reason(why_off.empty() ? why_not_searched(predicate, scan, table) : std::string(why_off));
    });
  });
  return details;
}

void warn_about_indexes(const Plan& plan, const IndexPlanner& planner, Warnings& warnings) {
  for (const Plan& input : plan.inputs()) {
    warn_about_indexes(input, planner, warnings);
  }
  const auto warn = [&](const ColumnIndex* index) {
    warn_about(*index, warnings, planner.context());
  };
  if (const IndexedSource* source = searched_source(plan)) {
    std::ranges::for_each(source->used_indexes(planner.context()), warn);
  }
  const auto* scan = plan.as<plan::Scan>();
  const TableIndexes* table = scan != nullptr ? planner.table_of(*scan) : nullptr;
  if (table == nullptr) {
    return;
  }
  if (const IndexedSource* source = indexed_source(*scan)) {
    std::ranges::for_each(source->used_indexes(planner.context()), warn);
  }
  Lookups lookups = planner.lookups(*table);
  for (const Expr& filter : scan->filters) {
    if (const std::shared_ptr<Lookup> lookup = lookups.open(as_condition(filter, *scan))) {
      std::ranges::for_each(lookup->indexes(), warn);
    }
  }
}

}  // namespace trawl::indexing
