// Both sides go to disk, and the join becomes many joins that fit, each run by the in-memory
// operator.
//
// - With equalities, the sides are divided by hash, again and again if need be, until one side of
// each
//   pair of buckets fits. That side is built.
// - For IN and NOT IN the members serve as keys. A right row with a NULL in one goes with every
//   bucket, and a left one meets the whole right side.
// - Where that cannot help, as for one heavy key or no equality, the side whose rows the join
// passes
//   a verdict on is cut into parts. Each is built, and probed with all of the other side.

#include "exec/join/spilled_join.h"

#include <algorithm>
#include <array>
#include <deque>

#include "exec/expr_list.h"
#include "exec/progress.h"
#include "exec/spill/in_turn.h"
#include "exec/spill/spilled_rows.h"
#include "plan/join_kind.h"
#include "plan/join_strategy.h"

namespace trawl::join {
namespace {

constexpr unsigned most_levels = 4;
constexpr std::array sides{JoinSide::Left, JoinSide::Right};

// Something of each side.
template <class T>
struct Both {
  T left;
  T right;

  T& operator[](JoinSide side) { return side == JoinSide::Left ? left : right; }
  const T& operator[](JoinSide side) const { return side == JoinSide::Left ? left : right; }
};

// Its scans have no filters, and may ignore those of run time.
class SpilledTable final : public TableSource {
 public:
  SpilledTable(SpilledRows rows, std::span<const Column> columns) : rows_(std::move(rows)) {
    for (const Column& column : columns) {
      schema_.fields.push_back({column.name, column.type});
    }
  }

  std::string describe() const override { return "spilled rows"; }
  const Schema& schema() const override { return schema_; }
  std::optional<double> estimated_rows() const override { return std::nullopt; }
  ColumnStatistics statistics(size_t /*field*/) const override { return {}; }

  std::unique_ptr<BatchSource> scan(ScanRequest request,
                                    const QueryContext& context) const override {
    std::vector<size_t> fields;
    for (const auto& [id, field] : std::span(request.columns).first(request.output_count)) {
      fields.push_back(field);
    }
    return std::make_unique<Selection>(rows_.read(context), std::move(fields));
  }

 private:
  struct Selection final : BatchSource {
    struct Cursor final : BatchCursor {
      Cursor(std::unique_ptr<BatchCursor> rows, std::span<const size_t> fields)
          : rows(std::move(rows)), fields(fields) {}

      std::optional<size_t> next_morsel() override { return rows->next_morsel(); }
      std::optional<Batch> next_batch() override {
        const std::optional<Batch> all = rows->next_batch();
        if (!all) {
          return std::nullopt;
        }
        Batch chosen{.size = all->size};
        for (const size_t field : fields) {
          chosen.columns.push_back(all->columns[field]);
        }
        return chosen;
      }

      std::unique_ptr<BatchCursor> rows;
      std::span<const size_t> fields;
    };

    Selection(std::shared_ptr<BatchSource> rows, std::vector<size_t> fields)
        : rows(std::move(rows)), fields(std::move(fields)) {}

    size_t max_cursors() const override { return rows->max_cursors(); }
    std::unique_ptr<BatchCursor> open_cursor() override {
      return std::make_unique<Cursor>(rows->open_cursor(), fields);
    }

    std::shared_ptr<BatchSource> rows;
    std::vector<size_t> fields;
  };

  SpilledRows rows_;
  Schema schema_;
};

// A key is computed for every row, without its guards.
std::vector<JoinComparison> harmless_equalities(std::vector<JoinComparison> comparisons) {
  std::erase_if(comparisons, [](const JoinComparison& comparison) {
    const Expr whole = comparison.expression();
    return !comparison.is_equality() || whole.can_fail() || whole.is_volatile();
  });
  return comparisons;
}

class JoinDivider {
 public:
  JoinDivider(const Plan& plan, const Demand& demand, Lowering& lowering)
      : plan_(plan),
        join_(*plan.as<plan::Join>()),
        lowering_(lowering),
        space_(*lowering.spill_space()) {
    ColumnSet used = demand.columns;
    for_each_expression(plan, [&](const Expr& value) { used.insert(referenced_columns(value)); });
    columns_ = {demanded_columns(plan.input(0), {used}), demanded_columns(plan.input(1), {used})};
    const JoinStrategy strategy =
        choose_join_strategy(join_, plan.input(0).column_set(), plan.input(1).column_set());
    keys_ = harmless_equalities(strategy.keys);
    if (keys_.empty()) {
      keys_ = harmless_equalities(strategy.members);
      nulls_ = Partitioner::Nulls::Apart;
    }
  }

  // Plans whose rows together are the join's.
  std::deque<Plan> divide() && {
    divide({plan_.input(0), plan_.input(1)}, 0, SIZE_MAX);
    lowering_.note("spilled bytes", std::to_string(spilled_bytes_));
    lowering_.note("parts", std::to_string(parts_.size()));
    return std::move(parts_);
  }

 private:
  using Pair = Both<SpilledRows>;

  static size_t lesser_weight(const Pair& rows) {
    return std::min(rows.left.weight(), rows.right.weight());
  }

  Plan scan_of(JoinSide side, const SpilledRows& rows) const {
    plan::Scan scan{std::make_shared<SpilledTable>(rows, columns_[side])};
    for (const Column& column : columns_[side]) {
      scan.columns.push_back({column, scan.columns.size()});
    }
    return Plan(std::move(scan));
  }

  std::vector<SpilledRows> partition(JoinSide side, const Plan& input, unsigned level,
                                     size_t bucket_count) {
    ExprList values(references_to(columns_[side]));
    std::vector<size_t> keys;
    for (const JoinComparison& key : keys_) {
      keys.push_back(values.add(key.operand(side)));
    }
    Partitioner partitioner(std::move(keys), columns_[side].size(), nulls_, level, bucket_count,
                            space_);
    // Only the join's own inputs are in the plan that is profiled.
    Progress progress(input);
    Lowering unprofiled(lowering_.context(), progress, nullptr, lowering_.spill_space());
    Lowering& lowering = level == 0 ? lowering_ : unprofiled;
    collect_or_overflow(lowering.lower_values(input, values.values()), lowering,
                        partitioner.overflow(), Overflowing::Always);
    spilled_bytes_ += partitioner.spilled_bytes();
    return partitioner.buckets();
  }

  // `whole` is the lesser weight of the inputs, if that is known.
  void divide(const Both<Plan>& inputs, unsigned level, size_t whole) {
    const size_t count = std::min(Partitioner::most_buckets, 4 + (2 * (whole / part_weight_)));
    const std::vector<SpilledRows> left = partition(JoinSide::Left, inputs.left, level, count);
    const std::vector<SpilledRows> right = partition(JoinSide::Right, inputs.right, level, count);
    // Small neighbours share a part.
    Pair group{{}, right.back()};
    SpilledRows all_right = right.back();
    for (size_t i = 0; i < count; ++i) {
      all_right.add(right[i]);
      Pair larger = group;
      larger.left.add(left[i]);
      larger.right.add(right[i]);
      if (lesser_weight(larger) > part_weight_) {
        add(group, level, whole);
        larger = {left[i], right.back()};
        larger.right.add(right[i]);
      }
      group = std::move(larger);
    }
    add(group, level, whole);
    if (!left.back().empty()) {
      add({left.back(), all_right}, most_levels, whole);
    }
  }

  void add(const Pair& rows, unsigned level, size_t whole) {
    const auto is_decisive = [&](JoinSide side) {
      return rows[side].empty() &&
             (rows[opposite(side)].empty() || !preserves_unmatched(join_.kind, opposite(side)));
    };
    if (std::ranges::any_of(sides, is_decisive)) {
      return;
    }
    const size_t weight = lesser_weight(rows);
    const JoinSide lesser = rows.left.weight() == weight ? JoinSide::Left : JoinSide::Right;
    if (weight <= part_weight_) {
      parts_.push_back(part(join_.kind, rows, lesser));
    } else if (!keys_.empty() && level + 1 < most_levels && weight < whole / 2) {
      divide({scan_of(JoinSide::Left, rows.left), scan_of(JoinSide::Right, rows.right)}, level + 1,
             weight);
    } else if (join_.kind == JoinKind::Full) {
      cut(JoinKind::Left, rows, JoinSide::Left);
      cut(JoinKind::RightAnti, rows, JoinSide::Right);
    } else {
      const auto has_verdicts = [&](JoinSide side) {
        return preserves_unmatched(join_.kind, side) || !outputs_side(join_.kind, opposite(side));
      };
      const auto* judged = std::ranges::find_if(sides, has_verdicts);
      cut(join_.kind, rows, judged != sides.end() ? *judged : lesser);
    }
  }

  void cut(JoinKind kind, Pair rows, JoinSide side) {
    for (SpilledRows& piece : rows[side].split(part_weight_)) {
      rows[side] = std::move(piece);
      parts_.push_back(part(kind, rows, side));
    }
  }

  Plan part(JoinKind kind, const Pair& rows, JoinSide build_side) const {
    plan::Join join = join_;
    join.kind = kind;
    join.build_side = build_side;
    Plan joined(std::move(join),
                {scan_of(JoinSide::Left, rows.left), scan_of(JoinSide::Right, rows.right)});
    if (outputs_side(kind, JoinSide::Left) == outputs_side(join_.kind, JoinSide::Left)) {
      return joined;
    }
    std::vector<Assignment> padding;
    for (const Column& column : columns_.left) {
      padding.push_back({column, make_literal(Value::null(column.type))});
    }
    return make_extension(joined, std::move(padding));
  }

  const Plan& plan_;
  const plan::Join& join_;
  Lowering& lowering_;
  const SpillSpace& space_;
  // Only one side of a part is held, so it can be larger than a part that is sorted.
  size_t part_weight_ = std::max<size_t>(2 * space_.part_weight(), 1);
  Both<std::vector<Column>> columns_;
  std::vector<JoinComparison> keys_;
  Partitioner::Nulls nulls_ = Partitioner::Nulls::Hashed;
  std::deque<Plan> parts_;
  uint64_t spilled_bytes_ = 0;
};

}  // namespace

Stream lower_spilled(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const std::vector<Column> columns = demanded_columns(plan, demand);
  // A part's plan lives until the next one is lowered.
  auto next = [parts = JoinDivider(plan, demand, lowering).divide(), running = Plan(),
               values = references_to(columns)](Lowering& own) mutable -> std::optional<Stream> {
    if (parts.empty()) {
      return std::nullopt;
    }
    running = std::move(parts.front());
    parts.pop_front();
    return own.lower_values(running, values);
  };
  return run_in_turn(std::move(next), ids_of(columns), lowering.context());
}

}  // namespace trawl::join
