#include "index/vector/vector_kind.h"

#include <algorithm>

#include "base/names.h"
#include "index/vector/vector_segment_builder.h"

namespace trawl::indexing {
namespace {

constexpr std::string_view metric_hint =
    "Write WITH (metric = 'l2') for <->, 'cosine' for <=>, or 'dot' for <#>.";

std::string options_for(Metric metric) {
  return fmt::format("metric={}", metric_name(metric));
}

Metric parse_metric(const std::string& written) {
  for (const Metric metric : stored_metrics) {
    if (same_name(written, metric_name(metric))) {
      return metric;
    }
  }
  throw error(sqlstate::invalid_parameter_value, "a vector index has no metric \"{}\"", written)
      .with_hint(std::string(metric_hint));
}

std::string hint_for_text(const std::string& column) {
  return fmt::format(
      "Create the table with the column cast, as in {0}::vector(n), or from "
      "read_csv(.., types => {{'{0}': 'vector(n)'}}).",
      column);
}

class VectorKind final : public IndexKind {
 public:
  std::string_view name() const override { return "vector"; }

  void check_type(const Field& column) const override {
    if (!VectorShape::of(column.type)) {
      throw error(sqlstate::datatype_mismatch, "a vector index cannot hold \"{}\", which is {}",
                  column.name, column.type.to_string())
          .with_hint(column.type == TypeId::Text
                         ? hint_for_text(column.name)
                         : "It takes lists of floating-point numbers, and lists of such lists.");
    }
  }

  std::string check_options(const IndexOptions& written) const override {
    std::optional<Metric> metric;
    for (const auto& [name, value] : written) {
      if (!same_name(name, "metric")) {
        throw error(sqlstate::invalid_parameter_value, "a vector index has no option \"{}\"", name)
            .with_hint("Its one option is metric. The settings nprobes and refine_factor tune it.");
      }
      metric = parse_metric(value);
    }
    if (!metric) {
      throw error(sqlstate::invalid_parameter_value, "a vector index needs a metric")
          .with_hint(std::string(metric_hint));
    }
    return options_for(*metric);
  }

  std::string version(const std::string& /*options*/) const override { return "1"; }
  Building building() const override { return Building::Together; }

  std::unique_ptr<SegmentBuilder> make_builder(const Type& /*type*/, const std::string& options,
                                               const QueryContext& context) const override {
    return make_vector_segment_builder(metric_of(options), context);
  }

  std::unique_ptr<const SegmentBody> open(std::span<const std::byte> bytes,
                                          const Type& type) const override {
    return std::make_unique<VectorSegment>(bytes, VectorShape::of(type).value_or(VectorShape()));
  }
};

}  // namespace

const IndexKind& vector_kind() {
  static const VectorKind kind;
  return kind;
}

Metric metric_of(const std::string& options) {
  return parse_metric(options.substr(options.find('=') + 1));
}

std::string_view metric_name(Metric metric) {
  switch (metric) {
    case Metric::Euclidean:
      return "l2";
    case Metric::Cosine:
      return "cosine";
    case Metric::NegativeDot:
      return "dot";
    case Metric::Taxicab:
      return "";
  }
  unreachable();
}

}  // namespace trawl::indexing
