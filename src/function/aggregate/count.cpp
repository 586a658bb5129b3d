// count(*), count(x) and count_if(x).

#include <array>

#include "column/selection.h"
#include "function/aggregate/aggregate_library.h"

namespace trawl {
namespace {

enum class Counted : uint8_t { NotNull, True };

class Count final : public Accumulator {
 public:
  Count(Counted counted, const AccountPtr& account) : counted_(counted), counts_(account) {}

  void resize(size_t groups) override { counts_.resize(groups, 0); }

  void update(Groups groups, Vectors arguments) override {
    if (const uint8_t* mask = counted_rows(arguments, groups.size())) {
      add(groups, [mask](size_t row) { return mask[row]; });
    } else {
      add(groups, [](size_t) { return 1; });
    }
  }

  void update_one(GroupId group, Vectors arguments, size_t size) override {
    const uint8_t* mask = counted_rows(arguments, size);
    counts_[group] += static_cast<int64_t>(mask == nullptr ? size : count_set(mask, size));
  }

  std::vector<Vector> export_states(GroupId first, size_t count) const override {
    return {results(first, count)};
  }

  void merge(Groups groups, Vectors states) override {
    add(groups, [counts = states[0].values<int64_t>()](size_t row) { return counts[row]; });
  }

  Vector results(GroupId first, size_t count) const override {
    return copy_states(TypeId::Int64, counts_, first, count);
  }

 private:
  // Null if all rows count.
  const uint8_t* counted_rows(Vectors arguments, size_t size) {
    if (counted_ == Counted::NotNull) {
      return arguments.empty() ? nullptr : arguments[0].validity();
    }
    mask_.clear();
    mask_.append({arguments[0].values<uint8_t>(), size});
    if (arguments[0].validity() != nullptr) {
      intersect_masks(mask_.data(), arguments[0].validity(), size);
    }
    return mask_.data();
  }

  template <class Weight>
  void add(Groups groups, Weight weight) {
    int64_t* counts = counts_.data();
    size_t row = 0;
    if (counts_.size() <= few_groups) {
      std::array<std::array<int64_t, few_groups>, stripes> partial{};
      for (; row + stripes <= groups.size(); row += stripes) {
#pragma GCC unroll 4
        for (size_t stripe = 0; stripe < stripes; ++stripe) {
          partial[stripe][groups[row + stripe]] += weight(row + stripe);
        }
      }
      for (const auto& stripe : partial) {
        std::transform(counts_.begin(), counts_.end(), stripe.begin(), counts, std::plus());
      }
    }
    for (; row < groups.size(); ++row) {
      counts[groups[row]] += weight(row);
    }
  }

  Counted counted_;
  Array<int64_t> counts_;
  Array<uint8_t> mask_;
};

std::optional<Signature> resolve_count(Arguments arguments) {
  if (arguments.size() > 1) {
    return std::nullopt;
  }
  Signature signature{.result = TypeId::Int64};
  for (const Argument& argument : arguments) {
    signature.arguments.push_back(is_untyped(argument.type) ? TypeId::Text : argument.type);
  }
  return signature;
}

AccumulatorFactory counting(Counted counted) {
  return [counted](const ResolvedCall&, const QueryContext& context) {
    return std::make_unique<Count>(counted, context.memory);
  };
}

}  // namespace

void add_count(AggregateLibrary& library) {
  library.add(
      {"count", "count(*); count(x)", "The number of rows, or of those where x is not NULL."},
      resolve_count, counting(Counted::NotNull));
  library.add({"count_if", "count_if(boolean)", "The number of rows where the test is true."},
              fixed_signature({TypeId::Boolean}, TypeId::Int64), counting(Counted::True));
}

}  // namespace trawl
