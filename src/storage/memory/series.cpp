#include "storage/memory/series.h"

#include <algorithm>
#include <limits>

#include "expr/evaluator.h"
#include "function/calendar.h"
#include "function/cast.h"
#include "storage/memory/memory_table.h"
#include "storage/memory/morsel_scan.h"

namespace trawl {
namespace {

// Row i is start + i * step. Unsigned arithmetic keeps the extremes from overflowing on the way.
class ArithmeticSeries final : public TableSource {
 public:
  ArithmeticSeries(Schema schema, Int128 start, Int128 step, uint64_t size)
      : schema_(std::move(schema)), start_(start), step_(step), size_(size) {}

  std::string describe() const override { return schema_.fields[0].name; }
  const Schema& schema() const override { return schema_; }
  std::optional<double> estimated_rows() const override { return static_cast<double>(size_); }

  ColumnStatistics statistics(size_t /*field*/) const override {
    if (size_ == 0) {
      return {};
    }
    const auto [least, greatest] = std::minmax({at(0), at(size_ - 1)});
    return {Value::integer(type(), least), Value::integer(type(), greatest), 0, estimated_rows()};
  }

  std::unique_ptr<BatchSource> scan(ScanRequest request,
                                    const QueryContext& context) const override {
    const auto morsels = static_cast<size_t>(ceil_divide<UInt128>(size_, max_morsel_rows));
    return scan_morsels(std::move(request), context, size_, morsels, [this](size_t number) {
      const uint64_t start = number * max_morsel_rows;
      return Morsel{number, std::min(size_ - start, max_morsel_rows),
                    [this, start](size_t /*field*/, size_t first, size_t count) {
                      return type().physical() == PhysicalType::Int64
                                 ? generate<uint64_t>(start + first, count)
                                 : generate<UInt128>(start + first, count);
                    }};
    });
  }

 private:
  const Type& type() const { return schema_.fields[0].type; }
  Int128 at(uint64_t row) const { return static_cast<Int128>(start_ + (row * step_)); }

  template <class T>
  Vector generate(uint64_t first, size_t count) const {
    Vector result = Vector::allocate(type(), count);
    T* values = result.mutable_values<T>();
    const auto step = static_cast<T>(step_);
    auto next = static_cast<T>(at(first));
    for (size_t row = 0; row < count; ++row, next += step) {
      values[row] = next;
    }
    return result;
  }

  Schema schema_;
  UInt128 start_;
  UInt128 step_;
  uint64_t size_;
};

uint64_t series_size(Int128 start, Int128 stop, Int128 step, SeriesEnd end) {
  if (step == 0) {
    throw error(sqlstate::invalid_parameter_value, "step size cannot equal zero");
  }
  if (step < 0) {
    return series_size(-start, -stop, -step, end);
  }
  const Int128 last = end == SeriesEnd::Inclusive ? stop : stop - 1;
  if (last < start) {
    return 0;
  }
  const UInt128 size = ((static_cast<UInt128>(last) - start) / step) + 1;
  return std::min<UInt128>(size, std::numeric_limits<uint64_t>::max());
}

Error no_advance(const Value& step) {
  return error(sqlstate::invalid_parameter_value, "a step of {} does not advance the series",
               to_string(step));
}

// Months and a zone's days vary in length, so each value is computed from the one before.
TableSourcePtr make_calendar_series(const Schema& schema, const Value& start, const Value& stop,
                                    const Value& step, SeriesEnd end, const QueryContext& context) {
  const Int128 span = step.as_interval().span();
  const int direction = span < 0 ? -1 : 1;
  const Int128 last = (direction * stop.as_integer()) - (end == SeriesEnd::Inclusive ? 0 : 1);
  const ColumnId current{};
  const Expr next = make_cast(
      make_call("+", {make_column(current, start.type()), make_literal(step)}), start.type());
  Evaluator advance({&next, 1}, {&current, 1}, context);
  const auto position = [&](const Batch& row) {
    return direction * row.columns[0].value(0).as_integer();
  };

  ChunkBuilder rows(schema, context.memory);
  for (Batch row{{Vector::constant(start, 1)}, 1}; position(row) <= last;) {
    context.cancellation->check();
    rows.append(row);
    const Int128 before = position(row);
    row = advance.evaluate(row);
    if (span == 0 || position(row) <= before) {
      throw no_advance(step);
    }
  }
  return std::make_shared<MemoryTable>(schema.fields[0].name, schema, std::move(rows).finish());
}

bool is_point_in_time(const Type& type) {
  return type.id() == TypeId::Date || type.id() == TypeId::Timestamp ||
         type.id() == TypeId::TimestampTz;
}

// Quoted literals and NULLs take the type of the other arguments.
std::optional<Type> series_type(std::span<const Value> arguments) {
  const bool is_temporal = std::ranges::any_of(arguments, [](const Value& argument) {
    return is_point_in_time(argument.type()) || argument.type().id() == TypeId::Interval;
  });
  if (arguments.size() > 3 || arguments.size() < (is_temporal ? 3 : 1)) {
    return std::nullopt;
  }
  std::optional<Type> type = is_temporal ? TypeId::Timestamp : TypeId::Int64;
  for (size_t i = 0; type && i < arguments.size(); ++i) {
    const Type& given = arguments[i].type();
    if (given.id() == TypeId::Text || given.id() == TypeId::Null) {
      continue;
    }
    if (is_temporal && i == 2) {
      type = given.id() == TypeId::Interval ? type : std::nullopt;
    } else if (is_temporal ? is_point_in_time(given) : given.id() == TypeId::Decimal) {
      type = common_type(*type, given);
    } else if (is_temporal || !given.is_integer()) {
      type = std::nullopt;
    }
  }
  return type;
}

Error bad_arguments(const std::string& name, std::span<const Value> arguments) {
  std::string types;
  for (const Value& argument : arguments) {
    types += (types.empty() ? "" : ", ") + argument.type().to_string();
  }
  return error(sqlstate::undefined_function, "function {}({}) does not exist", name, types)
      .with_hint(
          "It takes a start, a stop and an optional step: integers or decimals, or two timestamps "
          "and an interval.");
}

}  // namespace

TableSourcePtr make_series(const std::string& name, std::span<const Value> arguments, SeriesEnd end,
                           const QueryContext& context) {
  const std::optional<Type> type = series_type(arguments);
  if (!type || type->is_float()) {
    throw bad_arguments(name, arguments);
  }
  Schema schema{{{.name = name, .type = *type, .nullable = false}}};
  if (std::ranges::any_of(arguments, &Value::is_null)) {
    return std::make_shared<ArithmeticSeries>(std::move(schema), 0, 1, 0);
  }
  const bool is_temporal = is_point_in_time(*type);
  const size_t count = arguments.size();
  const Value start = cast_value(count > 1 ? arguments[0] : Value::bigint(0), *type, context);
  const Value stop = cast_value(arguments[count > 1 ? 1 : 0], *type, context);
  const Value step = cast_value(count > 2 ? arguments[2] : Value::bigint(1),
                                is_temporal ? TypeId::Interval : *type, context);
  Int128 ticks = 0;
  if (is_temporal) {
    const Interval interval = step.as_interval();
    if (interval.months != 0 || (interval.days != 0 && type->id() == TypeId::TimestampTz)) {
      return make_calendar_series(schema, start, stop, step, end, context);
    }
    ticks = interval.span() / (1'000'000'000 / type->ticks_per_second());
  } else {
    ticks = step.as_integer();
  }
  const uint64_t size = series_size(start.as_integer(), stop.as_integer(), ticks, end);
  if (is_temporal && size > 0 && std::abs(start.as<int64_t>()) == infinite_timestamp) {
    throw no_advance(step);
  }
  return std::make_shared<ArithmeticSeries>(std::move(schema), start.as_integer(), ticks, size);
}

}  // namespace trawl
