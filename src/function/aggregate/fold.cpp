// Aggregates whose state is one value of the argument's type, so that merging is updating:
// min, max, any_value, and the boolean and bitwise ones.

#include "column/compare.h"
#include "function/aggregate/aggregate_library.h"
#include "function/decimal.h"

namespace trawl {
namespace {

enum class Choice : uint8_t { Least, Greatest, First };

template <Choice choice>
struct Choose {
  template <class T>
  T operator()(T kept, T next) const {
    if constexpr (choice == Choice::First) {
      return kept;
    } else {
      return (choice == Choice::Least ? sql_less(next, kept) : sql_less(kept, next)) ? next : kept;
    }
  }
};

// For values of a fixed size. Combining a value with itself gives that value.
template <class T, class Combine>
class Fold final : public Accumulator {
 public:
  Fold(Type type, const AccountPtr& account)
      : type_(std::move(type)), states_(account), seen_(account) {}

  void resize(size_t groups) override {
    states_.resize(groups, T{});
    seen_.resize(groups, 0);
  }

  void update(Groups groups, Vectors arguments) override {
    const T* values = arguments[0].values<T>();
    T* states = states_.data();
    uint8_t* seen = seen_.data();
    for_each_valid(arguments[0], groups.size(), [=](size_t row) {
      const GroupId group = groups[row];
      const T combined = Combine()(states[group], values[row]);
      states[group] = seen[group] != 0 ? combined : values[row];
      seen[group] = 1;
    });
  }

  void update_one(GroupId group, Vectors arguments, size_t size) override {
    const T* values = arguments[0].values<T>();
    for (size_t row = 0; row < size && seen_[group] == 0; ++row) {
      states_[group] = values[row];
      seen_[group] = arguments[0].is_null(row) ? 0 : 1;
    }
    T state = states_[group];
    for_each_valid(arguments[0], size, [&](size_t row) { state = Combine()(state, values[row]); });
    states_[group] = state;
  }

  std::vector<Vector> export_states(GroupId first, size_t count) const override {
    return {results(first, count)};
  }

  void merge(Groups groups, Vectors states) override { update(groups, states); }

  Vector results(GroupId first, size_t count) const override {
    Vector result = copy_states(type_, states_, first, count);
    nullify_empty(result, seen_, first);
    return result;
  }

 private:
  Type type_;
  Array<T> states_;
  Array<uint8_t> seen_;
};

// For strings and nested values. A batch's winners are copied once, at its end, and the values
// that they displace are dropped when those outnumber the rest.
class ChosenRows final : public GroupwiseAccumulator {
 public:
  ChosenRows(const Type& type, Choice choice, const AccountPtr& account)
      : choice_(choice), account_(account), kept_(type, account), positions_(account) {}

  void resize(size_t groups) override {
    positions_.resize(groups, none);
    if (groups == 0) {
      kept_ = VectorBuilder(kept_.type(), account_);
    }
  }

  void update(Groups groups, Vectors arguments) override {
    const Vector& input = arguments[0];
    const Vector kept = kept_.view();
    // Until the batch ends, positions from here on stand for its rows.
    const auto batch_start = static_cast<Row>(kept.size());
    Array<GroupId> changed;
    for_each_valid(input, groups.size(), [&](size_t row) {
      Row& position = positions_[groups[row]];
      const bool in_batch = position != none && position >= batch_start;
      if (position == none || (in_batch ? beats(input, row, input, position - batch_start)
                                        : beats(input, row, kept, position))) {
        if (!in_batch) {
          changed.push_back(groups[row]);
        }
        position = batch_start + static_cast<Row>(row);
      }
    });
    Array<Row> winners;
    for (const GroupId group : changed) {
      winners.push_back(positions_[group] - batch_start);
      positions_[group] = batch_start + static_cast<Row>(winners.size()) - 1;
    }
    kept_.append(input, winners);
    if (kept_.size() > (2 * positions_.size()) + 64) {
      drop_displaced();
    }
  }

  std::vector<Vector> export_states(GroupId first, size_t count) const override {
    return {results(first, count)};
  }

  void merge(Groups groups, Vectors states) override { update(groups, states); }

  Vector results(GroupId first, size_t count) const override {
    const Vector kept = kept_.view();
    VectorBuilder result(kept_.type());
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

 private:
  static constexpr Row none = UINT32_MAX;

  bool beats(const Vector& input, size_t row, const Vector& holder, size_t position) const {
    if (choice_ == Choice::First) {
      return false;
    }
    if (input.type().physical() == PhysicalType::String) {
      const StringView& next = input.values<StringView>()[row];
      const StringView& held = holder.values<StringView>()[position];
      return choice_ == Choice::Least ? next < held : held < next;
    }
    const int order = compare_rows(input, row, holder, position);
    return choice_ == Choice::Least ? order < 0 : order > 0;
  }

  void drop_displaced() {
    Array<Row> live;
    for (Row& position : positions_) {
      if (position != none) {
        live.push_back(std::exchange(position, static_cast<Row>(live.size())));
      }
    }
    const Vector all = kept_.finish();
    kept_.append(all, live);
  }

  Choice choice_;
  AccountPtr account_;
  VectorBuilder kept_;
  Array<Row> positions_;
};

std::optional<Signature> resolve_any(Arguments arguments) {
  if (arguments.size() != 1) {
    return std::nullopt;
  }
  const Type type = is_untyped(arguments[0].type) ? TypeId::Text : arguments[0].type;
  return Signature{{type}, type};
}

std::optional<Signature> resolve_integer(Arguments arguments) {
  return arguments.size() == 1 && arguments[0].type.is_integer() ? resolve_any(arguments)
                                                                 : std::nullopt;
}

template <Choice choice>
AccumulatorPtr make_choice(const ResolvedCall& call, const QueryContext& context) {
  const auto chosen_rows = [&] {
    return std::make_unique<ChosenRows>(call.result, choice, context.memory);
  };
  if (call.result.is_nested()) {
    return chosen_rows();
  }
  return visit_scalar_type(call.result.physical(), [&]<class T>() -> AccumulatorPtr {
    if constexpr (std::is_same_v<T, StringView>) {
      return chosen_rows();
    } else {
      return std::make_unique<Fold<T, Choose<choice>>>(call.result, context.memory);
    }
  });
}

template <class Combine>
AccumulatorPtr make_bitwise(const ResolvedCall& call, const QueryContext& context) {
  return visit_integer_type(call.result, [&]<class T>() -> AccumulatorPtr {
    return std::make_unique<Fold<T, Combine>>(call.result, context.memory);
  });
}

}  // namespace

void add_folds(AggregateLibrary& library) {
  const Resolver boolean = fixed_signature({TypeId::Boolean}, TypeId::Boolean);
  library.add({"min", "min(x)", "The least value, of any type."}, resolve_any,
              make_choice<Choice::Least>);
  library.add({"max", "max(x)", "The greatest value, of any type."}, resolve_any,
              make_choice<Choice::Greatest>);
  library.add({"any_value", "any_value(x)", "One of the values that are not NULL."}, resolve_any,
              make_choice<Choice::First>);
  library.add({"bool_and every", "bool_and(boolean)", "Whether all values are true."}, boolean,
              make_choice<Choice::Least>);
  library.add({"bool_or", "bool_or(boolean)", "Whether any value is true."}, boolean,
              make_choice<Choice::Greatest>);
  library.add({"bit_and", "bit_and(integer)", "The bitwise AND of the values."}, resolve_integer,
              make_bitwise<std::bit_and<>>);
  library.add({"bit_or", "bit_or(integer)", "The bitwise OR of the values."}, resolve_integer,
              make_bitwise<std::bit_or<>>);
}

}  // namespace trawl
