#include "exec/limit.h"

#include <algorithm>

#include "exec/morsel_source.h"
#include "exec/ordered_reader.h"
#include "exec/profile.h"

namespace trawl {
namespace {

class LimitReader {
 public:
  LimitReader(Stream input, const plan::Limit& limit, const QueryContext& context)
      : to_skip_(limit.offset), to_give_(limit.count.value_or(UINT64_MAX)) {
    const bool is_bounded = to_give_ < UINT64_MAX - to_skip_;
    input_.emplace(std::move(input), context,
                   is_bounded ? std::optional(to_skip_ + to_give_) : std::nullopt);
  }

  std::optional<Batch> next() {
    std::optional<Batch> batch = input_ ? input_->next() : std::nullopt;
    if (!batch) {
      return std::nullopt;
    }
    const size_t skipped = std::min<uint64_t>(to_skip_, batch->size);
    const size_t given = std::min<uint64_t>(to_give_, batch->size - skipped);
    to_skip_ -= skipped;
    to_give_ -= given;
    if (to_give_ == 0) {
      input_.reset();
    }
    return given == 0 ? Batch{} : batch->slice(skipped, given);
  }

 private:
  std::optional<OrderedReader> input_;
  uint64_t to_skip_;
  uint64_t to_give_;
};

}  // namespace

Stream lower_limit(const Plan& plan, const Demand& demand, Lowering& lowering) {
  const plan::Limit& limit = *plan.as<plan::Limit>();
  if (limit.count == 0) {
    return {ids_of(demanded_columns(plan, demand))};
  }
  // No filter goes below: a row that it dropped would let in another.
  Stream input = lowering.lower(plan.input(), {demand.columns});
  std::vector<ColumnId> layout = input.layout;
  auto reader = std::make_shared<LimitReader>(std::move(input), limit, lowering.context());
  auto source = make_morsel_source(
      1, [reader](size_t) -> MorselReader { return [reader] { return reader->next(); }; });

  Stream stream = Stream::from(std::move(source), std::move(layout));
  if (lowering.is_profiled()) {
    stream.pipelines.front().source_profile = &lowering.profile()->unreported();
  }
  return stream;
}

}  // namespace trawl
