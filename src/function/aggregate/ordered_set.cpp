// Aggregates that depend on the sorted values: percentiles and the mode. The parser turns
// f(fraction) WITHIN GROUP (ORDER BY x DESC) into f(x, fraction, true).

#include <bit>
#include <cmath>

#include "column/compare.h"
#include "column/hashing.h"
#include "function/aggregate/aggregate_library.h"
#include "function/scalar/list_rows.h"

namespace trawl {
namespace {

// One group's values that are not NULL. Only the places that are asked for get sorted.
class OrderedSet {
 public:
  // `lists` are the collected arguments, of which the flag for DESC is at `flag` or missing.
  OrderedSet(Vectors lists, size_t group, size_t flag, WorkMeter& meter, const AccountPtr& account)
      : values_(lists[0].child()), meter_(meter), account_(account), rows_(account) {
    const auto entry = value_at<ListEntry>(lists[0], group);
    rows_.reserve(entry.length);
    for (Row row = entry.offset; row < entry.offset + entry.length; ++row) {
      meter_.add();
      if (!values_.is_null(row)) {
        rows_.push_back(row);
      }
    }
    is_descending_ = flag < lists.size() && value_at<bool>(lists[flag].child(), entry.offset);
  }

  size_t size() const { return rows_.size(); }

  Row at(size_t place) {
    Row* nth = rows_.begin() + place;
    std::ranges::nth_element(rows_, nth, [&](Row a, Row b) { return comes_before(a, b); });
    return *nth;
  }

  // The first of the most frequent. `hashes` has one for each of all groups' values.
  Row mode(std::span<const uint64_t> hashes) const {
    constexpr size_t lookahead = 16;
    Array<Tally> tallies = make_tallies();
    const size_t mask = tallies.size() - 1;
    Tally best;
    for (size_t i = 0; i < size(); ++i) {
      meter_.add();
      __builtin_prefetch(&tallies[hashes[rows_[std::min(i + lookahead, size() - 1)]] & mask]);
      const Row row = rows_[i];
      const auto tag = static_cast<uint32_t>(hashes[row] >> 32U);
      size_t slot = hashes[row] & mask;
      while (tallies[slot].count > 0 &&
             (tallies[slot].tag != tag ||
              compare_rows(values_, tallies[slot].row, values_, row) != 0)) {
        slot = (slot + 1) & mask;
      }
      Tally& tally = tallies[slot];
      tally = {tally.count > 0 ? tally.row : row, tally.count + 1, tag};
      if (tally.count > best.count || (tally.count == best.count && comes_before(row, best.row))) {
        best = tally;
      }
    }
    return best.row;
  }

 private:
  // A slot of a hash table of the distinct values.
  struct Tally {
    Row row = no_row;
    uint32_t count = 0;
    uint32_t tag = 0;
  };

  Array<Tally> make_tallies() const {
    constexpr size_t step = size_t{1} << 16U;
    const size_t slots = std::bit_ceil(size() + (size() / 2) + 1);
    Array<Tally> tallies(account_);
    tallies.reserve(slots);
    while (tallies.size() < slots) {
      meter_.add(std::min(step, slots));
      tallies.resize(std::min(tallies.size() + step, slots), Tally());
    }
    return tallies;
  }

  bool comes_before(Row a, Row b) const {
    meter_.add();
    if (is_descending_) {
      std::swap(a, b);
    }
    if (values_.type().physical() == PhysicalType::Double) {
      return sql_less(values_.values<double>()[a], values_.values<double>()[b]);
    }
    return compare_rows(values_, a, values_, b) < 0;
  }

  const Vector& values_;
  WorkMeter& meter_;
  const AccountPtr& account_;
  Array<Row> rows_;
  bool is_descending_ = false;
};

using Percentile = void (*)(OrderedSet& set, const Vector& values, double fraction,
                            VectorBuilder& result);

void add_discrete(OrderedSet& set, const Vector& values, double fraction, VectorBuilder& result) {
  const double rank = std::ceil(fraction * static_cast<double>(set.size()));
  result.append(values, set.at(static_cast<size_t>(std::max(rank, 1.0)) - 1), 1);
}

void add_continuous(OrderedSet& set, const Vector& values, double fraction, VectorBuilder& result) {
  const double place = fraction * static_cast<double>(set.size() - 1);
  const auto below = static_cast<size_t>(place);
  const double share = place - static_cast<double>(below);
  const double low = values.values<double>()[set.at(below)];
  result.append_scalar(
      share == 0 ? low : low + (share * (values.values<double>()[set.at(below + 1)] - low)));
}

// For row `row` of `fractions`, which are numbers or lists of them.
void add_percentiles(Percentile percentile, OrderedSet& set, const Vector& values,
                     const Vector& fractions, Row row, VectorBuilder& result) {
  if (fractions.is_null(row)) {
    result.append_nulls();
  } else if (fractions.type().is_list()) {
    const auto entry = value_at<ListEntry>(fractions, row);
    for (Row i = 0; i < entry.length; ++i) {
      add_percentiles(percentile, set, values, fractions.child(), entry.offset + i, result.child());
    }
    result.close_row();
  } else if (const double fraction = fractions.values<double>()[row];
             fraction >= 0 && fraction <= 1) {
    percentile(set, values, fraction, result);
  } else {
    throw error(SqlState{"22003"}, "percentile value {} is not between 0 and 1", fraction);
  }
}

AccumulatorFactory percentiles(Percentile percentile) {
  return [percentile](const ResolvedCall& call, const QueryContext& context) {
    const auto finish = [percentile, type = call.result, account = context.memory](
                            Vectors lists, size_t size, WorkMeter& meter) {
      VectorBuilder result(type);
      for (size_t group = 0; group < size; ++group) {
        std::optional<OrderedSet> set;
        if (lists[0].is_null(group) || set.emplace(lists, group, 2, meter, account).size() == 0) {
          result.append_nulls();
        } else {
          add_percentiles(percentile, *set, lists[0].child(), lists[1].child(),
                          value_at<ListEntry>(lists[1], group).offset, result);
        }
      }
      return result.finish();
    };
    return collecting(finish)(call, context);
  };
}

Array<uint64_t> hash_all(const Vector& values, WorkMeter& meter, const AccountPtr& account) {
  constexpr size_t step = 4096;
  Array<uint64_t> hashes(values.size(), account);
  for (size_t first = 0; first < values.size(); first += step) {
    const Vector some = values.slice(first, std::min(step, values.size() - first));
    hash_rows({&some, 1}, some.size(), &hashes[first]);
    meter.add(some.size());
  }
  return hashes;
}

Vector take_modes(Vectors lists, size_t size, WorkMeter& meter, const AccountPtr& account) {
  const Array<uint64_t> hashes = hash_all(lists[0].child(), meter, account);
  Array<Row> rows(size);
  for (size_t group = 0; group < size; ++group) {
    rows[group] =
        lists[0].is_null(group) ? no_row : OrderedSet(lists, group, 1, meter, account).mode(hashes);
  }
  return take_or_null(lists[0].child(), rows);
}

AccumulatorPtr make_mode(const ResolvedCall& call, const QueryContext& context) {
  return collecting([account = context.memory](Vectors lists, size_t size, WorkMeter& meter) {
    return take_modes(lists, size, meter, account);
  })(call, context);
}

// The value, then `fraction_count` fractions or lists of them, and perhaps the flag.
Resolver ordered_signature(size_t fraction_count, std::optional<TypeId> value_type) {
  return [=](Arguments arguments) -> std::optional<Signature> {
    if (arguments.size() <= fraction_count) {
      return std::nullopt;
    }
    const Type own = is_untyped(arguments[0].type) ? TypeId::Text : arguments[0].type;
    const Type value = value_type ? *value_type : own;
    const bool are_several = fraction_count > 0 && arguments[1].type.is_list();
    std::vector<Type> parameters{value};
    parameters.resize(1 + fraction_count,
                      are_several ? Type::list(TypeId::Float64) : TypeId::Float64);
    parameters.emplace_back(TypeId::Boolean);
    return fixed_signature(parameters, are_several ? Type::list(value) : value, 1)(arguments);
  };
}

}  // namespace

void add_ordered_sets(AggregateLibrary& library) {
  library.add(
      {"percentile_cont quantile_cont",
       "percentile_cont(fraction) WITHIN GROUP (ORDER BY number); quantile_cont(number, fraction)",
       "The value at that fraction of the order, interpolated. A list of fractions gives a list."},
      ordered_signature(1, TypeId::Float64), percentiles(add_continuous));
  library.add(
      {"percentile_disc quantile_disc",
       "percentile_disc(fraction) WITHIN GROUP (ORDER BY x); quantile_disc(x, fraction)",
       "The first value at or after that fraction of the order. A list of fractions gives a list."},
      ordered_signature(1, std::nullopt), percentiles(add_discrete));
  library.add({"mode", "mode() WITHIN GROUP (ORDER BY x); mode(x)",
               "The most frequent value, and of several the first in the order."},
              ordered_signature(0, std::nullopt), make_mode);
}

}  // namespace trawl
