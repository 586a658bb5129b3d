#include "exec/join/sorted_groups.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "exec/join/parallel_sort.h"

namespace trawl::join {
namespace {

bool keeps_low_ranks(CompareOp op) {
  return op == CompareOp::Less || op == CompareOp::LessEqual;
}

// Reads the operand for each candidate, and empties the ranges for which it is NULL.
Vector read_operand(const Vector& column, Candidates& candidates) {
  Vector values = column.take(candidates.probe.first(candidates.count)).flatten();
  if (const uint8_t* validity = values.validity()) {
    for (size_t i = 0; i < candidates.count; ++i) {
      candidates.end[i] = validity[i] != 0 ? candidates.end[i] : candidates.begin[i];
    }
  }
  return values;
}

}  // namespace

SortedGroups::SortedGroups(KeyIndex& index, std::span<const Inequality> inequalities,
                           const QueryContext& context)
    : served_(inequalities.size()), longest_group_(index.longest_group()) {
  choose_inequalities(inequalities);
  sort_groups(index, context);
  if (tree_inequality_) {
    build_tree(index.rows(), context);
  }
}

void SortedGroups::choose_inequalities(std::span<const Inequality> inequalities) {
  const auto is_bound = [](const Inequality& inequality) {
    return inequality.op != CompareOp::NotEqual;
  };
  if (std::ranges::none_of(inequalities, is_bound)) {
    sort_inequalities_.push_back(inequalities.front());
    served_.front() = true;
    return;
  }
  const auto bounds_on_its_column = [&](const Inequality& inequality) {
    return std::ranges::count_if(inequalities, [&](const Inequality& other) {
      return is_bound(other) && other.build == inequality.build;
    });
  };
  const Vector* column = std::ranges::max_element(inequalities, {}, bounds_on_its_column)->build;
  for (size_t i = 0; i < inequalities.size(); ++i) {
    const Inequality& inequality = inequalities[i];
    served_[i] = is_bound(inequality) && (inequality.build == column || !tree_inequality_);
    if (served_[i] && inequality.build == column) {
      sort_inequalities_.push_back(inequality);
    } else if (served_[i]) {
      tree_inequality_ = inequality;
    }
  }
}

void SortedGroups::sort_groups(KeyIndex& index, const QueryContext& context) {
  const std::span<Row> rows = index.rows();
  const RankedColumn& column =
      sort_column_.emplace(*sort_inequalities_.front().build, rows, context);
  Array<uint64_t> items(rows.size(), context.memory);
  std::ranges::transform(rows, items.data(),
                         [&](Row row) { return (uint64_t{column.rank(row)} << 32U) | row; });

  // A chunk sorts the groups that begin in it.
  const Array<Row> starts = index.group_starts(context);
  for_each_chunk(context, rows.size(), [&](size_t first, size_t count) {
    for (const Row* start = std::ranges::lower_bound(starts, first); *start < first + count;
         ++start) {
      const std::span group(items.data() + start[0], items.data() + start[1]);
      if (group.size() > chunk_rows) {
        parallel_sort(group, std::less(), context);
      } else {
        std::sort(group.data(), group.data() + group.size(), std::less());
      }
    }
  });

  rank_at_position_ = Array<Row>(rows.size(), context.memory);
  for (size_t position = 0; position < rows.size(); ++position) {
    rows[position] = static_cast<Row>(items[position]);
    rank_at_position_[position] = static_cast<Row>(items[position] >> 32U);
  }
}

// Complementing the ranks turns "below the boundary" into "at least a threshold" too.
void SortedGroups::build_tree(Rows rows, const QueryContext& context) {
  const RankedColumn& column = tree_column_.emplace(*tree_inequality_->build, rows, context);
  const bool complement = keeps_low_ranks(tree_inequality_->op);
  // At least one leaf lies past the rows, where it ends every search.
  const size_t leaves = std::bit_ceil(rows.size() + 1);
  maxima_ = Array<Row>(2 * leaves, context.memory);
  Row* past_rows = std::ranges::transform(rows, &maxima_[leaves], [&](Row row) {
                     return complement ? ~column.rank(row) : column.rank(row);
                   }).out;
  std::fill(past_rows, maxima_.end(), std::numeric_limits<Row>::max());
  for (size_t node = leaves - 1; node > 0; --node) {
    maxima_[node] = std::max(maxima_[2 * node], maxima_[(2 * node) + 1]);
  }
}

size_t SortedGroups::next_position(size_t position, Row threshold) const {
  const size_t leaves = maxima_.size() / 2;
  size_t node = leaves + position;
  while (maxima_[node] < threshold) {
    // On to the largest subtree that begins where this one ends.
    ++node;
    node >>= static_cast<unsigned>(std::countr_zero(node));
  }
  while (node < leaves) {
    node = (2 * node) + (maxima_[2 * node] < threshold ? 1 : 0);
  }
  return node - leaves;
}

void SortedGroups::narrow(const Batch& probe, Candidates& candidates,
                          Array<Row>& thresholds) const {
  for (const Inequality& inequality : sort_inequalities_) {
    const Vector values = read_operand(probe.columns[inequality.probe_position], candidates);
    if (inequality.op == CompareOp::NotEqual) {
      cut_out_equals(values, candidates);
    } else {
      Array<Row>& bound = keeps_low_ranks(inequality.op) ? candidates.end : candidates.begin;
      bound = find_cuts(inequality.op, values, candidates);
    }
  }
  if (tree_inequality_) {
    find_thresholds(probe, candidates, thresholds);
  }
  candidates.keep_if([&](size_t i) { return candidates.begin[i] < candidates.end[i]; });
}

Array<Row> SortedGroups::find_cuts(CompareOp op, const Vector& values,
                                   const Candidates& candidates) const {
  const size_t count = candidates.count;
  Array<Row> cuts(count);
  sort_column_->find_boundaries(op, values, cuts.data());
  const Row* ranks = rank_at_position_.data();
  // In a lone group, a boundary between ranks is a position already.
  for (size_t i = 0; i < count; ++i) {
    const Row begin = candidates.begin[i];
    const Row end = candidates.end[i];
    cuts[i] = is_lone_group()
                  ? std::clamp(cuts[i], begin, end)
                  : static_cast<Row>(std::lower_bound(ranks + begin, ranks + end, cuts[i]) - ranks);
  }
  return cuts;
}

void SortedGroups::cut_out_equals(const Vector& values, Candidates& candidates) const {
  const Array<Row> first_equal = find_cuts(CompareOp::Less, values, candidates);
  const Array<Row> first_greater = find_cuts(CompareOp::Greater, values, candidates);
  Candidates halves{.count = 2 * candidates.count};
  halves.make_room(halves.count);
  for (size_t i = 0; i < candidates.count; ++i) {
    const size_t low = 2 * i;
    const size_t high = low + 1;
    halves.probe[low] = candidates.probe[i];
    halves.begin[low] = candidates.begin[i];
    halves.end[low] = first_equal[i];
    halves.probe[high] = candidates.probe[i];
    halves.begin[high] = first_greater[i];
    halves.end[high] = candidates.end[i];
  }
  candidates = std::move(halves);
}

void SortedGroups::find_thresholds(const Batch& probe, Candidates& candidates,
                                   Array<Row>& thresholds) const {
  const Vector values = read_operand(probe.columns[tree_inequality_->probe_position], candidates);
  Array<Row> boundaries(candidates.count);
  tree_column_->find_boundaries(tree_inequality_->op, values, boundaries.data());
  const bool complement = keeps_low_ranks(tree_inequality_->op);
  thresholds.resize(probe.size);
  for (size_t i = 0; i < candidates.count; ++i) {
    if (complement && boundaries[i] == 0) {
      candidates.end[i] = candidates.begin[i];
    }
    boundaries[i] = complement ? ~(boundaries[i] - 1) : boundaries[i];
    thresholds[candidates.probe[i]] = boundaries[i];
  }
  if (is_lone_group()) {
    skip_to_first_positions(boundaries.data(), candidates);
  }
}

// The way to a range's first candidate is the long one, so all ranges go it in step, which lets
// their cache misses overlap.
void SortedGroups::skip_to_first_positions(const Row* thresholds, Candidates& candidates) const {
  const size_t leaves = maxima_.size() / 2;
  const Row* maxima = maxima_.data();
  Array<size_t> nodes;
  nodes.assign(candidates.count, 1);
  for (size_t width = 1; width < leaves; width *= 2) {
    for (size_t i = 0; i < nodes.size(); ++i) {
      nodes[i] = (2 * nodes[i]) + (maxima[2 * nodes[i]] < thresholds[i] ? 1 : 0);
    }
  }
  for (size_t i = 0; i < nodes.size(); ++i) {
    candidates.begin[i] = std::max(candidates.begin[i], static_cast<Row>(nodes[i] - leaves));
  }
}

}  // namespace trawl::join
