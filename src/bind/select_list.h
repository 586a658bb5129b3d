#pragma once

#include <span>

#include "bind/expr_binder.h"

namespace trawl::binding {

// Fills the block's outputs: expands `*`, and names each column as PostgreSQL does.
void bind_select_list(ExprBinder& binder, std::span<const syntax::SelectItem> items);

// The output that a key of ORDER BY or GROUP BY means if it is a number or a bare name, or null.
const Output* find_output_key(ExprBinder& binder, const syntax::Expr& key);

}  // namespace trawl::binding
