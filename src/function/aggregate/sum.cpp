// sum and avg. Sums of integers and decimals are exact: whether one overflows depends on its
// value alone, not on the order of the rows or on how threads shared them.

#include <array>
#include <cmath>

#include "column/selection.h"
#include "function/aggregate/aggregate_library.h"
#include "function/decimal.h"
#include "function/interval.h"

namespace trawl {
namespace {

// A group's tally is its number of values for avg, and for sum only whether it has any.
using Seen = uint8_t;
using Counter = int64_t;

template <class Tally>
constexpr bool is_average = std::is_same_v<Tally, Counter>;

template <class Tally>
constexpr TypeId tally_type = is_average<Tally> ? TypeId::Int64 : TypeId::Boolean;

void add_to_tally(Seen& seen, int64_t count) {
  seen |= static_cast<Seen>(count != 0);
}

void add_to_tally(Counter& counter, int64_t count) {
  counter += count;
}

int64_t count_valid(const Vector& vector, size_t size) {
  return static_cast<int64_t>(vector.validity() == nullptr ? size
                                                           : count_set(vector.validity(), size));
}

// A batch of small values is summed in 64 bits. `doubt` collects the bits that say otherwise.
struct SmallValues {
  static constexpr unsigned bits = 47;
  static constexpr size_t most_rows = size_t{1} << (63 - bits);

  template <class T>
  uint64_t take(T value) {
    const auto low = static_cast<uint64_t>(value);
    if constexpr (sizeof(T) > sizeof(int32_t)) {
      doubt |= (low + (uint64_t{1} << bits)) >> (bits + 1);
    }
    if constexpr (sizeof(T) > sizeof(int64_t)) {
      doubt |= static_cast<uint64_t>(static_cast<UInt128>(value) >> 64U) + (low >> 63U);
    }
    return low;
  }

  uint64_t doubt = 0;
};

template <class T, class Tally>
class ExactSum final : public Accumulator {
 public:
  ExactSum(const ResolvedCall& call, const AccountPtr& account)
      : result_(call.result),
        unit_(static_cast<long double>(powers_of_ten[call.arguments[0].type.scale()])),
        sums_(account),
        tallies_(account),
        carries_(account) {}

  void resize(size_t groups) override {
    sums_.resize(groups, 0);
    tallies_.resize(groups, 0);
    carries_.resize(carries_.empty() ? 0 : groups, 0);
  }

  void update(Groups groups, Vectors arguments) override {
    const T* values = arguments[0].values<T>();
    if (sums_.size() <= few_groups && arguments[0].validity() == nullptr &&
        try_update_few(groups, values)) {
      return;
    }
    Int128* sums = sums_.data();
    Tally* tallies = tallies_.data();
    for_each_valid(arguments[0], groups.size(), [&, sums, tallies, values, groups](size_t row) {
      const GroupId group = groups[row];
      add(sums, group, values[row]);
      tallies[group] = is_average<Tally> ? tallies[group] + 1 : 1;
    });
  }

  void update_one(GroupId group, Vectors arguments, size_t size) override {
    const T* values = arguments[0].values<T>();
    SmallValues small;
    uint64_t sum = 0;
    for_each_valid(arguments[0], size, [&](size_t row) { sum += small.take(values[row]); });
    if (small.doubt == 0 && size <= SmallValues::most_rows) {
      add(sums_.data(), group, static_cast<int64_t>(sum));
    } else {
      for_each_valid(arguments[0], size,
                     [&](size_t row) { add(sums_.data(), group, values[row]); });
    }
    add_to_tally(tallies_[group], count_valid(arguments[0], size));
  }

  std::vector<Vector> export_states(GroupId first, size_t count) const override {
    std::vector<Vector> states = {
        copy_states(Type::decimal(Type::max_precision, 0), sums_, first, count),
        copy_states(tally_type<Tally>, tallies_, first, count)};
    if constexpr (can_wrap) {
      states.push_back(carries_.empty() ? Vector::constant(Value::bigint(0), count).flatten()
                                        : copy_states(TypeId::Int64, carries_, first, count));
    }
    return states;
  }

  void merge(Groups groups, Vectors states) override {
    const auto* sums = states[0].values<Int128>();
    const auto* tallies = states[1].values<Tally>();
    for (size_t row = 0; row < groups.size(); ++row) {
      add(sums_.data(), groups[row], sums[row]);
      add_to_tally(tallies_[groups[row]], tallies[row]);
      if (can_wrap && states[2].values<int64_t>()[row] != 0) {
        carry(groups[row], states[2].values<int64_t>()[row]);
      }
    }
  }

  Vector results(GroupId first, size_t count) const override {
    Vector result = Vector::allocate(result_, count);
    if constexpr (is_average<Tally>) {
      for (size_t i = 0; i < count; ++i) {
        result.mutable_values<double>()[i] = average(first + i);
      }
    } else if (result_.id() == TypeId::Int64) {
      write_sums(first, count, result.mutable_values<int64_t>());
    } else {
      write_sums(first, count, result.mutable_values<Int128>());
    }
    nullify_empty(result, tallies_, first);
    return result;
  }

 private:
  static constexpr bool can_wrap = std::is_same_v<T, Int128>;

  void add(Int128* sums, GroupId group, Int128 value) {
    if constexpr (!can_wrap) {
      sums[group] += value;
    } else if (__builtin_add_overflow(sums[group], value, &sums[group])) [[unlikely]] {
      carry(group, value < 0 ? -1 : 1);
    }
  }

  [[gnu::cold]] void carry(GroupId group, int64_t amount) {
    carries_.resize(sums_.size(), 0);
    carries_[group] += amount;
  }

  int64_t carry_of(size_t group) const { return carries_.empty() ? 0 : carries_[group]; }

  // Changes nothing, and returns false, unless the values are small.
  bool try_update_few(Groups groups, const T* values) {
    // A sum and a count, added in one instruction.
    using Partial [[gnu::vector_size(16)]] = uint64_t;
    Partial partials[stripes][few_groups] = {};
    SmallValues small;
    size_t row = 0;
    for (; row + stripes <= groups.size(); row += stripes) {
#pragma GCC unroll 4
      for (size_t stripe = 0; stripe < stripes; ++stripe) {
        partials[stripe][groups[row + stripe]] += Partial{small.take(values[row + stripe]), 1};
      }
    }
    for (; row < groups.size(); ++row) {
      partials[0][groups[row]] += Partial{small.take(values[row]), 1};
    }
    if (small.doubt != 0 || groups.size() > SmallValues::most_rows) {
      return false;
    }
    for (const auto& stripe : partials) {
      for (GroupId group = 0; group < sums_.size(); ++group) {
        add(sums_.data(), group, static_cast<int64_t>(stripe[group][0]));
        add_to_tally(tallies_[group], static_cast<int64_t>(stripe[group][1]));
      }
    }
    return true;
  }

  double average(size_t group) const {
    const long double sum = static_cast<long double>(sums_[group]) +
                            (static_cast<long double>(carry_of(group)) * 0x1p128L);
    const auto count = static_cast<long double>(std::max<int64_t>(tallies_[group], 1));
    return static_cast<double>(sum / (count * unit_));
  }

  template <class Result>
  void write_sums(GroupId first, size_t count, Result* results) const {
    const auto [least, greatest] = result_.range();
    for (size_t i = 0; i < count; ++i) {
      const Int128 sum = sums_[first + i];
      if (sum < least || sum > greatest || carry_of(first + i) != 0) {
        throw_out_of_range(result_);
      }
      results[i] = static_cast<Result>(sum);
    }
  }

  Type result_;
  long double unit_;
  Array<Int128> sums_;
  Array<Tally> tallies_;
  // Multiples of 2^128 that belong to the sums. Empty until one wraps.
  Array<int64_t> carries_;
};

void add_to_sum(double& sum, double value) {
  const double before = sum;
  sum += value;
  if (std::isinf(sum) && !std::isinf(before) && !std::isinf(value)) [[unlikely]] {
    throw_out_of_range(TypeId::Float64);
  }
}

void add_to_sum(Interval& sum, Interval value) {
  sum = add_intervals(sum, value);
}

double divide_sum(double sum, double count) {
  return sum / count;
}

Interval divide_sum(Interval sum, double count) {
  return divide_interval(sum, count);
}

// For doubles and intervals, which are summed in their own type.
template <class T, class Tally>
class PlainSum final : public Accumulator {
 public:
  PlainSum(const ResolvedCall& call, const AccountPtr& account)
      : type_(call.result), sums_(account), tallies_(account) {}

  void resize(size_t groups) override {
    sums_.resize(groups, T{});
    tallies_.resize(groups, 0);
  }

  void update(Groups groups, Vectors arguments) override {
    const T* values = arguments[0].values<T>();
    T* sums = sums_.data();
    Tally* tallies = tallies_.data();
    for_each_valid(arguments[0], groups.size(), [=](size_t row) {
      const GroupId group = groups[row];
      add_to_sum(sums[group], values[row]);
      tallies[group] = is_average<Tally> ? tallies[group] + 1 : 1;
    });
  }

  void update_one(GroupId group, Vectors arguments, size_t size) override {
    const T* values = arguments[0].values<T>();
    T sum = sums_[group];
    for_each_valid(arguments[0], size, [&](size_t row) { add_to_sum(sum, values[row]); });
    sums_[group] = sum;
    add_to_tally(tallies_[group], count_valid(arguments[0], size));
  }

  std::vector<Vector> export_states(GroupId first, size_t count) const override {
    return {copy_states(type_, sums_, first, count),
            copy_states(tally_type<Tally>, tallies_, first, count)};
  }

  void merge(Groups groups, Vectors states) override {
    for (size_t row = 0; row < groups.size(); ++row) {
      add_to_sum(sums_[groups[row]], states[0].values<T>()[row]);
      add_to_tally(tallies_[groups[row]], states[1].values<Tally>()[row]);
    }
  }

  Vector results(GroupId first, size_t count) const override {
    Vector result = copy_states(type_, sums_, first, count);
    T* values = result.mutable_values<T>();
    for (size_t i = 0; is_average<Tally> && i < count; ++i) {
      values[i] = divide_sum(values[i], std::max(1.0, static_cast<double>(tallies_[first + i])));
    }
    nullify_empty(result, tallies_, first);
    return result;
  }

 private:
  Type type_;
  Array<T> sums_;
  Array<Tally> tallies_;
};

template <class Tally>
std::optional<Signature> resolve_sum(Arguments arguments) {
  if (arguments.size() != 1) {
    return std::nullopt;
  }
  const Type& type = arguments[0].type;
  if (type.id() == TypeId::Interval) {
    return Signature{{type}, type};
  }
  if (type.is_float() || is_untyped(type)) {
    return Signature{{TypeId::Float64}, TypeId::Float64};
  }
  if (!type.is_numeric()) {
    return std::nullopt;
  }
  if (is_average<Tally>) {
    return Signature{{type}, TypeId::Float64};
  }
  return Signature{{type},
                   type.physical() == PhysicalType::Int32
                       ? TypeId::Int64
                       : Type::decimal(Type::max_precision, type.scale())};
}

template <class Tally>
AccumulatorPtr make_sum(const ResolvedCall& call, const QueryContext& context) {
  const Type& type = call.arguments[0].type;
  if (type.id() == TypeId::Interval) {
    return std::make_unique<PlainSum<Interval, Tally>>(call, context.memory);
  }
  if (type.is_float()) {
    return std::make_unique<PlainSum<double, Tally>>(call, context.memory);
  }
  return visit_integer_type(type, [&]<class T>() -> AccumulatorPtr {
    return std::make_unique<ExactSum<T, Tally>>(call, context.memory);
  });
}

}  // namespace

void add_sums(AggregateLibrary& library) {
  library.add({"sum", "sum(number); sum(interval)",
               "The sum: a BIGINT for integers up to INTEGER, an exact DECIMAL of 38 digits for "
               "wider ones and decimals, and a DOUBLE for floats."},
              resolve_sum<Seen>, make_sum<Seen>);
  library.add({"avg mean", "avg(number); avg(interval)", "The mean. That of numbers is a DOUBLE."},
              resolve_sum<Counter>, make_sum<Counter>);
}

}  // namespace trawl
