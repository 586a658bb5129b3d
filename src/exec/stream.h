// The physical form of a plan's rows: sources, and the operators that their batches are pushed
// through. A stream only describes work; a Driver does it.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "expr/expr.h"
#include "plan/batch_source.h"

namespace trawl {

class NodeProfile;

// One thread's use of an Operator. After each push() or flush() the driver calls pull() until
// that gives nothing, unless the query ends first.
class OperatorState {
 public:
  virtual ~OperatorState() = default;

  // `input` has at least one row.
  virtual void push(Batch input) = 0;
  // The morsel has ended: rows that were held back must come out now.
  virtual void flush() {}
  // The driver skips batches with no rows and checks for cancellation between calls, so an
  // operator that searches for long may return an empty batch now and then.
  virtual std::optional<Batch> pull() = 0;
};

// A streaming step, with what its threads share. It outlives its states.
class Operator {
 public:
  virtual ~Operator() = default;
  // Thread-safe. A thread may open many states, one for each pipeline that it works on.
  virtual std::unique_ptr<OperatorState> open() = 0;
};

// Orders the morsels of a stream. Batches of one morsel come from one thread, in order.
enum class MorselPosition : uint64_t {};

// One thread's end of a stream.
class Sink {
 public:
  virtual ~Sink() = default;
  // `batch` has at least one row. Positions descend only under an OrderingFilter.
  virtual void consume(Batch batch, MorselPosition position) = 0;
};

enum class PipelineStart : uint8_t {
  // As soon as a thread finds no more morsels in the pipelines before it.
  Overlapping,
  // Its source is first touched once all earlier pipelines have ended and their operator states
  // are destroyed.
  AfterEarlier,
};

struct Pipeline {
  struct Step {
    std::shared_ptr<Operator> op;
    NodeProfile* profile = nullptr;
  };

  std::shared_ptr<BatchSource> source;
  PipelineStart start = PipelineStart::Overlapping;
  NodeProfile* source_profile = nullptr;
  std::vector<Step> steps;
};

// The rows of each pipeline in turn. With no pipelines it is known to be empty.
struct Stream {
  // The column at each position of the batches. Whoever adds an operator keeps this true.
  std::vector<ColumnId> layout;
  std::vector<Pipeline> pipelines;

  static Stream from(std::shared_ptr<BatchSource> source, std::vector<ColumnId> layout);

  // Passes all rows so far through `op`.
  void add_operator(const std::shared_ptr<Operator>& op);
  // Adds rows that are known only when all rows so far have passed, such as the unmatched rows of
  // a join's table. They have the present layout and skip the operators added until now.
  void add_trailing_source(std::shared_ptr<BatchSource> source);

  size_t position_of(ColumnId column) const;
};

}  // namespace trawl
