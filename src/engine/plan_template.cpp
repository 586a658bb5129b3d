#include "engine/plan_template.h"

#include <algorithm>

#include "bind/reversed_ranking.h"
#include "engine/index_planning.h"
#include "engine/name_resolver.h"
#include "engine/result_schema.h"
#include "expr/placeholder.h"
#include "index/plan/index_report.h"
#include "index/scalar/scalar_kinds.h"
#include "plan/field_walk.h"

namespace trawl {
namespace {

bool is_same_view(const ViewDefinition& left, const ViewDefinition& right) {
  return left.sql == right.sql && left.column_aliases == right.column_aliases &&
         left.home == right.home && left.is_stored == right.is_stored;
}

// Null for a node that reads no table.
TableSourcePtr* source_in(plan::Node& node) {
  if (auto* scan = std::get_if<plan::Scan>(&node)) {
    return &scan->source;
  }
  if (auto* search = std::get_if<plan::IndexSearch>(&node)) {
    return &search->source;
  }
  auto* take = std::get_if<plan::Take>(&node);
  return take != nullptr ? &take->source : nullptr;
}

// From the bottom up, keeping the estimates.
Plan rebuild(const Plan& plan, const std::function<plan::Node(const Plan&)>& make_node) {
  std::vector<Plan> inputs;
  inputs.reserve(plan.inputs().size());
  for (const Plan& input : plan.inputs()) {
    inputs.push_back(rebuild(input, make_node));
  }
  return Plan(make_node(plan), std::move(inputs), plan.estimated_rows());
}

bool has_written_join(const Plan& plan) {
  return plan.is<plan::Join>() || std::ranges::any_of(plan.inputs(), has_written_join);
}

bool has_scalar_index(const indexing::TableIndexesPtr& table) {
  return std::ranges::any_of(table->indexes(), [](const auto& index) {
    return indexing::is_scalar(*index->definition().kind);
  });
}

bool filters_by_placeholder(const Plan& plan) {
  const std::function<bool(const Expr&)> has_one = [&](const Expr& value) {
    return placeholder_number(value) || std::ranges::any_of(value.arguments(), has_one);
  };
  const auto* scan = plan.as<plan::Scan>();
  return scan != nullptr ? std::ranges::any_of(scan->filters, has_one)
                         : std::ranges::any_of(plan.inputs(), filters_by_placeholder);
}

}  // namespace

// Paths, table functions and past versions are opened anew by every statement.
class PlanTemplate::Recorder final : public TemplateCatalog {
 public:
  explicit Recorder(StatementContext& context) : context_(context) {}

  Plan bind(const syntax::Query& query) {
    names.clear();
    constants.clear();
    fixed_uses.clear();
    Plan bound = bind_query(query, {*this, context_.query(), context_.binding().parameters});
    // Planning gives the warning, and each execution is to give it.
    is_reusable = is_reusable && !describe_reversed_ranking(bound);
    return bound;
  }

  std::optional<CatalogEntry> find_table(const syntax::QualifiedName& name) override {
    std::optional<CatalogEntry> entry = context_.find_table(name);
    if (!entry) {
      is_reusable = false;
      return entry;
    }
    Name& found = names.emplace_back(Name{name, within_, context_.schema_of(name)});
    if (const auto* view = std::get_if<ViewDefinition>(&*entry)) {
      found.view = *view;
    } else {
      found.source = held_.emplace_back(std::get<TableSourcePtr>(*entry));
    }
    return entry;
  }
  TableSourcePtr find_version(const syntax::QualifiedName& /*name*/, syntax::AsOf::Kind /*kind*/,
                              const Value& /*point*/) override {
    give_up();
  }
  TableSourcePtr open_path(const std::string& /*path*/) override { give_up(); }
  TableSourcePtr call_table_function(const std::string& /*name*/,
                                     const TableArguments& /*arguments*/) override {
    give_up();
  }
  SchemaName schema_of(const syntax::QualifiedName& name) override {
    return context_.schema_of(name);
  }
  void read_within(const ViewDefinition* view) override {
    within_ = view != nullptr ? std::optional(*view) : std::nullopt;
    context_.read_within(view);
  }
  std::string text_options(const TableSource& source, size_t field) override {
    return context_.text_options(source, field);
  }
  std::vector<std::string> table_names() override { return {}; }
  std::vector<std::string> table_function_names() override { return {}; }

  std::vector<Name> names;

 private:
  [[noreturn]] void give_up() {
    is_reusable = false;
    throw error(sqlstate::feature_not_supported, "the plan cannot be kept");
  }

  StatementContext& context_;
  std::optional<ViewDefinition> within_;
  std::vector<TableSourcePtr> held_;
};

std::shared_ptr<const PlanTemplate> PlanTemplate::make(const syntax::Query& query,
                                                       const std::optional<Outlook>& outlook,
                                                       StatementContext& context) {
  Recorder recorder(context);
  Plan bound;
  try {
    bound = recorder.bind(query);
    // A join's order depends on the values that are compared.
    if (recorder.names.size() > 1 || has_written_join(bound)) {
      recorder.opens_comparisons = false;
      bound = recorder.bind(query);
    }
  } catch (const Error&) {
    if (recorder.is_reusable) {
      throw;
    }
  }
  if (!recorder.is_reusable) {
    context.read_within(nullptr);
    return nullptr;
  }
  auto made = std::make_shared<PlanTemplate>();
  made->settings_ = std::shared_ptr<const Settings>(context.query().s3, &context.settings());
  made->names_ = std::move(recorder.names);
  made->note_fit(outlook, context);
  made->indexes_.assign(context.indexes().begin(), context.indexes().end());
  const std::span<const Value> parameters = context.binding().parameters;
  std::ranges::transform(parameters, std::back_inserter(made->parameter_types_), &Value::type);
  for (const size_t parameter : recorder.fixed_uses) {
    made->fixed_parameters_.emplace_back(parameter, parameters[parameter]);
  }
  made->constants_ = std::move(recorder.constants);
  made->schema_ = result_schema(bound);
  indexing::IndexPlanner planner = make_index_planner(context);
  const bool uses_indexes = !context.indexes().empty();
  made->plan_ = made->detach_sources(optimize(bound, context.settings().optimizer,
                                              uses_indexes ? &planner : nullptr, context.query()));
  made->chooses_lookups_ = why_indexes_are_off(context.settings()).empty() &&
                           std::ranges::any_of(context.indexes(), has_scalar_index) &&
                           filters_by_placeholder(made->plan_);
  return made;
}

Plan PlanTemplate::detach_sources(const Plan& plan) {
  return rebuild(plan, [&](const Plan& part) {
    plan::Node node = part.node();
    if (TableSourcePtr* source = source_in(node)) {
      const auto* indexed = dynamic_cast<const indexing::IndexedSource*>(source->get());
      reads_.push_back(indexed != nullptr ? Read{indexed->table()->source(), indexed->path()}
                                          : Read{*source});
      source->reset();
    }
    return node;
  });
}

bool PlanTemplate::fits_parameters(std::span<const Value> parameters) const {
  return std::ranges::equal(parameters, parameter_types_, {}, &Value::type) &&
         std::ranges::all_of(fixed_parameters_, [&](const auto& fixed) {
           return parameters[fixed.first] == fixed.second;
         });
}

bool PlanTemplate::fits_tables(const std::optional<Outlook>& outlook,
                               StatementContext& context) const {
  std::unique_lock lock(mutex_);
  const bool is_as_before = outlook && outlook == outlook_;
  lock.unlock();
  if (is_as_before && lend_indexes(context)) {
    return true;
  }
  if (!fits_names(context)) {
    return false;
  }
  note_fit(outlook, context);
  return true;
}

// Gives the statement the indexes that looking the names up would, unless one is gone or damaged.
bool PlanTemplate::lend_indexes(StatementContext& context) const {
  std::vector<indexing::TableIndexesPtr> tables;
  for (const std::weak_ptr<const indexing::TableIndexes>& known : indexes_) {
    const indexing::TableIndexesPtr& table = tables.emplace_back(known.lock());
    if (!table || !std::ranges::all_of(table->indexes(), &indexing::ColumnIndex::is_intact)) {
      return false;
    }
  }
  context.indexes() = std::move(tables);
  return true;
}

void PlanTemplate::note_fit(const std::optional<Outlook>& outlook,
                            const StatementContext& context) const {
  NameResolver& resolver = context.names();
  const bool is_covered = outlook && std::ranges::all_of(names_, [&](const Name& name) {
                            resolver.read_within(name.within ? &*name.within : nullptr);
                            return resolver.is_in_outlook(name.written);
                          });
  resolver.read_within(nullptr);
  if (is_covered) {
    const std::scoped_lock lock(mutex_);
    outlook_ = outlook;
  }
}

bool PlanTemplate::fits_names(StatementContext& context) const {
  const bool names_agree = std::ranges::all_of(names_, [&](const Name& name) {
    context.read_within(name.within ? &*name.within : nullptr);
    const std::optional<CatalogEntry> entry = context.find_table(name.written);
    if (!entry || context.schema_of(name.written) != name.schema) {
      return false;
    }
    const auto* view = std::get_if<ViewDefinition>(&*entry);
    return view != nullptr ? name.view && is_same_view(*view, *name.view)
                           : std::get<TableSourcePtr>(*entry) == name.source.lock();
  });
  context.read_within(nullptr);
  const auto lock = [](const auto& table) { return table.lock(); };
  return names_agree && std::ranges::equal(indexes_, context.indexes(), {}, lock);
}

Plan PlanTemplate::filled_plan(std::span<const Expr> values, StatementContext& context) const {
  const ExprRewriter fill_in = [&](const Expr& expression) {
    const std::optional<size_t> number = placeholder_number(expression);
    return number ? values[*number] : map_arguments(expression, fill_in);
  };
  indexing::IndexPlanner planner = make_index_planner(context);
  auto read = reads_.begin();
  return rebuild(plan_, [&](const Plan& part) {
    plan::Node node = part.node();
    for_each_within<Expr>(node, [&](Expr& expression) { expression = fill_in(expression); });
    if (TableSourcePtr* source = source_in(node)) {
      plan::Scan scan{read->source.lock()};
      if (std::optional<indexing::AccessPath> path = read->path) {
        path->rewrite_expressions(fill_in);
        planner.set_path(scan, std::move(*path));
      }
      *source = std::move(scan.source);
      ++read;
    }
    // Whether a scalar index pays depends on the values.
    if (auto* scan = std::get_if<plan::Scan>(&node); scan != nullptr && chooses_lookups_) {
      planner.add_lookups(*scan);
    }
    return node;
  });
}

std::optional<Outcome> PlanTemplate::fill(const std::optional<Outlook>& outlook,
                                          StatementContext& context) const {
  const BindContext binding = context.binding();
  if (settings_.lock().get() != &context.settings() || !fits_parameters(binding.parameters)) {
    return std::nullopt;
  }
  std::vector<Expr> values;
  values.reserve(constants_.size());
  for (const OpenConstant& constant : constants_) {
    std::optional<Expr> value = constant.value(binding);
    if (!value) {
      return std::nullopt;
    }
    values.push_back(std::move(*value));
  }
  if (!fits_tables(outlook, context)) {
    return std::nullopt;
  }
  return outcome_for(values, context);
}

std::optional<Outcome> PlanTemplate::fill_first(StatementContext& context) const {
  std::vector<Expr> values(constants_.size());
  std::ranges::transform(constants_, values.begin(), &OpenConstant::first);
  return outcome_for(values, context);
}

std::optional<Outcome> PlanTemplate::outcome_for(std::span<const Expr> values,
                                                 StatementContext& context) const {
  // A cache may let go of a source at any time.
  std::vector<TableSourcePtr> held;
  for (const Read& read : reads_) {
    if (!held.emplace_back(read.source.lock())) {
      return std::nullopt;
    }
  }
  Plan plan = filled_plan(values, context);
  if (!indexes_.empty()) {
    indexing::warn_about_indexes(plan, make_index_planner(context), *context.watch().warnings());
  }
  return Outcome{"SELECT", {{schema_, std::move(plan)}}};
}

}  // namespace trawl
