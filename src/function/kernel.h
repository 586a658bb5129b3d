// The parts that kernels are made of.
//
// row_kernel() turns a function of one row's values into a strict kernel. Its parameters are
// physical types, bool or std::string_view. It returns one of those, or:
//   std::string_view   a part of an argument, which is not copied
//   std::string        new text
//   std::optional<T>   where the result may be NULL

#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "column/vector_builder.h"
#include "function/scalar_function.h"

namespace trawl {

using Vectors = std::span<const Vector>;

// Reads a flat or a constant vector by row.
template <class T>
class Input {
 public:
  explicit Input(const Vector& vector)
      : values_(vector.values<T>()), row_mask_(vector.is_constant() ? 0 : ~size_t{0}) {}

  const T& operator[](size_t row) const { return values_[row & row_mask_]; }

 private:
  const T* values_;
  size_t row_mask_;
};

template <>
class Input<std::string_view> {
 public:
  explicit Input(const Vector& vector) : views_(vector) {}

  std::string_view operator[](size_t row) const { return views_[row].text(); }

 private:
  Input<StringView> views_;
};

template <>
class Input<bool> : public Input<uint8_t> {
 public:
  using Input<uint8_t>::Input;
};

// One row of a flat or a constant vector.
template <class T>
T value_at(const Vector& vector, size_t row) {
  return Input<T>(vector)[row];
}

// Throws unless a string of this many bytes is allowed.
void check_string_size(UInt128 size);

// A flat result under construction. It starts out NULL wherever an argument is, and zero there.
class Output {
 public:
  Output(const Type& type, Vectors arguments, size_t size);

  // Calls `visit` for each row that is not NULL.
  template <class Visitor>
  void for_each_row(Visitor&& visit) {
    const uint8_t* validity = argument_validity_.validity();
    const size_t size = vector_.size();
    for (size_t row = 0; row < size; ++row) {
      if (validity == nullptr || validity[row] != 0) {
        visit(row);
      }
    }
  }

  template <class T>
  void set(size_t row, const T& value) {
    if constexpr (std::is_same_v<T, std::string>) {
      set_copy(row, value);
    } else if constexpr (std::is_same_v<T, std::string_view>) {
      set(row, StringView(value));
    } else if constexpr (std::is_same_v<T, bool>) {
      set(row, static_cast<uint8_t>(value));
    } else {
      vector_.mutable_values<T>()[row] = value;
    }
  }
  template <class T>
  void set(size_t row, const std::optional<T>& value) {
    if (value) {
      set(row, *value);
    } else {
      set_null(row);
    }
  }
  void set_copy(size_t row, std::string_view text);
  void set_null(size_t row);

  // For a kernel that writes all rows at once.
  template <class T>
  T* values() {
    return vector_.mutable_values<T>();
  }
  // Room for new text, which lives as long as the result and is followed by padding.
  char* allocate_text(size_t size);
  // Lets string views point into these vectors' strings.
  void borrow_strings(Vectors sources);

  Vector finish() { return std::move(vector_); }

 private:
  Vector vector_;
  // Holds the validity that a loop reads, which set_null() replaces.
  Vector argument_validity_;
  std::shared_ptr<Arena> text_;
  uint8_t* own_validity_ = nullptr;
};

namespace row_mapping {

template <class Result, class... Parameters, class Operation, size_t... index>
Vector run(const Type& type, Operation& operation, Vectors arguments, size_t size,
           std::index_sequence<index...> /*indices*/) {
  Output output(type, arguments, size);
  if constexpr (std::is_convertible_v<Result, std::optional<std::string_view>> &&
                !std::is_convertible_v<Result, std::optional<std::string>>) {
    output.borrow_strings(arguments);
  }
  [&](const auto... inputs) {
    output.for_each_row([&](size_t row) { output.set(row, operation(inputs[row]...)); });
  }(Input<std::remove_cvref_t<Parameters>>(arguments[index])...);
  return output.finish();
}

template <class Operation, class Result, class... Parameters>
Kernel make(const Type& type, Operation operation,
            std::function<Result(Parameters...)>* /*signature*/) {
  return [type, operation = std::move(operation)](Vectors arguments, size_t size) mutable {
    return run<Result, Parameters...>(type, operation, arguments, size,
                                      std::index_sequence_for<Parameters...>());
  };
}

}  // namespace row_mapping

// A lambda is inlined into the loop. Function pointers of one type share a loop, which compiles
// faster and suits all but the hottest functions.
template <class Operation>
Kernel row_kernel(const Type& result, Operation operation) {
  using Signature = decltype(std::function(operation));
  return row_mapping::make(result, std::move(operation), static_cast<Signature*>(nullptr));
}

// Appends one row's result.
using RowBuilder = std::function<void(Vectors arguments, size_t row, VectorBuilder& result)>;

// For nested results and varying numbers of arguments.
Kernel builder_kernel(const Type& result, NullHandling nulls, RowBuilder build);

// Every row is `value`.
Kernel constant_kernel(Value value);

// The literal given for an argument; null if there is none, or it is NULL.
const Value* literal_argument(const ResolvedCall& call, size_t index);

[[noreturn, gnu::cold]] void throw_out_of_range(const Type& type);
[[noreturn, gnu::cold]] void throw_division_by_zero();

}  // namespace trawl
