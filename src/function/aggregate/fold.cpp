// Aggregates whose state has the types of their arguments, so that merging is updating: min, max,
// arg_min, arg_max, any_value, and the boolean and bitwise ones.

#include "function/aggregate/aggregate_library.h"
#include "function/aggregate/chosen_rows.h"
#include "function/decimal.h"

namespace trawl {
namespace {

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

// Arguments of any types. The result has that of the first.
template <size_t count>
std::optional<Signature> resolve_any(Arguments arguments) {
  if (arguments.size() != count) {
    return std::nullopt;
  }
  std::vector<Type> types;
  for (const Argument& argument : arguments) {
    types.push_back(is_untyped(argument.type) ? TypeId::Text : argument.type);
  }
  return Signature{types, types.front()};
}

std::optional<Signature> resolve_integer(Arguments arguments) {
  return arguments.size() == 1 && arguments[0].type.is_integer() ? resolve_any<1>(arguments)
                                                                 : std::nullopt;
}

template <Choice choice>
AccumulatorPtr make_choice(const ResolvedCall& call, const QueryContext& context) {
  if (call.arguments.size() > 1 || call.result.is_nested()) {
    return make_chosen_rows(choice, call.arguments, context.memory);
  }
  return visit_scalar_type(call.result.physical(), [&]<class T>() -> AccumulatorPtr {
    if constexpr (std::is_same_v<T, StringView>) {
      return make_chosen_rows(choice, call.arguments, context.memory);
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
  library.add({"min", "min(x)", "The least value, of any type."}, resolve_any<1>,
              make_choice<Choice::Least>);
  library.add({"max", "max(x)", "The greatest value, of any type."}, resolve_any<1>,
              make_choice<Choice::Greatest>);
  library.add(
      {"arg_min min_by", "arg_min(value, key)",
       "The value in the row with the least key, or the least value of several such rows. Rows "
       "whose key is NULL are ignored, and the value may be NULL."},
      resolve_any<2>, make_choice<Choice::Least>);
  library.add(
      {"arg_max max_by", "arg_max(value, key)",
       "Likewise for the greatest key. Of several such rows, it too gives the least value."},
      resolve_any<2>, make_choice<Choice::Greatest>);
  library.add({"any_value", "any_value(x)", "One of the values that are not NULL."}, resolve_any<1>,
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
