#include "exec/join/verdict_probe.h"

#include <map>
#include <unordered_map>

#include "exec/join/lone_rows.h"
#include "exec/join/matcher.h"

namespace trawl::join {
namespace {

class VerdictProbe final : public OperatorState {
 public:
  explicit VerdictProbe(JoinTable& table) : table_(table) {}

  void push(Batch input) override {
    const std::vector<PatternRows> parts = table_.split_probe_rows(input);
    has_failures_ = table_.has_failures(input);
    if (SharedVerdicts* verdicts = table_.build_verdicts()) {
      for (const PatternRows& part : parts) {
        judge_build_rows(input, part, *verdicts);
      }
      return;
    }
    verdicts_.assign(input.size, Verdict::False);
    for (const PatternRows& part : parts) {
      judge_probe_rows(input, part);
    }
    output_ = output_lone_probe_rows(table_.layout(), input, verdicts_.first(input.size));
  }

  std::optional<Batch> pull() override { return std::exchange(output_, std::nullopt); }

 private:
  void judge_build_rows(const Batch& probe, const PatternRows& part, SharedVerdicts& verdicts) {
    for (const Search* search : searches(part.pattern())) {
      start(*search, probe, part.rows()).judge_build_rows(verdicts);
    }
  }

  void judge_probe_rows(const Batch& probe, const PatternRows& part) {
    bool is_first = true;
    for (const Search* search : searches(part.pattern())) {
      const RowSet rows =
          std::exchange(is_first, false) ? part.rows() : below(search->verdict(), part.rows());
      if (rows.size() > 0) {
        start(*search, probe, rows).judge_probe_rows(verdicts_.data());
      }
    }
  }

  // Those of `rows` that have not reached `verdict`. Valid until the next call.
  RowSet below(Verdict verdict, RowSet rows) {
    undecided_.resize(rows.size());
    size_t count = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      undecided_[count] = rows[i];
      count += verdicts_[rows[i]] < verdict ? 1 : 0;
    }
    return RowSet(undecided_.first(count));
  }

  const std::vector<const Search*>& searches(NullPattern pattern) {
    const ProbeShape shape{pattern, has_failures_};
    const std::vector<const Search*>*& known = searches_[shape];
    if (known == nullptr) {
      known = &table_.searches(shape);
    }
    return *known;
  }

  Matcher& start(const Search& search, const Batch& probe, RowSet rows) {
    table_.context().cancellation->check();
    if (matchers_.size() > max_matchers) {
      matchers_.clear();
    }
    Matcher& matcher =
        matchers_.try_emplace(&search, table_.layout(), table_.rows(), search, table_.context())
            .first->second;
    matcher.start(probe, rows);
    return matcher;
  }

  // Each holds a few batches' worth of memory, and wide rows have very many NULL patterns.
  static constexpr size_t max_matchers = 1024;

  JoinTable& table_;
  // Spares taking the table's lock for each batch.
  std::map<ProbeShape, const std::vector<const Search*>*> searches_;
  std::unordered_map<const Search*, Matcher> matchers_;
  bool has_failures_ = false;
  Array<Verdict> verdicts_;
  Array<Row> undecided_;
  std::optional<Batch> output_;
};

}  // namespace

std::unique_ptr<OperatorState> open_verdict_probe(JoinTable& table) {
  return std::make_unique<VerdictProbe>(table);
}

}  // namespace trawl::join
