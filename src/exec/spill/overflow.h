// Collecting rows that may not fit.

#pragma once

#include <atomic>
#include <functional>

#include "exec/collect.h"

namespace trawl {

// Is given some of one thread's chunks, in order, that weigh about its share of a part. Any number
// of threads call it at once, each with a context of one thread.
using Overflow = std::function<void(std::vector<Collector::Chunk>, const QueryContext&)>;

enum class Overflowing : uint8_t { IfShort, Always };

// What the threads share that collect the rows of one stream. Once memory has run short, all rows
// go to the overflow.
class Collection {
 public:
  // One thread's share.
  class Part final : public Sink {
   public:
    explicit Part(Collection& whole)
        : whole_(whole), collector_(std::make_unique<Collector>(whole.context_)) {}

    void consume(Batch batch, MorselPosition position) override;

   private:
    friend Collection;
    void flush();

    Collection& whole_;
    std::unique_ptr<Collector> collector_;
    // What the rows weigh beyond their bytes.
    size_t uncharged_ = 0;
  };

  // `space` and `context` outlive it.
  Collection(Overflow overflow, Overflowing when, const SpillSpace& space,
             const QueryContext& context);

  // The rows in order, or nothing if they went to the overflow.
  std::optional<std::vector<Batch>> finish(std::vector<std::unique_ptr<Part>> parts);

 private:
  Overflow overflow_;
  std::atomic<bool> has_overflowed_;
  const SpillSpace& space_;
  const QueryContext& context_;
  // A thread's share of a part's weight.
  size_t share_;
};

// As collect(), unless memory runs short. Then all rows go to `overflow`, and the result is empty.
std::optional<std::vector<Batch>> collect_or_overflow(Stream stream, Lowering& lowering,
                                                      const Overflow& overflow,
                                                      Overflowing when = Overflowing::IfShort);

}  // namespace trawl
