// EXPLAIN and EXPLAIN ANALYZE.

#include "plan/explain.h"

#include <algorithm>

#include "engine/index_planning.h"
#include "engine/run_statement.h"
#include "engine/write.h"

namespace trawl {
namespace {

std::optional<Write> as_write(const syntax::Statement& statement, StatementContext& context) {
  return std::visit(
      [&](const auto& node) -> std::optional<Write> {
        if constexpr (requires { plan_write(node, context); }) {
          return plan_write(node, context);
        } else {
          return std::nullopt;
        }
      },
      statement.node);
}

double milliseconds(int64_t nanoseconds) {
  return static_cast<double>(nanoseconds) / 1e6;
}

std::string ending_in_newline(std::string text) {
  return text.ends_with('\n') ? std::move(text) : std::move(text) + '\n';
}

std::string explain_rows(const Plan& bound, const Write* write, ExplainMode mode, int64_t start,
                         StatementContext& context) {
  const Plan plan = context.optimize(bound);
  const std::string heading =
      write != nullptr ? fmt::format("{} {}\n", write->command, write->target) : "";
  const PlanAnnotator index_details = index_annotator(context);
  if (mode == ExplainMode::Plan) {
    return heading + explain(plan, index_details);
  }

  const int64_t planned = monotonic_nanoseconds();
  Execution execution(plan, context.query(), context.settings().temp_directory, Profiling::On);
  run_to_end(execution, write != nullptr ? write->open().get() : nullptr, context.watch());
  const int64_t finished = monotonic_nanoseconds();
  const auto all_details = [&](const Plan& node) {
    Details details = index_details(node);
    std::ranges::move(execution.details(node), std::back_inserter(details));
    return details;
  };
  return fmt::format(
      "{}{}Planning time: {:.3f} ms\nExecution time: {:.3f} ms\nPeak memory: {:.1f} MB", heading,
      ending_in_newline(explain(plan, all_details)), milliseconds(planned - start),
      milliseconds(finished - planned),
      static_cast<double>(context.query().memory->peak()) / (1U << 20U));
}

}  // namespace

std::string explain_query(const Plan& bound, ExplainMode mode, int64_t start,
                          StatementContext& context) {
  return explain_rows(bound, nullptr, mode, start, context);
}

std::string explain_statement(const syntax::Statement& statement, ExplainMode mode,
                              StatementContext& context) {
  const int64_t start = monotonic_nanoseconds();
  if (const std::optional<Write> write = as_write(statement, context)) {
    return explain_rows(write->rows, &*write, mode, start, context);
  }
  return explain_query(bind_query(*std::get<syntax::QueryPtr>(statement.node), context.binding()),
                       mode, start, context);
}

}  // namespace trawl
