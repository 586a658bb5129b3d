#include "exec/spill/in_turn.h"

#include "exec/morsel_source.h"
#include "exec/ordered_reader.h"
#include "exec/progress.h"

namespace trawl {
namespace {

class Turns {
 public:
  Turns(NextPart next_part, const QueryContext& context)
      : next_part_(std::move(next_part)), context_(context) {}

  std::optional<Batch> next() {
    while (true) {
      if (std::optional<Batch> batch = reader_ ? reader_->next() : std::nullopt) {
        return batch;
      }
      reader_.reset();
      context_.cancellation->check();
      Progress progress{Plan()};
      Lowering lowering(context_, progress, nullptr,
                        std::make_shared<SpillSpace>("", context_.memory));
      std::optional<Stream> part = next_part_(lowering);
      if (!part) {
        return std::nullopt;
      }
      reader_.emplace(std::move(*part), context_);
    }
  }

 private:
  NextPart next_part_;
  const QueryContext& context_;
  std::optional<OrderedReader> reader_;
};

}  // namespace

Stream run_in_turn(NextPart next_part, std::vector<ColumnId> layout, const QueryContext& context) {
  const auto turns = std::make_shared<Turns>(std::move(next_part), context);
  const auto open = [turns](size_t /*morsel*/) -> MorselReader {
    return [turns] { return turns->next(); };
  };
  return Stream::from(make_morsel_source(1, open), std::move(layout));
}

}  // namespace trawl
