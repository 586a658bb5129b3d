// pgvector's distances, over lists of numbers.

#include <cmath>

#include "function/distance.h"
#include "function/scalar/vector_arguments.h"

namespace trawl {
namespace {

bool is_float_list(const Type& type) {
  return type.is_list() && type.element().is_float();
}

template <size_t count>
std::optional<Signature> resolve_exactly(Arguments arguments) {
  return arguments.size() == count ? resolve_vectors(arguments) : std::nullopt;
}

template <class T>
void check_query(const Vector& lists) {
  if (lists.is_constant()) {
    require_finite_query(vector_at<T>(lists, 0));
  }
}

template <class T>
Vector measure_rows(Metric metric, Vectors arguments, size_t size) {
  Output output(TypeId::Float64, arguments, size);
  output.for_each_row([&](size_t row) {
    const std::span<const T> left = vector_at<T>(arguments.front(), row);
    const std::span<const T> right = vector_at<T>(arguments.back(), row);
    require_same_dimensions(left.size(), right.size());
    const double result = distance(metric, left.data(), right.data(), left.size());
    if (!std::isfinite(result)) [[unlikely]] {
      std::ranges::for_each(arguments, check_query<T>);
    }
    output.set(row, result);
  });
  return output.finish();
}

// `finish` turns the distance into the result.
template <size_t count = 2>
Definition measuring(Metric metric, double (*finish)(double) = nullptr) {
  const auto kernel = [metric, finish](Vectors arguments, size_t size) {
    Vector result = arguments[0].type().element().physical() == PhysicalType::Float
                        ? measure_rows<float>(metric, arguments, size)
                        : measure_rows<double>(metric, arguments, size);
    if (finish != nullptr) {
      auto* values = result.mutable_values<double>();
      std::transform(values, values + size, values, finish);
    }
    return result;
  };
  return {resolve_exactly<count>, stateless(kernel), may_fail};
}

}  // namespace

std::optional<Signature> resolve_vectors(Arguments arguments) {
  const bool has_column = std::ranges::any_of(arguments, [](const Argument& argument) {
    return argument.constant == nullptr && is_float_list(argument.type);
  });
  Type element = has_column ? TypeId::Float32 : TypeId::Float64;
  for (const Argument& argument : arguments) {
    const Type& type = argument.type;
    if (!is_untyped(type) &&
        !(type.is_list() && (type.element().is_numeric() || is_untyped(type.element())))) {
      return std::nullopt;
    }
    if (argument.constant == nullptr && is_float_list(type)) {
      element = std::max(element.id(), type.element().id());
    }
  }
  Signature signature{.result = TypeId::Float64};
  for (const Argument& argument : arguments) {
    const bool fits =
        is_float_list(argument.type) && argument.type.element().physical() == element.physical();
    signature.arguments.push_back(fits ? argument.type : Type::list(element));
  }
  return signature;
}

std::string hint_for_vectors(Arguments arguments) {
  std::string length = "n";
  for (const Argument& argument : arguments) {
    if (argument.type.id() == TypeId::FixedList) {
      length = std::to_string(argument.type.width());
    }
  }
  for (const Argument& argument : arguments) {
    if (argument.type == TypeId::Text) {
      return fmt::format(
          "Cast the text, as in column::vector({0}), or read it with "
          "read_csv(.., types => {{'column': 'vector({0})'}}).",
          length);
    }
    if (argument.type.is_list() && argument.type.element().is_list()) {
      return "One argument is a list of vectors. Of an array of shape (1, n), pass array[0]. "
             "maxsim() compares lists of vectors.";
    }
  }
  return {};
}

void add_vector_distances(Library& library) {
  library.add({"<-> l2_distance", "vector <-> vector",
               "The Euclidean distance between two lists of numbers. Lists of different lengths, "
               "a NULL element, and NaN or infinity in a constant vector are errors."},
              measuring(Metric::Euclidean));
  library.add({"<=> cosine_distance", "vector <=> vector",
               "One minus the cosine of the angle. NaN if a vector is zero."},
              measuring(Metric::Cosine));
  library.add({"<#> negative_inner_product", "vector <#> vector",
               "The negated dot product, so that nearer is less."},
              measuring(Metric::NegativeDot));
  library.add({"<+> l1_distance", "vector <+> vector", "The taxicab distance."},
              measuring(Metric::Taxicab));
  library.add({"inner_product dot_product", "inner_product(vector, vector)", "The dot product."},
              measuring(Metric::NegativeDot, [](double negated) { return -negated; }));
  library.add(
      {"cosine_similarity", "cosine_similarity(vector, vector)", "The cosine of the angle."},
      measuring(Metric::Cosine, [](double distance) { return 1 - distance; }));
  library.add(
      {"vector_norm", "vector_norm(vector)", "The Euclidean length."},
      measuring<1>(Metric::NegativeDot, [](double negated) { return std::sqrt(-negated); }));
}

}  // namespace trawl
