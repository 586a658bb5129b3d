// What the functions on vectors share.

#pragma once

#include <cmath>

#include "function/scalar/list_rows.h"

namespace trawl {

// Gives lists of numbers one floating-point element type, and DOUBLE for a result. A column is
// never cast for the sake of a literal: the literal takes the column's precision.
std::optional<Signature> resolve_vectors(Arguments arguments);

template <class T>
std::span<const T> vector_at(const Vector& lists, size_t row) {
  const auto entry = value_at<ListEntry>(lists, row);
  if (const Row null = find_null(lists.child(), entry); null != no_row) {
    throw error(sqlstate::null_not_allowed, "element {} of a vector is NULL",
                null - entry.offset + 1);
  }
  return {lists.child().values<T>() + entry.offset, entry.length};
}

inline void require_same_dimensions(size_t left, size_t right) {
  if (left != right) {
    throw error(sqlstate::data_exception, "different vector dimensions {} and {}", left, right);
  }
}

// A stored vector may hold anything, but a query that does would rank nothing.
template <class T>
void require_finite_query(std::span<const T> query) {
  for (const T element : query) {
    if (!std::isfinite(element)) {
      throw error(sqlstate::data_exception, "{} is not allowed in a query vector",
                  std::isnan(element) ? "NaN" : "an infinite value");
    }
  }
}

// What to do about an argument that holds a vector in the wrong form. Empty if there is none.
std::string hint_for_vectors(Arguments arguments);

}  // namespace trawl
