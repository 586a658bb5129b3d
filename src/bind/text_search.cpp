#include "bind/text_search.h"

namespace trawl::binding {

bool is_text_match(const syntax::Operator& operation) {
  return operation.symbol == "@@@" || operation.symbol == "&&&";
}

Expr bind_text_match(ExprBinder& /*binder*/, const syntax::Operator& operation) {
  throw error(sqlstate::feature_not_supported, "operator {} is not supported", operation.symbol);
}

bool is_text_search_function(std::string_view name) {
  return name == "score";
}

Expr bind_text_search_function(ExprBinder& /*binder*/, const syntax::Call& call) {
  throw error(sqlstate::feature_not_supported, "function {} is not supported", call.name);
}

}  // namespace trawl::binding
