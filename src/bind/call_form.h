// What a call may have besides positional arguments: named ones, and the clauses of aggregates and
// window functions. The parser takes them all for any function.

#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "column/value.h"
#include "sql/syntax.h"

namespace trawl::binding {

// Whether it has none of *, DISTINCT, ORDER BY, FILTER, IGNORE NULLS and OVER.
bool is_plain_call(const syntax::Call& call);
void require_plain_call(const syntax::Call& call);

void reject_named_arguments(const syntax::Call& call);

struct NamedParameter {
  std::string_view name;
  // Empty if it must be given.
  std::optional<Value> fallback;
};

// For each parameter the argument, or null if it has a fallback and was left out.
std::vector<const syntax::Expr*> place_arguments(const syntax::Call& call,
                                                 std::span<const NamedParameter> parameters);

}  // namespace trawl::binding
