// Reads a stream in order, on many threads, with no thread ever waiting for the consumer.
//
// When the next batch is not there yet, the reader runs a round: each driver works ahead into a
// buffer of its own until one has enough, and the others stop at the end of their morsels. Rounds
// start short, for a quick first row, and grow. An error is kept at its place in the order, so a
// consumer that stops before it never sees it, however far the drivers had come.

#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <exception>
#include <optional>

#include "exec/driver.h"

namespace trawl {

class OrderedReader {
 public:
  // The consumer will stop after `wanted_rows`, if that is given.
  OrderedReader(Stream stream, const QueryContext& context,
                std::optional<uint64_t> wanted_rows = std::nullopt);

  // At least one row; empty at the end.
  std::optional<Batch> next();

 private:
  struct Buffered {
    MorselPosition position;
    Batch batch;
    size_t bytes;
  };

  // A driver, and what it has made ahead of the consumer.
  struct Lane {
    Driver driver;
    MemoryCharge charge;
    std::deque<Buffered> buffer;
    uint64_t rows = 0;
    bool started = false;
    bool has_morsel = false;
    std::exception_ptr error;

    std::optional<MorselPosition> next_position() const;
    // False if memory is short.
    bool push(Batch batch);
    Batch pop();
  };

  struct Round {
    int64_t start = 0;
    std::atomic<uint64_t> rows = 0;
    std::atomic<bool> ending = false;
  };

  bool open_stage();
  std::optional<Batch> next_in_stage();
  Lane* first_lane();
  void run_round();
  void run_lane(Lane& lane, Round& round) const;

  Stream stream_;
  const QueryContext& context_;
  std::optional<uint64_t> wanted_rows_;
  size_t next_pipeline_ = 0;
  std::optional<Stage> stage_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  int64_t solo_time_left_ = 0;
  size_t lane_quota_;
};

}  // namespace trawl
