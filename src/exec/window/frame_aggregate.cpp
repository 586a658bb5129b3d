// Where frames are whole partitions, each is aggregated once. Otherwise the rows are the leaves of
// a segment tree of exported states, and a frame merges the few nodes that make it up, from left to
// right. That needs no inverse of the aggregate, so nothing is lost to cancellation, and any frame
// costs O(log n).

#include "exec/window/frame_aggregate.h"

#include <algorithm>

#include "base/numeric.h"
#include "base/scheduler.h"
#include "exec/batch_builder.h"
#include "exec/concatenate.h"

namespace trawl {
namespace {

constexpr Row fan_out = 4;

// Rows or nodes, each with the group to add it to.
struct Additions {
  Array<GroupId> groups;
  Array<Row> items;

  void add(size_t group, Row first, Row end) {
    for (Row item = first; item < end; ++item) {
      groups.push_back(static_cast<GroupId>(group));
      items.push_back(item);
    }
  }
};

// What both ways share.
class Aggregator : public WindowFunction {
 protected:
  Aggregator(plan::AggregateCall call, AggregateColumns columns, Frames frames,
             const QueryContext& context)
      : call_(std::move(call)),
        columns_(std::move(columns)),
        frames_(std::move(frames)),
        context_(context) {}

  const Frames& frames() const { return frames_; }
  const QueryContext& context() const { return context_; }

  std::unique_ptr<Accumulator> make_accumulator(size_t groups) const {
    std::unique_ptr<Accumulator> accumulator = call_.function->make_accumulator(
        {describe_arguments(call_.arguments), call_.column.type}, context_);
    accumulator->resize(groups);
    return accumulator;
  }

  // The items are places.
  void add_rows(Additions rows, Accumulator& accumulator) const {
    const SortedRows& sorted = frames_.partitions().sorted();
    const Vector* filter = columns_.filter ? &sorted.rows.columns[*columns_.filter] : nullptr;
    size_t count = 0;
    for (size_t i = 0; i < rows.items.size(); ++i) {
      const Row row = sorted.order[rows.items[i]];
      if (filter == nullptr || (!filter->is_null(row) && filter->values<uint8_t>()[row] != 0)) {
        rows.groups[count] = rows.groups[i];
        rows.items[count++] = row;
      }
    }
    std::vector<Vector> arguments;
    for (const size_t column : columns_.arguments) {
      arguments.push_back(sorted.rows.columns[column].take(rows.items.first(count)));
    }
    if (count > 0) {
      accumulator.update(rows.groups.first(count), arguments);
    }
  }

  // Calls `make(first, count)` on all threads for runs of `size` things, and joins what it returns.
  template <class Make>
  Batch make_in_runs(size_t size, const Make& make) const {
    const size_t run = context_.batch_size;
    std::vector<Batch> parts(ceil_divide(size, run));
    parallel_for(context_, parts.size(), [&](size_t i) {
      context_.cancellation->check();
      const size_t count = std::min(run, size - (i * run));
      BatchBuilder charged(context_.memory);
      charged.append(Batch{make(i * run, count), count});
      parts[i] = charged.finish();
    });
    return concatenate(std::move(parts), context_);
  }

 private:
  plan::AggregateCall call_;
  AggregateColumns columns_;
  Frames frames_;
  const QueryContext& context_;
};

class PartitionAggregator final : public Aggregator {
 public:
  PartitionAggregator(const plan::AggregateCall& call, AggregateColumns columns, Frames frames,
                      const QueryContext& context)
      : Aggregator(call, std::move(columns), std::move(frames), context),
        starts_(this->frames().partitions().partition_starts()),
        results_(make_in_runs(starts_.size() - 1, [&](size_t first, size_t count) {
                   return std::vector{aggregate(starts_.subspan(first, count + 1))};
                 }).columns[0]) {}

  Vector compute(std::span<const Standing> standings) const override {
    auto partition = std::ranges::lower_bound(starts_, standings[0].partition_first);
    Array<Row> partitions(standings.size());
    for (size_t i = 0; i < standings.size(); ++i) {
      partition += standings[i].partition_first == *partition ? 0 : 1;
      partitions[i] = static_cast<Row>(partition - starts_.begin());
    }
    return results_.take(partitions);
  }

 private:
  Vector aggregate(Rows starts) const {
    const std::unique_ptr<Accumulator> accumulator = make_accumulator(starts.size() - 1);
    size_t group = 0;
    for (Row place = starts.front(); place < starts.back();) {
      context().cancellation->check();
      Additions rows;
      for (; place < starts.back() && rows.items.size() < context().batch_size; ++place) {
        group += place == starts[group + 1] ? 1 : 0;
        rows.add(group, place, place + 1);
      }
      add_rows(std::move(rows), *accumulator);
    }
    return accumulator->results(0, starts.size() - 1);
  }

  Rows starts_;
  Vector results_;
};

class TreeAggregator final : public Aggregator {
 public:
  TreeAggregator(const plan::AggregateCall& call, AggregateColumns columns, Frames frames,
                 const QueryContext& context)
      : Aggregator(call, std::move(columns), std::move(frames), context) {
    const Partitions& partitions = this->frames().partitions();
    for (size_t first = 0; first < partitions.size(); first += context.batch_size) {
      context.cancellation->check();
      const size_t count = std::min(context.batch_size, partitions.size() - first);
      for (const FrameParts& parts :
           this->frames().find(partitions.standings(static_cast<Row>(first), count))) {
        for (const PlaceRange& part : parts) {
          longest_ = std::max<size_t>(longest_, part.empty() ? 0 : part.end - part.first);
        }
      }
    }
    for (size_t rows = fan_out; 2 * rows <= longest_; rows *= fan_out) {
      add_level(partitions.size() / rows);
    }
  }

  Vector compute(std::span<const Standing> standings) const override {
    const std::vector<FrameParts> found = frames().find(standings);
    const auto is_list = [](const Vector& state) { return state.type().is_list(); };
    if (levels_.empty() || std::ranges::none_of(levels_[0].columns, is_list)) {
      return aggregate(found);
    }
    // These states hold all of a frame's values, so a few frames are enough at a time.
    constexpr size_t most_values = size_t{1} << 17U;
    const size_t step = std::max<size_t>(most_values / longest_, 1);
    std::vector<Batch> parts;
    for (size_t first = 0; first < found.size(); first += step) {
      const size_t count = std::min(step, found.size() - first);
      parts.push_back({{aggregate(std::span(found).subspan(first, count))}, count});
    }
    return concatenate(std::move(parts), context()).columns[0];
  }

 private:
  Vector aggregate(std::span<const FrameParts> found) const {
    const std::unique_ptr<Accumulator> accumulator = make_accumulator(found.size());
    std::vector<PlaceRange> ranges(found.size());
    for (size_t part = 0; part < std::tuple_size_v<FrameParts>; ++part) {
      std::ranges::transform(found, ranges.begin(), [&](const FrameParts& of) { return of[part]; });
      add_ranges(ranges, 0, *accumulator);
    }
    return accumulator->results(0, found.size());
  }

  void add_level(size_t nodes) {
    const size_t below = levels_.size();
    levels_.push_back(make_in_runs(nodes, [&](size_t first, size_t count) {
      Additions children;
      for (size_t i = 0; i < count; ++i) {
        const auto node = static_cast<Row>(first + i);
        children.add(i, node * fan_out, (node + 1) * fan_out);
      }
      const std::unique_ptr<Accumulator> accumulator = make_accumulator(count);
      add(std::move(children), below, *accumulator);
      return accumulator->export_states(0, count);
    }));
  }

  // Level 0 is that of the rows.
  void add(Additions additions, size_t level, Accumulator& accumulator) const {
    if (level == 0) {
      add_rows(std::move(additions), accumulator);
    } else if (!additions.items.empty()) {
      accumulator.merge(additions.groups, levels_[level - 1].take(additions.items).columns);
    }
  }

  // Adds range i of a level's items to group i: its ragged left end, its middle from the levels
  // above, and its right end.
  void add_ranges(std::span<PlaceRange> ranges, size_t level, Accumulator& accumulator) const {
    if (std::ranges::all_of(ranges, &PlaceRange::empty)) {
      return;
    }
    context().cancellation->check();
    Additions left;
    Additions right;
    for (size_t i = 0; i < ranges.size(); ++i) {
      const auto [first, end] = ranges[i];
      ranges[i] = {ceil_divide(first, fan_out), level < levels_.size() ? end / fan_out : 0};
      if (ranges[i].empty()) {
        left.add(i, first, end);
      } else {
        left.add(i, first, ranges[i].first * fan_out);
        right.add(i, ranges[i].end * fan_out, end);
      }
    }
    add(std::move(left), level, accumulator);
    add_ranges(ranges, level + 1, accumulator);
    add(std::move(right), level, accumulator);
  }

  // Of any frame. No larger node is of use.
  size_t longest_ = 0;
  // The states of each whole node, for the levels above the rows.
  std::vector<Batch> levels_;
};

}  // namespace

std::unique_ptr<WindowFunction> make_frame_aggregate(const plan::AggregateCall& call,
                                                     AggregateColumns columns, Frames frames,
                                                     const QueryContext& context) {
  if (frames.are_partitions()) {
    return std::make_unique<PartitionAggregator>(call, std::move(columns), std::move(frames),
                                                 context);
  }
  return std::make_unique<TreeAggregator>(call, std::move(columns), std::move(frames), context);
}

}  // namespace trawl
