// Reads what write_plan.cpp writes.

#include "plan/serialize/found_source.h"
#include "plan/serialize/serialize.h"
#include "plan/serialize/struct_reader.h"
#include "plan/serialize/validate.h"

namespace trawl {
namespace serial {
namespace {

class PlanReader : public StructReader<PlanReader> {
 public:
  PlanReader(std::string_view bytes, AggregateFinder find_aggregate)
      : StructReader(bytes), find_aggregate_(find_aggregate) {}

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
  friend StructReader;
  using StructReader::read;

  template <class Function>
  const Function* read_function(const Function* (*find)(std::string_view)) {
    const std::string_view name = wire_.get_symbol();
    const Function* function = find(name);
    if (function == nullptr) {
      fail_unknown(fmt::format("function, \"{}\"", name));
    }
    return function;
  }

  void read(const ScalarFunction*& function) { function = read_function(find_scalar_function); }
  void read(const AggregateFunction*& function) { function = read_function(find_aggregate_); }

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

  AggregateFinder find_aggregate_;
  std::vector<FoundSource> sources_;
  // That of the node being read.
  const FoundSource* scanned_ = nullptr;
};

}  // namespace
}  // namespace serial

Plan deserialize_plan(std::string_view bytes, SourceFinder& sources,
                      AggregateFinder find_aggregate) {
  return serial::PlanReader(bytes, find_aggregate).read_all(sources);
}

}  // namespace trawl
