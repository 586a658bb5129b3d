// A final phase takes the states, and then the function's own arguments: a constant as it is, and a
// NULL of its type for any other.

#include "distribute/aggregate_phases.h"

#include <algorithm>
#include <map>

#include "distribute/stage.h"

namespace trawl::cluster {
namespace {

using Arguments = std::span<const Argument>;
using Groups = std::span<const GroupId>;
using Vectors = std::span<const Vector>;

class Phase : public Accumulator {
 public:
  explicit Phase(std::unique_ptr<Accumulator> whole) : whole_(std::move(whole)) {}

  void resize(size_t groups) final { whole_->resize(groups); }
  std::vector<Vector> export_states(GroupId first, size_t count) const final {
    return whole_->export_states(first, count);
  }
  void merge(Groups groups, Vectors states) final { whole_->merge(groups, states); }

 protected:
  std::unique_ptr<Accumulator> whole_;
};

class PartialPhase final : public Phase {
 public:
  PartialPhase(std::unique_ptr<Accumulator> whole, Type states)
      : Phase(std::move(whole)), states_(std::move(states)) {}

  void update(Groups groups, Vectors arguments) override { whole_->update(groups, arguments); }
  void update_one(GroupId group, Vectors arguments, size_t size) override {
    whole_->update_one(group, arguments, size);
  }
  Vector results(GroupId first, size_t count) const override {
    Vector states = Vector::allocate(states_, count);
    states.set_children(export_states(first, count));
    return states;
  }

 private:
  Type states_;
};

class FinalPhase final : public Phase {
 public:
  using Phase::Phase;

  void update(Groups groups, Vectors arguments) override { merge(groups, arguments[0].children()); }
  void update_one(GroupId group, Vectors arguments, size_t size) override {
    update(std::vector(size, group), arguments);
  }
  Vector results(GroupId first, size_t count) const override {
    return whole_->results(first, count);
  }
};

std::unique_ptr<Accumulator> make_whole(const AggregateFunction& function, Arguments arguments,
                                        const QueryContext& context) {
  const Type result = resolve_call(function, arguments).result;
  return function.make_accumulator({arguments, result}, context);
}

Type state_type(const AggregateFunction& function, Arguments arguments) {
  const QueryContext context;
  const std::unique_ptr<Accumulator> sample = make_whole(function, arguments, context);
  sample->resize(1);
  std::vector<Field> fields;
  for (const Vector& state : sample->export_states(0, 1)) {
    fields.push_back({positional_name(fields.size()), state.type()});
  }
  return Type::structure(std::move(fields));
}

Signature with_result(Arguments arguments, Type result) {
  Signature signature{.result = std::move(result)};
  std::ranges::transform(arguments, std::back_inserter(signature.arguments), &Argument::type);
  return signature;
}

std::vector<Argument> own_arguments(Arguments of_final_phase) {
  std::vector<Argument> arguments(of_final_phase.begin() + 1, of_final_phase.end());
  for (Argument& argument : arguments) {
    if (argument.constant != nullptr && argument.constant->is_null()) {
      argument.constant = nullptr;
    }
  }
  return arguments;
}

AggregateFunction partial_phase(const AggregateFunction& function) {
  AggregateFunction phase{.name = function.name + ".partial"};
  phase.resolve = [&function](Arguments arguments) {
    return with_result(arguments, state_type(function, arguments));
  };
  phase.make_accumulator = [&function](const ResolvedCall& call, const QueryContext& context) {
    return std::make_unique<PartialPhase>(make_whole(function, call.arguments, context),
                                          call.result);
  };
  return phase;
}

AggregateFunction final_phase(const AggregateFunction& function) {
  AggregateFunction phase{.name = function.name + ".final"};
  phase.resolve = [&function](Arguments arguments) {
    return with_result(arguments, resolve_call(function, own_arguments(arguments)).result);
  };
  phase.make_accumulator = [&function](const ResolvedCall& call, const QueryContext& context) {
    return std::make_unique<FinalPhase>(
        make_whole(function, own_arguments(call.arguments), context));
  };
  return phase;
}

std::map<std::string, AggregateFunction, std::less<>> list_phases() {
  std::map<std::string, AggregateFunction, std::less<>> phases;
  for (const AggregateFunction& function : aggregate_functions()) {
    for (const AggregateFunction& phase : {partial_phase(function), final_phase(function)}) {
      phases.emplace(phase.name, phase);
    }
  }
  return phases;
}

}  // namespace

bool can_split(const plan::AggregateCall& call) {
  return call.order.empty() && std::ranges::none_of(call.arguments, [](const Expr& argument) {
           return argument.literal() != nullptr && argument.literal()->is_null();
         });
}

Phases split_call(const plan::AggregateCall& call, IdAllocator& ids) {
  Phases phases{call, {call.column, find_aggregate_or_phase(call.function->name + ".final")}};
  phases.partial.function = find_aggregate_or_phase(call.function->name + ".partial");
  phases.partial.column =
      ids.make_column(state_type(*call.function, describe_arguments(call.arguments)), "state");
  phases.final.arguments.push_back(phases.partial.column.reference());
  for (const Expr& argument : call.arguments) {
    phases.final.arguments.push_back(
        argument.literal() != nullptr ? argument : make_literal(Value::null(argument.type())));
  }
  return phases;
}

const AggregateFunction* find_aggregate_or_phase(std::string_view name) {
  static const auto phases = list_phases();
  const auto found = phases.find(name);
  return found != phases.end() ? &found->second : find_aggregate_function(name);
}

}  // namespace trawl::cluster
