#include "base/arena.h"

namespace trawl {

void Arena::add_block(size_t least_size) {
  // Blocks double, up to a size at which the unused tail does not matter.
  constexpr size_t first_block = 1024;
  constexpr size_t largest_block = size_t{256} << 10U;
  const size_t usual = std::clamp(allocated_bytes_, first_block, largest_block) - Buffer::padding;
  const Buffer& block = blocks_.emplace_back(std::max(least_size, usual), account_);
  next_ = reinterpret_cast<char*>(block.data());
  remaining_ = block.size();
  allocated_bytes_ += block.size() + Buffer::padding;
}

}  // namespace trawl
