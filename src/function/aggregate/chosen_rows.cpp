#include "function/aggregate/chosen_rows.h"

#include "column/compare.h"

namespace trawl {
namespace {

// These two order the rows of flat vectors that are not NULL.
template <class T>
class ScalarKeys {
 public:
  explicit ScalarKeys(const Vector& keys) : values_(keys.values<T>()) {}

  bool is_less(Row row, const ScalarKeys& other, Row other_row) const {
    return sql_less(values_[row], other.values_[other_row]);
  }

 private:
  const T* values_;
};

class NestedKeys {
 public:
  explicit NestedKeys(const Vector& keys) : keys_(keys) {}

  bool is_less(Row row, const NestedKeys& other, Row other_row) const {
    return compare_rows(keys_, row, other.keys_, other_row) < 0;
  }

 private:
  const Vector& keys_;
};

// A batch's winners are copied once, at its end, and the rows that they displace are dropped when
// those outnumber the rest.
class ChosenRows final : public GroupwiseAccumulator {
 public:
  ChosenRows(Choice choice, Arguments arguments, const AccountPtr& account)
      : choice_(choice), account_(account), positions_(account) {
    for (const Argument& argument : arguments) {
      kept_.emplace_back(argument.type, account);
    }
  }

  void resize(size_t groups) override {
    positions_.resize(groups, none);
    if (groups == 0) {
      for (VectorBuilder& column : kept_) {
        column = VectorBuilder(column.type(), account_);
      }
    }
  }

  void update(Groups groups, Vectors arguments) override {
    // Until the batch ends, positions from here on stand for its rows.
    const auto batch_start = static_cast<Row>(kept_.front().size());
    Array<Row> winners;
    for (const GroupId group : choose(groups, arguments, batch_start)) {
      winners.push_back(positions_[group] - batch_start);
      positions_[group] = batch_start + static_cast<Row>(winners.size()) - 1;
    }
    for (size_t i = 0; i < kept_.size(); ++i) {
      kept_[i].append(arguments[i], winners);
    }
    if (kept_.front().size() > (2 * positions_.size()) + 64) {
      drop_displaced();
    }
  }

  std::vector<Vector> export_states(GroupId first, size_t count) const override {
    std::vector<Vector> states;
    for (const VectorBuilder& column : kept_) {
      states.push_back(copy_chosen(column, first, count));
    }
    return states;
  }

  void merge(Groups groups, Vectors states) override { update(groups, states); }

  Vector results(GroupId first, size_t count) const override {
    return copy_chosen(kept_.front(), first, count);
  }

 private:
  static constexpr Row none = UINT32_MAX;

  // Points groups at the rows of the batch that beat their own, and returns those groups.
  Array<GroupId> choose(Groups groups, Vectors input, Row batch_start) {
    if (input.back().type().is_nested()) {
      return choose_by<NestedKeys>(groups, input, batch_start);
    }
    return visit_scalar_type(input.back().type().physical(), [&]<class T>() {
      return choose_by<ScalarKeys<T>>(groups, input, batch_start);
    });
  }

  template <class Keys>
  Array<GroupId> choose_by(Groups groups, Vectors input, Row batch_start) {
    const Vector kept_results = kept_.front().view();
    const Vector kept_keys = kept_.back().view();
    const Keys keys(input.back());
    const Keys kept(kept_keys);
    const uint8_t* validity = input.back().validity();
    const Choice choice = choice_;
    const auto precedes = [choice](const Keys& a, Row a_row, const Keys& b, Row b_row) {
      return choice == Choice::Least ? a.is_less(a_row, b, b_row) : b.is_less(b_row, a, a_row);
    };
    const auto beats = [&](Row row, bool in_batch, Row position) {
      const Keys holder = in_batch ? keys : kept;
      const Row held = in_batch ? position - batch_start : position;
      if (precedes(keys, row, holder, held)) {
        return true;
      }
      return input.size() > 1 && !precedes(holder, held, keys, row) &&
             compare_rows(input.front(), row, in_batch ? input.front() : kept_results, held) < 0;
    };

    Array<GroupId> changed;
    for (Row row = 0; row < groups.size(); ++row) {
      if (validity != nullptr && validity[row] == 0) {
        continue;
      }
      Row& position = positions_[groups[row]];
      const bool in_batch = position != none && position >= batch_start;
      if (position == none || (choice != Choice::First && beats(row, in_batch, position))) {
        if (!in_batch) {
          changed.push_back(groups[row]);
        }
        position = batch_start + row;
      }
    }
    return changed;
  }

  Vector copy_chosen(const VectorBuilder& column, GroupId first, size_t count) const {
    const Vector kept = column.view();
    VectorBuilder result(column.type());
    Rows rest(positions_.data() + first, count);
    while (!rest.empty()) {
      const auto run = static_cast<size_t>(std::ranges::find(rest, none) - rest.begin());
      if (run == 0) {
        result.append_nulls();
      } else {
        result.append(kept, rest.first(run));
      }
      rest = rest.subspan(std::max<size_t>(run, 1));
    }
    return result.finish();
  }

  void drop_displaced() {
    Array<Row> live;
    for (Row& position : positions_) {
      if (position != none) {
        live.push_back(std::exchange(position, static_cast<Row>(live.size())));
      }
    }
    for (VectorBuilder& column : kept_) {
      const Vector all = column.finish();
      column.append(all, live);
    }
  }

  Choice choice_;
  AccountPtr account_;
  std::vector<VectorBuilder> kept_;  // by argument
  Array<Row> positions_;             // by group
};

}  // namespace

AccumulatorPtr make_chosen_rows(Choice choice, Arguments arguments, const AccountPtr& account) {
  return std::make_unique<ChosenRows>(choice, arguments, account);
}

}  // namespace trawl
