"""Adapts a result to what pandas and Polars can hold."""

from typing import TYPE_CHECKING, Any

from trawl._errors import error_for

if TYPE_CHECKING:
    import pyarrow

_NANOSECONDS_PER_DAY = 86_400 * 10**9


def with_distinct_names(table: "pyarrow.Table") -> "pyarrow.Table":
    """Renames the second `sum` to `sum_1`, and so on."""
    taken = set(table.column_names)
    names: list[str] = []
    for name in table.column_names:
        unique, number = name, 0
        while unique in names or (number > 0 and unique in taken):
            number += 1
            unique = f"{name}_{number}"
        names.append(unique)
    return table.rename_columns(names)


def with_durations(table: "pyarrow.Table") -> "pyarrow.Table":
    """Turns interval columns into durations, with a year as 365 days and a month as 30."""
    import pyarrow

    for index, field in enumerate(table.schema):
        if field.type == pyarrow.month_day_nano_interval():
            try:
                column = _to_durations(table.column(index).combine_chunks())
            except pyarrow.ArrowInvalid:
                message = f'an interval in column "{field.name}" is too long for a duration'
                raise error_for("22015", message) from None
            table = table.set_column(index, field.with_type(column.type), column)
    return table


def _to_durations(intervals: "pyarrow.Array[Any]") -> "pyarrow.Array[Any]":
    """In nanoseconds, or in microseconds if one is beyond the 292 years that those reach."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def part(start: int, stop: int, kind: "pyarrow.DataType") -> "pyarrow.Array[Any]":
        return pc.binary_slice(intervals.view(pa.binary(16)), start, stop).view(kind).cast("int64")

    months, days, rest = part(0, 4, pa.int32()), part(4, 8, pa.int32()), part(8, 16, pa.int64())
    extra_days_of_years = pc.multiply(pc.divide(months, 12), 365 - 12 * 30)
    days = pc.add(days, pc.add(pc.multiply(months, 30), extra_days_of_years))

    def in_unit(unit: str, nanoseconds: int) -> "pyarrow.Array[Any]":
        ticks = pc.multiply_checked(days, _NANOSECONDS_PER_DAY // nanoseconds)
        return pc.add_checked(ticks, pc.divide(rest, nanoseconds)).view(pa.duration(unit))

    try:
        return in_unit("ns", 1)
    except pa.ArrowInvalid:
        return in_unit("us", 1000)
