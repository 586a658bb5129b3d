// Runs a round only when its rows are asked for, so that a LIMIT ends a recursion that would not.

#include "exec/recursion.h"

#include <algorithm>
#include <atomic>

#include "exec/aggregate/group_table.h"
#include "exec/collect.h"
#include "exec/morsel_source.h"
#include "exec/progress.h"

namespace trawl {
namespace {

class RecursionSource final : public BatchSource {
 public:
  RecursionSource(Plan plan, std::span<const Batch> first_rows, Lowering& lowering)
      : plan_(std::move(plan)),
        node_(*plan_.as<plan::Recursion>()),
        context_(lowering.context()),
        spill_space_(lowering.spill_space()),
        outer_rows_(lowering.shared_rows()) {
    if (node_.duplicates == plan::Duplicates::Remove) {
      std::vector<Type> types;
      std::ranges::transform(node_.columns, std::back_inserter(types), &Column::type);
      seen_ = make_group_table(types, 0, context_.memory);
    }
    begin_round(first_rows);
  }

  size_t max_cursors() const override { return 1; }
  std::unique_ptr<BatchCursor> open_cursor() override { return std::make_unique<Cursor>(*this); }
  Details details() const override { return {{"rounds", std::to_string(rounds_)}}; }

 private:
  class Cursor final : public BatchCursor {
   public:
    explicit Cursor(RecursionSource& source) : source_(source) {}

    std::optional<size_t> next_morsel() override {
      return source_.is_claimed_.exchange(true) ? std::nullopt : std::optional<size_t>(0);
    }
    std::optional<Batch> next_batch() override { return source_.next(); }

   private:
    RecursionSource& source_;
  };

  std::optional<Batch> next() {
    if (given_ == working_.size() && !working_.empty()) {
      begin_round(run_step());
    }
    return working_.empty() ? std::nullopt : std::optional(working_[given_++]);
  }

  std::vector<Batch> run_step() {
    context_.cancellation->check();
    Progress progress(plan_.input(1));
    Lowering lowering(context_, progress, nullptr, spill_space_);
    lowering.shared_rows() = outer_rows_;
    lowering.shared_rows()[node_.id] = {{}, [rows = std::move(working_), &context = context_] {
                                          return make_batch_source(rows, context);
                                        }};
    return collect(lowering.lower_values(plan_.input(1), node_.sources[1]), lowering);
  }

  void begin_round(std::span<const Batch> rows) {
    working_.clear();
    given_ = 0;
    ++rounds_;
    for (const Batch& all : rows) {
      for (size_t first = 0; first < all.size; first += context_.batch_size) {
        Batch batch = all.slice(first, std::min(context_.batch_size, all.size - first));
        batch = seen_ ? new_rows(batch) : batch;
        if (batch.size > 0) {
          working_.push_back(std::move(batch));
        }
      }
    }
  }

  Batch new_rows(const Batch& batch) {
    const size_t known = seen_->size();
    Array<GroupId> groups(batch.size);
    seen_->find_or_add(batch, groups.data());
    std::vector<bool> is_taken(seen_->size() - known);
    Array<Row> rows;
    for (Row row = 0; row < batch.size; ++row) {
      if (groups[row] >= known && !is_taken[groups[row] - known]) {
        is_taken[groups[row] - known] = true;
        rows.push_back(row);
      }
    }
    BatchBuilder charged(context_.memory);
    charged.append(batch, rows);
    return charged.finish();
  }

  Plan plan_;
  const plan::Recursion& node_;
  const QueryContext& context_;
  SpillSpacePtr spill_space_;
  std::unordered_map<SharedId, SharedRows> outer_rows_;
  // Null under UNION ALL.
  std::unique_ptr<GroupTable> seen_;
  std::vector<Batch> working_;
  size_t given_ = 0;
  size_t rounds_ = 0;
  std::atomic<bool> is_claimed_ = false;
};

}  // namespace

Stream lower_recursion(const Plan& plan, const Demand& /*demand*/, Lowering& lowering) {
  const plan::Recursion& node = *plan.as<plan::Recursion>();
  const std::vector<Batch> rows =
      collect(lowering.lower_values(plan.input(0), node.sources[0]), lowering);
  return Stream::from(std::make_shared<RecursionSource>(plan, rows, lowering),
                      ids_of(node.columns));
}

Stream lower_working_rows(const Plan& plan, const Demand& /*demand*/, Lowering& lowering) {
  const auto found = lowering.shared_rows().find(plan.as<plan::WorkingRows>()->id);
  check(found != lowering.shared_rows().end(), "working rows are read in their recursion's step");
  return Stream::from(found->second.read(), ids_of(plan.columns()));
}

}  // namespace trawl
