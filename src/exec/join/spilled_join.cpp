// Both sides go to disk, and the join becomes many joins that fit, each run by the in-memory
// operator.
//
// - With equalities, the sides are divided by hash, again and again if need be, until one side of
//   each pair of buckets fits. That side is built.
// - For IN and NOT IN the members serve as keys. A right row with a NULL in one goes with every
//   bucket, and a left one meets the whole right side.
// - Where that cannot help, as for one heavy key or no equality, the side whose rows the join
//   passes a verdict on is cut into parts. Each is built, and probed with all of the other side.

#include "exec/join/spilled_join.h"

#include <algorithm>
#include <array>
#include <deque>
#include <functional>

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

// Those to divide by. One that can fail is the last resort, since its guards give many rows the
// same key.
std::vector<JoinComparison> choose_keys(std::vector<JoinComparison> comparisons,
                                        const JoinStrategy& strategy) {
  std::erase_if(comparisons, std::not_fn(&JoinComparison::is_equality));
  const auto can_fail = [](const JoinComparison& key) { return key.expression().can_fail(); };
  if (!std::ranges::all_of(comparisons, can_fail)) {
    std::erase_if(comparisons, can_fail);
  }
  for (JoinComparison& key : comparisons) {
    key.left = guarded(key.left, strategy.left_filters);
    key.right = guarded(key.right, strategy.right_filters);
  }
  return comparisons;
}

}  // namespace

class JoinDivider {
 public:
  JoinDivider(const Plan& plan, const Demand& demand, const SideLayout& build, Lowering& lowering)
      : plan_(plan),
        join_(*plan.as<plan::Join>()),
        lowering_(lowering),
        space_(*lowering.spill_space()) {
    for (const JoinSide side : sides) {
      ColumnSet used = columns_named_by(plan);
      if (outputs_side(join_.kind, side)) {
        used.insert(demand.columns);
      }
      columns_[side] = demanded_columns(input_of(side), {used});
    }
    const JoinStrategy strategy =
        choose_join_strategy(join_, plan.input(0).column_set(), plan.input(1).column_set());
    keys_ = choose_keys(strategy.keys, strategy);
    if (keys_.empty()) {
      keys_ = choose_keys(strategy.members, strategy);
      nulls_ = Partitioner::Nulls::Apart;
    }
    ExprList values;
    build_rows_ = make_partitioner(build.side, 0, Partitioner::most_buckets, values);
    for (const Expr& value : values.values()) {
      const auto found = std::ranges::find(build.values, value);
      check(found != build.values.end(), "a join's build side has what it needs to spill");
      build_positions_.push_back(static_cast<size_t>(found - build.values.begin()));
    }
  }

  // Thread-safe.
  void add_build_rows(std::vector<Collector::Chunk> chunks, const QueryContext& context) {
    for (Collector::Chunk& chunk : chunks) {
      std::vector<Vector> columns;
      for (const size_t position : build_positions_) {
        columns.push_back(chunk.rows.columns[position]);
      }
      chunk.rows.columns = std::move(columns);
    }
    build_rows_->overflow()(std::move(chunks), context);
  }

  // Plans whose rows together are the join's.
  std::deque<Plan> divide() && {
    const JoinSide probe = opposite(join_.build_side);
    Both<Buckets> buckets;
    buckets[join_.build_side] = buckets_of(*build_rows_);
    buckets[probe] = partition(probe, input_of(probe), 0, Partitioner::most_buckets);
    add_buckets(buckets.left, buckets.right, 0, SIZE_MAX);
    lowering_.note("spilled bytes", std::to_string(spilled_bytes_));
    lowering_.note("parts", std::to_string(parts_.size()));
    return std::move(parts_);
  }

 private:
  using Pair = Both<SpilledRows>;
  using Buckets = std::vector<SpilledRows>;

  const Plan& input_of(JoinSide side) const { return plan_.input(side == JoinSide::Left ? 0 : 1); }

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

  // Sets `values` to what its rows must hold.
  std::unique_ptr<Partitioner> make_partitioner(JoinSide side, unsigned level, size_t bucket_count,
                                                ExprList& values) const {
    values = ExprList(references_to(columns_[side]));
    std::vector<size_t> keys;
    for (const JoinComparison& key : keys_) {
      keys.push_back(values.add(key.operand(side)));
    }
    return std::make_unique<Partitioner>(std::move(keys), columns_[side].size(), nulls_, level,
                                         bucket_count, space_);
  }

  Buckets buckets_of(const Partitioner& partitioner) {
    spilled_bytes_ += partitioner.spilled_bytes();
    return partitioner.buckets();
  }

  Buckets partition(JoinSide side, const Plan& input, unsigned level, size_t bucket_count) {
    ExprList values;
    const std::unique_ptr<Partitioner> partitioner =
        make_partitioner(side, level, bucket_count, values);
    // Only the join's own inputs are in the plan that is profiled.
    Progress progress(input);
    Lowering unprofiled(lowering_.context(), progress, nullptr, lowering_.spill_space());
    Lowering& lowering = level == 0 ? lowering_ : unprofiled;
    collect_or_overflow(lowering.lower_values(input, values.values()), lowering,
                        partitioner->overflow(), Overflowing::Always);
    return buckets_of(*partitioner);
  }

  // `whole` is the lesser weight of the rows.
  void divide(const Pair& rows, unsigned level, size_t whole) {
    const size_t count = std::min(Partitioner::most_buckets, 4 + (2 * (whole / part_weight_)));
    Both<Buckets> buckets;
    for (const JoinSide side : sides) {
      buckets[side] = partition(side, scan_of(side, rows[side]), level, count);
    }
    add_buckets(buckets.left, buckets.right, level, whole);
  }

  // `whole` is the lesser weight of the two sides, if that is known.
  void add_buckets(const Buckets& left, const Buckets& right, unsigned level, size_t whole) {
    // Small neighbours share a part.
    Pair group{{}, right.back()};
    SpilledRows all_right = right.back();
    for (size_t i = 0; i + 1 < right.size(); ++i) {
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
      divide(rows, level + 1, weight);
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
  std::unique_ptr<Partitioner> build_rows_;
  // Where its columns are in the batches of the build side.
  std::vector<size_t> build_positions_;
  std::deque<Plan> parts_;
  uint64_t spilled_bytes_ = 0;
};

SpilledJoin::SpilledJoin(const Plan& plan, const Demand& demand, const SideLayout& build,
                         Lowering& lowering)
    : plan_(plan), demand_(demand), build_(build), lowering_(lowering) {}

SpilledJoin::~SpilledJoin() = default;

JoinDivider& SpilledJoin::divider() {
  std::call_once(is_made_, [&] {
    divider_ = std::make_unique<JoinDivider>(plan_, demand_, build_, lowering_);
  });
  return *divider_;
}

Overflow SpilledJoin::overflow() {
  return [this](std::vector<Collector::Chunk> chunks, const QueryContext& context) {
    divider().add_build_rows(std::move(chunks), context);
  };
}

Stream SpilledJoin::lower() {
  const std::vector<Column> columns = demanded_columns(plan_, demand_);
  // A part's plan lives until the next one is lowered.
  auto next = [parts = std::move(divider()).divide(), running = Plan(),
               values = references_to(columns)](Lowering& own) mutable -> std::optional<Stream> {
    if (parts.empty()) {
      return std::nullopt;
    }
    running = std::move(parts.front());
    parts.pop_front();
    return own.lower_values(running, values);
  };
  return run_in_turn(std::move(next), ids_of(columns), lowering_.context());
}

}  // namespace trawl::join
