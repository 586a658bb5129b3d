// Where the built-in aggregate functions are declared, and what their accumulators share.

#pragma once

#include <cstring>
#include <memory>
#include <vector>

#include "function/aggregate_function.h"
#include "function/library.h"
#include "function/work_meter.h"

namespace trawl {

using Groups = std::span<const GroupId>;
using AccumulatorPtr = std::unique_ptr<Accumulator>;
using AccumulatorFactory = std::function<AccumulatorPtr(const ResolvedCall&, const QueryContext&)>;

class AggregateLibrary {
 public:
  void add(const Manual& manual, Resolver resolve, AccumulatorFactory make_accumulator);

  std::vector<AggregateFunction> finish() && { return std::move(functions_); }

 private:
  std::vector<AggregateFunction> functions_;
};

// For an accumulator that gains nothing from knowing that the rows are all of one group.
class GroupwiseAccumulator : public Accumulator {
 public:
  void update_one(GroupId group, Vectors arguments, size_t size) override;
};

// Calls `visit(row)` for the rows of a flat vector that are not NULL.
template <class Visitor>
void for_each_valid(const Vector& vector, size_t size, const Visitor& visit) {
  const uint8_t* validity = vector.validity();
  if (validity == nullptr) {
    for (size_t row = 0; row < size; ++row) {
      visit(row);
    }
    return;
  }
  for (size_t row = 0; row < size; ++row) {
    if (validity[row] != 0) {
      visit(row);
    }
  }
}

// A copy of a range of states, whose C++ type is the physical type of `type`.
template <class T>
Vector copy_states(const Type& type, const Array<T>& states, GroupId first, size_t count) {
  Vector vector = Vector::allocate(type, count);
  std::copy_n(states.data() + first, count, vector.mutable_values<T>());
  return vector;
}

// Makes NULL the rows of `vector` whose tally, counted from `first`, is zero.
template <class Tally>
void nullify_empty(Vector& vector, const Array<Tally>& tallies, GroupId first) {
  const Tally* start = tallies.data() + first;
  if (std::find(start, start + vector.size(), 0) != start + vector.size()) {
    std::transform(start, start + vector.size(), vector.mutable_validity(),
                   [](Tally tally) { return tally != 0; });
  }
}

// Rows of one group often come in runs, and each update of a state in memory waits for the one
// before. With few groups, a batch is summed in several copies of the states, taken in turn.
inline constexpr size_t few_groups = 32;
inline constexpr size_t stripes = 4;

// Keeps each group's rows. `finish` gets a list for each argument, which is NULL for no rows.
using Finisher = std::function<Vector(Vectors lists, size_t size, WorkMeter& meter)>;
AccumulatorFactory collecting(Finisher finish);

void add_count(AggregateLibrary& library);
void add_sums(AggregateLibrary& library);
void add_folds(AggregateLibrary& library);
void add_statistics(AggregateLibrary& library);
void add_collections(AggregateLibrary& library);
void add_ordered_sets(AggregateLibrary& library);
void add_distinct_estimates(AggregateLibrary& library);

}  // namespace trawl
