#include "exec/join/matcher.h"

#include <algorithm>
#include <limits>

namespace trawl::join {
namespace {

// Ranges are written out this many positions at a time, whatever their length, so that the short
// ones cost no mispredicted branch. The excess is overwritten, or lands in a buffer's padding.
constexpr size_t stride = 8;
static_assert(stride * sizeof(Row) <= Buffer::padding);

}  // namespace

ProbeGather::ProbeGather(Rows rows, size_t batch_rows)
    : rows_(rows), whole_(rows.size() == batch_rows) {
  if (whole_) {
    Row differences = 0;
    for (Row i = 0; i < batch_rows; ++i) {
      differences |= rows[i] ^ i;
    }
    whole_ = differences == 0;
  }
}

Matcher::Matcher(const JoinLayout& layout, const BuildRows& build, const Search& search,
                 const QueryContext& context)
    : build_(build), search_(search), context_(context) {
  if (search.residual().empty()) {
    return;
  }
  const ColumnSet tested = referenced_columns(search.residual());
  std::vector<ColumnId> ids;
  const auto add_tested = [&](const SideLayout& side, std::vector<size_t>& positions) {
    for (size_t position = 0; position < side.ids.size(); ++position) {
      if (tested.contains(side.ids[position])) {
        positions.push_back(position);
        ids.push_back(side.ids[position]);
      }
    }
  };
  add_tested(layout.probe, tested_probe_columns_);
  add_tested(layout.build, tested_build_columns_);
  residual_.emplace(search.residual(), ids, context);
}

void Matcher::start(const Batch& probe, RowSet rows) {
  probe_ = &probe;
  search_.find(probe, rows, found_);
  next_range_ = 0;
}

std::optional<Pairs> Matcher::next_pairs() {
  if (at_end()) {
    return std::nullopt;
  }
  if (search_.has_gaps()) {
    return test(take_sought(std::numeric_limits<size_t>::max(), [&](Row position, Row, Row row) {
      return search_.next_candidate(position, row, found_);
    }));
  }
  return test(search_.is_unique() ? take_singletons() : take_whole_ranges());
}

void Matcher::judge_probe_rows(Verdict* verdicts) {
  const Candidates& candidates = found_.candidates;
  const auto raise = [verdicts, verdict = search_.verdict()](Rows rows) {
    for (const Row row : rows) {
      verdicts[row] = std::max(verdicts[row], verdict);
    }
  };
  if (!residual_ && !search_.has_gaps()) {
    raise(candidates.probe.first(candidates.count));
    return;
  }
  if (search_.is_unique()) {
    while (const std::optional<Pairs> pairs = next_pairs()) {
      raise(pairs->probe);
    }
    return;
  }
  // Each round tries twice as many candidates for the rows that are still without a match.
  for (size_t tries = 1; candidates.count > 0; tries *= 2) {
    while (!at_end()) {
      context_.cancellation->check();
      raise(test(take_sought(tries, [&](Row position, Row, Row row) {
              return search_.next_candidate(position, row, found_);
            })).probe);
    }
    drop_finished_ranges(verdicts);
  }
}

void Matcher::judge_build_rows(SharedVerdicts& verdicts) {
  const auto next_undecided_candidate = [&](Row position, Row end, Row row) {
    while (true) {
      const Row candidate = search_.next_candidate(position, row, found_);
      position = search_.next_undecided(candidate, end, verdicts);
      if (position == candidate || position >= end || !search_.has_gaps()) {
        return position;
      }
    }
  };
  const Verdict verdict = search_.verdict();
  while (!at_end()) {
    context_.cancellation->check();
    size_t count = 0;
    if (search_.has_long_groups()) {
      count = take_sought(std::numeric_limits<size_t>::max(), next_undecided_candidate);
    } else {
      count = search_.is_unique() ? take_singletons() : take_whole_ranges();
    }
    for (const Row row : test(count).build) {
      verdicts.raise(row, verdict);
    }
  }
}

size_t Matcher::take_singletons() {
  const Candidates& candidates = found_.candidates;
  const size_t count = std::min(candidates.count - next_range_, context_.batch_size);
  probe_rows_.resize(count);
  build_rows_.resize(count);
  std::copy_n(&candidates.probe[next_range_], count, probe_rows_.data());
  std::copy_n(&candidates.begin[next_range_], count, build_rows_.data());
  next_range_ += count;
  return count;
}

size_t Matcher::take_whole_ranges() {
  Candidates& candidates = found_.candidates;
  const size_t capacity = context_.batch_size;
  probe_rows_.resize(capacity);
  build_rows_.resize(capacity);
  Row* __restrict probe_rows = probe_rows_.data();
  Row* __restrict positions = build_rows_.data();

  size_t count = 0;
  size_t range = next_range_;
  for (; range < candidates.count && count < capacity; ++range) {
    const Row row = candidates.probe[range];
    const Row begin = candidates.begin[range];
    const size_t length = candidates.end[range] - begin;
    const size_t taken = std::min(length, capacity - count);
    for (size_t done = 0; done < taken; done += stride) {
      for (Row i = 0; i < stride; ++i) {
        probe_rows[count + done + i] = row;
        positions[count + done + i] = begin + static_cast<Row>(done) + i;
      }
    }
    count += taken;
    if (taken < length) {
      candidates.begin[range] += static_cast<Row>(taken);
      break;
    }
  }
  next_range_ = range;
  return count;
}

// `seek(position, end, probe row)` gives the first position worth taking, or any from `end` on.
template <class Seek>
size_t Matcher::take_sought(size_t most_per_range, const Seek& seek) {
  Candidates& candidates = found_.candidates;
  const size_t capacity = context_.batch_size;
  probe_rows_.resize(capacity);
  build_rows_.resize(capacity);

  size_t count = 0;
  while (!at_end() && count < capacity) {
    const Row row = candidates.probe[next_range_];
    const Row end = candidates.end[next_range_];
    const size_t first = count;
    const size_t limit = count + std::min(most_per_range, capacity - count);
    Row position = candidates.begin[next_range_];
    while (count < limit && position < end && (position = seek(position, end, row)) < end) {
      probe_rows_[count] = row;
      build_rows_[count++] = position++;
    }
    candidates.begin[next_range_] = position;
    if (position >= end || count - first == most_per_range) {
      ++next_range_;
    }
  }
  return count;
}

Pairs Matcher::test(size_t count) {
  Row* probe_rows = probe_rows_.data();
  Row* build_rows = build_rows_.data();
  if (const Rows row_at = search_.rows(); !row_at.empty()) {
    for (size_t i = 0; i < count; ++i) {
      build_rows[i] = row_at[build_rows[i]];
    }
  }
  if (residual_ && count > 0) {
    Batch pairs{.size = count};
    pairs.columns.reserve(tested_probe_columns_.size() + tested_build_columns_.size());
    const ProbeGather gather({probe_rows, count}, probe_->size);
    for (const size_t position : tested_probe_columns_) {
      pairs.columns.push_back(gather(probe_->columns[position]));
    }
    for (const size_t position : tested_build_columns_) {
      pairs.columns.push_back(build_.gather(position, {build_rows, count}));
    }
    const Rows passed = residual_->select(pairs);
    if (passed.size() < count) {
      count = passed.size();
      for (size_t i = 0; i < count; ++i) {
        probe_rows[i] = probe_rows[passed[i]];
        build_rows[i] = build_rows[passed[i]];
      }
    }
  }
  return {{probe_rows, count}, {build_rows, count}};
}

void Matcher::drop_finished_ranges(const Verdict* verdicts) {
  Candidates& candidates = found_.candidates;
  candidates.keep_if([&, verdict = search_.verdict()](size_t i) {
    return (candidates.begin[i] < candidates.end[i]) & (verdicts[candidates.probe[i]] < verdict);
  });
  next_range_ = 0;
}

}  // namespace trawl::join
