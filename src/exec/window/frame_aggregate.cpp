// Where frames are whole partitions, each is aggregated once. Otherwise the rows are the leaves of
// a segment tree of exported states, and a frame merges the few nodes that make it up, from left to
// right. That needs no inverse of the aggregate, so nothing is lost to cancellation, and any frame
// costs O(log n). The results or the nodes are kept where the rows are, in memory or on disk.

#include "exec/window/frame_aggregate.h"

#include <algorithm>

#include "base/numeric.h"
#include "base/scheduler.h"
#include "exec/batch_builder.h"
#include "exec/blocks.h"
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
    const Partitions& partitions = frames_.partitions();
    if (columns_.filter && !rows.items.empty()) {
      const Vector filter = partitions.take(*columns_.filter, rows.items);
      size_t count = 0;
      for (size_t i = 0; i < rows.items.size(); ++i) {
        if (!filter.is_null(i) && filter.values<uint8_t>()[i] != 0) {
          rows.groups[count] = rows.groups[i];
          rows.items[count++] = rows.items[i];
        }
      }
      rows.groups.resize(count);
      rows.items.resize(count);
    }
    if (rows.items.empty()) {
      return;
    }
    std::vector<Vector> arguments;
    for (const size_t column : columns_.arguments) {
      arguments.push_back(partitions.take(column, rows.items));
    }
    accumulator.update(rows.groups, arguments);
  }

  // Whether a state holds all its rows' values, as that of median does.
  bool keeps_values() const {
    return std::ranges::any_of(make_accumulator(0)->export_states(0, 0),
                               [](const Vector& state) { return state.type().is_list(); });
  }

  // How many of those a thread should hold at a time.
  size_t most_values() const {
    return std::clamp<size_t>(context_.memory->limit() / context_.threads / 1024, 1, 1U << 17U);
  }

  // Calls `make(first, count)` on all threads for each `run` of `size` things, and joins the rows
  // that it returns, of which there may be none.
  template <class Make>
  StoredRows make_in_runs(size_t size, size_t run, const Make& make) const {
    const std::shared_ptr<SpillFile>& file = frames_.partitions().file();
    std::vector<Batch> held(file ? 0 : ceil_divide(size, run));
    std::vector<StoredRows> written(file ? ceil_divide(size, run) : 0, StoredRows(file));
    parallel_for(context_, ceil_divide(size, run), [&](size_t i) {
      context_.cancellation->check();
      const Batch rows = make(i * run, std::min(run, size - (i * run)));
      if (file) {
        written[i].append(rows);
        return;
      }
      BatchBuilder charged(context_.memory);
      charged.append(rows);
      held[i] = charged.finish();
    });
    if (!file) {
      std::erase_if(held, [](const Batch& rows) { return rows.size == 0; });
      return StoredRows(concatenate(std::move(held), context_));
    }
    StoredRows all(file);
    for (const StoredRows& rows : written) {
      all.append(rows);
    }
    return all;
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
        results_(make_in_runs(this->frames().partitions().size(), context.batch_size,
                              [&](size_t first, size_t count) {
                                return aggregate_starting_in(first, first + count);
                              })) {}

  Vector compute(std::span<const Standing> standings) const override {
    auto partition = static_cast<Row>(starts_.count_before(standings[0].partition_first));
    Array<Row> partitions(standings.size());
    for (size_t i = 0; i < standings.size(); ++i) {
      partition += i > 0 && standings[i].place == standings[i].partition_first ? 1 : 0;
      partitions[i] = partition;
    }
    return results_.take(partitions).columns[0];
  }

 private:
  // The results of the partitions that start in a range of places.
  Batch aggregate_starting_in(size_t first_place, size_t end_place) const {
    const size_t first = starts_.count_before(first_place);
    const size_t count = starts_.count_before(end_place) - first;
    return count == 0 ? Batch() : Batch{{aggregate(starts_.slice(first, count + 1))}, count};
  }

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

  const PlaceList& starts_;
  StoredRows results_;
};

class TreeAggregator final : public Aggregator {
 public:
  TreeAggregator(const plan::AggregateCall& call, AggregateColumns columns, Frames frames,
                 const QueryContext& context)
      : Aggregator(call, std::move(columns), std::move(frames), context),
        longest_(find_longest()),
        keeps_values_(keeps_values()) {
    for (size_t rows = fan_out; 2 * rows <= longest_; rows *= fan_out) {
      add_level(rows);
    }
  }

  Vector compute(std::span<const Standing> standings) const override {
    const std::vector<FrameParts> found = frames().find(standings);
    if (levels_.empty() || !keeps_values_) {
      return aggregate(found);
    }
    const size_t step = std::max<size_t>(most_values() / longest_, 1);
    std::vector<Batch> parts;
    for (size_t first = 0; first < found.size(); first += step) {
      const size_t count = std::min(step, found.size() - first);
      parts.push_back({{aggregate(std::span(found).subspan(first, count))}, count});
    }
    return concatenate(std::move(parts), context()).columns[0];
  }

 private:
  size_t find_longest() const {
    const Partitions& partitions = frames().partitions();
    const Blocks blocks(partitions.size(), context());
    std::vector<size_t> longest(blocks.count());
    blocks.for_each([&](size_t block, size_t first, size_t end) {
      size_t most = 0;
      for (; first < end; first += context().batch_size) {
        context().cancellation->check();
        const size_t count = std::min(context().batch_size, end - first);
        for (const FrameParts& parts :
             frames().find(partitions.standings(static_cast<Row>(first), count))) {
          for (const PlaceRange& part : parts) {
            most = std::max<size_t>(most, part.empty() ? 0 : part.end - part.first);
          }
        }
      }
      longest[block] = most;
    });
    return std::ranges::max(longest);
  }

  Vector aggregate(std::span<const FrameParts> found) const {
    const std::unique_ptr<Accumulator> accumulator = make_accumulator(found.size());
    std::vector<PlaceRange> ranges(found.size());
    for (size_t part = 0; part < std::tuple_size_v<FrameParts>; ++part) {
      std::ranges::transform(found, ranges.begin(), [&](const FrameParts& of) { return of[part]; });
      add_ranges(ranges, 0, *accumulator);
    }
    return accumulator->results(0, found.size());
  }

  void add_level(size_t rows_per_node) {
    const size_t nodes = frames().partitions().size() / rows_per_node;
    const size_t run =
        keeps_values_ ? std::max<size_t>(most_values() / rows_per_node, 1) : context().batch_size;
    const size_t below = levels_.size();
    levels_.push_back(make_in_runs(nodes, run, [&](size_t first, size_t count) {
      Additions children;
      for (size_t i = 0; i < count; ++i) {
        const auto node = static_cast<Row>(first + i);
        children.add(i, node * fan_out, (node + 1) * fan_out);
      }
      const std::unique_ptr<Accumulator> accumulator = make_accumulator(count);
      add(std::move(children), below, *accumulator);
      return Batch{accumulator->export_states(0, count), count};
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
  size_t longest_;
  bool keeps_values_;
  // The states of each whole node, for the levels above the rows.
  std::vector<StoredRows> levels_;
};

}  // namespace

std::unique_ptr<WindowFunction> make_frame_aggregate(const plan::AggregateCall& call,
                                                     AggregateColumns columns, Frames frames,
                                                     const QueryContext& context) {
  const bool is_on_disk = frames.partitions().file() != nullptr;
  try {
    if (frames.are_partitions()) {
      return std::make_unique<PartitionAggregator>(call, std::move(columns), std::move(frames),
                                                   context);
    }
    return std::make_unique<TreeAggregator>(call, std::move(columns), std::move(frames), context);
  } catch (const Error& failure) {
    if (!is_on_disk || failure.sqlstate() != sqlstate::out_of_memory.code) {
      throw;
    }
    throw failure.with_hint(
        fmt::format("The values in one frame of {}() must fit into memory. Narrow the frame or "
                    "the partition, or raise memory_limit.",
                    call.function->name));
  }
}

}  // namespace trawl
