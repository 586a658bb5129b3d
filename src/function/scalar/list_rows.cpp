#include "function/scalar/list_rows.h"

#include "column/compare.h"

namespace trawl {
namespace {

template <class Equal>
Row find_valid(const Vector& elements, ListEntry range, const Equal& equal) {
  const uint8_t* validity = elements.validity();
  for (Row row = range.offset; row < range.offset + range.length; ++row) {
    if (equal(row) && (validity == nullptr || validity[row] != 0)) {
      return row;
    }
  }
  return no_row;
}

template <class T>
Row find_scalar(const Vector& elements, ListEntry range, const Vector& wanted, size_t row) {
  return find_valid(elements, range,
                    [values = elements.values<T>(), value = value_at<T>(wanted, row)](
                        Row candidate) { return sql_equal(values[candidate], value); });
}

Row find_nested(const Vector& elements, ListEntry range, const Vector& wanted, size_t row) {
  return find_valid(elements, range, [&](Row candidate) {
    return compare_rows(elements, candidate, wanted, row) == 0;
  });
}

}  // namespace

Vector take_or_null(const Vector& source, Array<Row>& rows) {
  if (source.size() == 0) {
    return Vector::nulls(source.type(), rows.size());
  }
  Array<uint8_t> validity(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    validity[i] = rows[i] != no_row && !source.is_null(rows[i]) ? 1 : 0;
    rows[i] = rows[i] == no_row ? 0 : rows[i];
  }
  Vector result = source.take(rows);
  result.set_validity(std::move(validity));
  return result;
}

ElementFinder element_finder(const Type& element) {
  if (element.is_nested()) {
    return find_nested;
  }
  return visit_scalar_type(element.physical(), []<class T>() { return &find_scalar<T>; });
}

Row find_null(const Vector& elements, ListEntry range) {
  if (elements.validity() == nullptr) {
    return no_row;
  }
  const void* found = std::memchr(elements.validity() + range.offset, 0, range.length);
  return found == nullptr
             ? no_row
             : static_cast<Row>(static_cast<const uint8_t*>(found) - elements.validity());
}

std::optional<Signature> unify_elements(Arguments arguments,
                                        std::initializer_list<Operand> operands) {
  if (arguments.size() != operands.size()) {
    return std::nullopt;
  }
  std::vector<Argument> elements;
  for (const Operand operand : operands) {
    const Argument& argument = arguments[elements.size()];
    if (operand == Operand::Element) {
      elements.push_back(argument);
    } else if (argument.type.is_list() || is_untyped(argument.type)) {
      elements.push_back({argument.type.is_list() ? argument.type.element() : argument.type});
    } else {
      return std::nullopt;
    }
  }
  const std::optional<Type> element = common_argument_type(elements);
  if (!element) {
    return std::nullopt;
  }
  Signature signature{.result = Type::list(*element)};
  for (const Operand operand : operands) {
    signature.arguments.push_back(operand == Operand::List ? signature.result : *element);
  }
  return signature;
}

std::optional<Signature> resolve_list_and(Arguments arguments, std::vector<Type> further,
                                          size_t optional) {
  if (arguments.empty() || !(arguments[0].type.is_list() || arguments[0].type == TypeId::Null)) {
    return std::nullopt;
  }
  const Type list = arguments[0].type.is_list() ? arguments[0].type : Type::list(Type());
  std::optional<Signature> signature = fixed_signature(
      std::move(further), Type::list(list.element()), optional)(arguments.subspan(1));
  if (signature) {
    signature->arguments.insert(signature->arguments.begin(), list);
  }
  return signature;
}

std::optional<Signature> with_result(std::optional<Signature> signature, const Type& result) {
  if (signature) {
    signature->result = result;
  }
  return signature;
}

}  // namespace trawl
