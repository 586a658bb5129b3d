// What an aggregate needs to finish a large group is charged to the query.

#include <gtest/gtest.h>

#include <array>
#include <numeric>

#include "function/aggregate_function.h"

namespace trawl {
namespace {

constexpr size_t rows = size_t{1} << 16U;

// The most that is charged, beyond its state, to finish one group of distinct doubles.
size_t bytes_to_finish(std::string_view name) {
  QueryContext context;
  context.memory = std::make_shared<MemoryAccount>();
  const std::array<Argument, 1> arguments{{{TypeId::Float64}}};
  const auto accumulator =
      find_aggregate_function(name)->make_accumulator({arguments, TypeId::Float64}, context);
  Vector values = Vector::allocate(TypeId::Float64, rows);
  std::iota(values.mutable_values<double>(), values.mutable_values<double>() + rows, 0.0);
  accumulator->resize(1);
  accumulator->update_one(0, {&values, 1}, rows);
  const size_t state = context.memory->used();
  accumulator->results(0, 1);
  EXPECT_EQ(context.memory->used(), state);
  return context.memory->peak() - state;
}

TEST(AggregateMemory, MedianChargesTheCopyThatItReorders) {
  EXPECT_GE(bytes_to_finish("median"), rows * 2 * sizeof(double));
}

TEST(AggregateMemory, ModeChargesItsHashesRowsAndTallies) {
  constexpr size_t tally = 12;
  EXPECT_GE(bytes_to_finish("mode"),
            rows * (sizeof(double) + sizeof(uint64_t) + sizeof(Row) + tally));
}

}  // namespace
}  // namespace trawl
