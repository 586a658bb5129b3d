#include "function/kernel.h"

#include <algorithm>
#include <cstring>

#include "column/selection.h"

namespace trawl {

void check_string_size(UInt128 size) {
  constexpr size_t longest = size_t{1} << 30U;
  if (size > longest) {
    throw error(sqlstate::limit_exceeded, "the result would be a string of more than 1 GB");
  }
}

Output::Output(const Type& type, Vectors arguments, size_t size)
    : vector_(Vector::allocate(type, size)) {
  propagate_nulls(arguments, vector_);
  argument_validity_.share_validity(vector_);
  const size_t bytes = size * value_size(type.physical());
  if (vector_.validity() != nullptr && bytes > 0) {
    std::memset(vector_.mutable_values<std::byte>(), 0, bytes);
  }
}

void Output::set_copy(size_t row, std::string_view text) {
  if (text.size() > StringView::inline_capacity) {
    char* copy = allocate_text(text.size());
    std::memcpy(copy, text.data(), text.size());
    text = {copy, text.size()};
  }
  set(row, text);
}

void Output::set_null(size_t row) {
  if (own_validity_ == nullptr) {
    own_validity_ = vector_.mutable_validity();
  }
  own_validity_[row] = 0;
  const size_t width = value_size(vector_.type().physical());
  std::fill_n(vector_.mutable_values<std::byte>() + (row * width), width, std::byte{0});
}

char* Output::allocate_text(size_t size) {
  check_string_size(size);
  if (!text_) {
    text_ = std::make_shared<Arena>();
    vector_.keep_alive(text_);
  }
  return text_->allocate(std::max<size_t>(size, 1));
}

void Output::borrow_strings(Vectors sources) {
  for (const Vector& source : sources) {
    vector_.keep_alive(source.strings());
  }
}

Kernel builder_kernel(const Type& result, NullHandling nulls, RowBuilder build) {
  return [result, nulls, build = std::move(build)](Vectors arguments, size_t size) {
    VectorBuilder builder(result);
    builder.reserve(size);
    for (size_t row = 0; row < size; ++row) {
      const auto is_null = [row](const Vector& argument) { return argument.is_null(row); };
      if (nulls == NullHandling::Strict && std::ranges::any_of(arguments, is_null)) {
        builder.append_nulls();
      } else {
        build(arguments, row, builder);
      }
    }
    return builder.finish();
  };
}

Kernel constant_kernel(Value value) {
  return [value = std::move(value)](Vectors, size_t size) { return Vector::constant(value, size); };
}

const Value* literal_argument(const ResolvedCall& call, size_t index) {
  const Value* constant = index < call.arguments.size() ? call.arguments[index].constant : nullptr;
  return constant != nullptr && !constant->is_null() ? constant : nullptr;
}

void throw_out_of_range(const Type& type) {
  throw error(sqlstate::numeric_out_of_range, "{} out of range", type.to_string());
}

void throw_division_by_zero() {
  throw error(sqlstate::division_by_zero, "division by zero");
}

}  // namespace trawl
