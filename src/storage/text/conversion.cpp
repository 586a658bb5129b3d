// Plain values are read in a tight loop. The others are checked against the column's conventions,
// rewritten in standard form, and cast.

#include "storage/text/conversion.h"

#include <charconv>
#include <numeric>

#include "column/vector_builder.h"
#include "function/cast.h"
#include "function/float_list.h"
#include "storage/text/plain_values.h"

namespace trawl::text {
namespace {

constexpr auto powers_of_ten = [] {
  std::array<int64_t, 19> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) {
    powers[i] = powers[i - 1] * 10;
  }
  return powers;
}();

// Fills `result` where `read` can, and lists the other rows.
template <class T, class Read>
void read_each(std::span<const Cell> cells, Vector& result, Array<Row>& others, const Read& read) {
  T* values = result.mutable_values<T>();
  for (Row row = 0; row < cells.size(); ++row) {
    if (!read(cells[row].text(), values[row])) [[unlikely]] {
      values[row] = {};
      others.push_back(row);
    }
  }
}

template <class T>
void read_exact(std::span<const Cell> cells, bool takes_points, Vector& result,
                Array<Row>& others) {
  const auto scale = static_cast<uint32_t>(result.type().scale());
  const auto range = result.type().range();
  read_each<T>(cells, result, others, [&](std::string_view text, T& value) {
    PlainNumber number;
    if (!read_plain_number(text, number) || number.scale > (takes_points ? scale : 0) ||
        scale - number.scale >= powers_of_ten.size()) {
      return false;
    }
    const auto magnitude = static_cast<int64_t>(number.magnitude);
    const Int128 stored =
        Int128{number.is_negative ? -magnitude : magnitude} * powers_of_ten[scale - number.scale];
    value = static_cast<T>(stored);
    return stored >= range.first && stored <= range.second;
  });
}

bool read_double(std::string_view text, double& value) {
  // Both operands are exact, so the quotient is correctly rounded.
  if (PlainNumber number; read_plain_number(text, number) && number.digits <= 15) {
    value =
        static_cast<double>(number.magnitude) / static_cast<double>(powers_of_ten[number.scale]);
    value = number.is_negative ? -value : value;
    return true;
  }
  if (!is_long_fraction(text)) {
    return false;
  }
  return std::from_chars(text.begin(), text.end(), value).ec == std::errc();
}

// False if the type has no plain form.
bool read_plain(std::span<const Cell> cells, const Reading& reading, Vector& result,
                Array<Row>& others) {
  const Type& type = reading.type;
  const bool takes_points = reading.decimal_mark == DecimalMark::Point &&
                            !reading.is_unsettled[static_cast<size_t>(Doubt::Point)];
  if (type.is_integer() || type.id() == TypeId::Decimal) {
    if (type.physical() == PhysicalType::Int32) {
      read_exact<int32_t>(cells, takes_points, result, others);
    } else if (type.physical() == PhysicalType::Int64) {
      read_exact<int64_t>(cells, takes_points, result, others);
    } else {
      read_exact<Int128>(cells, takes_points, result, others);
    }
  } else if (type.id() == TypeId::Float64 && takes_points) {
    read_each<double>(cells, result, others, [](std::string_view text, double& value) {
      return read_double(text, value);
    });
  } else if (type.id() == TypeId::Date) {
    read_each<int32_t>(cells, result, others, [](std::string_view text, int32_t& days) {
      return read_plain_date(text, days);
    });
  } else if (type == TypeId::Timestamp || type == TypeId::TimestampTz) {
    const bool has_zone = type.id() == TypeId::TimestampTz;
    read_each<int64_t>(cells, result, others, [&](std::string_view text, int64_t& value) {
      PlainTimestamp timestamp;
      const bool is_plain = read_plain_timestamp(text, timestamp);
      value = timestamp.microseconds;
      return is_plain && timestamp.has_zone == has_zone;
    });
  } else if (type.id() == TypeId::Boolean) {
    read_each<uint8_t>(cells, result, others, [](std::string_view text, uint8_t& value) {
      value = equal_ignoring_case(text, "true") ? 1 : 0;
      return value == 1 || equal_ignoring_case(text, "false");
    });
  } else {
    return false;
  }
  return true;
}

// What a value has to fit in a column whose type was detected.
Fits required_by(const Type& type) {
  constexpr std::pair<TypeId, Fits> required[] = {{TypeId::Boolean, fits::boolean},
                                                  {TypeId::Int64, fits::bigint},
                                                  {TypeId::Decimal, fits::long_integer},
                                                  {TypeId::Float64, fits::floating},
                                                  {TypeId::Date, fits::date},
                                                  {TypeId::Timestamp, fits::timestamp},
                                                  {TypeId::TimestampTz, fits::timestamp_tz},
                                                  {TypeId::Time, fits::time}};
  const auto* found = std::ranges::find(required, type.id(), &std::pair<TypeId, Fits>::first);
  check(found != std::end(required), "the type is one that can be detected");
  return found->second | (type.unit() == TimeUnit::Microsecond ? fits::microseconds : 0);
}

// Appends the value as a cast reads it, or else NULL.
void append_standard(const Cell& cell, const Reading& reading, const Conversion& conversion,
                     VectorBuilder& texts) {
  const std::string_view value = trim_spaces(cell.text());
  if (is_missing(value, conversion.options)) {
    texts.append_nulls();
    return;
  }
  const Fits required = reading.conventions | (reading.is_declared ? 0 : required_by(reading.type));
  const Spelling spelling = required == 0 ? Spelling() : examine(value, conversion.options);
  if (reading.is_unsettled[static_cast<size_t>(spelling.doubt)]) {
    conversion.on_misfit({cell.record, describe_doubt(spelling.doubt, value, reading.name),
                          hint_for_doubt(spelling.doubt)});
    texts.append_nulls();
    return;
  }
  const Doubt fraction = reading.decimal_mark == DecimalMark::Point ? Doubt::Point : Doubt::Comma;
  const bool loses_fraction =
      spelling.doubt == fraction && !reading.is_declared && !reading.type.is_float();
  // A date whose year has two digits is left for the cast to refuse, unless the order was given.
  const bool is_date = (spelling.fits & fits::temporals) != 0;
  if ((spelling.fits & required) != required || loses_fraction) {
    conversion.on_misfit(Misfit::of(cell, reading));
    texts.append_nulls();
  } else if (reading.type.is_numeric()) {
    texts.append_string(standard_number(value, reading.decimal_mark));
  } else {
    texts.append_string(is_date ? standard_date(value, reading.date_order, conversion.options)
                                : value);
  }
}

Vector cast_cells(std::span<const Cell> cells, Rows rows, const Reading& reading,
                  const Conversion& conversion) {
  VectorBuilder builder(TypeId::Text);
  for (const Row row : rows) {
    append_standard(cells[row], reading, conversion, builder);
  }
  const Vector texts = builder.finish();
  const Kernel cast =
      make_cast_kernel(TypeId::Text, reading.type, CastFailure::GiveNull, conversion.context);
  Vector values = cast({&texts, 1}, rows.size()).flatten();
  for (size_t i = 0; i < rows.size(); ++i) {
    if (values.is_null(i) && !texts.is_null(i)) {
      conversion.on_misfit(Misfit::of(cells[rows[i]], reading));
    }
  }
  return values;
}

Misfit wrong_length(const Cell& cell, const Reading& reading, size_t length) {
  return {cell.record,
          fmt::format("column \"{}\" is {}, but this value has {} number{}", reading.name,
                      reading.type.to_string(), length, length == 1 ? "" : "s"),
          "Change the length in the option types, or set on_error => 'skip'."};
}

Misfit abridged(const Cell& cell, const Reading& reading) {
  return {cell.record,
          fmt::format("the list in column \"{}\" has \"...\" in place of some of its numbers",
                      reading.name),
          "NumPy prints long arrays so. Save the file again, with each array's tolist()."};
}

// What read_float_list() declines is left to the cast.
template <class T>
Vector convert_float_lists(std::span<const Cell> cells, const Reading& reading,
                           const Conversion& conversion) {
  const bool is_fixed = reading.type.id() == TypeId::FixedList;
  VectorBuilder lists(reading.type);
  std::vector<T> numbers;
  Array<Row> others;
  for (Row row = 0; row < cells.size(); ++row) {
    const std::string_view text = trim_spaces(cells[row].text());
    if (is_missing(text, conversion.options)) {
      lists.append_nulls();
    } else if (!read_float_list(text, is_fixed ? Brackets::Optional : Brackets::Required,
                                numbers)) {
      if (!is_abridged(text)) {
        others.push_back(row);
      } else {
        conversion.on_misfit(abridged(cells[row], reading));
      }
      lists.append_nulls();
    } else if (is_fixed && numbers.size() != reading.type.width()) {
      conversion.on_misfit(wrong_length(cells[row], reading, numbers.size()));
      lists.append_nulls();
    } else {
      for (const T number : numbers) {
        lists.child().append_scalar(number);
      }
      lists.close_row();
    }
  }
  if (others.empty()) {
    return lists.finish();
  }
  lists.append(cast_cells(cells, others, reading, conversion));
  std::vector<Row> order(cells.size());
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = 0; i < others.size(); ++i) {
    order[others[i]] = static_cast<Row>(cells.size() + i);
  }
  return lists.finish().take(order).flatten();
}

Vector view_cells(std::span<const Cell> cells, const ChunkPtr& chunk) {
  Vector result = Vector::allocate(TypeId::Text, cells.size());
  auto* views = result.mutable_values<StringView>();
  uint8_t* validity = nullptr;
  for (size_t row = 0; row < cells.size(); ++row) {
    if (cells[row].data != nullptr) {
      views[row] = StringView::from_padded(cells[row].data, cells[row].size);
    } else {
      views[row] = {};
      validity = validity != nullptr ? validity : result.mutable_validity();
      validity[row] = 0;
    }
  }
  result.keep_alive(chunk);
  return result;
}

}  // namespace

Misfit Misfit::of(const Cell& cell, const Reading& reading) {
  return {
      cell.record,
      fmt::format("{} in column \"{}\" cannot be read as {}", quote_value(cell.text()),
                  reading.name, reading.type.to_string()),
      reading.is_declared
          ? "Change the option types, decimal_separator or date_order, or set on_error => 'skip'."
          : "The column's form was detected from the lines before. Set sample_size => 'all' to "
            "detect it from all, or give its type in the option types."};
}

Vector convert_cells(std::span<const Cell> cells, const Reading& reading,
                     const Conversion& conversion) {
  if (reading.type.id() == TypeId::Text) {
    return view_cells(cells, conversion.chunk);
  }
  if (reading.type.is_list() && reading.type.element().id() == TypeId::Float32) {
    return convert_float_lists<float>(cells, reading, conversion);
  }
  if (reading.type.is_list() && reading.type.element().id() == TypeId::Float64) {
    return convert_float_lists<double>(cells, reading, conversion);
  }
  Vector result = Vector::allocate(reading.type, cells.size());
  Array<Row> others;
  if (!read_plain(cells, reading, result, others)) {
    others.resize(cells.size());
    std::iota(others.begin(), others.end(), 0);
    return cast_cells(cells, others, reading, conversion);
  }
  if (others.empty()) {
    return result;
  }
  const Vector cast = cast_cells(cells, others, reading, conversion);
  const size_t width = value_size(reading.type.physical());
  uint8_t* validity = cast.may_have_nulls() ? result.mutable_validity() : nullptr;
  for (size_t i = 0; i < others.size(); ++i) {
    if (cast.is_null(i)) {
      validity[others[i]] = 0;
    } else {
      std::memcpy(result.mutable_values<std::byte>() + (others[i] * width),
                  cast.values<std::byte>() + (i * width), width);
    }
  }
  return result;
}

}  // namespace trawl::text
