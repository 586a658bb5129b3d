// Functions that make lists, or take them apart by position. Positions count from 1.

#include <array>
#include <numeric>

#include "column/compare.h"
#include "function/scalar/list_rows.h"

namespace trawl {
namespace {

std::optional<Signature> resolve_list_value(Arguments arguments) {
  const std::optional<Type> element = common_argument_type(arguments);
  if (!element) {
    return std::nullopt;
  }
  return Signature{std::vector(arguments.size(), *element), Type::list(*element)};
}

void build_list(Vectors arguments, size_t row, VectorBuilder& result) {
  for (const Vector& argument : arguments) {
    result.child().append(argument, row, 1);
  }
  result.close_row();
}

// A NULL list counts as empty, unless all the arguments are NULL lists.
void concatenate(Vectors arguments, size_t row, VectorBuilder& result) {
  bool has_part = false;
  for (const Vector& argument : arguments) {
    if (argument.type() == result.type().element()) {
      result.child().append(argument, row, 1);
      has_part = true;
    } else if (!argument.is_null(row)) {
      const auto entry = value_at<ListEntry>(argument, row);
      result.child().append(argument.child(), entry.offset, entry.length);
      has_part = true;
    }
  }
  if (has_part) {
    result.close_row();
  } else {
    result.append_nulls();
  }
}

template <Operand left, Operand right>
std::optional<Signature> resolve_joined(Arguments arguments) {
  return unify_elements(arguments, {left, right});
}

std::optional<Signature> resolve_operator(Arguments arguments) {
  using enum Operand;
  for (const auto resolve :
       {resolve_joined<List, List>, resolve_joined<List, Element>, resolve_joined<Element, List>}) {
    if (std::optional<Signature> signature = resolve(arguments)) {
      return signature;
    }
  }
  return std::nullopt;
}

Definition keeping_nulls(Resolver resolve, RowBuilder build) {
  return {std::move(resolve), built_by_row(std::move(build), NullHandling::Custom), never_fails,
          NullHandling::Custom};
}

std::optional<Signature> resolve_element(Arguments arguments) {
  const std::optional<Signature> signature = resolve_list_and(arguments, {TypeId::Int64});
  return signature ? with_result(signature, signature->result.element()) : std::nullopt;
}

Vector take_elements(Vectors arguments, size_t size) {
  Array<Row> rows(size);
  for (size_t row = 0; row < size; ++row) {
    const auto entry = value_at<ListEntry>(arguments[0], row);
    const auto position = value_at<int64_t>(arguments[1], row);
    const bool exists = !arguments[0].is_null(row) && !arguments[1].is_null(row) && position >= 1 &&
                        position <= entry.length;
    rows[row] = exists ? entry.offset + static_cast<Row>(position) - 1 : no_row;
  }
  return take_or_null(arguments[0].child(), rows);
}

Kernel make_slice(const ResolvedCall& call, const QueryContext& /*context*/) {
  const auto narrow = [](ListEntry entry, int64_t first, int64_t last) {
    const int64_t start = std::clamp<int64_t>(first, 1, int64_t{entry.length} + 1) - 1;
    const int64_t end = std::clamp<int64_t>(last, start, entry.length);
    return ListEntry{entry.offset + static_cast<Row>(start), static_cast<Row>(end - start)};
  };
  return [kernel = row_kernel(call.result, narrow)](Vectors arguments, size_t size) {
    Vector result = kernel(arguments, size);
    result.set_children({arguments[0].child()});
    return result;
  };
}

std::optional<Signature> resolve_length(Arguments arguments) {
  if (arguments.size() != 1 || arguments[0].type.physical() != PhysicalType::List) {
    return with_result(resolve_list_and(arguments, {}), TypeId::Int32);
  }
  return Signature{{arguments[0].type}, TypeId::Int32};
}

int32_t length_of(ListEntry entry) {
  return static_cast<int32_t>(entry.length);
}

std::optional<int32_t> length_of_dimension(ListEntry entry, int64_t dimension) {
  return dimension == 1 && entry.length > 0 ? std::optional(length_of(entry)) : std::nullopt;
}

// Reorders or thins the rows of one list's elements.
using Rearrangement = void (*)(const Vector& elements, std::vector<Row>& rows);

void sort_rows(const Vector& elements, std::vector<Row>& rows) {
  std::ranges::stable_sort(
      rows, [&](Row a, Row b) { return compare_rows(elements, a, elements, b) < 0; });
}

void keep_distinct(const Vector& elements, std::vector<Row>& rows) {
  std::erase_if(rows, [&](Row row) { return elements.is_null(row); });
  sort_rows(elements, rows);
  const auto same = [&](Row a, Row b) { return compare_rows(elements, a, elements, b) == 0; };
  rows.erase(std::unique(rows.begin(), rows.end(), same), rows.end());
  std::ranges::sort(rows);
}

Definition rearranging(Rearrangement rearrange) {
  return {[](Arguments arguments) { return resolve_list_and(arguments, {}); },
          built_by_row([rearrange](Vectors arguments, size_t row, VectorBuilder& result) {
            const auto entry = value_at<ListEntry>(arguments[0], row);
            std::vector<Row> rows(entry.length);
            std::iota(rows.begin(), rows.end(), entry.offset);
            rearrange(arguments[0].child(), rows);
            result.child().append(arguments[0].child(), rows);
            result.close_row();
          })};
}

std::optional<Signature> resolve_to_string(Arguments arguments) {
  std::optional<Signature> signature = resolve_list_and(arguments, {TypeId::Text, TypeId::Text}, 1);
  if (signature) {
    signature->arguments[0] = Type::list(TypeId::Text);
  }
  return with_result(signature, TypeId::Text);
}

void join_elements(Vectors arguments, size_t row, VectorBuilder& result) {
  if (arguments[0].is_null(row) || arguments[1].is_null(row)) {
    result.append_nulls();
    return;
  }
  const Vector& elements = arguments[0].child();
  const auto entry = value_at<ListEntry>(arguments[0], row);
  const bool has_null_text = arguments.size() > 2 && !arguments[2].is_null(row);
  std::string joined;
  std::string_view separator;
  for (Row i = entry.offset; i < entry.offset + entry.length; ++i) {
    if (!elements.is_null(i) || has_null_text) {
      joined += std::exchange(separator, value_at<std::string_view>(arguments[1], row));
      joined += elements.is_null(i) ? value_at<std::string_view>(arguments[2], row)
                                    : value_at<std::string_view>(elements, i);
      check_string_size(joined.size());
    }
  }
  result.append_string(joined);
}

void add_constructors(Library& library) {
  using enum Operand;
  library.add({"list_value", "[x, ..]; ARRAY[x, ..]", "A list of the values."},
              keeping_nulls(resolve_list_value, build_list));
  library.add(
      {"||", "list || list; list || x; x || list", "On lists, a NULL list counts as empty."},
      keeping_nulls(resolve_operator, concatenate));
  library.add({"list_concat array_cat", "list_concat(list, list)", "One list after the other."},
              keeping_nulls(resolve_joined<List, List>, concatenate));
  library.add({"list_append array_append", "list_append(list, x)", "The list, then x."},
              keeping_nulls(resolve_joined<List, Element>, concatenate));
  library.add({"list_prepend array_prepend", "list_prepend(x, list)", "x, then the list."},
              keeping_nulls(resolve_joined<Element, List>, concatenate));
}

}  // namespace

void add_list_building(Library& library) {
  add_constructors(library);
  library.add({"list_extract element_at", "list[position]",
               "The element at a position counted from 1, or NULL."},
              Definition{resolve_element, stateless(take_elements)});
  library.add({"list_slice array_slice", "list[first:last]", "The elements in that range."},
              Definition{[](Arguments arguments) {
                           return resolve_list_and(arguments, {TypeId::Int64, TypeId::Int64});
                         },
                         make_slice});
  const Definition length{resolve_length, per_row(length_of)};
  library.add({"length", "length(list)", "Of a list or a map, the number of elements."}, length);
  library.add({"cardinality", "cardinality(list)", "The number of elements."}, length);
  library.add({"array_length", "array_length(list)", "The number of elements."}, length);
  library.add({"array_length", "array_length(list, 1)", "The second form gives NULL for none."},
              Definition{[](Arguments arguments) {
                           return with_result(resolve_list_and(arguments, {TypeId::Int64}),
                                              TypeId::Int32);
                         },
                         per_row(length_of_dimension)});
  library.add({"list_sort array_sort", "list_sort(list)", "In ascending order, with NULLs last."},
              rearranging(sort_rows));
  library.add({"list_distinct array_distinct", "list_distinct(list)",
               "Without NULLs and repeated elements."},
              rearranging(keep_distinct));
  library.add(
      {"list_reverse array_reverse", "list_reverse(list)", "The elements backwards."},
      rearranging([](const Vector&, std::vector<Row>& rows) { std::ranges::reverse(rows); }));
  library.add({"array_to_string", "array_to_string(list, separator [, null_text])",
               "The elements joined as text. NULLs are skipped unless given a text."},
              keeping_nulls(resolve_to_string, join_elements));
}

}  // namespace trawl
