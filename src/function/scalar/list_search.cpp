// Looking for elements in lists.

#include <array>

#include "function/scalar/list_rows.h"

namespace trawl {
namespace {

template <Operand left, Operand right>
std::optional<Signature> resolve_test(Arguments arguments) {
  return with_result(unify_elements(arguments, {left, right}), TypeId::Boolean);
}

Vector contains_element(Vectors arguments, size_t size) {
  const Vector& elements = arguments[0].child();
  const ElementFinder find = element_finder(elements.type());
  Output output(TypeId::Boolean, arguments, size);
  output.for_each_row([&](size_t row) {
    output.set(row,
               find(elements, value_at<ListEntry>(arguments[0], row), arguments[1], row) != no_row);
  });
  return output.finish();
}

Vector equals_any(Vectors arguments, size_t size) {
  const Vector& elements = arguments[1].child();
  const ElementFinder find = element_finder(elements.type());
  Output output(TypeId::Boolean, arguments.subspan(1), size);
  output.for_each_row([&](size_t row) {
    const auto entry = value_at<ListEntry>(arguments[1], row);
    const bool is_null = arguments[0].is_null(row);
    const bool found = !is_null && find(elements, entry, arguments[0], row) != no_row;
    output.set(row, found);
    if (!found && entry.length > 0 && (is_null || find_null(elements, entry) != no_row)) {
      output.set_null(row);
    }
  });
  return output.finish();
}

Vector find_positions(Vectors arguments, size_t size) {
  const Vector& elements = arguments[0].child();
  const ElementFinder find = element_finder(elements.type());
  Output output(TypeId::Int32, arguments.first(1), size);
  output.for_each_row([&](size_t row) {
    const auto entry = value_at<ListEntry>(arguments[0], row);
    const Row found = arguments[1].is_null(row) ? find_null(elements, entry)
                                                : find(elements, entry, arguments[1], row);
    const auto position = static_cast<int32_t>(found - entry.offset + 1);
    output.set(row, found == no_row ? std::nullopt : std::optional(position));
  });
  return output.finish();
}

enum class Quantifier : uint8_t { Any, All };

// Whether any or all of the second list's elements are in the first. A NULL is in no list.
template <Quantifier quantifier>
Vector holds_elements(Vectors arguments, size_t size) {
  const Vector& elements = arguments[0].child();
  const Vector& wanted = arguments[1].child();
  const ElementFinder find = element_finder(elements.type());
  Output output(TypeId::Boolean, arguments, size);
  output.for_each_row([&](size_t row) {
    constexpr bool undecided = quantifier == Quantifier::All;
    const auto held = value_at<ListEntry>(arguments[0], row);
    const auto sought = value_at<ListEntry>(arguments[1], row);
    bool answer = undecided;
    for (Row i = sought.offset; i < sought.offset + sought.length && answer == undecided; ++i) {
      answer = !wanted.is_null(i) && find(elements, held, wanted, i) != no_row;
    }
    output.set(row, answer);
  });
  return output.finish();
}

Vector is_held(Vectors arguments, size_t size) {
  return holds_elements<Quantifier::All>(std::array{arguments[1], arguments[0]}, size);
}

}  // namespace

void add_list_search(Library& library) {
  using enum Operand;
  library.add({"list_contains array_contains", "list_contains(list, x)",
               "Whether an element equals x. NULL elements are ignored."},
              Definition{resolve_test<List, Element>, stateless(contains_element)});
  library.add(
      {"equals_any", "x = ANY(list)", "Like IN: NULL rather than false if the list holds a NULL."},
      Definition{resolve_test<Element, List>, stateless(equals_any), never_fails,
                 NullHandling::Custom});
  library.add({"list_position array_position", "list_position(list, x)",
               "The position of the first element that is not distinct from x, or NULL."},
              Definition{[](Arguments arguments) {
                           return with_result(unify_elements(arguments, {List, Element}),
                                              TypeId::Int32);
                         },
                         stateless(find_positions), never_fails, NullHandling::Custom});
  library.add({"&& list_has_any arrays_overlap", "list && list", "Whether they share an element."},
              Definition{resolve_test<List, List>, stateless(holds_elements<Quantifier::Any>)});
  library.add({"@> list_has_all", "list @> list", "Whether the first holds all of the second."},
              Definition{resolve_test<List, List>, stateless(holds_elements<Quantifier::All>)});
  library.add({"<@", "list <@ list", "Whether the second holds all of the first."},
              Definition{resolve_test<List, List>, stateless(is_held)});
}

}  // namespace trawl
