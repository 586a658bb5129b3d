#include "function/cast/float_list_cast.h"

#include <numeric>

#include "column/vector_builder.h"
#include "function/float_list.h"

namespace trawl {
namespace {

void fail_abridged(const Conversion& conversion) {
  if (conversion.failure == CastFailure::Raise) {
    throw error(sqlstate::invalid_text_representation,
                "cannot cast a list with \"...\" in place of some of its numbers to {}",
                conversion.to.to_string())
        .with_hint("NumPy prints long arrays so. Print the array's tolist() instead.");
  }
}

template <class T>
Vector cast_float_lists(const Conversion& conversion, const Kernel& general, const Vector& texts,
                        size_t size) {
  const bool is_fixed = conversion.to.id() == TypeId::FixedList;
  VectorBuilder lists(conversion.to);
  std::vector<T> numbers;
  Array<Row> others;
  for (Row row = 0; row < size; ++row) {
    if (texts.is_null(row)) {
      lists.append_nulls();
      continue;
    }
    const std::string_view text = trim_spaces(value_at<std::string_view>(texts, row));
    if (!read_float_list(text, is_fixed ? Brackets::Optional : Brackets::Required, numbers)) {
      if (is_abridged(text)) {
        fail_abridged(conversion);
      } else {
        others.push_back(row);
      }
      lists.append_nulls();
    } else if (!has_allowed_length(conversion, numbers.size())) {
      lists.append_nulls();
    } else {
      for (const T number : numbers) {
        lists.child().append_scalar(number);
      }
      lists.close_row();
    }
  }
  if (others.empty()) {
    return lists.finish();
  }
  const Vector declined = texts.take(others).flatten();
  lists.append(general({&declined, 1}, others.size()));
  std::vector<Row> order(size);
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = 0; i < others.size(); ++i) {
    order[others[i]] = static_cast<Row>(size + i);
  }
  return lists.finish().take(order).flatten();
}

}  // namespace

Kernel with_float_list_forms(const Conversion& conversion, Kernel general) {
  const TypeId element = conversion.to.is_list() ? conversion.to.element().id() : TypeId::Null;
  if (element != TypeId::Float32 && element != TypeId::Float64) {
    return general;
  }
  const auto cast = element == TypeId::Float32 ? cast_float_lists<float> : cast_float_lists<double>;
  return [conversion, cast, general = std::move(general)](Vectors arguments, size_t size) {
    return cast(conversion, general, arguments[0], size);
  };
}

}  // namespace trawl
