#include "base/block_pool.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <random>
#include <thread>
#include <vector>

namespace trawl {
namespace {

// A block with its owner's mark on every page.
class MarkedBlock {
 public:
  MarkedBlock(size_t size, uint8_t mark) : data_(allocate_block(size)), size_(size), mark_{mark} {
    EXPECT_EQ(reinterpret_cast<uintptr_t>(data_) % 64, 0);
    for (size_t i = 0; i < size_; i += page) {
      data_[i] = mark_;
    }
  }
  MarkedBlock(const MarkedBlock&) = delete;
  MarkedBlock& operator=(const MarkedBlock&) = delete;
  ~MarkedBlock() {
    size_t foreign = 0;
    for (size_t i = 0; i < size_; i += page) {
      foreign += data_[i] != mark_ ? 1 : 0;
    }
    EXPECT_EQ(foreign, 0);
    free_block(data_, size_);
  }

 private:
  static constexpr size_t page = 4096;

  std::byte* data_;
  size_t size_;
  std::byte mark_;
};

TEST(BlockPool, LiveBlocksNeverOverlapAsLargeOnesAreJoinedAndCut) {
  std::vector<std::jthread> threads;
  for (unsigned seed = 0; seed < 3; ++seed) {
    threads.emplace_back([seed] {
      std::mt19937 random(seed);
      std::vector<std::unique_ptr<MarkedBlock>> live(40);
      for (int step = 0; step < 1000; ++step) {
        const size_t size = 1 + (random() % (size_t{1} << (16 + (random() % 8))));
        live[random() % live.size()] = std::make_unique<MarkedBlock>(size, random());
        if (step % 250 == 0) {
          std::ranges::generate(live, [] { return nullptr; });
        }
      }
    });
  }
}

}  // namespace
}  // namespace trawl
