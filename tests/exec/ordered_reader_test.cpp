#include "exec/ordered_reader.h"

#include <gtest/gtest.h>

#include <atomic>
#include <numeric>

#include "exec/morsel_source.h"

namespace trawl {
namespace {

class OrderedReaderTest : public testing::Test {
 protected:
  OrderedReaderTest() { context_.threads = 8; }

  // The numbers from `first` up to `end`. Reading `failing` or any later one raises.
  std::shared_ptr<BatchSource> numbers(size_t first, size_t end, size_t failing = SIZE_MAX) {
    return make_range_source(end - first, context_, [=, this](size_t offset, size_t count) {
      if (first + offset + count > failing) {
        throw error(sqlstate::data_exception, "row {}", first + offset);
      }
      made_ += count;
      Vector column = Vector::allocate(TypeId::Int64, count);
      std::iota(column.mutable_values<size_t>(), column.mutable_values<size_t>() + count,
                first + offset);
      return Batch{{column}, count};
    });
  }

  // Reads on until `end`, and checks that no batch is out of place.
  void read_until(OrderedReader& reader, size_t end) {
    while (read_ < end) {
      const std::optional<Batch> batch = reader.next();
      ASSERT_TRUE(batch);
      ASSERT_EQ(batch->columns[0].values<size_t>()[0], read_);
      read_ += batch->size;
    }
  }

  QueryContext context_;
  std::atomic<size_t> made_ = 0;
  size_t read_ = 0;
};

TEST_F(OrderedReaderTest, KeepsTheOrderOfPipelinesAndMorsels) {
  context_.batch_size = 10;
  Stream stream = Stream::from(numbers(0, 50'000), {});
  stream.pipelines.push_back({numbers(50'000, 50'000)});
  stream.pipelines.push_back({numbers(50'000, 50'001)});
  stream.pipelines.push_back({numbers(50'001, 90'000)});
  stream.add_trailing_source(numbers(90'000, 100'000));
  OrderedReader reader(std::move(stream), context_);
  read_until(reader, 100'000);
  EXPECT_FALSE(reader.next());
  EXPECT_FALSE(reader.next());
}

TEST_F(OrderedReaderTest, WorksOnlyALittleAheadOfTheFirstRows) {
  OrderedReader reader(Stream::from(numbers(0, size_t{1} << 40U), {}), context_);
  read_until(reader, 1);
  EXPECT_LE(made_, 2 * context_.threads * context_.batch_size);
}

TEST_F(OrderedReaderTest, RaisesTheFirstErrorAndOnlyWhenItIsReached) {
  const size_t failing = 21 * context_.batch_size;
  OrderedReader reader(Stream::from(numbers(0, 10 * failing, failing), {}), context_);
  read_until(reader, failing);
  try {
    reader.next();
    FAIL();
  } catch (const Error& raised) {
    EXPECT_NE(std::string_view(raised.what()).find(std::to_string(failing)), std::string::npos);
  }
}

TEST_F(OrderedReaderTest, BuffersLessWhenMemoryIsShort) {
  context_.memory->set_limit(1000);
  OrderedReader reader(Stream::from(numbers(0, 1'000'000), {}), context_);
  read_until(reader, 1'000'000);
  EXPECT_FALSE(reader.next());
  EXPECT_EQ(context_.memory->used(), 0);
}

}  // namespace
}  // namespace trawl
