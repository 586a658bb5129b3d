// Collecting rows that may not fit.

#pragma once

#include <functional>

#include "exec/collect.h"

namespace trawl {

// Is given some of one thread's chunks, in order, that weigh about its share of a part. Any number
// of threads call it at once, each with a context of one thread.
using Overflow = std::function<void(std::vector<Collector::Chunk>, const QueryContext&)>;

enum class Overflowing : uint8_t { IfShort, Always };

// As collect(), unless memory runs short. Then all rows go to `overflow`, and the result is empty.
std::optional<std::vector<Batch>> collect_or_overflow(Stream stream, Lowering& lowering,
                                                      const Overflow& overflow,
                                                      Overflowing when = Overflowing::IfShort);

}  // namespace trawl
