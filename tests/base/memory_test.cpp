#include "base/memory.h"

#include <gtest/gtest.h>

#include <random>

#include "base/buffer.h"
#include "base/error.h"

namespace trawl {
namespace {

TEST(Memory, ARefusedChargeLeavesEveryAccountAsItWas) {
  const auto database = std::make_shared<MemoryAccount>();
  const auto query = std::make_shared<MemoryAccount>(database);
  database->set_limit(1000);
  {
    const Buffer held(600, query);
    EXPECT_THROW(Buffer(600, query), Error);
    EXPECT_EQ(query->used(), 600);
    EXPECT_EQ(database->used(), 600);
  }
  EXPECT_EQ(database->used(), 0);
  EXPECT_EQ(query->peak(), 600);
}

TEST(Memory, AnAbsurdSizeIsAnError) {
  EXPECT_THROW(Buffer{SIZE_MAX - 8}, Error);
}

TEST(Memory, RecycledBuffersAreAlignedAndNeverOverlap) {
  std::mt19937 random(1);
  std::vector<Buffer> live(64);
  for (int round = 0; round < 3000; ++round) {
    const size_t slot = random() % live.size();
    const auto mark = static_cast<std::byte>(slot);
    if (const size_t size = live[slot].size(); size > 0) {
      ASSERT_EQ(live[slot].data()[0], mark);
      ASSERT_EQ(live[slot].data()[size + Buffer::padding - 1], mark);
    }
    live[slot] = Buffer(1 + (random() % (size_t{1} << (random() % 23))));
    ASSERT_EQ(reinterpret_cast<uintptr_t>(live[slot].data()) % Buffer::alignment, 0);
    std::memset(live[slot].data(), static_cast<int>(slot), live[slot].size() + Buffer::padding);
  }
}

}  // namespace
}  // namespace trawl
