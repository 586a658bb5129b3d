#include "exec/join/join_table.h"

#include <algorithm>

#include "column/selection.h"
#include "plan/join_kind.h"

namespace trawl::join {
namespace {

// With k members a build row could be indexed 2^k times. Beyond this many times on average, new
// patterns make do with an index on one member, of which a row is in at most k.
constexpr size_t max_indexes_per_row = 16;

Expr is_not(bool value, Expr condition) {
  return make_compare(CompareOp::Distinct, std::move(condition), make_boolean(value));
}

Expr conjunction_of(const Alternative& alternative) {
  std::vector<Expr> conjuncts;
  std::ranges::transform(alternative.comparisons, std::back_inserter(conjuncts),
                         &Comparison::expression);
  return make_and(std::move(conjuncts));
}

bool is_ever_true(const Vector& flags) {
  Array<Row> rows(flags.size());
  return select_true(flags, rows.data()) > 0;
}

template <class ColumnAt>
std::vector<PatternRows> split_side(const JoinLayout& layout, const SideLayout& side,
                                    ColumnId Comparison::* operand, size_t size,
                                    const ColumnAt& column_at, const AccountPtr& account) {
  std::vector<Vector> operands;
  for (const Comparison& member : layout.members) {
    operands.push_back(column_at(side.position_of(member.*operand)));
  }
  const Vector* eligible = side.eligible ? &column_at(side.position_of(*side.eligible)) : nullptr;
  return split_by_null_pattern(operands, eligible, size, account);
}

}  // namespace

JoinTable::JoinTable(JoinLayout layout, BuildRows rows, const QueryContext& context)
    : layout_(std::move(layout)), rows_(std::move(rows)), context_(context) {
  const auto column_at = [&](size_t position) -> const Vector& { return rows_.column(position); };
  build_parts_ = split_side(layout_, layout_.build, &Comparison::build, rows_.size(), column_at,
                            context.memory);
  if (preserves_unmatched(layout_.kind, layout_.build.side) ||
      !outputs_side(layout_.kind, layout_.probe.side)) {
    build_verdicts_.emplace(rows_.size(), context.memory);
  }
}

std::vector<PatternRows> JoinTable::split_probe_rows(const Batch& probe) const {
  const auto column_at = [&](size_t position) -> const Vector& { return probe.columns[position]; };
  return split_side(layout_, layout_.probe, &Comparison::probe, probe.size, column_at, nullptr);
}

bool JoinTable::has_failures(const Batch& probe) const {
  return std::ranges::any_of(layout_.alternatives, [&](const Alternative& alternative) {
    const auto& failure = alternative.failure;
    return failure && failure->side == layout_.probe.side &&
           is_ever_true(probe.columns[layout_.probe.position_of(failure->flag)]);
  });
}

const std::vector<const Search*>& JoinTable::searches(ProbeShape shape) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = searches_by_shape_.find(shape); known != searches_by_shape_.end()) {
    return known->second;
  }
  std::vector<const Search*> searches;
  for (size_t part = 0; part < build_parts_.size(); ++part) {
    for (size_t alternative = 0; alternative < layout_.alternatives.size(); ++alternative) {
      if (!is_needed(layout_.alternatives[alternative], shape)) {
        continue;
      }
      for (const SearchKey& key : plan_searches(shape.nulls, part, alternative)) {
        searches.push_back(&find_or_make(key));
      }
    }
  }
  return searches_by_shape_[shape] = std::move(searches);
}

bool JoinTable::is_needed(const Alternative& alternative, ProbeShape shape) const {
  const auto& failure = alternative.failure;
  if (!failure) {
    return true;
  }
  return failure->side == layout_.probe.side
             ? shape.has_failures
             : is_ever_true(rows_.column(layout_.build.position_of(failure->flag)));
}

std::vector<JoinTable::SearchKey> JoinTable::plan_searches(NullPattern probe_pattern,
                                                           size_t build_part,
                                                           size_t alternative) const {
  const auto all = static_cast<NullPattern>((UInt128{1} << layout_.members.size()) - 1);
  const NullPattern known = all & ~(probe_pattern | build_parts_[build_part].pattern());
  const SearchKey not_false{build_part, alternative, known, Membership::RestUnknown};
  if (known != all) {
    const size_t budget = max_indexes_per_row * layout_.alternatives.size() * rows_.size();
    if (indexed_rows_ <= budget || known == 0 || searches_.contains(not_false)) {
      return {not_false};
    }
    return {{build_part, alternative, known & -known, Membership::RestTested}};
  }
  const SearchKey all_true{build_part, alternative, all, Membership::AllTrue};
  if (layout_.residual_members.empty()) {
    return {all_true};
  }
  if (!has_mark(layout_.kind)) {
    return {not_false};
  }
  return {all_true, not_false};
}

const Search& JoinTable::find_or_make(const SearchKey& key) {
  if (const auto known = searches_.find(key); known != searches_.end()) {
    return known->second;
  }
  const RowSet rows = build_parts_[key.build_part].rows();
  indexed_rows_ += rows.size();
  return searches_.try_emplace(key, layout_, rows_, rows, criteria_of(key), context_).first->second;
}

Criteria JoinTable::criteria_of(const SearchKey& key) const {
  Criteria criteria{layout_.comparisons};
  std::ranges::copy(layout_.alternatives[key.alternative].comparisons,
                    std::back_inserter(criteria.comparisons));
  if (outputs_pairs(layout_.kind)) {
    // A pair belongs to the first alternative that is true of it.
    for (size_t earlier = 0; earlier < key.alternative; ++earlier) {
      criteria.residual.push_back(is_not(true, conjunction_of(layout_.alternatives[earlier])));
    }
  }
  std::ranges::copy(layout_.residual, std::back_inserter(criteria.residual));

  for (size_t i = 0; i < layout_.members.size(); ++i) {
    if (((key.indexed_members >> i) & 1U) != 0) {
      criteria.comparisons.push_back(layout_.members[i]);
    } else if (key.membership == Membership::RestTested) {
      criteria.residual.push_back(is_not(false, layout_.members[i].expression()));
    }
  }
  const bool proves_true = key.membership == Membership::AllTrue;
  for (const Expr& member : layout_.residual_members) {
    criteria.residual.push_back(proves_true ? member : is_not(false, member));
  }
  // NOT IN rejects a row for an unknown as for a true, and then need look no further.
  criteria.verdict = proves_true || !has_mark(layout_.kind) ? Verdict::True : Verdict::Unknown;
  return criteria;
}

}  // namespace trawl::join
