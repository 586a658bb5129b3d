#include "engine/call.h"

#include "engine/current_error.h"
#include "engine/frame/binding.h"
#include "engine/parameters.h"
#include "engine/result_state.h"
#include "engine/run_statement.h"
#include "sql/parser.h"
#include "sql/script.h"
#include "sql/secrets.h"

namespace trawl {

Call::Call(std::shared_ptr<Session> session, std::string_view sql, const Parameters& parameters)
    : session_(std::move(session)), sql_(sql), parameters_(to_values(parameters)) {
  if (parameters.empty()) {
    parse();
    return;
  }
  const std::shared_ptr<DatabaseState> database = session_->database();
  cached_ = database->statements().find(sql);
  if (cached_) {
    statements_.push_back(cached_->statement());
  } else {
    parse();
  }
  if (statements_.size() != 1) {
    throw error(sqlstate::syntax_error, "parameters need exactly one statement, not {}",
                statements_.size());
  }
  // Too few are left to the binder, which points at the one that is missing.
  if (const size_t wanted = statements_[0]->tree.parameter_count; parameters.size() > wanted) {
    throw error(sqlstate::undefined_parameter, "the statement takes {} parameter{}, but got {}",
                wanted, wanted == 1 ? "" : "s", parameters.size())
        .with_hint(wanted == 1 ? "To pass a vector or a list, put it in the list of parameters."
                               : "");
  }
  if (!cached_ && ends_with_query()) {
    cached_ = database->statements().add(sql, statements_[0]);
  }
}

void Call::parse() {
  for (const std::string_view text : syntax::split_script(sql_)) {
    const size_t offset = text.data() - sql_.data();
    try {
      statements_.push_back(
          std::make_shared<const ParsedStatement>(ParsedStatement{parse_statement(text), offset}));
    } catch (...) {
      throw locate_error(offset);
    }
  }
}

bool Call::ends_with_query() const {
  return !statements_.empty() &&
         std::holds_alternative<syntax::QueryPtr>(statements_.back()->tree.node);
}

Error Call::locate_error(size_t statement_offset) const {
  Error cause = current_error();
  if (!cause.position()) {
    return cause;
  }
  return Error(cause.sqlstate(), cause.message())
      .with_hint(cause.hint())
      .at(statement_offset + *cause.position())
      .in_sql(syntax::mask_secrets(sql_));
}

template <class Action>
auto Call::in_context(const Located& statement, Watch& watch, const Action& action) const {
  try {
    StatementContext context(*session_, watch, parameters_);
    return action(statement->tree, context);
  } catch (...) {
    throw locate_error(statement->offset);
  }
}

void Call::run_leading(Watch& watch) const {
  for (size_t i = 0; i + 1 < statements_.size(); ++i) {
    in_context(statements_[i], watch,
               [&](const syntax::Statement& tree, StatementContext& context) {
                 if (const Outcome outcome = run_statement(tree, context); outcome.rows) {
                   Execution execution(outcome.rows->executable, context.query(),
                                       context.settings().temp_directory);
                   run_to_end(execution, nullptr, watch);
                 }
               });
  }
}

Result Call::run_last(std::unique_ptr<Watch> watch, ResultFormat format) const {
  if (statements_.empty()) {
    session_->require_open();
    return Result(std::make_unique<ResultState>(Outcome(), format, QueryContext(), "", nullptr));
  }
  return in_context(
      statements_.back(), *watch, [&](const syntax::Statement& tree, StatementContext& context) {
        std::optional<Outcome> planned = cached_ ? cached_->plan(context) : std::nullopt;
        Outcome outcome = planned ? std::move(*planned) : run_statement(tree, context);
        return Result(std::make_unique<ResultState>(std::move(outcome), format, context.query(),
                                                    context.settings().temp_directory,
                                                    std::move(watch)));
      });
}

void Call::bind(Watch& watch, const Use& use) const {
  in_context(statements_.back(), watch,
             [&](const syntax::Statement& tree, StatementContext& context) {
               use(bind_query(*std::get<syntax::QueryPtr>(tree.node), context.binding()), context);
             });
}

Plan Call::bind_within(frame::Binding& binding) const {
  return binding.bind_query(*std::get<syntax::QueryPtr>(statements_.back()->tree.node),
                            parameters_);
}

}  // namespace trawl
