// A catalog that asks for a plan with placeholders, and learns what else the plan depends on.

#pragma once

#include <functional>
#include <vector>

#include "bind/binder.h"

namespace trawl {

namespace binding {
class ExprBinder;
}

// Constants of one type and one origin are equal in every execution.
struct ConstantOrigin {
  size_t parameter;
  // What the statement casts it to, or else its own type.
  Type type;
  bool operator==(const ConstantOrigin&) const = default;
};

struct OpenConstant {
  // The literal for the parameters with which the plan was made.
  Expr first;
  std::optional<ConstantOrigin> origin;
  // Binds it anew, with no names in scope. It refers to the syntax tree.
  std::function<Expr(binding::ExprBinder&)> bind;

  // A literal for the context's parameters. Empty if the plan cannot take them.
  std::optional<Expr> value(const BindContext& context) const;
};

class TemplateCatalog : public Catalog {
 public:
  // Null if a plan for one execution is wanted.
  static TemplateCatalog* of(const binding::ExprBinder& binder);

  // A placeholder for `value` if that is a literal other than NULL, and else `value`. It takes over
  // the uses of parameters from number `first_use` on. Values of one origin share a placeholder, so
  // that two spellings of an expression stay equal, as ORDER BY and GROUP BY need.
  Expr leave_open(Expr value, size_t first_use, decltype(OpenConstant::bind) bind,
                  std::optional<ConstantOrigin> origin = {});

  bool opens_comparisons = true;
  bool is_reusable = true;
  // By the numbers of their placeholders.
  std::vector<OpenConstant> constants;
  // The parameter, from 0, of each use whose value went into the plan.
  std::vector<size_t> fixed_uses;
};

}  // namespace trawl
