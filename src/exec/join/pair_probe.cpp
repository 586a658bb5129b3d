#include "exec/join/pair_probe.h"

#include "base/error.h"
#include "exec/join/lone_rows.h"
#include "exec/join/matcher.h"
#include "plan/join_kind.h"

namespace trawl::join {
namespace {

[[noreturn]] void throw_second_row() {
  throw error(sqlstate::cardinality_violation,
              "more than one row returned by a subquery used as an expression")
      .with_hint("Aggregate the subquery's rows, or add ORDER BY .. LIMIT 1.");
}

class PairProbe final : public OperatorState {
 public:
  explicit PairProbe(JoinTable& table)
      : table_(table),
        layout_(table.layout()),
        pads_probe_rows_(preserves_unmatched(layout_.kind, layout_.probe.side)) {}

  void push(Batch input) override {
    probe_ = std::move(input);
    use_searches({.has_failures = table_.has_failures(*probe_)});
    if (pads_probe_rows_) {
      verdicts_.assign(probe_->size, Verdict::False);
    }
    const std::vector<PatternRows> eligible = table_.split_probe_rows(*probe_);
    present_ = eligible.empty() ? matchers_.size() : 0;
    for (Matcher& matcher : std::span(matchers_).subspan(present_)) {
      matcher.start(*probe_, eligible.front().rows());
    }
  }

  std::optional<Batch> pull() override {
    if (!probe_) {
      return std::nullopt;
    }
    for (; present_ < matchers_.size(); ++present_) {
      if (const std::optional<Pairs> pairs = matchers_[present_].next_pairs()) {
        record(*pairs);
        return pairs->probe.empty() ? Batch() : output(*pairs);
      }
    }
    const Batch probe = *std::exchange(probe_, std::nullopt);
    if (!pads_probe_rows_) {
      return std::nullopt;
    }
    return output_lone_probe_rows(layout_, probe, verdicts_.first(probe.size));
  }

 private:
  void use_searches(ProbeShape shape) {
    if (std::exchange(shape_, shape) == shape) {
      return;
    }
    matchers_.clear();
    for (const Search* search : table_.searches(shape)) {
      matchers_.emplace_back(layout_, table_.rows(), *search, table_.context());
    }
  }

  // A single join preserves its left side, so that side's verdicts also tell of a second match.
  void record(const Pairs& pairs) {
    const bool is_single = layout_.kind == JoinKind::Single;
    if (pads_probe_rows_) {
      for (const Row row : pairs.probe) {
        if (std::exchange(verdicts_[row], Verdict::True) == Verdict::True && is_single) {
          throw_second_row();
        }
      }
    }
    if (SharedVerdicts* verdicts = table_.build_verdicts()) {
      for (const Row row : pairs.build) {
        if (!is_single) {
          verdicts->raise(row, Verdict::True);
        } else if (!verdicts->claim(row)) {
          throw_second_row();
        }
      }
    }
  }

  Batch output(const Pairs& pairs) const {
    Batch batch{.size = pairs.probe.size()};
    batch.columns.reserve(layout_.output.size());
    const ProbeGather gather(pairs.probe, probe_->size);
    for (const size_t position : layout_.probe.outputs) {
      batch.columns.push_back(gather(probe_->columns[position]));
    }
    for (const size_t position : layout_.build.outputs) {
      batch.columns.push_back(table_.rows().gather(position, pairs.build));
    }
    return batch;
  }

  JoinTable& table_;
  const JoinLayout& layout_;
  bool pads_probe_rows_;
  std::optional<ProbeShape> shape_;
  std::vector<Matcher> matchers_;

  std::optional<Batch> probe_;
  size_t present_ = 0;
  Array<Verdict> verdicts_;
};

}  // namespace

std::unique_ptr<OperatorState> open_pair_probe(JoinTable& table) {
  return std::make_unique<PairProbe>(table);
}

}  // namespace trawl::join
