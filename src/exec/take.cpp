// Works in rounds. A round reads as many input rows as memory allows once they are widened, has
// the source fetch their distinct addresses in ascending order, and hands each row its own. So the
// order is the input's, and a page is read at most once per round. Most takes have one round.

#include "exec/take.h"

#include <algorithm>
#include <utility>

#include "exec/batch_builder.h"
#include "exec/concatenate.h"
#include "exec/expr_list.h"
#include "exec/ordered_reader.h"
#include "exec/sort/radix_sort.h"

namespace trawl {
namespace {

constexpr size_t most_round_bytes = size_t{256} << 20U;
constexpr size_t rounds_in_memory_limit = 8;

// The rows of a round, each with the place of its late columns.
struct Round {
  Batch input;
  Batch fetched;
  Array<Row> places;
  size_t emitted = 0;
};

class TakeSource final : public BatchSource {
 public:
  // The input's batches hold `kept_count` columns to pass on, and the address at `address`.
  TakeSource(Stream input, size_t kept_count, size_t address, std::vector<Type> types,
             std::unique_ptr<RowFetcher> fetcher, const QueryContext& context)
      : context_(context),
        input_(std::in_place, std::move(input), context),
        kept_count_(kept_count),
        address_(address),
        types_(std::move(types)),
        fetcher_(std::move(fetcher)) {}

  size_t max_cursors() const override { return 1; }
  std::unique_ptr<BatchCursor> open_cursor() override { return std::make_unique<Cursor>(*this); }
  Details details() const override { return fetcher_->details(); }

 private:
  class Cursor final : public BatchCursor {
   public:
    explicit Cursor(TakeSource& source) : source_(source) {}

    std::optional<size_t> next_morsel() override {
      return std::exchange(is_claimed_, true) ? std::nullopt : std::optional<size_t>(0);
    }
    std::optional<Batch> next_batch() override { return source_.next(); }

   private:
    TakeSource& source_;
    bool is_claimed_ = false;
  };

  std::optional<Batch> next() {
    if (round_.emitted == round_.input.size) {
      round_ = {};
      round_.input = read_input();
      if (round_.input.size == 0) {
        return std::nullopt;
      }
      fetch();
    }
    const size_t count = std::min(round_.input.size - round_.emitted, context_.batch_size);
    const Rows places = Rows(round_.places).subspan(round_.emitted, count);
    Batch batch = round_.input.slice(round_.emitted, count);
    batch.columns.resize(kept_count_);
    std::ranges::move(round_.fetched.take(places).columns, std::back_inserter(batch.columns));
    round_.emitted += count;
    return batch;
  }

  Batch read_input() {
    const auto budget = static_cast<double>(
        std::min(most_round_bytes, context_.memory->limit() / rounds_in_memory_limit));
    const double fetched_bytes = fetcher_->row_bytes();
    BatchBuilder rows(context_.memory);
    for (double room = budget; room > 0 && has_input();) {
      const auto size = static_cast<double>(unread_.size);
      const double row_bytes = fetched_bytes + (static_cast<double>(unread_.byte_size()) / size) +
                               sizeof(int64_t) + (2 * sizeof(Row));
      const auto count = static_cast<size_t>(std::min(size, (room / row_bytes) + 1));
      rows.append(unread_.slice(0, count));
      unread_ = unread_.slice(count, unread_.size - count);
      room -= static_cast<double>(count) * row_bytes;
    }
    return rows.finish();
  }

  bool has_input() {
    if (unread_.size == 0 && input_) {
      unread_ = input_->next().value_or(Batch{});
      if (unread_.size == 0) {
        input_.reset();
      }
    }
    return unread_.size > 0;
  }

  // NULL addresses sort last, and share a row of NULLs behind the fetched ones.
  void fetch() {
    const Vector& addresses = round_.input.columns[address_];
    const SortColumn key{address_, SortDirection::Ascending, NullOrder::Last};
    Array<int64_t> distinct(context_.memory);
    bool has_nulls = false;
    round_.places = Array<Row>(addresses.size(), context_.memory);
    for (const Row row : sort_rows(round_.input, std::span(&key, 1), context_)) {
      const int64_t address = addresses.values<int64_t>()[row];
      has_nulls = addresses.is_null(row);
      if (!has_nulls && (distinct.empty() || distinct[distinct.size() - 1] != address)) {
        distinct.push_back(address);
      }
      round_.places[row] = static_cast<Row>(distinct.size() - (has_nulls ? 0 : 1));
    }
    std::vector<Batch> parts = fetcher_->fetch(distinct);
    if (has_nulls) {
      Batch& padding = parts.emplace_back(Batch{.size = 1});
      for (const Type& type : types_) {
        padding.columns.push_back(Vector::nulls(type, 1).flatten());
      }
    }
    round_.fetched = concatenate(std::move(parts), context_);
  }

  const QueryContext& context_;
  std::optional<OrderedReader> input_;
  size_t kept_count_;
  size_t address_;
  std::vector<Type> types_;
  std::unique_ptr<RowFetcher> fetcher_;
  Batch unread_;
  Round round_;
};

}  // namespace

Stream lower_take(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const plan::Take& take = *plan.as<plan::Take>();
  const std::vector<Column> kept = demanded_columns(plan.input(), demand);
  std::vector<ColumnId> layout = ids_of(kept);
  std::vector<size_t> fields;
  std::vector<Type> types;
  for (const auto& [column, field] : take.columns) {
    if (demand.columns.contains(column.id)) {
      layout.push_back(column.id);
      fields.push_back(field);
      types.push_back(column.type);
    }
  }
  if (fields.empty()) {
    return lowering.lower(plan.input(), demand);
  }

  ExprList values(references_to(kept));
  const size_t address = values.add(take.address);
  Stream input = lowering.lower_values(plan.input(), values.values(), demand.filters);
  if (input.pipelines.empty()) {
    return {std::move(layout)};
  }
  std::unique_ptr<RowFetcher> fetcher = take.source->open_fetcher(fields, lowering.context());
  check(fetcher != nullptr, "a take's source has addresses");
  return Stream::from(
      std::make_shared<TakeSource>(std::move(input), kept.size(), address, std::move(types),
                                   std::move(fetcher), lowering.context()),
      std::move(layout));
}

}  // namespace trawl
