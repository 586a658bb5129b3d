#pragma once

#include "bind/expr_binder.h"

namespace trawl::binding {

// `order` is the window's.
plan::Frame bind_frame(ExprBinder& binder, const syntax::Frame& frame,
                       std::span<const SortKey> order);

}  // namespace trawl::binding
