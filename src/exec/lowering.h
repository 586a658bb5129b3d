// Turns plan nodes into streams.
//
// Lowering and running interleave. A node that needs all of an input (a sort, a join's build
// side) lowers it and drains it on the spot, and returns a stream over the result. So the call
// stack is the pipelines' dependency order, and each choice is made with all that is known by
// then: a join has its keys' filter before it lowers its probe side, or never lowers it at all.

#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/query_context.h"
#include "exec/spill/spill_space.h"
#include "exec/stream.h"
#include "plan/plan.h"

namespace trawl {

class Profile;
class Progress;

using ColumnFilter = ScanRequest::ColumnFilter;

// What the nodes above want of a node's rows.
struct Demand {
  // The stream must have those of these that the node outputs. It may have others, in any order.
  ColumnSet columns;
  // Output rows that fail one of these may be left out. A node hands a filter to an input only if
  // leaving out the input's failing rows does nothing but remove such output rows. A filter may
  // pass NULL, and may tighten while rows flow. Filters on other nodes' columns are ignored.
  std::vector<ColumnFilter> filters;
};

// The columns of `plan` that `demand` names, in the plan's order.
std::vector<Column> demanded_columns(const Plan& plan, const Demand& demand);
std::vector<ColumnId> ids_of(std::span<const Column> columns);
std::vector<Expr> references_to(std::span<const Column> columns);

// The rows that a With has computed.
struct SharedRows {
  std::vector<ColumnId> layout;
  // Gives all of them, in order, each time it is called.
  std::function<std::shared_ptr<BatchSource>()> read;
};

class Lowering {
 public:
  // `profile` is null unless the run is profiled.
  Lowering(const QueryContext& context, Progress& progress, Profile* profile,
           SpillSpacePtr spill_space)
      : context_(context),
        progress_(progress),
        profile_(profile),
        spill_space_(std::move(spill_space)) {}

  // It outlives every stream.
  const QueryContext& context() const { return context_; }
  const SpillSpacePtr& spill_space() const { return spill_space_; }
  Progress& progress() { return progress_; }
  std::unordered_map<SharedId, SharedRows>& shared_rows() { return shared_rows_; }

  Stream lower(const Plan& plan, const Demand& demand);
  // A stream whose batches hold exactly `values`, which are expressions over `plan`. It has no
  // layout.
  Stream lower_values(const Plan& plan, std::vector<Expr> values,
                      std::vector<ColumnFilter> filters = {});

  // Runs `stream` to its end on all threads, and destroys it. Each thread that gets any row makes
  // a sink for itself, so `make_sink` must be thread-safe, and no sinks means no rows.
  template <class MakeSink>
  auto drain(Stream stream, const MakeSink& make_sink) {
    std::vector<decltype(make_sink())> sinks(context_.threads);
    drain_into(std::move(stream),
               [&](size_t thread) -> Sink& { return *(sinks[thread] = make_sink()); });
    std::erase(sinks, nullptr);
    return sinks;
  }

  // Null unless the run is profiled.
  Profile* profile() { return profile_; }
  bool is_profiled() const { return profile_ != nullptr; }
  // Adds a line to EXPLAIN ANALYZE for the node that is being lowered.
  void note(std::string name, std::string value);

 private:
  Stream dispatch(const Plan& plan, const Demand& demand);
  void attribute(Stream& stream);
  void drain_into(Stream stream, const std::function<Sink&(size_t thread)>& make_sink);

  const QueryContext& context_;
  Progress& progress_;
  Profile* profile_;
  SpillSpacePtr spill_space_;
  NodeProfile* present_ = nullptr;
  // What lower() and drain() have taken within the present node, which is not its own time.
  int64_t nested_nanoseconds_ = 0;
  std::unordered_map<SharedId, SharedRows> shared_rows_;
};

}  // namespace trawl
