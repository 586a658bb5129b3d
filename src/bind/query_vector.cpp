#include "bind/query_vector.h"

#include <algorithm>

#include "bind/coercion.h"
#include "bind/template_catalog.h"

namespace trawl::binding {
namespace {

constexpr std::string_view measures[] = {"<->",
                                         "l2_distance",
                                         "<=>",
                                         "cosine_distance",
                                         "<#>",
                                         "negative_inner_product",
                                         "<+>",
                                         "l1_distance",
                                         "inner_product",
                                         "dot_product",
                                         "cosine_similarity",
                                         "maxsim"};

// Of `$1` or `$1::type`, and else null.
const syntax::Parameter* parameter_in(const syntax::Expr& operand) {
  const auto* cast = operand.as<syntax::Cast>();
  return (cast != nullptr ? *cast->operand : operand).as<syntax::Parameter>();
}

}  // namespace

std::optional<Expr> bind_open_distance(ExprBinder& binder, std::string_view function,
                                       const syntax::Expr& left, const syntax::Expr& right) {
  const bool is_left = parameter_in(left) != nullptr;
  if (is_left == (parameter_in(right) != nullptr) ||
      std::ranges::find(measures, function) == std::end(measures)) {
    return std::nullopt;
  }
  TemplateCatalog* catalog = TemplateCatalog::of(binder);
  if (catalog == nullptr) {
    return std::nullopt;
  }
  const syntax::Expr& written = is_left ? left : right;
  const Expr other = binder.bind(is_left ? right : left);
  const size_t first_use = catalog->fixed_uses.size();
  const Expr given = binder.bind(written);
  Expr call =
      binder.call(function, is_left ? std::vector{given, other} : std::vector{other, given});
  if (!other.has_columns()) {
    return call;
  }
  std::vector<Expr> arguments = call.arguments();
  Expr& vector = arguments[is_left ? 0 : 1];
  const auto bind_vector = [&written, type = vector.type()](ExprBinder& with) {
    return convert(with.bind(written), type, with.query());
  };
  vector = catalog->leave_open(vector, first_use, bind_vector,
                               ConstantOrigin{parameter_in(written)->number, given.type()});
  return call.with_arguments(std::move(arguments));
}

}  // namespace trawl::binding
