// generate_series as a list, which the binder unnests. It serves select lists and bounds that
// differ from row to row; in FROM, constant bounds are streamed by a table function instead.

#include "function/interval.h"
#include "function/scalar/list_rows.h"

namespace trawl {
namespace {

// Appends the elements of one row's series.
using SeriesWriter = std::function<void(Vectors arguments, size_t row, VectorBuilder& elements)>;

void check_length(Int128 elements) {
  if (elements > INT32_MAX) {
    throw error(sqlstate::limit_exceeded, "the series is too long for a list")
        .with_hint("Call generate_series in FROM, with constant arguments.");
  }
}

// The elements are charged to the query, since a few rows can ask for any number of them.
Kernel series_kernel(const Type& type, const QueryContext& context, SeriesWriter write) {
  return
      [type, account = context.memory, write = std::move(write)](Vectors arguments, size_t size) {
        Output output(type, arguments, size);
        VectorBuilder elements(type.element(), account);
        output.for_each_row([&](size_t row) {
          const auto start = static_cast<Row>(elements.size());
          write(arguments, row, elements);
          output.set(row, ListEntry{start, static_cast<Row>(elements.size()) - start});
        });
        Vector result = output.finish();
        result.set_children({elements.finish()});
        return result;
      };
}

void write_integers(Vectors arguments, size_t row, VectorBuilder& elements) {
  const Int128 first = value_at<int64_t>(arguments[0], row);
  const int64_t step = arguments.size() > 2 ? value_at<int64_t>(arguments[2], row) : 1;
  if (step == 0) {
    throw error(sqlstate::invalid_parameter_value, "step size cannot equal zero");
  }
  const Int128 count = (value_at<int64_t>(arguments[1], row) - first + step) / step;
  check_length(count + elements.size());
  for (Int128 i = 0; i < count; ++i) {
    elements.append_scalar(static_cast<int64_t>(first + (i * step)));
  }
}

void write_timestamps(const WallClock& clock, Vectors arguments, size_t row,
                      VectorBuilder& elements) {
  const int64_t last = clock.checked(value_at<int64_t>(arguments[1], row));
  const auto step = value_at<Interval>(arguments[2], row);
  const Int128 direction = step.span() < 0 ? -1 : 1;
  for (auto next = value_at<int64_t>(arguments[0], row); direction * next <= direction * last;) {
    elements.append_scalar(next);
    check_length(elements.size());
    const int64_t previous = std::exchange(next, add_to_timestamp(clock, next, step));
    if (direction * next <= direction * previous) {
      throw error(sqlstate::invalid_parameter_value, "the step does not advance the series");
    }
  }
}

Definition timestamp_series() {
  using enum TypeId;
  const KernelFactory factory = [](const ResolvedCall& call, const QueryContext& context) {
    const WallClock clock(call.result.element(), context);
    return series_kernel(call.result, context, std::bind_front(write_timestamps, clock));
  };
  Definition definition =
      overloaded({{{Timestamp, Timestamp, Interval}, Timestamp, factory, may_fail},
                  {{TimestampTz, TimestampTz, Interval}, TimestampTz, factory, may_fail}});
  definition.resolve = [resolve = definition.resolve](Arguments arguments) {
    const std::optional<Signature> signature = resolve(arguments);
    return signature ? with_result(signature, Type::list(signature->result)) : std::nullopt;
  };
  return definition;
}

}  // namespace

void add_series(Library& library) {
  using enum TypeId;
  library.add({"generate_series", "generate_series(first, last [, step])",
               "A row for each integer from the first to the last."},
              Definition{fixed_signature({Int64, Int64, Int64}, Type::list(Int64), 1),
                         [](const ResolvedCall& call, const QueryContext& context) {
                           return series_kernel(call.result, context, write_integers);
                         },
                         may_fail});
  library.add({"generate_series", "generate_series(timestamp, timestamp, interval)",
               "Likewise for timestamps."},
              timestamp_series());
}

}  // namespace trawl
