#include "expr/print.h"

#include <algorithm>
#include <cctype>

namespace trawl {
namespace {

std::string shortened(std::string text) {
  size_t length = 60;
  if (text.size() <= length) {
    return text;
  }
  while (length > 0 && (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80U) {
    --length;
  }
  return text.substr(0, length) + "...";
}

std::string print_literal(const Value& value) {
  const Type& type = value.type();
  std::string text = shortened(to_string(value));
  if (value.is_null() || type.is_numeric() || type.is_nested() || type.id() == TypeId::Boolean) {
    return text;
  }
  std::string quoted = "'";
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < ' ') {
      quoted += fmt::format("\\x{:02x}", static_cast<int>(c));
    } else {
      quoted.append(c == '\'' ? 2 : 1, c);
    }
  }
  return quoted + "'";
}

bool is_operator(const Expr& expression) {
  const auto* call = expression.as<expr::Call>();
  return call != nullptr && std::ispunct(call->function->name.front()) != 0;
}

// An operand that binds no tighter than its operator gets parentheses.
int binding_strength(const Expr& expression) {
  if (expression.is<expr::Or>() || expression.is<expr::And>()) {
    return 0;
  }
  if (expression.is<expr::Not>() || expression.is<expr::Compare>() ||
      expression.is<expr::IsNull>() || expression.is<expr::InList>()) {
    return 1;
  }
  return is_operator(expression) ? 2 : 3;
}

class Printer {
 public:
  Printer(const Expr& expression, const ColumnNamer& name_of)
      : expression_(expression), name_of_(name_of) {}

  std::string operator()(const expr::ColumnRef& column) const { return name_of_(column.id); }
  std::string operator()(const expr::Literal& literal) const {
    return print_literal(literal.value);
  }
  std::string operator()(const expr::And& /*node*/) const { return operands(" AND "); }
  std::string operator()(const expr::Or& /*node*/) const { return operands(" OR "); }
  std::string operator()(const expr::IsNull& /*node*/) const { return operand(0) + " IS NULL"; }
  std::string operator()(const expr::Coalesce& /*node*/) const { return call("coalesce"); }

  std::string operator()(const expr::Call& node) const {
    const std::string& name = node.function->name;
    if (!is_operator(expression_)) {
      return call(name);
    }
    return argument_count() == 1 ? name + operand(0) : operands(" " + name + " ");
  }

  std::string operator()(const expr::Cast& node) const {
    return fmt::format("{}({} AS {})", node.failure == CastFailure::Raise ? "CAST" : "TRY_CAST",
                       argument(0), expression_.type().to_string());
  }

  std::string operator()(const expr::Compare& node) const {
    return operands(fmt::format(" {} ", to_string(node.op)));
  }

  std::string operator()(const expr::Not& /*node*/) const {
    const Expr& negated = expression_.argument(0);
    return negated.is<expr::IsNull>() ? Printer(negated, name_of_).operand(0) + " IS NOT NULL"
                                      : "NOT " + operand(0);
  }

  std::string operator()(const expr::Case& /*node*/) const {
    std::string text = "CASE";
    for (size_t i = 0; i + 1 < argument_count(); i += 2) {
      text += fmt::format(" WHEN {} THEN {}", argument(i), argument(i + 1));
    }
    return fmt::format("{} ELSE {} END", text, argument(argument_count() - 1));
  }

  std::string operator()(const expr::InList& node) const {
    constexpr size_t most_shown = 10;
    std::string list;
    for (size_t i = 0; i < std::min(node.values.size(), most_shown); ++i) {
      list += (i > 0 ? ", " : "") + print_literal(node.values[i]);
    }
    if (node.values.size() > most_shown) {
      list += fmt::format(", ... {} more", node.values.size() - most_shown);
    }
    return fmt::format("{} IN ({})", operand(0), list);
  }

 private:
  size_t argument_count() const { return expression_.arguments().size(); }

  std::string argument(size_t i) const { return to_string(expression_.argument(i), name_of_); }

  std::string operand(size_t i) const {
    const bool bare = binding_strength(expression_.argument(i)) > binding_strength(expression_);
    return bare ? argument(i) : "(" + argument(i) + ")";
  }

  std::string operands(const std::string& separator) const {
    std::string text;
    for (size_t i = 0; i < argument_count(); ++i) {
      text += (i > 0 ? separator : "") + operand(i);
    }
    return text;
  }

  std::string call(const std::string& name) const {
    std::string text = name + "(";
    for (size_t i = 0; i < argument_count(); ++i) {
      text += (i > 0 ? ", " : "") + argument(i);
    }
    return text + ")";
  }

  const Expr& expression_;
  const ColumnNamer& name_of_;
};

}  // namespace

std::string to_string(const Expr& expression, const ColumnNamer& name_of) {
  return std::visit(Printer(expression, name_of), expression.node());
}

}  // namespace trawl
