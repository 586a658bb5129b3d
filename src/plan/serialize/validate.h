// What the optimizer and the executor take for granted, checked of a plan that was read from bytes.
// Each function throws invalid_binary_representation.

#pragma once

#include "plan/serialize/stored_forms.h"

namespace trawl::serial {

// These two come before the Expr or the Plan is made. Its arguments are valid already.
void validate_expression(const StoredExpr& expression);
void validate_input_count(const plan::Node& node, size_t count);

void validate_aggregate_call(const plan::AggregateCall& call);
void validate_plan(const Plan& plan);

}  // namespace trawl::serial
