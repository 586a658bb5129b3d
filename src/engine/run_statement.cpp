#include "engine/run_statement.h"

#include <algorithm>

#include "base/names.h"
#include "bind/summary.h"
#include "engine/alter_table.h"
#include "engine/attach.h"
#include "engine/catalog_statements.h"
#include "engine/external_tables.h"
#include "engine/index_statements.h"
#include "engine/maintenance.h"
#include "engine/report.h"
#include "engine/rerun.h"
#include "engine/result_schema.h"
#include "engine/statement_cache.h"
#include "engine/write.h"

namespace trawl {
namespace {

Field text_field(std::string_view name) {
  return {std::string(name), TypeId::Text};
}

Value text(std::string_view value) {
  return Value::text(std::string(value));
}

const SettingDeclaration& find_setting(const syntax::Name& name) {
  try {
    return trawl::find_setting(name.text);
  } catch (const Error& unknown) {
    throw unknown.at(name.offset);
  }
}

Outcome run_write(const Write& write, StatementContext& context) {
  Execution execution(context.optimize(write.rows), context.query(),
                      context.settings().temp_directory);
  return {.command = write.command,
          .rows_affected = write.count(run_to_end(execution, write.open().get(), context.watch()))};
}

Outcome run(const syntax::QueryPtr& query, StatementContext& context) {
  return run_query(bind_query(*query, context.binding()), context);
}

Outcome run(const syntax::CreateTable& statement, StatementContext& context) {
  Outcome outcome = run_write(plan_write(statement, context), context);
  if (!statement.query) {
    outcome.rows_affected.reset();
  }
  return outcome;
}

Outcome run(const syntax::Set& statement, StatementContext& context) {
  context.session().set(find_setting(statement.name), statement.value);
  return {"SET"};
}

Outcome run(const syntax::Reset& statement, StatementContext& context) {
  if (statement.name) {
    context.session().reset(find_setting(*statement.name));
    return {"RESET"};
  }
  for (const SettingDeclaration& setting : setting_declarations()) {
    try {
      if (setting.scope == SettingScope::Connection && !setting.is_restriction) {
        context.session().reset(setting);
      }
    } catch (const Error& cause) {
      // What a restriction has fixed stays as it is, like the restriction itself.
      if (cause.sqlstate() != sqlstate::insufficient_privilege.code) {
        throw;
      }
    }
  }
  return {"RESET"};
}

Outcome run(const syntax::Show& statement, StatementContext& context) {
  if (statement.name && same_name(statement.name->text, "plan_cache_hits")) {
    Report report("SHOW", {text_field("plan_cache_hits")});
    report.add({text(std::to_string(context.database().statements().hits().load()))});
    return std::move(report).finish();
  }
  if (statement.name) {
    const SettingDeclaration& setting = find_setting(*statement.name);
    Report report("SHOW", {text_field(setting.name)});
    report.add({text(context.session().show(setting))});
    return std::move(report).finish();
  }
  Report report("SHOW", {text_field("name"), text_field("setting"), text_field("description")});
  for (const SettingDeclaration& setting : setting_declarations()) {
    report.add(
        {text(setting.name), text(context.session().show(setting)), text(setting.description)});
  }
  return std::move(report).finish();
}

Outcome run(const syntax::Describe& statement, StatementContext& context) {
  const Plan bound = bind_query(*statement.query, context.binding());
  const std::vector<bool> not_null = declared_not_null(bound);
  Report report(
      "DESCRIBE",
      {text_field("column_name"), text_field("column_type"), {"nullable", TypeId::Boolean}});
  for (size_t i = 0; i < not_null.size(); ++i) {
    const Column& column = bound.columns()[i];
    report.add({text(column.name), text(column.type.to_string()), Value::boolean(!not_null[i])});
  }
  return std::move(report).finish();
}

Outcome run(const syntax::Summarize& statement, StatementContext& context) {
  return run_query(bind_summary(*statement.query, context.binding()), context);
}

Outcome run(const syntax::Explain& statement, StatementContext& context) {
  const std::string lines = explain_statement(
      *statement.statement, statement.analyze ? ExplainMode::Analyze : ExplainMode::Plan, context);
  Report report("EXPLAIN", {text_field("QUERY PLAN")});
  for (size_t start = 0; start < lines.size();) {
    const size_t end = std::min(lines.find('\n', start), lines.size());
    report.add({Value::text(lines.substr(start, end - start))});
    start = end + 1;
  }
  return std::move(report).finish();
}

Outcome run_once(const syntax::Statement& statement, StatementContext& context) {
  return std::visit(
      [&](const auto& node) -> Outcome {
        if constexpr (requires { run(node, context); }) {
          return run(node, context);
        } else if constexpr (requires { plan_write(node, context); }) {
          return run_write(plan_write(node, context), context);
        } else {
          throw error(sqlstate::feature_not_supported, "this statement is not supported");
        }
      },
      statement.node);
}

}  // namespace

Outcome run_statement(const syntax::Statement& statement, StatementContext& context) {
  return run_until_fresh([&] { return run_once(statement, context); }, context);
}

Outcome run_query(const Plan& bound, StatementContext& context) {
  return {"SELECT", {{result_schema(bound), context.optimize(bound)}}};
}

uint64_t run_to_end(Execution& execution, TableWriter* writer, Watch& watch) {
  uint64_t rows = 0;
  while (const std::optional<Batch> batch = watch.next(execution)) {
    rows += batch->size;
    if (writer != nullptr) {
      writer->write(*batch);
    }
  }
  if (writer != nullptr) {
    writer->commit();
  }
  return rows;
}

}  // namespace trawl
