#include "bind/hints.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/names.h"
#include "bind/hint_text.h"

namespace trawl::binding {
namespace {

class HintPlacer {
 public:
  HintPlacer(std::span<const FromTable> tables, std::vector<Hint>& hints) : hints_(hints) {
    for (const FromTable& table : tables) {
      named_.emplace(fold_name(table.name), &tables_[table.plan.identity()]);
    }
  }

  void add(WrittenHint written) {
    if (written.hint.objection.empty()) {
      written.hint.objection = objection_to(written);
    }
    if (written.hint.objection.empty()) {
      accept(written, static_cast<HintId>(hints_.size()));
    }
    hints_.push_back(std::move(written.hint));
  }

  Plan place(const Plan& from) const { return mark(from).plan; }

 private:
  struct Marked {
    Plan plan;
    size_t table_count = 0;
    // Set where it is one table.
    InputHints hints;
  };

  static bool is_about_order(const Hint& hint) {
    return hint.kind == HintKind::Leading || hint.kind == HintKind::Ordered;
  }

  InputHints& hints_of(const std::string& table) const {
    return *named_.find(fold_name(table))->second;
  }

  std::string objection_to(const WrittenHint& written) const {
    std::set<std::string> seen;
    for (const std::string& table : written.tables) {
      const std::string key = fold_name(table);
      if (named_.count(key) != 1) {
        return fmt::format("FROM has {} table \"{}\"",
                           named_.contains(key) ? "more than one" : "no", table);
      }
      if (!seen.insert(key).second) {
        return fmt::format("it names \"{}\" twice", table);
      }
    }
    if (tables_.size() < 2) {
      return "FROM has no join";
    }
    const std::optional<HintId> rival =
        is_about_order(written.hint) ? order_ : hints_of(written.tables[0]).distribution;
    return rival ? "it conflicts with " + hints_[static_cast<size_t>(*rival)].text : "";
  }

  void accept(const WrittenHint& written, HintId id) {
    if (!is_about_order(written.hint)) {
      hints_of(written.tables[0]).distribution = id;
      return;
    }
    order_ = id;
    keeps_written_order_ = written.hint.kind == HintKind::Ordered;
    for (uint32_t place = 0; place < written.tables.size(); ++place) {
      InputHints& table = hints_of(written.tables[place]);
      table.leading = id;
      table.place = place;
    }
  }

  Marked mark(const Plan& plan) const {
    if (const auto table = tables_.find(plan.identity()); table != tables_.end()) {
      return {plan, 1, table->second};
    }
    Marked result;
    std::vector<Plan> inputs;
    // The joins of subqueries in ON have tables of this FROM on one side only.
    std::vector<InputHints> sides;
    for (const Plan& input : plan.inputs()) {
      const Marked below = mark(input);
      inputs.push_back(below.plan);
      result.table_count += below.table_count;
      if (below.table_count > 0) {
        sides.push_back(below.hints);
      }
    }
    plan::Node node = plan.node();
    auto* dependent = std::get_if<plan::DependentJoin>(&node);
    plan::Join* join = dependent != nullptr ? &dependent->join : std::get_if<plan::Join>(&node);
    if (join != nullptr && sides.size() == 2) {
      join->hints = {keeps_written_order_ ? order_ : std::nullopt, sides[0], sides[1]};
    } else if (result.table_count == 1) {
      result.hints = sides[0];
    }
    result.plan = Plan(std::move(node), std::move(inputs));
    return result;
  }

  std::vector<Hint>& hints_;
  // By the identity of the table's plan.
  std::map<const void*, InputHints> tables_;
  std::multimap<std::string, InputHints*> named_;
  std::optional<HintId> order_;
  bool keeps_written_order_ = false;
};

}  // namespace

void apply_hints(std::string_view text, Block& block, std::vector<Hint>& hints) {
  if (text.empty()) {
    return;
  }
  HintPlacer placer(block.tables, hints);
  for (WrittenHint& written : parse_hints(text)) {
    placer.add(std::move(written));
  }
  block.input = placer.place(block.input);
}

}  // namespace trawl::binding
