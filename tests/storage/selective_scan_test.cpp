#include "storage/scan/selective_scan.h"

#include <gtest/gtest.h>

#include <numeric>

namespace trawl {
namespace {

constexpr size_t row_count = 1'000'000;

// Every column holds the row's number.
struct CountingSupplier final : ColumnSupplier {
  Vector read(size_t column, const RowSet& rows) override {
    EXPECT_GE(rows.front(), next_row.at(column));
    next_row[column] = rows.back() + 1;
    rows_read[column] += rows.size;
    Vector result = Vector::allocate(TypeId::Int64, rows.size);
    auto* values = result.mutable_values<int64_t>();
    for (size_t i = 0; i < rows.size; ++i) {
      values[i] = rows[i];
    }
    return result;
  }

  std::array<int64_t, 3> next_row{};
  std::array<size_t, 3> rows_read{};
};

struct MultiplesOf final : RuntimeFilter {
  explicit MultiplesOf(int64_t divisor) : divisor(divisor) {}

  size_t select(const Vector& values, Row* selected) const override {
    const auto* numbers = values.values<int64_t>();
    size_t count = 0;
    for (Row row = 0, size = values.size(); row < size; ++row) {
      selected[count] = row;
      count += numbers[row] % divisor == 0 ? 1 : 0;
    }
    return count;
  }
  bool may_pass(const ValueRange& /*range*/) const override { return true; }
  std::string describe() const override { return "multiples"; }

  int64_t divisor;
};

struct SelectiveScanTest : testing::Test {
  // The sizes of the batches. Column 0 is the output.
  std::vector<size_t> run(const std::function<void()>& after_batch = [] {}) {
    request.columns = {{ColumnId{0}, 0}, {ColumnId{1}, 1}, {ColumnId{2}, 2}};
    request.output_count = 1;
    SelectiveScan scan(request, context);
    scan.start(supplier, 0, row_count);
    std::vector<size_t> sizes;
    while (const auto batch = scan.next()) {
      sizes.push_back(batch->size);
      after_batch();
    }
    return sizes;
  }

  QueryContext context;
  ScanRequest request;
  CountingSupplier supplier;
};

TEST_F(SelectiveScanTest, ReadsOutputForSurvivorsOnly) {
  request.runtime_filters = {{ColumnId{1}, std::make_shared<MultiplesOf>(2)},
                             {ColumnId{2}, std::make_shared<MultiplesOf>(125)}};
  run();
  EXPECT_EQ(supplier.rows_read[0], row_count / 250);
}

TEST_F(SelectiveScanTest, KeepsBatchesFullUnderAFilter) {
  request.runtime_filters = {{ColumnId{1}, std::make_shared<MultiplesOf>(8)}};
  const std::vector<size_t> sizes = run();
  EXPECT_EQ(std::reduce(sizes.begin(), sizes.end()), row_count / 8);
  EXPECT_GT(sizes[sizes.size() / 2], context.batch_size / 2);
}

TEST_F(SelectiveScanTest, RestsAUselessRuntimeFilter) {
  request.runtime_filters = {{ColumnId{1}, std::make_shared<MultiplesOf>(1)}};
  run();
  EXPECT_EQ(supplier.rows_read[0], row_count);
  EXPECT_LT(supplier.rows_read[1], row_count / 10);
}

TEST_F(SelectiveScanTest, ReturnsToARuntimeFilterThatGrewStricter) {
  const auto filter = std::make_shared<MultiplesOf>(1);
  request.runtime_filters = {{ColumnId{1}, filter}};
  run([&] { filter->divisor = supplier.next_row[0] > 50'000 ? 1000 : 1; });
  EXPECT_LT(supplier.rows_read[0], row_count / 5);
}

}  // namespace
}  // namespace trawl
