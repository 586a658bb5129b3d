#include "exec/aggregate/group_index.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace trawl {

void GroupIndex::grow(size_t groups) {
  // Growing in long strides saves rehashing, while the memory does not matter.
  const size_t stride = slots_.size() < 4 * cached_slots ? 4 : 2;
  const size_t size =
      std::max(std::bit_ceil(2 * std::max(groups, expected_groups_)), stride * slots_.size());
  Array<Slot> slots(size, account_);
  std::memset(slots.data(), 0xff, size * sizeof(Slot));

  // Closing the gaps first avoids a branch that cannot be predicted.
  size_t used = 0;
  for (const Slot slot : slots_) {
    slots_[used] = slot;
    used += slot.group != GroupTable::no_group ? 1 : 0;
  }
  for (const Slot slot : slots_.first(used)) {
    size_t place = slot.hash & (size - 1);
    while (slots[place].group != GroupTable::no_group) {
      place = (place + 1) & (size - 1);
    }
    slots[place] = slot;
  }
  slots_ = std::move(slots);
}

}  // namespace trawl
