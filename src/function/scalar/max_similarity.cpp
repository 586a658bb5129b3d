#include "function/scalar/max_similarity.h"

#include "base/names.h"
#include "function/scalar/vector_arguments.h"

namespace trawl {
namespace {

std::optional<Signature> resolve_maxsim(Arguments arguments) {
  if (arguments.size() < 2 || arguments.size() > 3) {
    return std::nullopt;
  }
  std::vector<Argument> inner(arguments.begin(), arguments.begin() + 2);
  for (Argument& argument : inner) {
    if (!argument.type.is_list() && !is_untyped(argument.type)) {
      return std::nullopt;
    }
    argument.type = Type(argument.type.is_list() ? argument.type.element() : argument.type);
  }
  std::optional<Signature> signature = resolve_vectors(inner);
  for (size_t i = 0; signature && i < inner.size(); ++i) {
    Type& type = signature->arguments[i];
    type = type == inner[i].type ? arguments[i].type : Type::list(type);
  }
  if (signature && arguments.size() == 3) {
    if (arguments[2].type != TypeId::Text && !is_untyped(arguments[2].type)) {
      return std::nullopt;
    }
    signature->arguments.emplace_back(TypeId::Text);
  }
  return signature;
}

template <class T>
void read_vectors(const Vector& lists, size_t row, std::vector<std::span<const T>>& vectors) {
  const auto entry = value_at<ListEntry>(lists, row);
  vectors.clear();
  for (Row i = 0; i < entry.length; ++i) {
    if (lists.child().is_null(entry.offset + i)) {
      throw error(sqlstate::null_not_allowed, "vector {} of a list of vectors is NULL", i + 1);
    }
    vectors.push_back(vector_at<T>(lists.child(), entry.offset + i));
  }
}

template <class T>
Vector score_rows(Vectors arguments, size_t size) {
  Output output(TypeId::Float64, arguments, size);
  std::vector<std::span<const T>> stored;
  std::vector<std::span<const T>> query;
  bool is_checked = false;
  output.for_each_row([&](size_t row) {
    read_vectors(arguments[0], row, stored);
    read_vectors(arguments[1], row, query);
    if (!std::exchange(is_checked, arguments[1].is_constant())) {
      std::ranges::for_each(query, require_finite_query<T>);
    }
    const Metric metric = arguments.size() == 2
                              ? Metric::Cosine
                              : parse_maxsim_metric(arguments[2].value(row).as_string());
    output.set(row, max_similarity(metric, query.size(), stored.size(), [&](size_t q, size_t s) {
                 require_same_dimensions(stored[s].size(), query[q].size());
                 return distance(metric, stored[s].data(), query[q].data(), query[q].size());
               }));
  });
  return output.finish();
}

Vector score(Vectors arguments, size_t size) {
  return arguments[0].type().element().element().physical() == PhysicalType::Float
             ? score_rows<float>(arguments, size)
             : score_rows<double>(arguments, size);
}

}  // namespace

Metric parse_maxsim_metric(std::string_view name) {
  if (!same_name(name, "cosine") && !same_name(name, "dot")) {
    throw error(sqlstate::invalid_parameter_value,
                "the metric of maxsim is 'cosine' or 'dot', not '{}'", name);
  }
  return same_name(name, "dot") ? Metric::NegativeDot : Metric::Cosine;
}

void add_max_similarity(Library& library) {
  library.add({"maxsim", "maxsim(vectors, query_vectors [, metric])",
               "For each query vector, its greatest similarity to one of the vectors; summed. The "
               "metric is 'cosine', which leaves out zero vectors, or 'dot'. NULL if either list "
               "is empty."},
              Definition{resolve_maxsim, stateless(score), may_fail});
}

}  // namespace trawl
