#include "engine/interrupter.h"

#include <thread>
#include <utility>

namespace trawl {

struct Interrupter::Slot {
  std::atomic<Cancellation*> member;
  Slot* next;
};

Interrupter::Membership::Membership(Interrupter& interrupter, Cancellation& cancellation)
    : interrupter_(interrupter), slot_(interrupter.claim_slot(cancellation)) {}

Interrupter::Membership::~Membership() {
  slot_->member = nullptr;
  // A walk on another thread may have read the pointer already.
  while (interrupter_.running_walks_ != 0) {
    std::this_thread::yield();
  }
}

Interrupter::~Interrupter() {
  for (Slot* slot = slots_; slot != nullptr;) {
    delete std::exchange(slot, slot->next);
  }
}

Interrupter::Slot* Interrupter::claim_slot(Cancellation& cancellation) {
  for (Slot* slot = slots_; slot != nullptr; slot = slot->next) {
    if (Cancellation* empty = nullptr; slot->member.compare_exchange_strong(empty, &cancellation)) {
      return slot;
    }
  }
  auto* slot = new Slot{&cancellation, slots_};
  while (!slots_.compare_exchange_weak(slot->next, slot)) {
  }
  return slot;
}

void Interrupter::cancel_all() noexcept {
  ++running_walks_;
  for (const Slot* slot = slots_; slot != nullptr; slot = slot->next) {
    if (Cancellation* member = slot->member; member != nullptr) {
      member->cancel();
    }
  }
  --running_walks_;
}

}  // namespace trawl
