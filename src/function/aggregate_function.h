// Aggregate functions. DISTINCT, FILTER and ORDER BY are the operator's business.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "function/scalar_function.h"

namespace trawl {

// Groups are numbered densely from 0.
using GroupId = uint32_t;

// The states of one aggregate call for many groups, stored by column. It belongs to one thread.
//
// States move between accumulators as ordinary vectors, so that one mechanism serves threads,
// partitions, spill files and other machines.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  // Groups beyond the present count start empty. Shrinking, to 0, drops all states.
  virtual void resize(size_t groups) = 0;

  // Adds row i of the flat `arguments` to group groups[i].
  virtual void update(std::span<const GroupId> groups, std::span<const Vector> arguments) = 0;
  // Adds all `size` rows to one group.
  virtual void update_one(GroupId group, std::span<const Vector> arguments, size_t size) = 0;

  // The states of a range of groups, as flat vectors whose types depend on the call alone.
  // These, and results, own their memory.
  virtual std::vector<Vector> export_states(GroupId first, size_t count) const = 0;
  // Adds row i of exported, flat `states` to group groups[i].
  virtual void merge(std::span<const GroupId> groups, std::span<const Vector> states) = 0;

  virtual Vector results(GroupId first, size_t count) const = 0;
};

struct AggregateFunction {
  std::string name;
  std::string usage;
  std::string description;

  // count(*) is "count" with no arguments.
  std::function<std::optional<Signature>(std::span<const Argument>)> resolve;
  // The accumulator charges its states to the context's account.
  std::function<std::unique_ptr<Accumulator>(const ResolvedCall&, const QueryContext&)>
      make_accumulator;

  std::vector<std::string> aliases;
};

const AggregateFunction* find_aggregate_function(std::string_view name);
std::span<const AggregateFunction> aggregate_functions();

Signature resolve_call(const AggregateFunction& function, std::span<const Argument> arguments);

// The result for no rows: 0 for count, NULL for most.
Value empty_result(const AggregateFunction& function, const ResolvedCall& call);

}  // namespace trawl
