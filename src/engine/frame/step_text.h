// The expressions and parameters that one step was given. Each expression is parsed by itself, so
// none can reach beyond its place.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bind/scope.h"
#include "engine/frame/binding.h"
#include "trawl/parameter.h"
#include "trawl/steps.h"

namespace trawl::frame {

class StepText {
 public:
  enum class Form : uint8_t { Value, SelectItem, OrderKey };

  // An expression and what its form lets follow it.
  struct Parsed {
    syntax::OrderKey key;
    std::optional<syntax::Name> alias;
  };

  // `names` are those of the step's input.
  std::vector<Parsed> parse(std::span<const Expression> expressions, Form form,
                            const binding::Names& names, const Parameters& parameters);

  // Whether a name or keyword among them is `word`.
  bool mentions(std::string_view word) const;

  // Runs `action`, which binds the expressions. Its errors quote them.
  template <class Action>
  auto bind(Binding& binding, const Action& action) const {
    binding.use_parameters(parameters_);
    try {
      return action();
    } catch (const Error& failure) {
      throw quote(failure);
    }
  }

 private:
  Error quote(const Error& failure) const;

  // All of them, with commas between. It is for errors, and the trees' offsets are into it.
  std::string text_;
  std::vector<std::string> words_;
  std::vector<Value> parameters_;
};

}  // namespace trawl::frame
