// Shortcuts for operators whose threads share nothing that changes.

#pragma once

#include <utility>

#include "exec/stream.h"

namespace trawl {

// Gives one batch, which may be empty, for each that it is given.
class Transform : public OperatorState {
 public:
  void push(Batch input) final { output_ = transform(std::move(input)); }
  std::optional<Batch> pull() final { return std::exchange(output_, std::nullopt); }

 private:
  virtual Batch transform(Batch input) = 0;

  std::optional<Batch> output_;
};

// An operator whose states are made as State(arguments...), from its own copy of the arguments.
template <class State, class... Arguments>
std::shared_ptr<Operator> make_operator(Arguments... arguments) {
  auto make_state = [... kept = std::move(arguments)] { return std::make_unique<State>(kept...); };
  using MakeState = decltype(make_state);

  class StateFactory final : public Operator {
   public:
    explicit StateFactory(MakeState make) : make_(std::move(make)) {}
    std::unique_ptr<OperatorState> open() override { return make_(); }

   private:
    MakeState make_;
  };
  return std::make_shared<StateFactory>(std::move(make_state));
}

}  // namespace trawl
