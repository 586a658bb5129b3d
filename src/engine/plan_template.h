// An executable plan with placeholders for some constants, and all that must be unchanged for it to
// be used again. It keeps no table alive, and the syntax tree outlives it. Thread-safe.

#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "bind/template_catalog.h"
#include "engine/outcome.h"
#include "engine/outlook.h"
#include "engine/statement_context.h"
#include "index/plan/indexed_source.h"

namespace trawl {

class PlanTemplate {
 public:
  // Null if the query's plan is good for only one execution. Here and below, `outlook` was taken
  // before the statement looked any name up.
  static std::shared_ptr<const PlanTemplate> make(const syntax::Query& query,
                                                  const std::optional<Outlook>& outlook,
                                                  StatementContext& context);

  // Empty if the plan does not fit the statement's tables, settings or parameters.
  std::optional<Outcome> fill(const std::optional<Outlook>& outlook,
                              StatementContext& context) const;
  // For the statement that it was made for, whose tables and parameters need no check.
  std::optional<Outcome> fill_first(StatementContext& context) const;

 private:
  class Recorder;

  struct Name {
    syntax::QualifiedName written;
    std::optional<ViewDefinition> within;
    SchemaName schema;
    // What it meant: a view, or else the source.
    std::optional<ViewDefinition> view;
    std::weak_ptr<const TableSource> source;
  };
  // What a Scan or a Take reads.
  struct Read {
    std::weak_ptr<const TableSource> source;
    std::optional<indexing::AccessPath> path;
  };

  Plan detach_sources(const Plan& plan);
  bool fits_parameters(std::span<const Value> parameters) const;
  bool fits_tables(const std::optional<Outlook>& outlook, StatementContext& context) const;
  bool fits_names(StatementContext& context) const;
  void note_fit(const std::optional<Outlook>& outlook, const StatementContext& context) const;
  bool lend_indexes(StatementContext& context) const;
  std::optional<Outcome> outcome_for(std::span<const Expr> values, StatementContext& context) const;
  Plan filled_plan(std::span<const Expr> values, StatementContext& context) const;

  std::weak_ptr<const Settings> settings_;
  std::vector<Name> names_;
  std::vector<std::weak_ptr<const indexing::TableIndexes>> indexes_;
  std::vector<std::pair<size_t, Value>> fixed_parameters_;
  std::vector<Type> parameter_types_;
  std::vector<OpenConstant> constants_;
  Schema schema_;
  // Its sources are null, and are in `reads_` from the bottom up.
  Plan plan_;
  std::vector<Read> reads_;
  bool chooses_lookups_ = false;

  mutable std::mutex mutex_;
  // The last under which the names were found to fit, if they depend on nothing else.
  mutable std::optional<Outlook> outlook_;
};

}  // namespace trawl
