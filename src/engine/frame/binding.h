// The statement in which a relation's steps are bound.

#pragma once

#include <span>
#include <string_view>

#include "bind/statement_state.h"
#include "engine/statement_context.h"

namespace trawl::frame {

// A step is checked over stand-ins that have its inputs' columns and no table.
enum class Purpose : uint8_t { Check, Use };

class Binding {
 public:
  Binding(StatementContext& context, Purpose purpose) : context_(context), purpose_(purpose) {}
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;

  StatementContext& context() const { return context_; }
  const QueryContext& query() const { return context_.query(); }
  Purpose purpose() const { return purpose_; }
  binding::StatementState& state() { return state_; }

  // Each step has parameters of its own. They outlive the syntax that is bound next.
  void use_parameters(std::span<const Value> parameters) { bind_context_.parameters = parameters; }

  // These two make a whole query a part of the statement.
  Plan bind_query(const syntax::Query& query, std::span<const Value> parameters);
  Plan adopt(const Plan& finished);

 private:
  StatementContext& context_;
  Purpose purpose_;
  BindContext bind_context_ = context_.binding();
  binding::StatementState state_{bind_context_};
};

}  // namespace trawl::frame
