// Cancels a changing set of statements without taking a lock, as a signal handler must.

#pragma once

#include <atomic>

#include "base/cancellation.h"

namespace trawl {

class Interrupter {
  struct Slot;

 public:
  // Keeps a cancellation in the set. Both arguments outlive it.
  class Membership {
   public:
    Membership(Interrupter& interrupter, Cancellation& cancellation);
    Membership(const Membership&) = delete;
    Membership& operator=(const Membership&) = delete;
    ~Membership();

   private:
    Interrupter& interrupter_;
    Slot* slot_;
  };

  Interrupter() = default;
  Interrupter(const Interrupter&) = delete;
  Interrupter& operator=(const Interrupter&) = delete;
  ~Interrupter();

  void cancel_all() noexcept;

 private:
  Slot* claim_slot(Cancellation& cancellation);

  // The list only grows; an emptied slot is used again.
  std::atomic<Slot*> slots_ = nullptr;
  std::atomic<unsigned> running_walks_ = 0;
};

}  // namespace trawl
