// Each thread keeps candidates, and cuts them back to the best k whenever it has twice as many.
// That is a heap's work at a constant cost per row, and in batches. The k-th row then bars all
// later rows that are no better, and its first key bars other threads' rows and the scan's too.

#include "exec/sort/top_k.h"

#include "column/selection.h"
#include "exec/batch_builder.h"
#include "exec/sort/best_first.h"
#include "exec/sort/radix_sort.h"
#include "exec/sort/sorted_rows.h"
#include "exec/sort/threshold.h"
#include "plan/plain_scan.h"

namespace trawl {
namespace {

constexpr size_t most_rows_set_aside = 1024;

// Adds a last column to its rows: their morsel's position, which breaks ties between threads, and
// within one as soon as its morsels come out of order.
class Candidates final : public Sink {
 public:
  Candidates(std::span<const SortColumn> keys, size_t count, Threshold& threshold,
             const QueryContext& context)
      : keys_(keys.begin(), keys.end()),
        count_(count),
        threshold_(threshold),
        context_(context),
        rows_(context.memory) {
    context_.threads = 1;
  }

  // A first batch with nothing to cut is set aside. It is often the only one, as from an index.
  void consume(Batch batch, MorselPosition position) override {
    if (std::exchange(is_unused_, false) && batch.size <= std::min(count_, most_rows_set_aside)) {
      first_.emplace(std::move(batch), position);
      return;
    }
    add_first();
    add(std::move(batch), position);
  }

  Batch finish() {
    add_first();
    return rows_.finish();
  }

  bool sorts_by_position() const { return sorts_by_position_; }

  // For the only thread. A batch that was set aside needs no positions.
  Batch finish_alone() {
    if (!first_) {
      return finish();
    }
    Batch& batch = first_->first;
    for (Vector& column : batch.columns) {
      if (!column.is_flat()) {
        column = column.flatten();
      }
    }
    return std::move(batch);
  }

 private:
  void add_first() {
    if (auto first = std::exchange(first_, std::nullopt)) {
      add(std::move(first->first), first->second);
    }
  }

  void add(Batch batch, MorselPosition position) {
    if (position < std::exchange(latest_position_, position) && !sorts_by_position_) {
      sorts_by_position_ = true;
      keys_.push_back({batch.columns.size()});
    }
    selected_.resize(batch.size);
    keep(batch, threshold_.select(batch.columns[keys_.front().position], selected_.data()));
    if (batch.size == 0) {
      return;
    }
    batch.columns.push_back(
        Vector::constant(Value::bigint(static_cast<int64_t>(position)), batch.size));
    if (last_) {
      keep(batch, select_before_last(batch));
    }
    if (batch.size == 0) {
      return;
    }
    if (batch.size / 2 > count_) {
      for (const SortColumn& key : keys_) {
        batch.columns[key.position] = batch.columns[key.position].flatten();
      }
      rows_.append(batch, sort_rows(batch, keys_, context_, count_));
    } else {
      rows_.append(batch);
    }
    if (rows_.size() / 2 >= count_ || (!last_ && rows_.size() >= count_ && is_small())) {
      cut_back();
    }
  }

  bool is_small() const { return count_ <= context_.batch_size; }

  void keep(Batch& batch, size_t selected) const {
    if (selected < batch.size) {
      batch = selected == 0 ? Batch{} : batch.take(selected_.first(selected));
    }
  }

  // A row that ties on every key came later, and so loses.
  size_t select_before_last(const Batch& batch) {
    Array<uint8_t> before;
    for (size_t i = keys_.size(); i-- > 0;) {
      const SortColumn& key = keys_[i];
      const Vector& values = batch.columns[key.position];
      const Vector bound = Vector::repeat(last_->columns[key.position], 0, batch.size);
      Array<uint8_t> marks = mark_before(values, bound, key.direction, key.nulls, Ties::Excluded);
      if (!before.empty()) {
        const Vector tied = compare(CompareOp::NotDistinct, values, bound);
        for (size_t row = 0; row < batch.size; ++row) {
          marks[row] |= tied.values<uint8_t>()[row] & before[row];
        }
      }
      before = std::move(marks);
    }
    return select_set(before.data(), batch.size, selected_.data());
  }

  void cut_back() {
    const Batch all = rows_.finish();
    const Array<Row> best = sort_rows(all, keys_, context_, count_);
    rows_.append(all, best);
    BatchBuilder last(context_.memory);
    last.append(all, Rows(best).last(1));
    last_ = last.finish();
    threshold_.tighten(last_->columns[keys_.front().position].value(0));
  }

  std::vector<SortColumn> keys_;
  bool sorts_by_position_ = false;
  MorselPosition latest_position_{};
  size_t count_;
  Threshold& threshold_;
  QueryContext context_;
  bool is_unused_ = true;
  std::optional<std::pair<Batch, MorselPosition>> first_;
  BatchBuilder rows_;
  // The k-th row at the latest cut.
  std::optional<Batch> last_;
  Array<Row> selected_;
};

}  // namespace

Stream lower_top_k(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const plan::TopK& top = *plan.as<plan::TopK>();
  const QueryContext& context = lowering.context();
  const std::vector<Column> columns = demanded_columns(plan, demand);
  if (top.count == 0) {
    return {ids_of(columns)};
  }
  const size_t count = top.offset + std::min(top.count, UINT64_MAX - top.offset);
  const std::vector<SortKey> order =
      top.keys.empty() ? std::vector<SortKey>{{make_boolean(true)}} : top.keys;
  ExprList values(references_to(columns));
  std::vector<SortColumn> keys = add_sort_keys(order, values);

  const auto threshold = std::make_shared<Threshold>(order.front().direction, order.front().nulls);
  // The filters from above stay there: a row that one dropped would let in another.
  std::vector<ColumnFilter> filters;
  if (const auto* column = order.front().value.as<expr::ColumnRef>()) {
    filters.push_back({column->id, is_plain_scan(plan.input())
                                       ? make_best_first_filter({threshold}, Drops::Rows)
                                       : threshold});
  }
  const auto sinks = lowering.drain(
      lowering.lower_values(plan.input(), values.values(), std::move(filters)),
      [&] { return std::make_unique<Candidates>(keys, count, *threshold, context); });

  std::vector<Batch> batches;
  for (const std::unique_ptr<Candidates>& sink : sinks) {
    if (Batch batch = sinks.size() == 1 ? sink->finish_alone() : sink->finish(); batch.size > 0) {
      batches.push_back(std::move(batch));
    }
  }
  if (batches.empty()) {
    return {ids_of(columns)};
  }
  if (sinks.size() > 1 || sinks.front()->sorts_by_position()) {
    keys.push_back({values.values().size()});
  }
  SortedRows sorted(std::move(batches), keys, context, count);
  return Stream::from(make_sorted_source(std::move(sorted), columns.size(), top.offset, context),
                      ids_of(columns));
}

}  // namespace trawl
