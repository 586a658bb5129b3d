#include "sql/syntax.h"

#include <utility>

namespace trawl::syntax {

void Delete::operator()(Expr* expr) const {
  delete expr;
}

void Delete::operator()(Query* query) const {
  delete query;
}

void Delete::operator()(FromItem* item) const {
  delete item;
}

std::string QualifiedName::to_string() const {
  std::string text;
  for (const std::string& part : parts) {
    text += text.empty() ? "" : ".";
    text += part;
  }
  return text;
}

ExprPtr make_expr(Expr::Node node, size_t offset) {
  return ExprPtr(new Expr{std::move(node), offset});
}

FromItemPtr make_from_item(FromItem::Node node, size_t offset) {
  return FromItemPtr(new FromItem{std::move(node), offset});
}

QueryPtr make_query(Query::Body body, size_t offset) {
  return QueryPtr(new Query{std::move(body), offset});
}

}  // namespace trawl::syntax
