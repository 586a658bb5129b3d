#include "exec/window/row_pick.h"

#include <algorithm>
#include <numeric>

#include "column/vector_builder.h"

namespace trawl {
namespace {

constexpr SqlState invalid_nth_value_argument{"22016"};
constexpr Row nowhere = Partitions::nowhere;

class RowPick final : public WindowFunction {
 public:
  RowPick(const plan::WindowPick& pick, std::vector<size_t> arguments, Frames frames,
          const QueryContext& context)
      : pick_(pick.function),
        arguments_(std::move(arguments)),
        frames_(std::move(frames)),
        sorted_(frames_.partitions().sorted()),
        counted_before_(context.memory),
        counted_(context.memory) {
    const Vector& values = sorted_.rows.columns[arguments_[0]];
    if (pick.nulls == plan::NullTreatment::Ignore && values.may_have_nulls()) {
      for (Row place = 0; place < sorted_.size(); ++place) {
        counted_before_.push_back(static_cast<Row>(counted_.size()));
        if (!values.is_null(sorted_.order[place])) {
          counted_.push_back(place);
        }
      }
      counted_before_.push_back(static_cast<Row>(counted_.size()));
    }
  }

  Vector compute(std::span<const Standing> standings) const override {
    const bool is_shift = pick_ == plan::Pick::Lag || pick_ == plan::Pick::Lead;
    const std::vector<FrameParts> frames =
        is_shift ? std::vector<FrameParts>() : frames_.find(standings);
    Array<Row> places(standings.size());
    Array<Row> defaulted;
    for (Row i = 0; i < standings.size(); ++i) {
      const std::optional<int64_t> number = number_at(standings[i].place);
      places[i] = nowhere;
      if (number) {
        places[i] = is_shift ? shift(standings[i], *number) : pick_within(frames[i], *number);
      }
      if (number && places[i] == nowhere && arguments_.size() > 2) {
        defaulted.push_back(i);
      }
    }
    const Vector values = frames_.partitions().values_at(arguments_[0], places);
    return defaulted.empty() ? values : with_defaults(values, defaulted, standings[0].place);
  }

 private:
  // The second argument, or 1.
  std::optional<int64_t> number_at(Row place) const {
    if (arguments_.size() < 2) {
      return 1;
    }
    const Vector& numbers = sorted_.rows.columns[arguments_[1]];
    const Row row = sorted_.order[place];
    return numbers.is_null(row)
               ? std::nullopt
               : std::optional(std::max(numbers.values<int64_t>()[row], -INT64_MAX));
  }

  // Under IGNORE NULLS, rows are numbered without those that hold NULL.
  int64_t number_of(Row place) const {
    return counted_before_.empty() ? place : counted_before_[place];
  }
  Row place_of(int64_t number) const {
    return counted_before_.empty() ? static_cast<Row>(number) : counted_[number];
  }
  int64_t count(PlaceRange range) const {
    return range.empty() ? 0 : number_of(range.end) - number_of(range.first);
  }

  Row shift(const Standing& at, int64_t distance) const {
    const int64_t ahead = pick_ == plan::Pick::Lead ? distance : -distance;
    if (ahead > 0) {
      const bool exists = ahead <= count({at.place + 1, at.partition_end});
      return exists ? place_of(number_of(at.place + 1) + ahead - 1) : nowhere;
    }
    if (ahead < 0) {
      const bool exists = -ahead <= count({at.partition_first, at.place});
      return exists ? place_of(number_of(at.place) + ahead) : nowhere;
    }
    return at.place;
  }

  Row pick_within(const FrameParts& parts, int64_t nth) const {
    if (nth <= 0) {
      throw error(invalid_nth_value_argument,
                  "argument of nth_value must be greater than zero, not {}", nth);
    }
    if (pick_ == plan::Pick::Last) {
      nth = std::max<int64_t>(count(parts[0]) + count(parts[1]) + count(parts[2]), 1);
    }
    for (const PlaceRange& part : parts) {
      if (nth <= count(part)) {
        return place_of(number_of(part.first) + nth - 1);
      }
      nth -= count(part);
    }
    return nowhere;
  }

  Vector with_defaults(const Vector& values, Rows defaulted, Row first_place) const {
    Array<Row> sources(defaulted.size());
    Array<Row> chosen(values.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    for (Row i = 0; i < defaulted.size(); ++i) {
      sources[i] = sorted_.order[first_place + defaulted[i]];
      chosen[defaulted[i]] = static_cast<Row>(values.size() + i);
    }
    VectorBuilder both(values.type());
    both.append(values);
    both.append(sorted_.rows.columns[arguments_[2]], sources);
    return both.finish().take(chosen);
  }

  plan::Pick pick_;
  std::vector<size_t> arguments_;
  Frames frames_;
  const SortedRows& sorted_;
  // Both are empty if every row counts. By place, and the places that count.
  Array<Row> counted_before_;
  Array<Row> counted_;
};

}  // namespace

std::unique_ptr<WindowFunction> make_row_pick(const plan::WindowPick& pick,
                                              std::vector<size_t> arguments, Frames frames,
                                              const QueryContext& context) {
  return std::make_unique<RowPick>(pick, std::move(arguments), std::move(frames), context);
}

}  // namespace trawl
