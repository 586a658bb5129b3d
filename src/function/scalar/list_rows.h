// What the functions on lists and maps share.

#pragma once

#include <optional>

#include "function/library.h"

namespace trawl {

// In a list of rows, stands for NULL.
inline constexpr Row no_row = UINT32_MAX;

// Rows of a flat vector. `rows` is overwritten.
Vector take_or_null(const Vector& source, Array<Row>& rows);

// The first row in `range` of the flat `elements` that equals a row of `wanted`, which is flat or
// constant and not NULL there; or no_row.
using ElementFinder = Row (*)(const Vector& elements, ListEntry range, const Vector& wanted,
                              size_t row);
ElementFinder element_finder(const Type& element);

// The first NULL in `range`, or no_row.
Row find_null(const Vector& elements, ListEntry range);

enum class Operand : uint8_t { List, Element };

// Gives lists and single elements one element type. The result is a list of that type.
std::optional<Signature> unify_elements(Arguments arguments,
                                        std::initializer_list<Operand> operands);

// A list, then arguments of fixed types.
std::optional<Signature> resolve_list_and(Arguments arguments, std::vector<Type> further,
                                          size_t optional = 0);

std::optional<Signature> with_result(std::optional<Signature> signature, const Type& result);

}  // namespace trawl
