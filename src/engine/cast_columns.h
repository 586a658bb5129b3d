// Projections that change the types of a plan's columns, and keep their names and its estimate.

#pragma once

#include <functional>

#include "plan/plan.h"

namespace trawl {

// `type_at` takes a column's position.
Plan cast_columns(const Plan& plan, const std::function<Type(size_t)>& type_at);
Plan cast_to_text(const Plan& plan);

}  // namespace trawl
