#include "bind/column_analyzer.h"

#include <set>
#include <unordered_map>
#include <unordered_set>

#include "function/search/text_options.h"

namespace trawl::binding {
namespace {

constexpr SqlState collation_mismatch{"42P21"};

// Ids are unique in a statement, so one table of them serves for all its blocks.
class Definitions {
 public:
  explicit Definitions(const ExprBinder& binder) : binder_(binder) {}

  // The options of each stored column that reaches `value`.
  std::set<std::string> options_behind(const Expr& value) {
    std::set<std::string> found;
    std::unordered_set<ColumnId> seen;
    for (std::vector<Expr> pending{value}; !pending.empty();) {
      const Expr next = std::move(pending.back());
      pending.pop_back();
      const auto* column = next.as<expr::ColumnRef>();
      if (column == nullptr || !seen.insert(column->id).second) {
        continue;
      }
      read_provider_of(next);
      if (const auto stored = stored_.find(column->id); stored != stored_.end()) {
        const auto& [source, field] = stored->second;
        found.insert(binder_.state().context().catalog.text_options(*source, field));
      }
      const std::vector<Expr>& sources = sources_[column->id];
      pending.insert(pending.end(), sources.begin(), sources.end());
    }
    return found;
  }

 private:
  // A table or a scalar subquery of this block, or of an outer one.
  void read_provider_of(const Expr& column) {
    const ColumnId id = column.as<expr::ColumnRef>()->id;
    if (stored_.contains(id) || sources_.contains(id)) {
      return;
    }
    for (const Scope* scope = &binder_.scope(); scope != nullptr; scope = scope->parent) {
      if (scope->block == nullptr) {
        continue;
      }
      for (const FromTable& table : scope->block->tables) {
        if (table.plan.column_set().contains(id)) {
          read(table.plan);
          return;
        }
      }
      if (scope->block->steps.defines(id)) {
        read(DeferredSteps(scope->block->steps).attach(Plan(), {&column, 1}));
        return;
      }
    }
  }

  void read(const Plan& plan) {
    if (const auto* scan = plan.as<plan::Scan>()) {
      for (const plan::ScanColumn& column : scan->columns) {
        stored_[column.column.id] = {scan->source, column.field};
      }
    } else if (const auto* project = plan.as<plan::Project>()) {
      add(project->columns);
    } else if (const auto* aggregate = plan.as<plan::Aggregate>()) {
      add(aggregate->groups);
    } else if (const auto* values = plan.as<plan::Values>()) {
      add(values->columns, values->rows);
    } else if (const auto* all = plan.as<plan::UnionAll>()) {
      add(all->columns, all->sources);
    } else if (const auto* recursion = plan.as<plan::Recursion>()) {
      add(recursion->columns, recursion->sources);
    } else if (const auto* with = plan.as<plan::With>()) {
      shared_.insert(with->id);
    } else if (const auto* shared = plan.as<plan::SharedScan>()) {
      add(shared->columns);
      if (shared_.insert(shared->id).second) {
        read(binder_.state().shared_definition(shared->id));
      }
    }
    for (const Plan& input : plan.inputs()) {
      read(input);
    }
  }

  void add(std::span<const Assignment> assignments) {
    for (const Assignment& assignment : assignments) {
      // One that only passes a column on does not define it.
      if (assignment.value != assignment.column.reference()) {
        sources_[assignment.column.id].push_back(assignment.value);
      }
    }
  }

  void add(std::span<const Column> columns, std::span<const std::vector<Expr>> branches) {
    for (const std::vector<Expr>& branch : branches) {
      for (size_t i = 0; i < columns.size(); ++i) {
        sources_[columns[i].id].push_back(branch[i]);
      }
    }
  }

  const ExprBinder& binder_;
  std::unordered_map<ColumnId, std::pair<TableSourcePtr, size_t>> stored_;
  std::unordered_map<ColumnId, std::vector<Expr>> sources_;
  // Those whose definitions have been read.
  std::set<SharedId> shared_;
};

std::string without_scoring(const std::string& spelled) {
  TextOptions options = parse_text_options(spelled);
  options.bm25 = {};
  return to_string(options);
}

std::string describe(const std::string& options) {
  return options.empty() ? "the default" : fmt::format("'{}'", options);
}

}  // namespace

std::optional<std::string> find_analyzer(const ExprBinder& binder, const Expr& value) {
  const std::set<std::string> found = Definitions(binder).options_behind(value);
  if (found.size() < 2) {
    return found.empty() ? std::nullopt : std::optional(*found.begin());
  }
  std::string common = without_scoring(*found.begin());
  for (const std::string& options : found) {
    if (const std::string other = without_scoring(options); other != common) {
      throw error(collation_mismatch,
                  "the searched text comes from columns with different analyzers: {} and {}",
                  describe(common), describe(other))
          .with_hint(
              "Search each table by itself, give their indexes the same options, or choose with "
              "with_analyzer(text, 'options').");
    }
  }
  return common;
}

}  // namespace trawl::binding
