// A join of any kind, neither side of which need fit into memory.
//
// It takes over a build side that is being read, and so lowers no input twice. An input may be a
// stream that can be read only once, or a deep tree of joins that spill too.

#pragma once

#include <memory>
#include <mutex>

#include "exec/join/join_layout.h"
#include "exec/lowering.h"
#include "exec/spill/overflow.h"

namespace trawl::join {

class JoinDivider;

// Costs nothing until it is given rows.
class SpilledJoin {
 public:
  // The arguments outlive it.
  SpilledJoin(const Plan& plan, const Demand& demand, const SideLayout& build, Lowering& lowering);
  ~SpilledJoin();

  // Takes the rows of the build side. It refers to this object.
  Overflow overflow();
  // Once that has had them all. The result does not refer to this object.
  Stream lower();

 private:
  JoinDivider& divider();

  const Plan& plan_;
  const Demand& demand_;
  const SideLayout& build_;
  Lowering& lowering_;
  std::once_flag is_made_;
  std::unique_ptr<JoinDivider> divider_;
};

}  // namespace trawl::join
