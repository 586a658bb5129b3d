// Reads what write_plan.cpp writes.

#include <algorithm>
#include <limits>

#include "base/reflect_names.h"
#include "plan/field_walk.h"
#include "plan/serialize/found_source.h"
#include "plan/serialize/read_values.h"
#include "plan/serialize/serialize.h"
#include "plan/serialize/validate.h"

namespace trawl {
namespace serial {
namespace {

class PlanReader {
 public:
  explicit PlanReader(std::string_view bytes) : wire_(bytes) {}

  Plan read_all(SourceFinder& finder) {
    for (const StoredSource& source : read<std::vector<StoredSource>>()) {
      sources_.emplace_back(source, finder);
    }
    Plan plan = read<Plan>();
    require(wire_.at_end(), "bytes follow its end");
    validate_plan(plan);
    return plan;
  }

 private:
  template <class T>
  T read() {
    T value{};
    read(value);
    return value;
  }

  template <class T>
  void read(T& value) {
    if constexpr (std::is_unsigned_v<T>) {
      value = static_cast<T>(wire_.get_unsigned(std::numeric_limits<T>::max()));
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(read_enum<T>());
    } else if constexpr (is_instance_of<T, std::optional>) {
      value.reset();
      if (read<bool>()) {
        read(value.emplace());
      }
    } else if constexpr (is_instance_of<T, std::vector>) {
      value.clear();
      for (size_t count = wire_.get_count(); count > 0; --count) {
        read(value.emplace_back());
      }
    } else if constexpr (is_instance_of<T, std::pair>) {
      read(value.first);
      read(value.second);
    } else if constexpr (is_instance_of<T, std::variant>) {
      const size_t index = read_name(alternative_names<T>, "kind of node");
      read_alternative(value, index, std::make_index_sequence<std::variant_size_v<T>>());
    } else {
      read_struct(value);
    }
  }

  template <class Enum>
  size_t read_enum() {
    if constexpr (enumerator_names<Enum>.empty()) {
      // The upper half is left to the ids that the optimizer hands out.
      constexpr auto most = std::numeric_limits<std::underlying_type_t<Enum>>::max() / 2;
      return static_cast<size_t>(wire_.get_unsigned(most));
    } else {
      return read_name(enumerator_names<Enum>, reflection::name_of_type<Enum>());
    }
  }

  size_t read_name(std::span<const std::string_view> names, std::string_view what) {
    const std::string_view name = wire_.get_symbol();
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      fail_unknown(fmt::format("{}, \"{}\"", what, name));
    }
    return found - names.begin();
  }

  template <class Variant, size_t... Indexes>
  void read_alternative(Variant& value, size_t index, std::index_sequence<Indexes...> /*all*/) {
    ((index == Indexes ? read(value.template emplace<Indexes>()) : void()), ...);
  }

  template <class Struct>
  void read_struct(Struct& value) {
    size_t left = read_field_count(std::tuple_size_v<decltype(fields_of(value))>,
                                   reflection::name_of_type<Struct>());
    for_each_field(value, [&](auto& field) {
      if (left > 0) {
        --left;
        read(field);
      }
    });
  }

  size_t read_field_count(size_t known, std::string_view name) {
    const size_t count = wire_.get_count();
    if (count > known) {
      fail_unknown(fmt::format("field: its {} has {} fields, not {}", name, count, known));
    }
    return count;
  }

  template <class Function>
  const Function* read_function(const Function* (*find)(std::string_view)) {
    const std::string_view name = wire_.get_symbol();
    const Function* function = find(name);
    if (function == nullptr) {
      fail_unknown(fmt::format("function, \"{}\"", name));
    }
    return function;
  }

  void read(double& number) { number = wire_.get_double(); }
  void read(std::string& bytes) { bytes = wire_.get_string(); }
  void read(const ScalarFunction*& function) { function = read_function(find_scalar_function); }
  void read(const AggregateFunction*& function) {
    function = read_function(find_aggregate_function);
  }

  void read(TableSourcePtr& source) {
    const auto index = read<size_t>();
    require(index < sources_.size(), "a scan's source is not listed");
    scanned_ = &sources_[index];
    source = scanned_->source();
  }

  template <class Node>
    requires std::is_same_v<decltype(Node::source), TableSourcePtr>
  void read(Node& node) {
    read_struct(node);
    require(node.source != nullptr, "a node has no source");
    for_each_within<plan::ScanColumn>(node, [&](auto& column) { scanned_->relocate(column); });
  }

  void read(Plan& plan) {
    const Nesting nesting(depth_);
    auto [node, inputs, rows] = read<StoredPlan>();
    // A plan with no fields at all gets this default.
    const auto* scan = std::get_if<plan::Scan>(&node);
    require(scan == nullptr || scan->source != nullptr, "a node has no source");
    validate_input_count(node, inputs.size());
    plan = Plan(std::move(node), std::move(inputs));
    if (rows) {
      require(*rows >= 0, "an estimate is no count of rows");
      plan = plan.with_estimate(*rows);
    }
  }

  void read(Expr& expression) {
    const Nesting nesting(depth_);
    auto stored = read<StoredExpr>();
    validate_expression(stored);
    expression = Expr(std::move(stored.node), std::move(stored.type), std::move(stored.arguments));
  }

  void read(Type& type) {
    const Nesting nesting(depth_);
    type = restore_type(read<StoredType>());
  }

  void read(Value& value) { value = read_untyped_value(wire_, read<Type>()); }

  WireReader wire_;
  std::vector<FoundSource> sources_;
  // That of the node being read.
  const FoundSource* scanned_ = nullptr;
  size_t depth_ = 0;
};

}  // namespace
}  // namespace serial

Plan deserialize_plan(std::string_view bytes, SourceFinder& sources) {
  return serial::PlanReader(bytes).read_all(sources);
}

}  // namespace trawl
