#include "exec/window/row_pick.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "column/value.h"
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
        partitions_(frames_.partitions()) {
    if (pick.nulls == plan::NullTreatment::Ignore && partitions_.may_have_nulls(arguments_[0])) {
      list_counted(context);
    }
  }

  Vector compute(std::span<const Standing> standings) const override {
    const Row first = standings[0].place;
    const bool is_shift = pick_ == plan::Pick::Lag || pick_ == plan::Pick::Lead;
    std::vector<FrameParts> frames = is_shift ? surroundings(standings) : frames_.find(standings);
    number_counted(frames);
    const Vector numbers = arguments_.size() < 2
                               ? Vector::constant(Value::bigint(1), standings.size())
                               : partitions_.slice(arguments_[1], first, standings.size());
    Array<Row> picked(standings.size());
    Array<Row> unmoved;
    Array<Row> defaulted;
    for (Row i = 0; i < standings.size(); ++i) {
      picked[i] = nowhere;
      if (numbers.is_null(i)) {
        continue;
      }
      const int64_t number = std::max(numbers.values<int64_t>()[numbers.base_row(i)], -INT64_MAX);
      if (is_shift && number == 0) {
        unmoved.push_back(i);
        continue;
      }
      picked[i] = is_shift ? shift(frames[i], number) : pick_within(frames[i], number);
      if (picked[i] == nowhere && arguments_.size() > 2) {
        defaulted.push_back(i);
      }
    }
    find_places(picked);
    for (const Row i : unmoved) {
      picked[i] = first + i;
    }
    const Vector values = partitions_.take_or_null(arguments_[0], picked);
    return defaulted.empty() ? values : with_defaults(values, defaulted, first);
  }

 private:
  void list_counted(const QueryContext& context) {
    PlaceList& counted = counted_.emplace(partitions_.file(), context.memory);
    PlaceList& counted_before = counted_before_.emplace(partitions_.file(), context.memory);
    counted_before.reserve(partitions_.size() + 1);
    constexpr size_t step = size_t{1} << 13U;
    for (size_t first = 0; first < partitions_.size(); first += step) {
      context.cancellation->check();
      const Vector values =
          partitions_.slice(arguments_[0], first, std::min(step, partitions_.size() - first));
      Array<Row> places;
      Array<Row> before(values.size());
      for (size_t i = 0; i < values.size(); ++i) {
        before[i] = static_cast<Row>(counted.size() + places.size());
        if (!values.is_null(i)) {
          places.push_back(static_cast<Row>(first + i));
        }
      }
      counted.append(places);
      counted_before.append(before);
    }
    counted_before.append(std::array{static_cast<Row>(counted.size())});
  }

  // For lag and lead: the rows before each, and those after it.
  static std::vector<FrameParts> surroundings(std::span<const Standing> standings) {
    std::vector<FrameParts> frames(standings.size());
    for (size_t i = 0; i < standings.size(); ++i) {
      frames[i][0] = {standings[i].partition_first, standings[i].place};
      frames[i][2] = {standings[i].place + 1, standings[i].partition_end};
    }
    return frames;
  }

  // Under IGNORE NULLS, rows are numbered without those that hold NULL. This turns places into such
  // numbers, and find_places() turns them back.
  void number_counted(std::span<FrameParts> frames) const {
    for (size_t part = 0; counted_before_ && part < std::tuple_size_v<FrameParts>; ++part) {
      if (std::ranges::all_of(frames, [&](const FrameParts& of) { return of[part].empty(); })) {
        continue;
      }
      for (Row PlaceRange::* const bound : {&PlaceRange::first, &PlaceRange::end}) {
        Array<Row> places(frames.size());
        std::ranges::transform(frames, places.begin(),
                               [&](const FrameParts& of) { return of[part].*bound; });
        const Array<Row> numbers = counted_before_->take(places);
        for (size_t i = 0; i < frames.size(); ++i) {
          frames[i][part].*bound = numbers[i];
        }
      }
    }
  }

  void find_places(std::span<Row> picked) const {
    if (!counted_) {
      return;
    }
    Array<Row> numbers;
    std::ranges::copy_if(picked,
                         numbers.extend(picked.size() - std::ranges::count(picked, nowhere)),
                         [](Row number) { return number != nowhere; });
    const Array<Row> places = counted_->take(numbers);
    const Row* next = places.data();
    for (Row& number : picked) {
      number = number == nowhere ? nowhere : *next++;
    }
  }

  static int64_t count(PlaceRange range) { return range.empty() ? 0 : range.end - range.first; }

  Row shift(const FrameParts& around, int64_t distance) const {
    const int64_t ahead = pick_ == plan::Pick::Lead ? distance : -distance;
    if (ahead > 0) {
      return ahead <= count(around[2]) ? static_cast<Row>(around[2].first + ahead - 1) : nowhere;
    }
    return -ahead <= count(around[0]) ? static_cast<Row>(around[0].end + ahead) : nowhere;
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
        return static_cast<Row>(part.first + nth - 1);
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
      sources[i] = first_place + defaulted[i];
      chosen[defaulted[i]] = static_cast<Row>(values.size() + i);
    }
    VectorBuilder both(values.type());
    both.append(values);
    both.append(partitions_.take(arguments_[2], sources));
    return both.finish().take(chosen);
  }

  plan::Pick pick_;
  std::vector<size_t> arguments_;
  Frames frames_;
  const Partitions& partitions_;
  // Both are unset if every row counts. How many count before each place, and the places that do.
  std::optional<PlaceList> counted_before_;
  std::optional<PlaceList> counted_;
};

}  // namespace

std::unique_ptr<WindowFunction> make_row_pick(const plan::WindowPick& pick,
                                              std::vector<size_t> arguments, Frames frames,
                                              const QueryContext& context) {
  return std::make_unique<RowPick>(pick, std::move(arguments), std::move(frames), context);
}

}  // namespace trawl
