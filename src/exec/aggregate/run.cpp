#include "exec/aggregate/run.h"

#include <algorithm>
#include <numeric>

#include "base/scheduler.h"
#include "column/gather.h"
#include "column/hashing.h"
#include "column/vector_builder.h"

namespace trawl {
namespace {

constexpr size_t samples_per_partition = 16;

template <class Visitor>
auto visit_integers(const Vector& keys, const Visitor& visit) {
  return keys.type().physical() == PhysicalType::Int32
             ? visit(std::span(keys.values<int32_t>(), keys.size()))
             : visit(std::span(keys.values<int64_t>(), keys.size()));
}

bool is_one_ascending_integer(const Batch& keys) {
  const Vector& key = keys.columns.front();
  const PhysicalType type = key.type().physical();
  return keys.columns.size() == 1 && (type == PhysicalType::Int32 || type == PhysicalType::Int64) &&
         !key.may_have_nulls() &&
         visit_integers(key, [](auto values) { return std::ranges::is_sorted(values); });
}

// `selection` is nothing, for all rows, or the rows to keep.
template <class... Selection>
void copy_columns(std::span<Vector> columns, const AccountPtr& account, Selection... selection) {
  for (Vector& column : columns) {
    VectorBuilder builder(column.type(), account);
    builder.append(column, selection...);
    column = builder.finish();
  }
}

// A table's strings lie in its own charged arena, which can go on serving its runs.
Vector reorder_strings(const Vector& flat, Rows order, const AccountPtr& account) {
  Array<StringView> views(order.size(), account);
  gather(flat.values<void>(), sizeof(StringView), order, views.data());
  Vector reordered = Vector::wrap(flat.type(), order.size(), std::move(views).release());
  reordered.keep_alive(flat.strings());
  if (flat.may_have_nulls()) {
    Array<uint8_t> validity(order.size(), account);
    gather(flat.validity(), 1, order, validity.data());
    reordered.set_validity(std::move(validity));
  }
  return reordered;
}

size_t partition_of(uint64_t hash) {
  return hash / ((UINT64_MAX / aggregate_partitions) + 1);
}

void partition_by_hash(Run& run, std::span<const uint64_t> hashes, const AccountPtr& account) {
  for (const uint64_t hash : hashes) {
    ++run.starts[partition_of(hash) + 1];
  }
  std::partial_sum(run.starts.begin(), run.starts.end(), run.starts.begin());
  auto next = run.starts;
  Array<Row> order(hashes.size(), account);
  for (Row row = 0; row < hashes.size(); ++row) {
    order[next[partition_of(hashes[row])]++] = row;
  }
  run.ascends = false;
  for (Vector& key : run.rows.keys.columns) {
    if (key.type().physical() == PhysicalType::String) {
      key = reorder_strings(key, order, account);
    } else {
      copy_columns({&key, 1}, account, Rows(order));
    }
  }
  for (std::vector<Vector>& states : run.rows.states) {
    copy_columns(states, account, Rows(order));
  }
}

void partition_by_hash(Run& run, const AccountPtr& account) {
  Array<uint64_t> hashes(run.rows.size(), account);
  hash_rows(run.rows.keys.columns, hashes.size(), hashes.data());
  partition_by_hash(run, hashes, account);
}

// The keys, and then each call's states.
template <class Visit>
void for_each_column(GroupRows& rows, const Visit& visit) {
  std::ranges::for_each(rows.keys.columns, visit);
  for (std::vector<Vector>& states : rows.states) {
    std::ranges::for_each(states, visit);
  }
}

// Keys at even steps through all the runs, sorted.
std::vector<int64_t> sample_keys(std::span<const Run> runs) {
  size_t rows = 0;
  for (const Run& run : runs) {
    rows += run.rows.size();
  }
  const size_t step = ceil_divide(rows, aggregate_partitions * samples_per_partition);
  std::vector<int64_t> sample;
  size_t next = 0;
  for (const Run& run : runs) {
    visit_integers(run.rows.keys.columns.front(), [&](auto keys) {
      for (; next < keys.size(); next += step) {
        sample.push_back(keys[next]);
      }
      next -= keys.size();
    });
  }
  std::ranges::sort(sample);
  return sample;
}

void partition_by_range(Run& run, std::span<const int64_t> sample) {
  visit_integers(run.rows.keys.columns.front(), [&](auto keys) {
    for (size_t partition = 1; partition < aggregate_partitions; ++partition) {
      const int64_t least = sample[partition * sample.size() / aggregate_partitions];
      run.starts[partition] =
          static_cast<Row>(std::lower_bound(keys.begin(), keys.end(), least) - keys.begin());
    }
    run.starts.back() = static_cast<Row>(keys.size());
  });
}

}  // namespace

void Run::read(size_t first, size_t end, const SpillFile& file, const AccountPtr& account,
               const std::function<void(const GroupRows&)>& visit) const {
  if (blocks.empty() && starts[first] < starts[end]) {
    visit(rows.slice(starts[first], starts[end] - starts[first]));
  }
  for (size_t i = first; !blocks.empty() && i < end; ++i) {
    if (blocks[i].size > 0) {
      Batch all = file.read(blocks[i], account);
      GroupRows groups = rows;
      groups.keys.size = all.size;
      auto next = all.columns.begin();
      for_each_column(groups, [&](Vector& column) { column = std::move(*next++); });
      visit(groups);
    }
  }
}

void spill(Run& run, SpillFile& file, const AccountPtr& account) {
  if (!run.blocks.empty()) {
    return;
  }
  if (run.ascends) {
    partition_by_hash(run, account);
  }
  Batch all{.size = run.rows.size()};
  for_each_column(run.rows,
                  [&](Vector& column) { all.columns.push_back(std::exchange(column, {})); });
  run.blocks = file.write(all, run.starts);
}

Run make_run(GroupRows rows, std::span<const uint64_t> hashes, const AccountPtr& account) {
  Run run{std::move(rows)};
  run.ascends = is_one_ascending_integer(run.rows.keys);
  if (!run.ascends) {
    partition_by_hash(run, hashes, account);
    return run;
  }
  for (std::vector<Vector>& states : run.rows.states) {
    copy_columns(states, account);
  }
  return run;
}

void partition_alike(std::span<Run> runs, const QueryContext& context) {
  if (std::ranges::all_of(runs, &Run::ascends)) {
    const std::vector<int64_t> sample = sample_keys(runs);
    parallel_for(context, runs.size(), [&](size_t i) { partition_by_range(runs[i], sample); });
    return;
  }
  parallel_for(context, runs.size(), [&](size_t i) {
    if (Run& run = runs[i]; run.ascends) {
      context.cancellation->check();
      partition_by_hash(run, context.memory);
    }
  });
}

}  // namespace trawl
