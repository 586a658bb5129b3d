// The steps that have no input: a table by its name, and a query from SQL or from a stored plan.

#include <algorithm>

#include "bind/from.h"
#include "engine/frame/read_options.h"
#include "engine/frame/step.h"
#include "engine/iceberg_sources.h"

namespace trawl::frame {
namespace {

constexpr SqlState invalid_name{"42602"};

class TableStep final : public Step {
 public:
  TableStep(std::vector<std::string> name, ReadOptions options)
      : Step({}),
        table_(syntax::make_from_item(syntax::NamedTable{{std::move(name)}}, 0)),
        options_(std::move(options)) {}

  StepRows apply(Binding& binding, std::vector<StepRows> /*inputs*/) const override {
    binding::Block block;
    binding::BoundFrom table =
        binding::bind_from_item({binding.state(), block, nullptr, nullptr}, *table_);
    StepRows rows{{std::move(table.plan), std::move(table.names), {}}};
    if (options_.include_deleted) {
      include_deleted_rows(binding.context(), rows);
    }
    read_all_with(binding, rows, options_);
    present_columns(binding, rows, options_);
    return rows;
  }

  const ReadOptions* read_options() const override { return &options_; }
  StepPtr undescribed() const override {
    return std::make_shared<TableStep>(name().parts,
                                       ReadOptions{.include_deleted = options_.include_deleted});
  }

 private:
  const syntax::QualifiedName& name() const {
    return std::get<syntax::NamedTable>(table_->node).name;
  }

  // The source with them has the same fields, of which `_deleted` is no longer hidden.
  void include_deleted_rows(StatementContext& context, StepRows& rows) const {
    const std::optional<ResolvedTable> found = context.names().read(name());
    if (!found) {
      throw context.missing_table(name(), "Iceberg table");
    }
    const ReachedTable table = require_iceberg(*found, "include_deleted", context);
    plan::Scan scan = *rows.plan.as<plan::Scan>();
    scan.source = context.sources().add(
        table.locator,
        open_version(table, iceberg::AtCurrent(), iceberg::DeletedRows::Include, context));
    rows.plan = Plan(std::move(scan));
    const Expr deleted = binding::find_column(rows.names.columns, "_deleted")->value;
    put_column(rows.names, "_deleted", deleted);
  }

  syntax::FromItemPtr table_;
  ReadOptions options_;
};

class QueryStep final : public Step {
 public:
  explicit QueryStep(std::shared_ptr<const LazyQuery> query) : Step({}), query_(std::move(query)) {}

  StepRows apply(Binding& binding, std::vector<StepRows> /*inputs*/) const override {
    return name_rows(query_->bind_within(binding));
  }

 private:
  std::shared_ptr<const LazyQuery> query_;
};

}  // namespace

StepPtr table_step(std::string_view name, const ReadOptions& options) {
  std::vector<std::string> parts = split_name(name);
  if (parts.empty()) {
    throw error(invalid_name, "'{}' is not a table's name", name);
  }
  return std::make_shared<TableStep>(std::move(parts), options);
}

StepPtr query_step(std::shared_ptr<const LazyQuery> query) {
  return std::make_shared<QueryStep>(std::move(query));
}

}  // namespace trawl::frame
