#include "exec/join/search.h"

#include <algorithm>
#include <atomic>

#include "plan/join_kind.h"

namespace trawl::join {
namespace {

// At this many codes for each row, a dense index is as large as a hash table.
constexpr uint64_t max_codes_per_row = 128;
// A bitmap this large is cleared in microseconds.
constexpr uint64_t always_dense_codes = uint64_t{1} << 18U;

// Those of `rows` in which no inequality has a NULL operand, if that is not all of them.
std::optional<Array<Row>> without_null_operands(const JoinLayout& layout, const BuildRows& build,
                                                RowSet rows, const Criteria& criteria,
                                                const QueryContext& context) {
  std::vector<const uint8_t*> validities;
  for (const Comparison& comparison : criteria.comparisons) {
    const Vector& column = build.column(layout.build.position_of(comparison.build));
    if (!comparison.is_equality() && column.may_have_nulls()) {
      validities.push_back(column.validity());
    }
  }
  if (validities.empty()) {
    return std::nullopt;
  }
  Array<Row> kept(context.memory);
  kept.reserve(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    if (std::ranges::all_of(validities,
                            [&](const uint8_t* valid) { return valid[rows[i]] != 0; })) {
      kept.push_back(rows[i]);
    }
  }
  return kept;
}

}  // namespace

Search::Search(const JoinLayout& layout, const BuildRows& build, RowSet rows, Criteria criteria,
               const QueryContext& context)
    : verdict_(criteria.verdict), decided_until_(context.memory) {
  const auto comparable = without_null_operands(layout, build, rows, criteria, context);
  if (comparable) {
    rows = RowSet(comparable->first(comparable->size()));
  }
  index_keys(layout, build, rows, criteria, context);
  index_inequalities(layout, build, criteria, context);
  std::ranges::move(criteria.residual, std::back_inserter(residual_));

  const bool judges_build_rows = !outputs_side(layout.kind, layout.probe.side);
  if (judges_build_rows && has_long_groups()) {
    decided_until_.assign(this->rows().size(), 0);
  }
}

void Search::index_keys(const JoinLayout& layout, const BuildRows& build, RowSet rows,
                        const Criteria& criteria, const QueryContext& context) {
  std::vector<KeyCoder::Key> keys;
  std::vector<Vector> columns;
  std::vector<Expr> equalities;
  for (const Comparison& comparison : criteria.comparisons) {
    if (comparison.is_equality()) {
      columns.push_back(build.column(layout.build.position_of(comparison.build)));
      keys.push_back({columns.back(), comparison.op});
      equalities.push_back(comparison.expression());
      probe_keys_.push_back(layout.probe.position_of(comparison.probe));
    }
  }
  const KeySource source{coder_.emplace(keys, context), columns, rows};
  const std::optional<uint64_t> domain = coder_->domain();
  if (!domain) {
    residual_ = std::move(equalities);
  }
  is_dense_ = domain && *domain <= std::max(max_codes_per_row * rows.size(), always_dense_codes);
  if (!is_dense_) {
    index_ = make_hash_index(source, context);
    return;
  }
  const bool reads_rows = outputs_side(layout.kind, layout.build.side) ||
                          !criteria.residual.empty() || keys.size() < criteria.comparisons.size();
  index_ =
      make_dense_index(source, reads_rows ? IndexDetail::Rows : IndexDetail::Presence, context);
}

void Search::index_inequalities(const JoinLayout& layout, const BuildRows& build,
                                const Criteria& criteria, const QueryContext& context) {
  std::vector<Inequality> inequalities;
  std::vector<Expr> tests;
  for (const Comparison& comparison : criteria.comparisons) {
    if (!comparison.is_equality()) {
      inequalities.push_back({&build.column(layout.build.position_of(comparison.build)),
                              comparison.op, layout.probe.position_of(comparison.probe)});
      tests.push_back(comparison.expression());
    }
  }
  if (!inequalities.empty() && has_long_groups()) {
    sorted_.emplace(*index_, inequalities, context);
  }
  for (size_t i = 0; i < tests.size(); ++i) {
    if (!sorted_ || !sorted_->serves(i)) {
      residual_.push_back(tests[i]);
    }
  }
}

void Search::find(const Batch& probe, RowSet rows, Found& found) const {
  std::vector<Vector> keys;
  keys.reserve(probe_keys_.size());
  for (const size_t position : probe_keys_) {
    keys.push_back(rows.read(probe.columns[position]));
  }
  found.codes.resize(rows.size());
  coder_->encode(keys, rows.size(), found.codes.data());

  Candidates& candidates = found.candidates;
  index_->find(found.codes.first(rows.size()), candidates);
  if (!rows.is_prefix()) {
    for (Row& row : std::span(candidates.probe.data(), candidates.count)) {
      row = rows[row];
    }
  }
  if (sorted_ && candidates.count > 0) {
    sorted_->narrow(probe, candidates, found.thresholds);
  }
}

Row Search::next_undecided(Row position, Row end, SharedVerdicts& verdicts) const {
  const Rows rows = this->rows();
  const auto is_decided = [&](Row at) {
    return at < end && verdicts.has_reached(rows[at], verdict_);
  };
  // Threads may overwrite each other's shortcuts, but every value ever written stays true.
  const auto shortcut = [&](Row at) { return std::atomic_ref(decided_until_[at]); };
  const auto after = [&](Row at) {
    return std::max(at + 1, shortcut(at).load(std::memory_order_relaxed));
  };
  Row undecided = position;
  while (is_decided(undecided)) {
    undecided = after(undecided);
  }
  while (position < undecided) {
    const Row next = after(position);
    if (next < undecided) {
      shortcut(position).store(undecided, std::memory_order_relaxed);
    }
    position = next;
  }
  return undecided;
}

std::string Search::describe() const {
  if (probe_keys_.empty()) {
    return sorted_ ? "sorted rows" : "all rows";
  }
  return std::string(is_dense_ ? "dense keys" : "hashed keys") + (sorted_ ? ", sorted" : "");
}

}  // namespace trawl::join
