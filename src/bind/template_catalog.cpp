#include "bind/template_catalog.h"

#include "bind/expr_binder.h"
#include "expr/placeholder.h"

namespace trawl {
namespace {

bool is_known(const Expr& value) {
  return value.literal() != nullptr && !value.literal()->is_null();
}

}  // namespace

std::optional<Expr> OpenConstant::value(const BindContext& context) const {
  binding::StatementState state(context);
  binding::Block block{.clause = binding::Clause::Constant};
  const binding::Scope scope{nullptr, &block};
  binding::ExprBinder binder(state, scope);
  const Expr bound = bind(binder);
  return is_known(bound) && bound.type() == first.type() ? std::optional(bound) : std::nullopt;
}

TemplateCatalog* TemplateCatalog::of(const binding::ExprBinder& binder) {
  return dynamic_cast<TemplateCatalog*>(&binder.state().context().catalog);
}

Expr TemplateCatalog::leave_open(Expr value, size_t first_use, decltype(OpenConstant::bind) bind,
                                 std::optional<ConstantOrigin> origin) {
  if (!is_known(value) || fixed_uses.size() == first_use) {
    return value;
  }
  fixed_uses.resize(first_use);
  for (size_t number = 0; origin && number < constants.size(); ++number) {
    if (constants[number].origin == origin && constants[number].first.type() == value.type()) {
      return make_placeholder(number, value);
    }
  }
  constants.push_back({value, std::move(origin), std::move(bind)});
  return make_placeholder(constants.size() - 1, value);
}

}  // namespace trawl
